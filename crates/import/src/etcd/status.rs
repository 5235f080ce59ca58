//! `etcdctl endpoint status` and `talosctl etcd status`, which list only the endpoints asked.

use std::collections::BTreeMap;

use quorumlab_model::settings::{EtcdVersion, Preset};
use quorumlab_model::{InputError, Setting};

use super::{document_id, hex_id, is_true, version};
use crate::address::Address;
use crate::paste::{Output, is_complaint};
use crate::reading::{Kind, Machine, Reading, Suffrage};
use crate::refusal::{Line, USE_MEMBER_LIST};
use crate::table::{Table, not_a_row, parse_flag};
use crate::tree::Tree;

struct Status {
    endpoint: Address,
    id: u64,
    version: Option<EtcdVersion>,
    is_leader: bool,
    /// It says that it has no leader, which then cannot be a member left out.
    leaderless: bool,
    is_learner: bool,
}

fn reading(file: &str, rows: Vec<Status>) -> Reading {
    let mut reading = Reading::new(Kind::Status, file);
    reading.assumption =
        Some("a status lists only the endpoints asked; they are taken to be all members".into());
    reading.misses_leader = !rows.iter().any(|row| row.is_leader || row.leaderless);
    let oldest = rows.iter().filter_map(|row| row.version).min();
    reading.settings.extend(oldest.map(Setting::EtcdVersion));
    let mut by_id: BTreeMap<u64, Status> = BTreeMap::new();
    for row in rows {
        let earlier = by_id.get(&row.id).map(|earlier| earlier.endpoint.clone());
        if let Some(earlier) = earlier.as_ref().filter(|earlier| **earlier != row.endpoint) {
            reading
                .warn("duplicate-host", format!("{earlier} and {} are one member", row.endpoint));
        }
        if earlier.is_none_or(|earlier| earlier.is_local()) {
            by_id.insert(row.id, row);
        }
    }
    reading.machines.extend(by_id.into_values().map(|row| Machine {
        name: row.endpoint.to_string(),
        addresses: vec![row.endpoint],
        member_id: Some(row.id),
        suffrage: Some(Suffrage::of(row.is_learner)),
        ..Machine::default()
    }));
    reading
}

/// The refusal for an output in which the tool reports an error, such as a silent endpoint.
pub fn complaint(output: Output) -> Option<InputError> {
    let (line, text) = output.lines().find(|(_, text)| is_complaint(text))?;
    let endpoint = text.split_once("of endpoint ").and_then(|(_, rest)| rest.split(' ').next());
    let cause = match endpoint.and_then(Address::parse) {
        Some(endpoint) => format!("endpoint {endpoint} did not answer"),
        None => "the command reported an error".to_owned(),
    };
    Some(line.refuse(format!("{cause}, so a voter may be missing")).with_help(USE_MEMBER_LIST))
}

pub fn from_table(table: &Table) -> Result<Reading, InputError> {
    let mut rows = Vec::new();
    for row in table.rows() {
        let row = row?;
        let endpoint = row.get(&["ENDPOINT", "NODE"]).and_then(Address::parse);
        let id = row.get(&["ID", "MEMBER"]).and_then(hex_id);
        let (endpoint, id) = endpoint.zip(id).ok_or_else(|| row.not_understood())?;
        let leader = row.get(&["LEADER"]).and_then(hex_id);
        rows.push(Status {
            endpoint,
            id,
            version: row.get(&["VERSION", "PROTOCOL"]).and_then(version),
            is_leader: row.flag(&["IS LEADER"])?.unwrap_or(leader == Some(id)),
            leaderless: leader == Some(0)
                || row.get(&["ERRORS"]).is_some_and(|errors| errors.contains("no leader")),
            is_learner: row.flag(&["IS LEARNER", "LEARNER"])?.unwrap_or(false),
        });
    }
    let mut reading = reading(table.line.file, rows);
    if table.has(&["MEMBER"]) {
        reading.set(Setting::Preset(Preset::Talos));
    }
    Ok(reading)
}

/// `ENDPOINT, ID, VERSION, ..., IS LEADER[, IS LEARNER], ...`; etcd 3.6 has more in between.
fn simple_row(text: &str) -> Option<Status> {
    let text = text.trim();
    let cells: Vec<_> = text.split(',').map(str::trim).collect();
    let [endpoint, id, release, rest @ ..] = &cells[..] else { return None };
    let mut flags = rest.iter().copied().map(parse_flag).skip_while(Option::is_none);
    Some(Status {
        endpoint: Address::parse(endpoint)?,
        id: hex_id(id)?,
        version: Some(version(release)?),
        is_leader: flags.next()??,
        is_learner: flags.next()?.unwrap_or(false),
        leaderless: text.contains("no leader"),
    })
}

pub fn is_simple_row(text: &str) -> bool {
    simple_row(text).is_some()
}

pub fn from_simple(output: Output) -> Result<Reading, InputError> {
    let lines = output.lines().filter(|(_, text)| !is_complaint(text));
    let lines = lines.skip_while(|(_, text)| text.matches(',').count() < 3);
    let rows = lines.map(|(line, text)| simple_row(text).ok_or_else(|| not_a_row(line)));
    Ok(reading(output.file, rows.collect::<Result<_, _>>()?))
}

pub fn from_document(line: Line, entries: &[Tree]) -> Result<Reading, InputError> {
    let status = |entry: &Tree| {
        let status = entry.get("Status")?;
        let id = status.at(&["header", "member_id"])?;
        let leader = status.get("leader").and_then(|leader| document_id(leader, false));
        let id = document_id(id, false)?;
        Some(Status {
            endpoint: Address::parse(entry.text_at(&["Endpoint"])?)?,
            id,
            version: status.text_at(&["version"]).and_then(version),
            is_leader: leader == Some(id),
            leaderless: leader.is_none_or(|leader| leader == 0),
            is_learner: is_true(status, "isLearner"),
        })
    };
    let rows = entries.iter().map(status).collect::<Option<_>>();
    let refusal = || line.refuse("an endpoint in this list has no address or no member ID");
    Ok(reading(line.file, rows.ok_or_else(refusal)?))
}

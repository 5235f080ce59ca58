//! `etcdctl member list` and `talosctl etcd members`.

use std::collections::BTreeMap;

use quorumlab_model::settings::Preset;
use quorumlab_model::{InputError, Setting};

use super::{document_id, hex_id, is_true};
use crate::address::Address;
use crate::limits;
use crate::names::is_host_name;
use crate::paste::Output;
use crate::reading::{Kind, Machine, Reading, Suffrage};
use crate::refusal::Line;
use crate::table::{Table, not_a_row, parse_flag};
use crate::tree::Tree;

/// A member that never started has no name yet. It goes by its ID, as does one whose name
/// no host could have.
fn member(id: u64, name: Option<&str>, addresses: Vec<Address>, is_learner: bool) -> Machine {
    let name = name.map(str::trim).filter(|name| !name.is_empty());
    Machine {
        name: name.filter(|name| is_host_name(name)).map_or(format!("{id:x}"), String::from),
        addresses,
        member_id: Some(id),
        suffrage: Some(Suffrage::of(is_learner)),
        unstarted: name.is_none(),
        ..Machine::default()
    }
}

/// Talos prints the whole list once for each node asked, so repeats are expected.
fn reading(file: &str, members: Vec<Machine>) -> Reading {
    let mut reading = Reading::new(Kind::Members, file);
    let by_id: BTreeMap<_, _> = members.into_iter().map(|m| (m.member_id, m)).collect();
    reading.machines = by_id.into_values().collect();
    reading
}

pub fn from_table(table: &Table) -> Result<Reading, InputError> {
    const URLS: [[&str; 2]; 2] = [["PEER ADDRS", "PEER URLS"], ["CLIENT ADDRS", "CLIENT URLS"]];
    let mut members = Vec::new();
    for row in table.rows() {
        let row = row?;
        let id = row.get(&["ID"]).and_then(hex_id).filter(|_| !row.ragged);
        let id = id.ok_or_else(|| row.not_understood())?;
        let urls = URLS.iter().filter_map(|headings| row.get(headings)).flat_map(Address::list);
        let is_learner = row.flag(&["IS LEARNER", "LEARNER"])?.unwrap_or(false);
        let mut member = member(id, row.get(&["NAME", "HOSTNAME"]), urls.collect(), is_learner);
        member.unstarted |=
            row.get(&["STATUS"]).is_some_and(|s| s.eq_ignore_ascii_case("unstarted"));
        members.push(member);
    }
    let mut reading = reading(table.line.file, members);
    if table.has(&["HOSTNAME"]) {
        reading.set(Setting::Preset(Preset::Talos));
    }
    Ok(reading)
}

/// Whether the line starts as a row of the default form does, or of etcdctl 2's.
pub fn is_simple_row(text: &str) -> bool {
    let (id, rest) = text.trim().split_once([',', ':', '[']).unwrap_or_default();
    let rest = rest.trim_start().to_lowercase();
    hex_id(id.trim()).is_some()
        && ["started", "unstarted", "name="].iter().any(|start| rest.starts_with(start))
}

pub fn from_simple(output: Output) -> Result<Reading, InputError> {
    let mut members = Vec::new();
    let has_flag = |text: &str| text.rsplit(',').next().and_then(parse_flag).is_some();
    let marks_learners = output.lines().any(|(_, text)| is_simple_row(text) && has_flag(text));
    for (line, text) in output.lines() {
        // A title may stand above the list, but not something that looks like a damaged row.
        if !members.is_empty() || is_simple_row(text) || text.contains("started") {
            let member =
                if text.contains("peerURLs=") { keyed_row(text) } else { simple_row(text) };
            let member = member.filter(|_| has_flag(text) == marks_learners);
            members.push(member.ok_or_else(|| not_a_row(line))?);
        }
    }
    Ok(reading(output.file, members))
}

/// `ID, STATUS, NAME, PEER URLS, CLIENT URLS[, IS LEARNER]`, where the URLs are comma lists too.
fn simple_row(text: &str) -> Option<Machine> {
    let text = text.trim();
    let cells: Vec<_> = text.split(',').map(str::trim).collect();
    let [id, status, name, urls @ .., last] = &cells[..] else { return None };
    let is_learner = match parse_flag(last) {
        Some(is_learner) => is_learner,
        None if last.contains("://") || last.is_empty() && name.is_empty() => false,
        None => return None,
    };
    let urls = urls.iter().chain([last]).filter(|url| url.contains("://"));
    let addresses = urls.filter_map(|url| Address::parse(url)).collect();
    let mut member = member(hex_id(id)?, Some(name), addresses, is_learner);
    member.unstarted |= status.eq_ignore_ascii_case("unstarted");
    (is_simple_row(text) && cells.len() >= 5).then_some(member)
}

/// `ID: name=NAME peerURLs=URLS clientURLs=URLS`, or `ID[unstarted]: peerURLs=URLS`.
fn keyed_row(text: &str) -> Option<Machine> {
    let id = hex_id(text.trim().split([':', '[']).next()?)?;
    let value = |key| text.split_whitespace().find_map(|word| word.strip_prefix(key));
    let urls = ["peerURLs=", "clientURLs="].into_iter().filter_map(value).flat_map(Address::list);
    Some(member(id, value("name="), urls.collect(), false))
}

pub fn from_document(line: Line, document: &Tree) -> Result<Reading, InputError> {
    let listed = document.items_at(&["members"]);
    line.within("members", listed.len(), limits::MEMBERS)?;
    // Only the `--hex` printer of etcdctl 3.4 and 3.5 spells the key this way.
    let misspelt = |entry: &Tree| entry.entries().iter().any(|(key, _)| &**key == "clientURLS");
    let hides_learners =
        listed.iter().any(misspelt) && listed.iter().all(|entry| entry.get("isLearner").is_none());
    let mut members = Vec::new();
    for entry in listed {
        let id = entry.get("ID").and_then(|id| document_id(id, misspelt(entry)));
        let id = id.ok_or_else(|| line.refuse("a member in this list has no valid ID"))?;
        let urls = ["peerURLs", "clientURLs"].into_iter().flat_map(|key| entry.items_at(&[key]));
        let addresses = urls.filter_map(|url| Address::parse(url.text()?)).collect();
        members.push(member(id, entry.text_at(&["name"]), addresses, is_true(entry, "isLearner")));
    }
    let mut reading = reading(line.file, members);
    if hides_learners {
        reading.warn(
            "learners-hidden",
            "`--hex` JSON does not mark learners, so every member is counted as a voter; \
             list the members again without `--hex`",
        );
    }
    Ok(reading)
}

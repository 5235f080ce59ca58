//! etcdctl's `-w fields`, reshaped into the document that `-w json` gives.

use quorumlab_model::InputError;

use crate::paste::{Output, is_complaint};
use crate::table::not_a_row;
use crate::tree::{Tree, Value};

type Field<'a> = (&'a str, &'a str);

/// Reads `"Key" : value`.
pub fn field(text: &str) -> Option<Field<'_>> {
    let (key, value) = text.trim().strip_prefix('"')?.split_once('"')?;
    Some((key, value.trim_start().strip_prefix(':')?.trim().trim_matches('"')))
}

pub fn document(output: Output) -> Result<Tree, InputError> {
    let lines = output.lines().filter(|(_, text)| !is_complaint(text));
    let lines = lines.skip_while(|(_, text)| field(text).is_none());
    let fields = lines.map(|(line, text)| field(text).ok_or_else(|| not_a_row(line)));
    let fields: Vec<_> = fields.collect::<Result<_, _>>()?;
    let records = |first: &'static str| {
        let records = fields.chunk_by(move |_, (key, _)| !key.eq_ignore_ascii_case(first));
        records.filter(move |record| record[0].0.eq_ignore_ascii_case(first))
    };
    Ok(if fields.iter().any(|(key, _)| key.eq_ignore_ascii_case("Endpoint")) {
        list(records("ClusterID").map(status))
    } else {
        map([("members", list(records("ID").map(member)))])
    })
}

fn member(record: &[Field]) -> Tree {
    map([
        ("ID", one(record, "ID")),
        ("name", one(record, "Name")),
        ("peerURLs", list(all(record, "PeerURL"))),
        ("clientURLs", list(all(record, "ClientURL"))),
        ("isLearner", one(record, "IsLearner")),
    ])
}

fn status(record: &[Field]) -> Tree {
    let status = map([
        ("header", map([("member_id", one(record, "MemberID"))])),
        ("version", one(record, "Version")),
        ("leader", one(record, "Leader")),
        ("isLearner", one(record, "IsLearner")),
    ]);
    map([("Endpoint", one(record, "Endpoint")), ("Status", status)])
}

fn all(record: &[Field], wanted: &str) -> impl Iterator<Item = Tree> {
    let values = record.iter().filter(move |(key, _)| key.eq_ignore_ascii_case(wanted));
    values.map(|(_, value)| Value::Text((*value).into()).into())
}

fn one(record: &[Field], wanted: &str) -> Tree {
    all(record, wanted).next().unwrap_or_default()
}

fn list(items: impl Iterator<Item = Tree>) -> Tree {
    Value::List(items.collect()).into()
}

fn map<const N: usize>(entries: [(&str, Tree); N]) -> Tree {
    Value::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect()).into()
}

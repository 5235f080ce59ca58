//! Every JSON key that the release printed is still printed, with a value of the same type.
//!
//! A file in `files/json` has commands, each after `$`, and then each path and type that the
//! release printed for them. Where it only ever printed null, the key may now hold anything.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::released_files;

fn collect(path: &str, value: &Value, found: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            items.iter().for_each(|item| collect(&format!("{path}[]"), item, found));
            "array"
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| collect(&format!("{path}.{key}"), field, found));
            "object"
        }
    };
    found.extend([format!("{path} {kind}"), format!("{path} null")]);
}

#[track_caller]
fn assert_keys_kept(command: &str) {
    let folder = released_files();
    let record = folder.read(&format!("json/{command}.txt"));
    let mut found = BTreeSet::new();
    for arguments in record.lines().filter_map(|line| line.strip_prefix("$ ")) {
        // Which seed meets a planted defect differs between releases.
        let seeds = if command == "rehearse" && arguments.contains("defect=") {
            "--seeds 6"
        } else {
            "--seeds 1"
        };
        let ran = folder.run(&arguments.replace("--seeds 1 ", &format!("{seeds} ")));
        if arguments.ends_with("--json") {
            collect("", &ran.json(), &mut found);
        }
    }
    let promised: Vec<_> = record.lines().filter(|line| !line.starts_with('$')).collect();
    assert!(promised.contains(&".schema number"));
    let missing: Vec<_> = promised.into_iter().filter(|key| !found.contains(*key)).collect();
    assert!(missing.is_empty(), "`{command} --json` no longer prints {missing:#?}");
}

#[test]
fn of_run() {
    assert_keys_kept("run");
}

#[test]
fn of_check() {
    assert_keys_kept("check");
}

#[test]
fn of_sizes() {
    assert_keys_kept("sizes");
}

#[test]
fn of_tune() {
    assert_keys_kept("tune");
}

#[test]
fn of_rehearse() {
    assert_keys_kept("rehearse");
}

#[test]
fn of_explore() {
    assert_keys_kept("explore");
}

#[test]
fn of_history() {
    assert_keys_kept("history");
}

#[test]
#[ignore = "needs etcd"]
fn of_compare() {
    assert_keys_kept("compare");
}

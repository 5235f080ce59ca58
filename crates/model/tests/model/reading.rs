use std::fs::{self, File};

use quorumlab_model::{Scenario, Source, trace};

use crate::assert_blames;

const CLEAN: &str = "cluster 2+1\nset pre-vote off\ncut a1,a2 -> b\nput k \"a # b\" via leader\n\
                     expect voters a1,a2,b1\nexpect elections <= 1\n";

#[test]
fn a_scenario_reads_the_same_however_it_was_typed_and_saved() {
    let typed = "\u{feff}# é\r\nCLUSTER 2 + 1\r\n\r\n\tSet Pre-Vote = OFF # why\r\nCut a1 , a2->b\r\n\
                 PUT k \"a # b\" Via LEADER\r\nexpect\tvoters a1, a2 b1\r\nexpect Elections<=1";
    let utf16: Vec<u8> = typed.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    for bytes in [typed.into(), typed.replace("\r\n", "\r").into(), utf16] {
        fs::write(&file, bytes).unwrap();
        let scenario = Scenario::parse(Source::read(file.path()).unwrap()).unwrap();
        assert_eq!(scenario.to_string(), CLEAN);
        assert_eq!(scenario.steps[0].line, 5);
    }
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.scenario");
    let error = || Source::read(&path).unwrap_err().to_string();
    assert!(error().contains("cannot read") && error().contains("x.scenario"));
    fs::write(&path, b"cluster 3\nsay \"caf\xe9\"").unwrap();
    assert!(error().contains(":2: this is not UTF-8"));
    File::create(&path).unwrap().set_len((128 << 20) + 1).unwrap();
    assert!(error().contains("over the limit"));
}

#[test]
fn an_inventory_given_as_a_scenario_keeps_its_secrets() {
    for (host, says) in [("cp1", "unknown step"), ("backup", "must begin with `cluster`")] {
        let source = Source::new("hosts", &format!("{host} ansible_password=hunter2\n[etcd]\n"));
        let error = Scenario::parse(source).unwrap_err();
        assert_blames(&error, 1, host, says);
        assert!(!format!("{error:?}").contains("hunter2"), "{error:?}");
    }
}

/// The file holds each kind of event as schema 1 wrote it, and must never be regenerated.
#[test]
fn a_stored_trace_opens_whole() {
    let stored = include_str!("trace-1.jsonl");
    let (opened, mut written) = (trace::read(&Source::new("t", stored)).unwrap(), Vec::new());
    trace::write(&mut written, &opened.header, &opened.events).unwrap();
    assert!(String::from_utf8(written).unwrap().lines().eq(stored.lines()));
}

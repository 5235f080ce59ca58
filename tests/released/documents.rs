//! Scenarios, topologies and a trace of the release.

use serde_json::json;

use crate::support::Ran;
use crate::{in_repository, released_files};

/// Between them they use every verb and expectation, and every setting but `defect`. The flags are
/// those that docs/upgrading.md gives for the old model.
#[test]
fn its_scenarios_pass() {
    let old = "--set detect-dead=5s --set longest-retry=1s --set log-index=0 --set start-up=0s";
    released_files()
        .run(&format!("run scenarios --seeds 1 {old}"))
        .exits(0)
        .prints(&["20 scenarios: 20 passed"]);
}

#[test]
fn its_failures_keep_their_exit_codes() {
    let folder = released_files();
    folder.run("run failing.scenario --seeds 1").exits(1);
    folder.run("run failing.scenario --set no-such=setting").exits(2);
    folder.run("run planted.scenario --seeds 1").exits(3);
}

#[test]
fn its_topologies_and_operator_files_give_the_same_voters() {
    let folder = released_files();
    for (cluster, voters) in [
        ("external-etcd.toml", json!(["etcd1", "etcd2", "etcd3"])),
        ("three-sites.toml", json!(["cp-north", "cp-south", "cp-west"])),
        ("vpn-shared-hypervisor.toml", json!(["cp1", "cp2", "cp3"])),
        ("kubespray", json!(["cp1", "cp2", "cp3"])),
        ("members.txt", json!(["etcd1", "etcd2", "etcd3"])),
    ] {
        let check = folder.run(&format!("check topologies/{cluster} --seeds 1 --json"));
        assert_eq!(check.exits(0).json()["voters"], voters, "{cluster}");
    }
}

#[test]
fn its_trace_is_judged() {
    let (folder, trace) = (released_files(), "crates/model/tests/model/trace-1.jsonl");
    let ran = Ran::from(folder.command("history --json").arg(in_repository(trace)));
    let judgement = ran.exits(0).json();
    assert_eq!(judgement["verdict"], "linearizable");
    assert_eq!(judgement["operations"], 6);
}

//! The registry's stores under quorumlab: as they are, and with each of six bugs.

mod adapter;

use quorumlab_sim::{Error, Finding, Scenario, Search, Simulator};

use self::adapter::Registry;
use crate::Bug;

#[test]
fn a_search_finds_nothing() -> Result<(), Error> {
    let simulator = Simulator::adapt(Registry(None));
    simulator.explore(&Search::default(), 0..500)?.assert_nothing_found();
    Ok(())
}

#[test]
fn a_member_that_was_away_catches_up_from_a_snapshot() -> Result<(), Error> {
    let scenario = Scenario::on("3")
        .set("snapshot-every", 10)
        .step("power-off a3")
        .step("wait 5s")
        .step("power-on a3")
        .expect("converged within 10s")
        .build()?;
    let outcome = Simulator::adapt(Registry(None)).run(&scenario, 0..5)?;
    outcome.assert_passed();
    assert!(outcome.reach().snapshots_installed >= 5);
    Ok(())
}

#[track_caller]
fn find(bug: Bug, invariant: &str) -> Finding {
    let simulator = Simulator::adapt(Registry(Some(bug)));
    let exploration = simulator.explore(&Search::default(), 0..500).unwrap();
    let finding = exploration.finding.unwrap();
    assert_eq!(finding.invariant, invariant);
    assert!(!simulator.run(&finding.scenario, 0..1).unwrap().passed());
    assert!(Simulator::adapt(Registry(None)).run(&finding.scenario, 0..1).unwrap().passed());
    finding
}

#[test]
fn a_vote_that_is_not_durable_is_found() {
    find(Bug::VoteIsNotDurable, "durable-vote");
}

#[test]
fn a_purge_that_is_not_recorded_is_found() {
    find(Bug::PurgeIsNotRecorded, "no-panic");
}

#[test]
fn a_blank_entry_that_is_skipped_is_found() {
    find(Bug::BlankEntryIsSkipped, "applied-state");
}

#[test]
fn a_snapshot_that_leaves_the_old_membership_is_found() {
    find(Bug::SnapshotLeavesOldMembership, "applied-state");
}

#[test]
fn a_snapshot_that_is_read_late_is_found() {
    find(Bug::SnapshotIsReadLate, "state-machine-safety");
}

#[test]
fn a_snapshot_that_is_merged_in_is_found_and_explained() -> Result<(), Box<dyn std::error::Error>> {
    let finding = find(Bug::SnapshotIsMergedIn, "state-machine-safety");
    let folder = tempfile::tempdir()?;

    let replay = finding.replay()?;
    println!("{replay}");
    replay.write_page(folder.path().join("finding.html"))?;
    replay.write_trace(folder.path().join("finding.jsonl"))?;
    let log = replay.log("registry=debug")?;

    assert!(replay.to_string().contains(r#"state["lock/"#));
    assert!(log.contains("installing a snapshot"));
    Ok(())
}

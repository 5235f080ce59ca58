//! The steps and settings that reach into openraft itself, and the faults that leave a machine running.

use std::time::Duration;

use quorumlab_judge::RunOptions;
use quorumlab_judge::outcome::Measure;
use quorumlab_judge::reach::HardState;
use quorumlab_model::Plan;
use quorumlab_model::event::{EventKind, Report};

use crate::{fails, holds, try_run};

fn plain(steps: &str) -> String {
    format!("cluster 3; set behaviour openraft; {steps}")
}

#[track_caller]
fn reaches(steps: &str, state: HardState) {
    let hard = holds(&plain(steps)).reach.hard;
    assert!(hard.contains(&state), "{steps}: {hard:?}");
}

fn reports(steps: &str) -> Vec<Report> {
    let outcome = try_run(&plain(steps), RunOptions { record: true, keep_going: false }).unwrap();
    assert!(outcome.passed(), "{:#?}", outcome.steps);
    let events = outcome.events.into_iter().filter(|event| event.at >= outcome.script_start);
    let report =
        |kind| if let EventKind::Member { report, .. } = kind { Some(report) } else { None };
    events.filter_map(|event| report(event.kind)).collect()
}

#[test]
fn a_quiet_run_reaches_no_hard_state() {
    assert_eq!(holds(&plain("wait 3s")).reach.hard, [].into());
}

#[test]
fn several_voters_change_at_once_through_a_joint_configuration() {
    let swap = "elect a1; change-membership a1 retain; expect learners a2,a3; \
                change-membership a2,a3; expect writes commit via a2,a3 within 10s; \
                expect voters a2,a3; expect learners none";
    reaches(swap, HardState::JointConfiguration);
    reaches(swap, HardState::LeaderOutsideVoters);
}

#[test]
fn a_joint_configuration_stops_without_its_new_majority() {
    let stuck = "elect a1; power-off a3; try change-membership a3 retain; wait 1s; \
                 try change-membership a1; expect writes fail via all for 2s";
    reaches(stuck, HardState::OverlappingChanges);
}

#[test]
fn a_purge_down_to_an_empty_log_leaves_only_the_snapshot_to_send() {
    let steps = "set writes 0/s; elect a1; power-off a3; burst 5 via a1; wait 1s; \
                 trigger snapshot a1,a2; wait 1s; trigger purge a1,a2; wait 1s; power-on a3; \
                 expect caught-up a3 within 5s";
    reaches(steps, HardState::SnapshotFromEmptyLog);
}

#[test]
fn a_learner_that_starts_late_is_replicated_to_with_no_write() {
    let late = "set writes 0/s; elect a1; burst 30 via a1; wait 1s; add learner n in a broken; \
                wait 1s; trigger snapshot all; wait 1s; trigger purge all; wait 1s";
    holds(&plain(&format!("{late}; start n; expect replicated within 5s")));
    fails(
        &plain(&format!(
            "{late}; isolate n; start n; wait 1s; isolate n; expect replicated within 5s"
        )),
        "n has applied",
    );
}

#[test]
fn a_triggered_transfer_does_not_wait_for_its_heir() {
    let steps =
        "elect a1; isolate a3; wait 1s; trigger transfer a3; expect writes fail via a1 for 1s";
    reaches(steps, HardState::TransferToLaggard);
    holds(&plain("elect a1; wait 1s; trigger transfer a3; expect leader in a3 within 1s"));
}

#[test]
fn a_triggered_election_comes_before_any_timeout() {
    let voted = |steps| reports(steps).iter().any(|it| matches!(it, Report::Voted(_)));
    assert!(voted("trigger election follower; wait 100ms") && !voted("wait 100ms"));
    assert!(!voted("trigger pre-vote follower; wait 100ms"));
    assert!(voted("elect a1; isolate a1; wait 2.2E; trigger pre-vote a2; wait 100ms"));
}

#[test]
fn a_lease_serves_reads_with_no_quorum_until_it_ends() {
    let cut = "elect a1; wait 1s; isolate a1";
    holds(&plain(&format!("{cut}; expect reads fail via a1 for 1s")));
    holds(&plain(&format!(
        "set lease-reads on; {cut}; expect reads succeed via a1 for 1s; wait 2E; \
         expect reads fail via a1 for 1s"
    )));
}

#[test]
fn a_fast_clock_shortens_a_timeout() {
    let failover = |rate| {
        let text = format!(
            "cluster 3; elect a1; clock a2,a3 rate {rate}; power-off a1; expect leader in a2,a3 within 30s"
        );
        let Some(Measure::Elapsed(time)) = holds(&text).steps[3].measured else { panic!() };
        time
    };
    assert!(failover("1000%") < Duration::from_millis(700));
    assert!(failover("20%") > Duration::from_secs(4));
}

#[test]
fn a_storage_error_stops_a_member_and_is_no_finding() {
    let steps = "elect a1; disk a1 errors 100%; expect leader in a2,a3 within 10s; \
                 disk a1 errors 0%; start a1; expect converged within 10s; expect lost-writes = 0";
    reaches(steps, HardState::StoppedByStorage);
}

#[test]
fn late_flushes_and_late_messages_slow_writes_until_they_end() {
    let faults = [
        ("disk all late-flushes 50ms", "disk all late-flushes 0s"),
        ("messages all delayed 100% duplicated 50% up-to 40ms", "messages all in-order"),
    ];
    for (fault, repair) in faults {
        holds(&plain(&format!(
            "{fault}; wait 3s; expect write-latency via all > 15ms; {repair}; wait 3s; \
             expect write-latency via all < 15ms"
        )));
    }
}

#[test]
fn small_batches_take_a_round_trip_each() {
    let burst = "elect a1; wait 1s; burst 400 via a1; expect answered within 1s";
    holds(&plain(&format!("set writes 0/s; {burst}")));
    let slow = "set writes 0/s; set max-payload-entries 1; set fsync 10ms";
    fails(&plain(&format!("{slow}; {burst}")), "still owes a1");
}

#[test]
fn a_write_on_a_deposed_leader_is_answered_once_its_entry_is_discarded() {
    let cut = "elect a1; wait 1s; isolate a1; burst 3 via a1; wait 6E";
    reaches(&format!("{cut}; heal; expect answered within 5s"), HardState::TwoClaimants);
    fails(&plain(&format!("{cut}; expect answered within 10s")), "still owes a1");
}

#[test]
fn a_call_that_hangs_is_seen_however_it_came_about() {
    for steps in [
        "disk all stall; try put k v via a2",
        "isolate a1; try remove a3 via a1; wait 20s",
        "clock a1 rate 10%; isolate a1; burst 3 via a1; wait 5s",
    ] {
        let text = format!("set writes 0/s; elect a1; wait 1s; {steps}; expect answered within 2s");
        fails(&plain(&text), "still owes a1");
    }
    fails(&plain("set writes 0/s; isolate all; expect answered within 5s"), "nothing was observed");
}

#[test]
fn a_change_that_is_stuck_halfway_is_not_taken_for_the_old_membership() {
    let stuck = "elect a1; power-off a3; try change-membership a3; wait 1s; power-off a1; \
                 power-on a1,a3; wait 15s";
    fails(&plain(&format!("{stuck}; expect voters a1,a2,a3")), "a1, a2, a3 jointly with a3");
    holds(&plain(&format!("{stuck}; change-membership a3; expect voters a3")));
}

#[test]
fn a_transfer_to_a_site_goes_to_another_than_the_leader() {
    holds(&plain("elect a1; trigger transfer a; expect leader in a2 within 1s"));
}

#[test]
fn steps_of_openraft_alone_are_refused_under_etcds_behaviour() {
    for step in [
        "change-membership a1",
        "trigger purge all",
        "messages a1 in-order",
        "expect answered within 5s",
    ] {
        let error = Plan::self_contained(&format!("cluster 3\n{step}"), &[]).unwrap_err();
        assert!(error.to_string().contains("plain openraft"), "{error}");
    }
}

#[test]
fn values_past_a_limit_are_refused() {
    let steps = ["clock a1 rate 0%", "clock a1 rate 1001%", "burst 0 via a1", "burst 10001 via a1"];
    for step in steps.into_iter().chain(["disk a1 errors 101%", "set max-payload-entries 0"]) {
        assert!(Plan::self_contained(&format!("cluster 3\n{step}"), &[]).is_err(), "{step}");
    }
}

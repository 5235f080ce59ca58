//! Stores run as they are, and what cannot be run is named.

use quorumlab_sim::Simulator;

use crate::stores::Quirk;
use crate::{CATCH_UP, adapter, assert_breaks, run, scenario};

#[test]
fn threads_tasks_and_timers_make_no_difference_to_a_run() {
    let plain = run(Quirk::None, CATCH_UP);
    plain.assert_passed();
    let reach = plain.reach();
    assert!(
        reach.snapshots_installed > 0 && reach.restarts == 4 && reach.states_compared > 0,
        "{plain}"
    );
    assert_eq!((reach.seeds_repeated, plain.warnings()), (1, Vec::new()));
    assert!(plain.to_string().contains("left out: a missing fsync"));
    for quirk in [Quirk::OwnThread, Quirk::Timers] {
        let outcome = run(quirk, CATCH_UP);
        outcome.assert_passed();
        assert_eq!(outcome.trace_hash(), plain.trace_hash(), "{quirk:?}");
    }
}

#[test]
fn a_thread_that_is_slow_to_let_go_of_its_lock_is_waited_for() {
    run(Quirk::OwnThread, "cluster 3; stop a2; start a2; expect converged within 10s")
        .assert_passed();
}

#[test]
fn a_blocking_loop_or_a_builders_lock_is_borne_with_a_warning() {
    for (quirk, warning) in
        [(Quirk::BlockingLoop, "never ends"), (Quirk::BuilderHoldsLock, "holds a lock")]
    {
        let outcome = run(quirk, CATCH_UP);
        assert!(outcome.passed() && outcome.reach().snapshots_installed > 0, "{outcome}");
        assert!(outcome.warnings()[0].contains(warning), "{outcome}");
    }
}

#[test]
fn what_cannot_be_simulated_is_named() {
    assert_breaks(Quirk::DropsCallback, CATCH_UP, "supported-store", "dropped its callback");
    assert_breaks(Quirk::PurgeHangs, CATCH_UP, "supported-store", "`purge` did not finish");
    assert_breaks(Quirk::OnDiskWithThread, CATCH_UP, "supported-store", "another thread");
    assert_breaks(
        Quirk::LoopOutlivesStore,
        CATCH_UP,
        "supported-store",
        "after the stores are dropped",
    );
}

#[test]
fn a_power_cut_takes_what_a_call_left_to_its_tasks() {
    let text = "cluster 3; set behaviour openraft; isolate all; wait until vote within 5s; power-off all; power-on all; \
                heal; expect converged within 10s";
    run(Quirk::None, text).assert_passed();
    assert_breaks(Quirk::SavesVoteLater, text, "durable-vote", "went back");
}

#[test]
fn a_panic_that_nobody_awaits_is_found() {
    assert_breaks(Quirk::TaskPanics, CATCH_UP, "no-panic", "in a task");
    assert_breaks(Quirk::ThreadPanics, CATCH_UP, "no-panic", "on a thread");
}

#[test]
fn only_the_simulated_disk_loses_what_was_not_synced() {
    let blackouts = format!(
        "cluster 3{}; expect converged within 10s",
        "; power-off all; power-on all; wait 1s".repeat(3)
    );
    let synced = run(Quirk::OnDisk, &blackouts);
    assert!(synced.passed() && !synced.to_string().contains("left out"), "{synced}");
    assert_breaks(Quirk::OnDiskWithoutFsync, &blackouts, "durable-vote", "went back");
}

#[test]
fn a_member_keeps_its_folder_until_it_is_replaced() {
    let adapter = adapter(Quirk::None);
    let opened = adapter.opened.clone();
    let text = "cluster 3; elect a1; power-off a2; power-on a2; remove a3; add learner a3 in a; \
                expect caught-up a3 within 10s; promote a3; expect voters a1,a2,a3";
    let replay = Simulator::adapt(adapter).replay(&scenario(text), 0).unwrap().to_string();
    assert!(replay.contains("At the end:"), "{replay}");
    let opened = opened.lock().unwrap();
    let later =
        Vec::from_iter(opened[3..].iter().map(|(name, id, is_empty)| (&**name, *id, *is_empty)));
    assert_eq!(later, [("a2", 2, false), ("a3", 1003, true)]);
}

#[test]
fn a_backup_is_restored_and_a_survivor_takes_over() {
    let text = "cluster 3; elect a1; put k old via a1; backup nightly from a1; put k new via a1; \
                restore nightly onto all; expect converged within 10s; get k via a2; expect value old; \
                power-off a2,a3; force-new-cluster a1; expect leader in a1 within 5s; \
                wait 1s; get k via a1; expect value old";
    run(Quirk::None, text).assert_passed();
}

#[test]
fn commands_of_any_shape_survive_copies_and_conditions() {
    let text = "cluster 3; set behaviour openraft; set shared-requests 500/s; messages all duplicated 30% up-to 20ms; \
                wait 1s; expect converged within 10s";
    let outcome = run(Quirk::None, text);
    assert!(outcome.passed() && outcome.reach().reads_answered > 0, "{outcome}");
    assert_breaks(Quirk::IgnoresConditions, text, "linearizability", "");
}

#[test]
fn the_adapters_config_sets_the_times_and_etcds_rules_are_refused() {
    let election = "cluster 3; power-off leader; expect leader in all within 5s";
    let took =
        |text: &str| run(Quirk::None, text).expectations()[0].elapsed.unwrap().max.as_millis();
    assert!(took(election) < 900);
    assert!(took(&election.replace("3;", "3; set election 2s;")) > 2000);
    let as_etcd = scenario(&election.replace("3;", "3; set behaviour etcd;"));
    let error = Simulator::adapt(adapter(Quirk::None)).run(&as_etcd, 0..1).unwrap_err();
    assert!(error.to_string().contains("plain openraft"), "{error}");
}

#[test]
fn a_test_may_itself_run_on_tokio() {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime
        .block_on(async { run(Quirk::None, "cluster 1; expect writes commit via a1 within 1s") })
        .assert_passed();
}

//! A pass that tested nothing is no pass, and a finding can be followed up.

use std::fs;
use std::panic::{UnwindSafe, catch_unwind};

use quorumlab_model::{Source, trace};
use quorumlab_sim::{Exploration, Search, Simulator};

use crate::stores::Quirk;
use crate::{CATCH_UP, adapter, assert_breaks, run};

fn explore(quirk: Quirk, search: &Search, cases: u64) -> Exploration {
    let search = search.clone().cluster("3").unwrap().set("snapshot-every", 5).unwrap();
    Simulator::adapt(adapter(quirk))
        .explore(&search.set("writes", "4/s").unwrap(), 0..cases)
        .unwrap()
}

fn panic_of(test: impl FnOnce() + UnwindSafe) -> String {
    *catch_unwind(test).unwrap_err().downcast().unwrap()
}

#[test]
fn snapshots_that_never_complete_fail_a_run_and_a_search() {
    assert_breaks(Quirk::DeclinesSnapshots, CATCH_UP, "storage-completes", "none was ever built");
    let finding = explore(Quirk::DeclinesSnapshots, &Search::default(), 3).finding.unwrap();
    assert_eq!(finding.invariant, "storage-completes");
    let again = Simulator::adapt(adapter(Quirk::DeclinesSnapshots)).run(&finding.scenario, 0..1);
    assert!(!again.unwrap().passed());
}

#[test]
fn a_workload_that_is_not_deterministic_fails_a_run_and_a_search() {
    assert_breaks(Quirk::SharesCounter, CATCH_UP, "deterministic", "two runs");
    assert_eq!(
        explore(Quirk::SharesCounter, &Search::default(), 1).finding.unwrap().invariant,
        "deterministic"
    );
}

#[test]
fn a_snapshot_that_is_not_kept_and_the_applications_own_rule_are_checked() {
    assert_breaks(Quirk::ForgetsSnapshots, CATCH_UP, "applied-state", "`get_current_snapshot`");
    assert_breaks(Quirk::BreaksOwnRule, CATCH_UP, "application", "too many keys");
}

#[test]
fn a_store_is_held_to_what_it_was_told() {
    let discards = "cluster 3; elect a1; isolate a1; burst 1 via a1; wait 2s; heal; expect converged within 9s";
    assert_breaks(
        Quirk::TruncatesTooLittle,
        discards,
        "no-panic",
        "`truncate_after` was to discard",
    );
    assert_breaks(Quirk::ForgetsPurge, CATCH_UP, "no-panic", "does not name the `purge`");
    assert_breaks(Quirk::LosesAddresses, CATCH_UP, "applied-state", "joint sets or nodes");
    assert_breaks(Quirk::DropsResponder, CATCH_UP, "no-panic", "responder");
}

#[test]
fn a_state_that_is_kept_through_a_restart_is_compared_at_once() {
    let text = "cluster 3; put colour blue via a3; isolate a3; stop a3; start a3; wait 1s; expect lost-writes = 0";
    run(Quirk::KeepsState, text).assert_passed();
    assert_breaks(
        Quirk::KeepsStateButAKey,
        text,
        "state-machine-safety",
        "a3 restarted with another",
    );
}

#[test]
fn a_pass_warns_of_what_it_did_not_reach() {
    let alone = run(Quirk::None, "cluster 1; expect writes commit via a1 within 1s");
    assert!(alone.to_string().contains("warning: no states were compared"), "{alone}");
    let simulator = Simulator::adapt(adapter(Quirk::None));
    let search = Search::default().cluster("3").unwrap().set("snapshot-every", 9999).unwrap();
    let short = simulator.explore(&search, 0..1).unwrap();
    assert!(short.warnings.iter().any(|it| it.contains("no snapshot was installed")), "{short}");
    assert_eq!((short.reach.seeds_repeated, short.cases_with_own_config), (1, 0));
}

#[test]
fn a_failure_shows_its_timeline_its_states_its_page_its_trace_and_its_log() {
    let outcome = run(Quirk::InstallLosesData, CATCH_UP);
    let message = panic_of(|| outcome.assert_passed());
    for part in [
        "> power-on a3",
        "a3 installs a snapshot",
        r#"state["colour"]: "#,
        r#""blue", and a3 has nothing"#,
    ] {
        assert!(message.contains(part) && !message.contains('\x1b'), "{part}\n{message}");
    }

    let (replay, folder) = (outcome.replay().unwrap().unwrap(), tempfile::tempdir().unwrap());
    let (page, events) = (folder.path().join("page.html"), folder.path().join("trace.jsonl"));
    replay.write_page(&page).and(replay.write_trace(&events)).unwrap();
    assert!(fs::read_to_string(page).unwrap().contains("state-machine-safety"));
    let events = Source::read(&events).unwrap();
    assert!(events.text.contains(r#""node_id":1"#) && trace::read(&events).is_ok());

    let line = message.lines().find(|line| line.contains("a1 becomes leader")).unwrap();
    let second: f64 = line.split_whitespace().next().unwrap().parse().unwrap();
    let log = replay.log("quorumlab=info").unwrap();
    let logged =
        log.lines().rfind(|line| line.contains("s a1 ") && line.contains("role=Leader")).unwrap();
    let stamp: f64 = logged.split('s').next().unwrap().trim().parse().unwrap();
    assert!((stamp - second).abs() < 0.001, "{line}\n{logged}");
    assert!(replay.log("a=b=c").is_err());
}

#[test]
fn a_finding_is_saved_and_run_first_until_it_is_mended() {
    let folder = tempfile::tempdir().unwrap();
    let search = Search::default().findings_in(folder.path());
    let found = explore(Quirk::ForgetsSnapshots, &search, 5);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    let message = panic_of(|| found.assert_nothing_found());
    let file = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    assert!(
        message.contains(file.to_str().unwrap()) && message.contains("Leading up to"),
        "{message}"
    );
    let text = fs::read_to_string(&file).unwrap();
    assert!(
        text.contains("set application quirky-store") && !text.contains("set election"),
        "{text}"
    );

    fs::write(&file, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    let again = explore(Quirk::ForgetsSnapshots, &search, 5);
    assert_eq!((again.cases, again.finding.as_ref().unwrap().file.as_ref()), (0, Some(&file)));
    panic_of(|| again.assert_nothing_found());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    let mended = explore(Quirk::None, &search, 1);
    assert!(mended.finding.is_none() && mended.saved_passed == 1, "{mended}");

    let built_in = Simulator::default().run(&found.finding.unwrap().scenario, 0..1).unwrap_err();
    assert!(built_in.to_string().contains("quirky-store"), "{built_in}");
    fs::write(&file, "cluster 3\npower-of a1").unwrap();
    let damaged = Simulator::adapt(adapter(Quirk::None)).explore(&search, 0..1).unwrap_err();
    assert!(damaged.to_string().contains(file.file_name().unwrap().to_str().unwrap()), "{damaged}");
}

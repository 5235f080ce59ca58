//! Time, clients and stacked faults.

use std::time::Duration;

use quorumlab_judge::outcome::{Measure, Verdict};
use quorumlab_judge::{Outcome, RunOptions};
use quorumlab_model::event::{EventKind, Report};

use crate::{holds, run, try_run};

const RECORD: RunOptions = RunOptions { record: true, keep_going: false };

fn elapsed(outcome: &Outcome) -> Vec<Duration> {
    let times = outcome.steps.iter().filter_map(|step| match step.measured {
        Some(Measure::Elapsed(elapsed)) => Some(elapsed),
        _ => None,
    });
    times.collect()
}

#[test]
fn the_order_of_withins_and_a_wait_between_them_change_nothing() {
    let mut withins = [
        "expect steps-down b1 within 3s",
        "expect leader in a within 8s",
        "expect writes commit via a within 8s",
        "expect reads succeed via a2 within 8s",
    ];
    let cut = "cluster 2+1; elect b1; cut a b";
    let forwards = elapsed(&holds(&format!("{cut}; {}", withins.join("; "))));
    withins.reverse();
    let mut backwards = elapsed(&holds(&format!("{cut}; {}", withins.join("; wait 4321ms; "))));
    backwards.reverse();
    assert_eq!(forwards, backwards);
    assert!(forwards.iter().all(|time| *time > Duration::from_millis(500)), "{forwards:?}");
}

#[test]
fn a_within_counts_from_the_action_even_for_a_name_given_later() {
    let outcome = holds(
        "cluster 3; power-off leader; expect leader in all within 6s; wait 10s; let new = leader; \
         expect leader in new within 6s; expect writes commit via new within 6s",
    );
    assert_eq!(elapsed(&outcome)[0], elapsed(&outcome)[1]);
}

#[test]
fn recording_and_narration_change_no_hash() {
    let text = "cluster 2+1; set shared-requests 20/s; cut a b; wait 2s; heal; wait 2s";
    let recorded = try_run(text, RECORD).unwrap();
    let narrated = run(&format!("{text}; say \"done\""));
    assert_eq!(recorded.trace_hash, narrated.trace_hash);
    assert!(narrated.events.is_empty());
    assert!(recorded.events.is_sorted_by_key(|event| event.at));
    assert!(recorded.events.iter().any(|event| matches!(event.kind, EventKind::Message { .. })));
    assert_ne!(recorded.trace_hash, run(&text.replace("cut a b", "cut a -> b")).trace_hash);
}

#[test]
fn a_recording_ends_before_it_outgrows_memory() {
    let error = try_run("cluster 1; set writes 10000/s; wait 1h", RECORD).map(drop).unwrap_err();
    assert!(error.to_string().contains("events in a recorded run"), "{error}");
}

#[test]
fn a_cluster_that_cannot_form_still_gets_its_first_step() {
    let outcome = holds(
        "cluster inline; [nodes]; a1 = {}; a2 = { started = false }; end; \
         expect no-leader in all for 1s; start a2; expect writes commit via all within 10s",
    );
    assert!((30..33).contains(&outcome.script_start.as_secs()));
}

#[test]
fn a_refusal_ends_the_run_and_a_failed_expectation_does_not() {
    let text = "cluster 1; expect elections = 9; power-off a1; stop leader; wait 1s";
    let steps = run(text).steps;
    let refusal = Verdict::Refused { error: "there is no leader".to_owned(), expected: false };
    assert_eq!((steps.len(), &steps[2].verdict), (3, &refusal));
    let went_on = try_run(text, RunOptions { keep_going: true, record: false }).unwrap();
    assert_eq!((went_on.steps.len(), went_on.passed()), (4, false));
}

#[test]
fn try_takes_no_time_and_never_fails() {
    let outcome = holds(
        "cluster 3; try stop leader; try power-off all; try put k v via a1; try elect leader; \
         try force-new-cluster all; try add voter b1 in b",
    );
    assert_eq!(outcome.simulated, outcome.script_start);
}

#[test]
fn wait_until_stops_at_its_moment() {
    let text = "cluster 3; power-off leader; wait until election within 20s";
    let outcome = try_run(text, RECORD).unwrap();
    let waited = &outcome.steps[1];
    let elected = outcome.events.iter().rev().find(|event| {
        matches!(&event.kind, EventKind::Member { node, report: Report::Role { .. } }
            if Some(node) == waited.leader.as_ref())
    });
    assert_eq!(elected.unwrap().at, waited.ended);
    let in_vain = &run("cluster 3; wait until election within 2s").steps[0];
    assert_eq!(in_vain.ended - in_vain.started, Duration::from_secs(2));
}

#[test]
fn each_action_gets_the_outage_that_follows_it() {
    let steps = holds("cluster 2+1; elect a1; power-off b; wait 2s; power-off a2; wait 4s").steps;
    assert!(steps[1].write_gap.since_step < Duration::from_millis(300), "{steps:#?}");
    assert!(steps[3].write_gap.since_step > Duration::from_millis(3900), "{steps:#?}");
}

#[test]
fn faults_stack() {
    holds(
        "cluster 2+1; set longest-retry 1s; elect a1; fail a-b; cut a b; heal; \
         expect writes fail via b for 1s; \
         flap a b down 3s up 3s; repair a-b; expect writes fail via b for 2s; \
         expect writes commit via b within 6s",
    );
}

#[test]
fn nested_domains_fail_together_and_come_back_apart() {
    holds(
        r#"cluster inline; [nodes]; n1 = { domains = ["esx"] }; n2 = { domains = ["esx"] }; n3 = {}
        [domains]; ups = { kind = "power" }; esx = { kind = "host", within = ["ups"] }; end
        fail ups; expect writes fail via n3 for 4s
        fail esx; repair ups; power-on all; expect writes fail via n3 for 4s
        repair esx; expect writes commit via esx within 10s"#,
    );
}

#[test]
fn a_site_takes_the_routes_through_it_and_its_nodes_do_not() {
    holds(
        r#"cluster inline; [nodes]; a1 = { site = "a" }; b1 = { site = "b" }; c1 = { site = "c" }
        [links]; west = { between = ["a", "b"] }; east = { between = ["b", "c"] }; end
        power-off b1; expect writes commit via a,c within 8s
        power-off b; wait 100ms; expect writes fail via a,c for 5s"#,
    );
}

#[test]
fn isolate_cuts_each_one_named_from_everyone() {
    for who in ["all", "a1,a2,a3", "everyone", "each"] {
        holds(&format!(
            "cluster 3+2; let everyone = all; let each = a1,a2,a3; isolate {who}; \
             expect writes fail via all for 4s"
        ));
    }
    holds("cluster 2+2+1; isolate a,b; expect writes fail via all for 4s");
    holds("cluster 3+2; let site = a; isolate site; expect writes commit via a within 8s");
    holds(
        r#"cluster inline; [nodes]; n1 = { domains = ["esx"] }; n2 = { domains = ["esx"] }; n3 = {}
        [domains]; esx = { kind = "host" }; end
        isolate esx; expect writes commit via esx within 8s; expect writes fail via n3 for 1s"#,
    );
}

#[test]
fn a_rehearsal_follows_each_try_to_its_outcome() {
    let text = "cluster 3; elect a1; try put k v via a1; wait 1s; freeze a3; try elect a3; \
                isolate a2; try elect a2; try put k v via a1";
    let outcome = try_run(text, RunOptions { keep_going: true, record: false }).unwrap();
    let refused = outcome.steps.iter().filter(|step| step.verdict.refusal().is_some());
    assert_eq!(Vec::from_iter(refused.map(|step| step.line)), [6, 8, 9]);
    assert!(outcome.passed());
}

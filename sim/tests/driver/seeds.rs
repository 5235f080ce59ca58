//! Folding many seeds.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use quorumlab_judge::{RunOptions, Summary, run, run_seeds};
use quorumlab_sim::Simulator;

use crate::{plan, try_run};

fn summary(text: &str) -> Summary {
    let done = AtomicU64::new(0);
    let count = || _ = done.fetch_add(1, Ordering::Relaxed);
    let summary =
        run_seeds(&Simulator::default(), &plan(text), 3..7, RunOptions::default(), &count);
    let summary = summary.unwrap();
    assert_eq!(summary.seeds, done.into_inner());
    summary
}

#[test]
fn threads_give_the_hash_of_one_seed_after_another() {
    let text = "cluster 3; power-off leader; expect leader in all within 10s";
    let plan = plan(text);
    let mut in_turn = Summary::new(&plan);
    for seed in 3..7 {
        in_turn.add(run(&Simulator::default(), &plan, seed, RunOptions::default()).unwrap());
    }
    let summary = summary(text);
    assert!(summary.passed());
    assert_eq!(summary.trace_hash, in_turn.trace_hash);
    let spread = summary.steps[1].elapsed().unwrap();
    assert!(spread.min < spread.max);
}

#[test]
fn an_expectation_that_never_ran_did_not_pass() {
    let summary = summary("cluster 1; power-off a1; put k v via a1; expect lost-writes = 0");
    assert_eq!(summary.failed_seeds, [3, 4, 5, 6]);
    assert_eq!(summary.first_failure.unwrap().seed, 3);
    assert_eq!((summary.steps[2].ran, summary.steps[2].passed(summary.seeds)), (0, false));
}

#[test]
fn a_plan_that_sets_its_seed_runs_only_that() {
    assert_eq!(summary("cluster 1; set seed 42; expect elections = 9").failed_seeds, [42]);
}

#[test]
fn a_violation_ends_the_run() {
    let text = "cluster 3; set defect early-flush; set fsync 200ms; set writes 100/s; \
                power-off all; power-on all; wait 10m";
    let outcome = try_run(text, RunOptions::default()).unwrap();
    assert!(!outcome.violations.is_empty() && !outcome.passed());
    assert!(outcome.simulated < Duration::from_secs(60));
}

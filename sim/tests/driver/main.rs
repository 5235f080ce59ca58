//! The driver on the simulator: what each step does, and when each expectation holds and fails.

mod expectations;
mod explanations;
mod fine_print;
mod lessons;
mod members;
mod plain_openraft;
mod properties;
mod seeds;
mod shipped;
mod spikes_and_values;
mod timings;

use quorumlab_judge::outcome::Verdict;
use quorumlab_judge::{Outcome, RunError, RunOptions};
use quorumlab_model::Plan;
use quorumlab_sim::Simulator;

/// Takes steps separated by semicolons as well as by lines.
fn plan(text: &str) -> Plan {
    Plan::self_contained(&text.replace("; ", "\n"), &[]).unwrap()
}

fn try_run(text: &str, options: RunOptions) -> Result<Outcome, RunError> {
    quorumlab_judge::run(&Simulator::default(), &plan(text), 1, options)
}

#[track_caller]
fn run(text: &str) -> Outcome {
    let outcome = try_run(text, RunOptions::default()).unwrap();
    assert_eq!(outcome.violations, [], "{text}");
    outcome
}

#[track_caller]
fn holds(text: &str) -> Outcome {
    let outcome = run(text);
    let failures: Vec<_> = outcome.steps.iter().filter(|step| !step.verdict.passed()).collect();
    assert!(failures.is_empty(), "{text}\n{failures:#?}");
    outcome
}

/// Only the last step fails, and it says this.
#[track_caller]
fn fails(text: &str, saying: &str) {
    let outcome = run(text);
    let (last, earlier) = outcome.steps.split_last().unwrap();
    assert!(earlier.iter().all(|step| step.verdict.passed()), "{text}\n{earlier:#?}");
    assert!(
        matches!(&last.verdict, Verdict::Failed { seen } if seen.contains(saying)),
        "{text}\n{last:#?}"
    );
    assert!(!outcome.passed());
}

//! Why a scenario failed: the line, what was seen, what led up to it, and how to see it again.

use std::collections::BTreeSet;
use std::time::Duration;

use quorumlab_judge::Outcome;
use quorumlab_judge::outcome::{StepOutcome, Verdict};

use super::Run;
use crate::diagnostic::failed_step;
use crate::text::{BAD, count, list, paint, paragraph};
use crate::timeline;

const STEPS_SHOWN: usize = 3;
const HAPPENINGS_SHOWN: usize = 14;
const SEEDS_SHOWN: usize = 10;

/// What went wrong in a step, if anything did.
pub fn complaint(step: &StepOutcome) -> Option<(&'static str, &str)> {
    match &step.verdict {
        Verdict::Ok | Verdict::Refused { expected: true, .. } => None,
        Verdict::Refused { error, .. } => Some(("the step was refused", error)),
        Verdict::Failed { seen } => Some(("the expectation did not hold", seen)),
    }
}

/// Empty if nothing failed. A report that has the whole timeline needs no `lead_up`.
pub fn explain(run: &Run, lead_up: bool) -> String {
    let Some(outcome) = &run.summary.first_failure else { return String::new() };
    let (scenario, seed) = (&run.plan.scenario, outcome.seed);
    let mut text = violations(run);
    let steps = scenario.steps.iter().zip(&outcome.steps);
    let complaints = steps.filter_map(|(step, outcome)| Some((step, complaint(outcome)?)));
    for (step, (what, seen)) in complaints.take(STEPS_SHOWN) {
        text += "\n";
        text +=
            &failed_step(&scenario.source, &step.bytes, &format!("{what} on seed {seed}"), seen);
    }
    if let Some(recorded) = run.recorded.as_ref().filter(|_| lead_up) {
        let moment = moment_of_failure(recorded);
        let mut happenings = timeline::happenings(scenario, recorded);
        happenings.retain(|happening| happening.at <= moment);
        let last = &happenings[happenings.len().saturating_sub(HAPPENINGS_SHOWN)..];
        text += &format!("\nLeading up to the failure at {:.3} s:\n", moment.as_secs_f64());
        text += &timeline::lines(last);
    }
    let failed = &run.summary.failed_seeds;
    text += "\n";
    if failed.len() > 1 {
        let more = if failed.len() > SEEDS_SHOWN { ", ..." } else { "" };
        text += &paragraph("Failed seeds: ", &(list(failed.iter().take(SEEDS_SHOWN)) + more));
    }
    text + &format!("Replay seed {seed}:\n  {}\n", run.replay.of_seed(seed))
}

/// Each invariant that broke, on the first seed that broke it.
fn violations(run: &Run) -> String {
    let all = &run.summary.violations;
    let mut shown = BTreeSet::new();
    let mut text = String::new();
    for (seed, violation) in all.iter().filter(|(_, violation)| shown.insert(violation.invariant)) {
        let name = violation.invariant;
        let alike = all.iter().filter(|(_, other)| other.invariant == name);
        let seeds = count(alike.map(|(seed, _)| seed).collect::<BTreeSet<_>>().len(), "seed");
        text += &format!("\n{}: the invariant {name} broke on {seeds}\n", paint(BAD, "broken"));
        text += &paragraph(&format!("  seed {seed}: "), &violation.detail);
        if run.summary.failed_seeds.first() != Some(seed) {
            text += &format!("  {}\n", run.replay.of_seed(*seed));
        }
    }
    text
}

/// Since the script's start.
fn moment_of_failure(outcome: &Outcome) -> Duration {
    let steps =
        outcome.steps.iter().filter(|step| complaint(step).is_some()).map(|step| step.ended);
    let first = outcome.violations.iter().map(|violation| violation.at).chain(steps).next();
    first.unwrap_or(outcome.simulated).saturating_sub(outcome.script_start)
}

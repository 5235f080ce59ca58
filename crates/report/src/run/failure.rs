//! Why a scenario failed: the line, what was seen, what led up to it, and how to see it again.

use std::collections::BTreeSet;

use quorumlab_judge::Outcome;
use quorumlab_judge::explain::Explanations;
use quorumlab_judge::outcome::{StepOutcome, Verdict};
use quorumlab_model::Plan;

use super::Run;
use crate::diagnostic::FailedStep;
use crate::document::{Block, Prose, Section, Span, terminal};
use crate::text::{count, list};
use crate::timeline;

const STEPS_SHOWN: usize = 3;
const HAPPENINGS_SHOWN: usize = 14;
const SEEDS_SHOWN: usize = 10;

/// What went wrong in a step, if anything did.
pub fn complaint(step: &StepOutcome) -> Option<(&'static str, &str)> {
    match &step.verdict {
        Verdict::Done | Verdict::Held { .. } | Verdict::Refused { expected: true, .. } => None,
        Verdict::Refused { error, .. } => Some(("the step was refused", error)),
        Verdict::Failed { seen } => Some(("the expectation did not hold", seen)),
    }
}

/// Empty if nothing failed. A report that has the whole timeline needs no `lead_up`.
pub fn explain(run: &Run, lead_up: bool) -> Vec<Section> {
    let Some(outcome) = &run.summary.first_failure else { return Vec::new() };
    let (scenario, seed) = (&run.plan.scenario, outcome.seed);
    let mut sections = violations(run);
    let steps = scenario.steps.iter().zip(&outcome.steps);
    let complaints = steps.filter_map(|(step, outcome)| Some((step, complaint(outcome)?)));
    for (step, (what, seen)) in complaints.take(STEPS_SHOWN) {
        sections.push(Section::new([Block::FailedStep(FailedStep {
            source: scenario.source.clone(),
            bytes: step.bytes.clone(),
            title: format!("{what} on seed {seed}"),
            seen: seen.into(),
        })]));
    }
    if let Some(recorded) = &run.recorded {
        sections.push(up_to_failure(&run.plan, recorded, lead_up.then_some(HAPPENINGS_SHOWN)));
    }
    let failed = &run.summary.failed_seeds;
    let seeds = (failed.len() > 1).then(|| {
        let more = if failed.len() > SEEDS_SHOWN { ", ..." } else { "" };
        let seeds = list(failed.iter().take(SEEDS_SHOWN)) + more;
        Block::Paragraph(Prose::labelled("Failed seeds:", seeds))
    });
    let replay =
        [Block::paragraph(format!("Replay seed {seed}:")), Block::Code(run.replay.of_seed(seed))];
    sections.push(Section::new(seeds.into_iter().chain(replay)));
    sections
}

/// The last so many lines of the timeline before the failure, and how the cluster stood then.
fn up_to_failure(plan: &Plan, recorded: &Outcome, lines: Option<usize>) -> Section {
    let why = Explanations::of(plan, recorded);
    let at = recorded.failed_at().unwrap_or(recorded.simulated);
    let event = if recorded.passed() { "end" } else { "failure" };
    let moment = at.saturating_sub(recorded.script_start);
    let mut blocks = Vec::new();
    if let Some(lines) = lines {
        let mut happenings = timeline::happenings(plan, recorded, &why);
        happenings.retain(|happening| happening.at <= moment);
        let last = &happenings[happenings.len().saturating_sub(lines)..];
        let lead = format!("Leading up to the {event} at {:.3} s:", moment.as_secs_f64());
        blocks.extend([Block::paragraph(lead), timeline::lines(last)]);
    }
    let state = why.cluster.at(at).map(|it| Prose::labelled(format!("At the {event}:"), it));
    Section::new(blocks.into_iter().chain(state.map(Block::Paragraph)))
}

/// The same, for a terminal, where there is no report around it.
pub fn lead_up(plan: &Plan, recorded: &Outcome, lines: usize) -> String {
    terminal::render(&[up_to_failure(plan, recorded, Some(lines))])
}

/// Each invariant that broke, on the first seed that broke it.
fn violations(run: &Run) -> Vec<Section> {
    let all = &run.summary.violations;
    let mut shown = BTreeSet::new();
    let firsts = all.iter().filter(|(_, violation)| shown.insert(violation.invariant));
    let sections = firsts.map(|(seed, violation)| {
        let name = violation.invariant;
        let alike = all.iter().filter(|(_, other)| other.invariant == name);
        let seeds = count(alike.map(|(seed, _)| seed).collect::<BTreeSet<_>>().len(), "seed");
        let broke = format!("the invariant {name} broke on {seeds}");
        let mut blocks = vec![
            Block::Paragraph(Prose::labelled(Span::bad("broken:"), broke)),
            Block::list([Prose::labelled(format!("seed {seed}:"), &violation.detail)]),
        ];
        if run.summary.failed_seeds.first() != Some(seed) {
            blocks.push(Block::Code(run.replay.of_seed(*seed)));
        }
        Section::new(blocks)
    });
    sections.collect()
}

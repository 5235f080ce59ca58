//! Names each step's outcome on one seed, and decides whether the runbook saw it coming.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use quorumlab_judge::Outcome;
use quorumlab_judge::outcome::{Measure, RunError, StepOutcome, Verdict};
use quorumlab_model::scenario::{Counter, Expectation, Step, Traffic};
use quorumlab_model::{Name, Plan};

use super::StepResult;
use super::trial::{Aftermath, Trials, patience};

#[derive(Clone, Copy)]
pub struct Assessment {
    pub outcome: StepResult,
    pub expected: bool,
    /// By this step, and not before it.
    pub lost_writes: u64,
}

/// `rows` pairs each rehearsed step's trials with what it leaves.
pub fn assess(
    plan: &Plan,
    written: &Outcome,
    rows: &[(&Trials, &Aftermath)],
) -> Result<Vec<Assessment>, RunError> {
    let held = |places: Range<usize>| {
        let steps = plan.scenario.steps.iter().zip(&written.steps).take(places.end);
        steps.skip(places.start).filter_map(|(step, outcome)| match &step.value {
            Step::Expect(it) if outcome.verdict.passed() => Some((it, outcome)),
            _ => None,
        })
    };
    let (mut assessments, mut lost_before) = (Vec::new(), 0);
    // Consecutive steps without writes are one outage, which the lines among them can own up to.
    let rows: Vec<_> = rows.iter().copied().zip(outages(plan, written, rows)).collect();
    for stretch in rows.chunk_by(|((_, left), _), (_, is_outage)| left.writes_stop && *is_outage) {
        let later = &rows[assessments.len() + stretch.len()..];
        let ((first, aftermath), is_outage) = stretch[0];
        let writers = if is_outage { first.writers_before(written)? } else { Vec::new() };
        let end = later.first().map_or(usize::MAX, |((trials, _), _)| trials.index);
        let among = |names: &[Name]| Vec::from_iter(writers.iter().filter(|it| names.contains(it)));
        let running = among(&aftermath.running);
        let survivors = if running.is_empty() { among(&aftermath.frozen) } else { running };
        let outage_expected = foresees_outage(held(first.index..end), &survivors);
        for (place, &((&Trials { index, .. }, aftermath), _)) in stretch.iter().enumerate() {
            let lost_writes = aftermath.lost_writes.saturating_sub(lost_before);
            lost_before += lost_writes;
            let verdict = &written.steps[index].verdict;
            // A refusal does not hide the outage that the refused step itself began.
            let begins_outage = place == 0 && !writers.is_empty();
            let (outcome, foreseen) = if lost_writes > 0 {
                let loss_expected = held(index..usize::MAX).any(foresees_loss);
                (StepResult::DataLoss, loss_expected && (outage_expected || !is_outage))
            } else if matches!(verdict, Verdict::Refused { .. }) && !begins_outage {
                (StepResult::Refused, true)
            } else if is_outage {
                (StepResult::Outage, outage_expected)
            } else {
                (StepResult::Ok, true)
            };
            assessments.push(Assessment {
                outcome,
                expected: foreseen && verdict.passed(),
                lost_writes,
            });
        }
    }
    Ok(assessments)
}

/// For each row, whether writes stop or pause for longer than the patience. A gap can span several
/// rows, but what an earlier outage was blamed for does not count again.
fn outages(plan: &Plan, written: &Outcome, rows: &[(&Trials, &Aftermath)]) -> Vec<bool> {
    let each = rows.iter().scan(Some(Duration::ZERO), |blameless_since, (trials, aftermath)| {
        let started = written.steps[trials.index].started;
        let before_step = started - *blameless_since.get_or_insert(started);
        let gap = aftermath.write_gap.map(|gap| gap.whole.min(before_step + gap.since_step));
        let is_outage = aftermath.writes_stop || gap > Some(patience(plan));
        blameless_since.take_if(|_| is_outage);
        Some(is_outage)
    });
    each.collect()
}

/// The lines must speak for every voter that the outage has cut off.
fn foresees_outage<'a>(
    held: impl Iterator<Item = (&'a Expectation, &'a StepOutcome)>,
    survivors: &[&Name],
) -> bool {
    let is_about_writes = |expectation: &Expectation| {
        matches!(
            expectation,
            Expectation::FailFor { traffic: Traffic::Writes, .. }
                | Expectation::NoLeader { .. }
                | Expectation::ApiDown { .. }
        )
    };
    let lines: Vec<_> = held.filter(|(expectation, _)| is_about_writes(expectation)).collect();
    let covered: BTreeSet<_> = lines.iter().flat_map(|(_, outcome)| &outcome.covered).collect();
    !lines.is_empty() && survivors.iter().all(|voter| covered.contains(voter))
}

fn foresees_loss((expectation, outcome): (&Expectation, &StepOutcome)) -> bool {
    matches!(expectation, Expectation::Count { counter: Counter::LostWrites, .. })
        && outcome.measured != Some(Measure::Count(0))
}

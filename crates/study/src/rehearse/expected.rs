//! Names each step's outcome on one seed, and decides whether the runbook saw it coming.

use quorumlab_judge::Outcome;
use quorumlab_judge::outcome::{Measure, Verdict};
use quorumlab_model::Plan;
use quorumlab_model::scenario::{Counter, Expectation, Step, Traffic};

use super::StepResult;
use super::trial::Aftermath;

#[derive(Clone, Copy)]
pub struct Ruling {
    pub outcome: StepResult,
    pub expected: bool,
    /// By this step, and not before it.
    pub lost_writes: u64,
}

/// `rows` pairs each rehearsed step's place in the scenario with what it leaves.
pub fn rulings(plan: &Plan, written: &Outcome, rows: &[(usize, &Aftermath)]) -> Vec<Ruling> {
    let held = |from: usize, to: usize| {
        let steps = plan.scenario.steps.iter().zip(&written.steps).take(to).skip(from);
        steps.filter_map(|(step, outcome)| match &step.value {
            Step::Expect(it) if outcome.verdict == Verdict::Ok => Some((it, outcome.measured)),
            _ => None,
        })
    };
    let mut rulings = Vec::new();
    let mut lost_before = 0;
    // Consecutive steps without writes are one outage, which one expectation can own up to.
    for stretch in rows.chunk_by(|(_, a), (_, b)| a.writes_stop == b.writes_stop) {
        let end = rows.get(rulings.len() + stretch.len()).map_or(usize::MAX, |(index, _)| *index);
        let outage_expected = held(stretch[0].0, end).any(|(it, _)| foresees_outage(it));
        for (place, &(index, aftermath)) in stretch.iter().enumerate() {
            let lost_writes = aftermath.lost_writes.saturating_sub(lost_before);
            lost_before += lost_writes;
            let refusal_expected = match written.steps[index].verdict {
                Verdict::Refused { expected, .. } => Some(expected),
                Verdict::Ok | Verdict::Failed { .. } => None,
            };
            // A refusal does not hide the outage that the refused step itself began.
            let begins_outage = aftermath.writes_stop && place == 0 && !rulings.is_empty();
            let (outcome, foreseen) = if lost_writes > 0 {
                (StepResult::DataLoss, held(index, usize::MAX).any(foresees_loss))
            } else if refusal_expected.is_some() && !begins_outage {
                (StepResult::Refused, true)
            } else if aftermath.writes_stop {
                (StepResult::Outage, outage_expected)
            } else {
                (StepResult::Ok, true)
            };
            let expected = foreseen && refusal_expected != Some(false);
            rulings.push(Ruling { outcome, expected, lost_writes });
        }
    }
    rulings
}

fn foresees_outage(expectation: &Expectation) -> bool {
    matches!(
        expectation,
        Expectation::FailFor { traffic: Traffic::Writes, .. }
            | Expectation::NoLeader { .. }
            | Expectation::ApiDown { .. }
    )
}

fn foresees_loss((expectation, measured): (&Expectation, Option<Measure>)) -> bool {
    matches!(expectation, Expectation::Count { counter: Counter::LostWrites, .. })
        && measured != Some(Measure::Count(0))
}

//! Why the probes of a line such as `writes fail` can commit after that line has held.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorumlab_model::Plan;
use quorumlab_model::event::EventKind;
use quorumlab_model::request::{Answer, Purpose};
use quorumlab_model::scenario::{Expectation, Step};

use super::relief::Reliefs;
use crate::Outcome;
use crate::words::counted;

/// By the line's place in the script: when the first of them committed, and what happened.
pub fn late(
    plan: &Plan,
    recorded: &Outcome,
    reliefs: &Reliefs,
) -> BTreeMap<usize, (Duration, String)> {
    let held_failing = |index: usize| {
        let is_kind =
            matches!(plan.scenario.steps[index].value, Step::Expect(Expectation::FailFor { .. }));
        recorded.steps.get(index).filter(|step| is_kind && step.verdict.passed())
    };
    let (mut step, mut waiting) = (0, BTreeMap::new());
    let mut late: BTreeMap<usize, (Duration, u64, BTreeSet<_>)> = BTreeMap::new();
    for event in &recorded.events {
        match &event.kind {
            EventKind::Step { index } => step = *index,
            EventKind::Asked { id, via, purpose: Purpose::Probe, .. } => {
                let line = held_failing(step).filter(|line| line.covered.contains(via));
                waiting.extend(line.map(|_| (*id, (step, BTreeSet::from([via])))));
            }
            EventKind::Proposed { id, node, .. } => {
                waiting.entry(*id).and_modify(|(_, involved)| _ = involved.insert(node));
            }
            EventKind::Answered { id, answer } => {
                if let (Some((step, involved)), Answer::Written { .. }) =
                    (waiting.remove(id), answer)
                {
                    let (_, count, all) =
                        late.entry(step).or_insert((event.at, 0, BTreeSet::new()));
                    *count += 1;
                    all.extend(involved);
                }
            }
            _ => {}
        }
    }
    let told = late.into_iter().map(|(index, (first, count, involved))| {
        let step = &recorded.steps[index];
        let once = reliefs.once(step.started..=first, &Vec::from_iter(involved));
        let text = format!(
            "{} of line {} had no answer when that line held, and committed afterwards{once}. A \
             write with no answer has not failed for good: it waits, and may still commit.",
            counted(count, "probe"),
            step.line
        );
        (index, (first, text))
    });
    told.collect()
}

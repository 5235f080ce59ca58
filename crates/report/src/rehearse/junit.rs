use quorumlab_model::Plan;
use quorumlab_study::rehearse::Rehearsal;

use super::words::trouble;
use crate::junit::case;
use crate::text::plain;

/// A test case for each step, each expectation that failed, and the invariants.
pub fn junit(plan: &Plan, rehearsal: &Rehearsal) -> String {
    let steps = rehearsal.steps.iter().map(|row| {
        case(&format!("line {}: {}", row.line, row.step), row.surprise.and_then(|_| trouble(row)))
    });
    let expectations = rehearsal.failed_expectations.iter().map(|failed| {
        let step = &plan.scenario.steps[failed.index];
        case(&format!("line {}: {}", step.line, step.value), Some(failed.seen.clone()))
    });
    let broken = rehearsal.violations.first().map(|breach| {
        format!("{} broke on seed {}, in {}", breach.violation.invariant, breach.seed, breach.trial)
    });
    let suite = plain(&format!("quorumlab rehearse {}", plan.scenario.source.name));
    crate::junit::document(
        &suite,
        Some(&plan.settings),
        steps.chain(expectations).chain([case("invariants", broken)]),
    )
}

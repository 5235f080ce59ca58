use quorumlab_judge::Spread;
use quorumlab_model::Plan;
use quorumlab_model::quorum::quorum;
use quorumlab_study::rehearse::{Rehearsal, Row};
use serde_json::{Value, json};

use super::words::{advice, kind_and_name};
use crate::json::{document, millis, spread, violation};
use crate::run::expectations;

pub fn json(plan: &Plan, rehearsal: &Rehearsal) -> String {
    let warnings = rehearsal.warnings.iter().map(|warning| {
        let message = advice(&warning.hazard, &plan.settings);
        json!({ "line": warning.line, "code": warning.hazard.code(), "message": message })
    });
    let violations = rehearsal.violations.iter().map(|breach| {
        let mut entry = violation(breach.seed, &breach.violation);
        entry["trial"] = breach.trial.as_str().into();
        entry
    });
    document(json!({
        "file": &*plan.scenario.source.name,
        "passed": rehearsal.passed(),
        "behaviour": plan.settings.behaviour.to_string(),
        "assumptions": plan.topology.assumptions(&plan.settings),
        "first_seed": rehearsal.seeds.start,
        "seeds": rehearsal.as_written.seeds,
        "trials": rehearsal.trials,
        "simulated_ms": millis(rehearsal.simulated),
        "steps": rehearsal.steps.iter().map(step).collect::<Vec<_>>(),
        "warnings": warnings.collect::<Vec<_>>(),
        "violations": violations.collect::<Vec<_>>(),
        "expectations": expectations::json(&plan.scenario, &rehearsal.as_written),
    }))
}

fn step(row: &Row) -> Value {
    let gaps = Spread::of(row.write_gaps.iter().copied()).filter(|_| !row.writes_stop);
    json!({
        "line": row.line,
        "text": row.step.to_string(),
        "outcome": row.outcome.to_string(),
        "passed": row.surprise.is_none(),
        "error": row.refusal,
        "voters": row.voters,
        "learners": row.learners,
        "quorum": quorum(row.voters.len()),
        "writes_stop": row.writes_stop,
        "outage_ms": gaps.map(spread),
        "lost_writes": row.lost_writes,
        "fatal": row.fatal.keys().map(|failure| kind_and_name(failure).1).collect::<Vec<_>>(),
    })
}

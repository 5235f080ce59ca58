use serde_json::{Value, json};

use super::{Run, Status, expectations, failure};
use crate::json::{document, millis, violation};

pub fn json(runs: &[Run]) -> String {
    document(json!({ "scenarios": runs.iter().map(scenario).collect::<Vec<_>>() }))
}

pub fn scenario(run: &Run) -> Value {
    let (plan, summary) = (&run.plan, &run.summary);
    let violations = summary.violations.iter().map(|(seed, it)| violation(*seed, it));
    let first_failure = summary.first_failure.as_ref().map(|outcome| {
        let step = outcome.steps.iter().find_map(|step| Some((step, failure::complaint(step)?)));
        json!({
            "seed": outcome.seed,
            "line": step.map(|(step, _)| step.line),
            "seen": step.map(|(_, (_, seen))| seen),
            "replay": run.replay.of_seed(outcome.seed),
        })
    });
    json!({
        "file": run.file(),
        "passed": run.status() == Status::Passed,
        "skipped": run.skipped,
        "engine": if run.etcd.is_some() { "etcd" } else { "sim" },
        "etcd_version": run.etcd.unwrap_or(plan.settings.etcd_version).to_string(),
        "behaviour": plan.settings.behaviour.to_string(),
        "assumptions": plan.topology.assumptions(&plan.settings),
        "first_seed": run.first_seed,
        "seeds": summary.seeds,
        "failed_seeds": summary.failed_seeds,
        "first_failure": first_failure,
        "simulated_ms": millis(summary.simulated),
        "trace_hash": format!("{:016x}", summary.trace_hash),
        "violations": violations.collect::<Vec<_>>(),
        "unjudged_keys": summary.unjudged_keys,
        "expectations": expectations::json(&plan.scenario, summary),
    })
}

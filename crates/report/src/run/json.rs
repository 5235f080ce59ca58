use serde::Serialize;

use super::expectations::{self, ExpectationJson};
use super::{Run, Status, failure};
use crate::json::{self, ViolationJson, millis, violation};
use crate::version::VersionJson;

#[derive(Serialize)]
struct RunsJson<'a> {
    scenarios: Vec<RunJson<'a>>,
}

#[derive(Serialize)]
struct RunJson<'a> {
    file: &'a str,
    skipped: Option<&'a str>,
    engine: &'static str,
    etcd_version: String,
    etcd_version_given: Option<bool>,
    behaviour: &'static str,
    assumptions: Vec<String>,
    first_seed: u64,
    simulated_ms: f64,
    trace_hash: String,
    unjudged_keys: usize,
    expectations: Vec<ExpectationJson>,
    #[serde(flatten)]
    result: RunResultJson<'a>,
}

/// The keys that `compare` gives for each engine.
#[derive(Serialize)]
pub struct RunResultJson<'a> {
    passed: bool,
    seeds: u64,
    failed_seeds: &'a [u64],
    first_failure: Option<FirstFailureJson<'a>>,
    violations: Vec<ViolationJson<'a>>,
}

#[derive(Serialize)]
struct FirstFailureJson<'a> {
    seed: u64,
    line: Option<usize>,
    seen: Option<&'a str>,
    replay: String,
}

pub fn json(runs: &[Run]) -> String {
    json::text(RunsJson { scenarios: runs.iter().map(scenario).collect() })
}

fn scenario(run: &Run) -> RunJson<'_> {
    let (plan, summary) = (&run.plan, &run.summary);
    RunJson {
        file: run.file(),
        skipped: run.skipped.as_deref(),
        engine: if run.etcd.is_some() { "etcd" } else { "sim" },
        etcd_version: run.etcd.unwrap_or(plan.settings.etcd_version).to_string(),
        etcd_version_given: VersionJson::of(&plan.settings).etcd_version_given,
        behaviour: plan.settings.behaviour.as_str(),
        assumptions: plan.topology.assumptions(&plan.settings),
        first_seed: run.first_seed,
        simulated_ms: millis(summary.simulated),
        trace_hash: format!("{:016x}", summary.trace_hash),
        unjudged_keys: summary.coverage.unjudged_keys,
        expectations: expectations::json(&plan.scenario, summary),
        result: result(run),
    }
}

pub fn result(run: &Run) -> RunResultJson<'_> {
    let summary = &run.summary;
    let first_failure = summary.first_failure.as_ref().map(|outcome| {
        let step = outcome.steps.iter().find_map(|step| Some((step, failure::complaint(step)?)));
        FirstFailureJson {
            seed: outcome.seed,
            line: step.map(|(step, _)| step.line),
            seen: step.map(|(_, (_, seen))| seen),
            replay: run.replay.of_seed(outcome.seed),
        }
    });
    RunResultJson {
        passed: run.status() == Status::Passed,
        seeds: summary.seeds,
        failed_seeds: &summary.failed_seeds,
        first_failure,
        violations: summary.violations.iter().map(|(seed, it)| violation(*seed, it)).collect(),
    }
}

use quorumlab_judge::Spread;
use quorumlab_model::quorum::quorum;
use quorumlab_model::{Name, Plan};
use quorumlab_study::rehearse::{Rehearsal, Row};
use serde::Serialize;

use super::advice::advice;
use super::words::kind_and_name;
use crate::json::{self, SpreadJson, ViolationJson, millis, spread, violation};
use crate::run::expectations::{self, ExpectationJson};
use crate::version::VersionJson;

#[derive(Serialize)]
pub(crate) struct RehearsalJson<'a> {
    file: &'a str,
    passed: bool,
    behaviour: &'static str,
    #[serde(flatten)]
    version: VersionJson,
    pub assumptions: Vec<String>,
    first_seed: u64,
    seeds: u64,
    trials: u64,
    simulated_ms: f64,
    steps: Vec<StepJson<'a>>,
    pub warnings: Vec<HazardJson>,
    violations: Vec<TrialViolationJson<'a>>,
    expectations: Vec<ExpectationJson>,
}

#[derive(Serialize)]
pub(crate) struct HazardJson {
    pub line: usize,
    pub code: &'static str,
    pub message: String,
}

#[derive(Serialize)]
struct TrialViolationJson<'a> {
    #[serde(flatten)]
    violation: ViolationJson<'a>,
    trial: &'a str,
}

pub fn json(plan: &Plan, rehearsal: &Rehearsal) -> String {
    json::text(fields(plan, rehearsal))
}

pub(crate) fn fields<'a>(plan: &'a Plan, rehearsal: &'a Rehearsal) -> RehearsalJson<'a> {
    let warnings = rehearsal.warnings.iter().map(|warning| HazardJson {
        line: warning.line,
        code: warning.hazard.code(),
        message: advice(&warning.hazard, &plan.settings),
    });
    let violations = rehearsal.violations.iter().map(|breach| TrialViolationJson {
        violation: violation(breach.seed, &breach.violation),
        trial: &breach.trial,
    });
    RehearsalJson {
        file: &plan.scenario.source.name,
        passed: rehearsal.passed(),
        behaviour: plan.settings.behaviour.as_str(),
        version: VersionJson::of(&plan.settings),
        assumptions: plan.topology.assumptions(&plan.settings),
        first_seed: rehearsal.seeds.start,
        seeds: rehearsal.as_written.seeds,
        trials: rehearsal.trials,
        simulated_ms: millis(rehearsal.simulated),
        steps: rehearsal.steps.iter().map(step).collect(),
        warnings: warnings.collect(),
        violations: violations.collect(),
        expectations: expectations::json(&plan.scenario, &rehearsal.as_written),
    }
}

#[derive(Serialize)]
struct StepJson<'a> {
    line: usize,
    text: String,
    outcome: String,
    passed: bool,
    error: Option<&'a str>,
    why: Option<&'a str>,
    voters: &'a [Name],
    learners: &'a [Name],
    quorum: usize,
    writes_stop: bool,
    outage_ms: Option<SpreadJson>,
    lost_writes: u64,
    fatal: Vec<&'a Name>,
}

fn step(row: &Row) -> StepJson<'_> {
    let gaps = Spread::of(row.write_gaps.iter().copied()).filter(|_| !row.writes_stop);
    StepJson {
        line: row.line,
        text: row.step.to_string(),
        outcome: row.outcome.to_string(),
        passed: row.surprise.is_none(),
        error: row.refusal.as_deref(),
        why: row.why.as_deref(),
        voters: &row.voters,
        learners: &row.learners,
        quorum: quorum(row.voters.len()),
        writes_stop: row.writes_stop,
        outage_ms: gaps.map(spread),
        lost_writes: row.lost_writes,
        fatal: row.fatal.keys().map(|failure| kind_and_name(failure).1).collect(),
    }
}

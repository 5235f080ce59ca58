use serde::Serialize;

use super::{Case, Comparison, Pair};
use crate::json;
use crate::run::expectations::{self, StepResultJson};
use crate::run::json::{RunResultJson, result};

#[derive(Serialize)]
struct ComparisonJson<'a> {
    etcd_version: String,
    best_of: usize,
    compared: usize,
    agreed: usize,
    agreed_at_once: usize,
    agreement: Option<f64>,
    scenarios: Vec<PairJson<'a>>,
}

#[derive(Serialize)]
struct PairJson<'a> {
    file: &'a str,
    skipped: Option<&'a str>,
    agree: Option<bool>,
    case: Option<CaseJson>,
    attempts: usize,
    differing_attempts: Vec<RunResultJson<'a>>,
    sim: RunResultJson<'a>,
    etcd: RunResultJson<'a>,
    expectations: Vec<StepPairJson>,
}

#[derive(Serialize)]
struct CaseJson {
    number: u64,
    saved: bool,
    scenario: String,
}

#[derive(Serialize)]
struct StepPairJson {
    line: usize,
    text: String,
    agree: bool,
    sim: StepResultJson,
    etcd: StepResultJson,
}

pub fn json(comparison: &Comparison) -> String {
    json::text(ComparisonJson {
        etcd_version: comparison.etcd_version.to_string(),
        best_of: comparison.best_of,
        compared: comparison.compared(),
        agreed: comparison.count(Some(true)),
        agreed_at_once: comparison.agreed_at_once(),
        agreement: comparison.agreement(),
        scenarios: comparison.scenarios.iter().map(scenario).collect(),
    })
}

fn scenario(pair: &Pair) -> PairJson<'_> {
    let rows = pair.rows().map(|row| StepPairJson {
        line: row.sim.line,
        text: row.step.to_string(),
        agree: row.agrees,
        sim: expectations::result(row.sim, pair.sim.summary.seeds),
        etcd: expectations::result(row.etcd, pair.etcd.summary.seeds),
    });
    PairJson {
        file: pair.sim.file(),
        skipped: pair.etcd.skipped.as_deref(),
        agree: pair.agrees(),
        case: pair.case.map(|Case { number, saved }| CaseJson {
            number,
            saved,
            scenario: pair.sim.plan.scenario.to_string(),
        }),
        attempts: if pair.agrees().is_some() { pair.attempts } else { 0 },
        differing_attempts: pair.dissent.iter().map(result).collect(),
        sim: result(&pair.sim),
        etcd: result(&pair.etcd),
        expectations: rows.collect(),
    }
}

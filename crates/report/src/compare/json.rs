use serde::Serialize;

use super::{Comparison, Pair};
use crate::json;
use crate::run::expectations::{self, StepResultJson};
use crate::run::json::{RunResultJson, result};

#[derive(Serialize)]
struct ComparisonJson<'a> {
    etcd_version: String,
    scenarios: Vec<PairJson<'a>>,
}

#[derive(Serialize)]
struct PairJson<'a> {
    file: &'a str,
    skipped: Option<&'a str>,
    agree: Option<bool>,
    sim: RunResultJson<'a>,
    etcd: RunResultJson<'a>,
    expectations: Vec<StepPairJson>,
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
        sim: result(&pair.sim),
        etcd: result(&pair.etcd),
        expectations: rows.collect(),
    }
}

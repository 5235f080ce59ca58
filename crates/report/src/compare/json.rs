use serde_json::{Value, json};

use super::{Comparison, Pair};
use crate::json::document;
use crate::run::{Run, expectations};

pub fn json(comparison: &Comparison) -> String {
    document(json!({
        "etcd_version": comparison.etcd_version.to_string(),
        "scenarios": comparison.scenarios.iter().map(scenario).collect::<Vec<_>>(),
    }))
}

fn scenario(pair: &Pair) -> Value {
    let rows = pair.rows().map(|row| {
        json!({
            "line": row.sim.line,
            "text": row.step.to_string(),
            "agree": row.agrees,
            "sim": expectations::result(row.sim, pair.sim.summary.seeds),
            "etcd": expectations::result(row.etcd, pair.etcd.summary.seeds),
        })
    });
    json!({
        "file": pair.sim.file(),
        "skipped": pair.etcd.skipped,
        "agree": pair.agrees(),
        "sim": side(&pair.sim),
        "etcd": side(&pair.etcd),
        "expectations": rows.collect::<Vec<_>>(),
    })
}

/// What `run --json` says, but for the parts that are given once for both.
fn side(run: &Run) -> Value {
    let whole = crate::run::json::scenario(run);
    let kept = ["passed", "seeds", "failed_seeds", "first_failure", "violations"];
    kept.into_iter().map(|key| (key, whole[key].clone())).collect()
}

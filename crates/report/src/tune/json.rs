use quorumlab_study::bench::Effort;
use quorumlab_study::tune::{Candidate, Tuning};
use serde_json::{Value, json};

use super::words::{flags, word};
use crate::breaches;
use crate::json::{millis, spread};

pub fn json(tuning: &Tuning, effort: &Effort) -> String {
    let entry = |candidate: &Candidate| {
        json!({
            "heartbeat_ms": millis(candidate.heartbeat),
            "election_ms": millis(candidate.election),
            "current": tuning.is_current(candidate),
            "fit": word(tuning.fit(candidate)),
            "needless_elections": candidate.needless_elections,
            "write_success": f64::from(candidate.write_success.per_million) / 1e6,
            "write_latency_ms": candidate.write_latency.map(spread),
            "failover_ms": candidate.failover.map(spread),
            "flags": flags(candidate),
        })
    };
    let fields = json!({
        "candidates": Value::from_iter(tuning.candidates.iter().map(entry)),
        "recommended": tuning.recommended().map(entry),
        "behaviour": tuning.subject.settings.behaviour.as_str(),
        "assumptions": tuning.assumptions,
        "seeds": tuning.seeds,
        "watched_ms": millis(tuning.watched),
    });
    breaches::document(fields, effort)
}

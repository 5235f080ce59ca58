//! What every JSON document shares.

use std::time::Duration;

use quorumlab_judge::Spread;
use quorumlab_judge::outcome::Violation;
use serde_json::{Value, json};

/// The text of a document: this object, with the schema's version added.
pub fn document(mut fields: Value) -> String {
    fields["schema"] = 1.into();
    format!("{fields:#}\n")
}

/// Milliseconds, to the microsecond.
pub fn millis(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1e3
}

pub fn spread(spread: Spread) -> Value {
    let Spread { min, median, p99, max } = spread;
    json!({ "min": millis(min), "median": millis(median), "p99": millis(p99), "max": millis(max) })
}

pub fn violation(seed: u64, violation: &Violation) -> Value {
    json!({ "invariant": violation.invariant, "seed": seed, "detail": violation.detail })
}

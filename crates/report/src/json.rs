//! What every JSON document shares. A field of a `…Json` struct is a stable key: more may be
//! added, but none may change its name, its type or whether it can be null.

use std::time::Duration;

use quorumlab_judge::Spread;
use quorumlab_judge::outcome::Violation;
use serde::Serialize;

#[derive(Serialize)]
struct Versioned<T> {
    schema: u32,
    #[serde(flatten)]
    fields: T,
}

/// The text of a document: these fields and the schema's version, with the keys sorted.
pub fn text(fields: impl Serialize) -> String {
    let sorted = serde_json::to_value(Versioned { schema: 1, fields });
    format!("{:#}\n", sorted.expect("a document is a struct, and its keys are text or numbers"))
}

/// Milliseconds, to the microsecond.
pub fn millis(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1e3
}

#[derive(Serialize)]
pub struct SpreadJson {
    min: f64,
    median: f64,
    p99: f64,
    max: f64,
}

impl From<[f64; 4]> for SpreadJson {
    fn from([min, median, p99, max]: [f64; 4]) -> Self {
        Self { min, median, p99, max }
    }
}

pub fn spread(Spread { min, median, p99, max }: Spread) -> SpreadJson {
    [min, median, p99, max].map(millis).into()
}

#[derive(Serialize)]
pub struct ViolationJson<'a> {
    invariant: &'static str,
    seed: u64,
    detail: &'a str,
}

pub fn violation(seed: u64, violation: &Violation) -> ViolationJson<'_> {
    ViolationJson { invariant: violation.invariant, seed, detail: &violation.detail }
}

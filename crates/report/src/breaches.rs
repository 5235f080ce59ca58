//! Invariants that broke in a study's runs.

use quorumlab_study::bench::{Breach, Effort};
use serde::Serialize;

use crate::document::{Block, Section, Span};
use crate::json::{ViolationJson, millis, violation};
use crate::text::count;

const SHOWN: usize = 5;

/// Empty if none broke. It goes above the report, whose verdicts it puts in doubt.
pub fn section(effort: &Effort) -> Section {
    if effort.breaches.is_empty() {
        return Section::new([]);
    }
    let scenarios = count(effort.breaches.len(), "scenario");
    let verdict = format!(
        "an invariant broke in {scenarios}, so trust nothing below. Add --save DIR, and replay \
         one with `quorumlab run DIR/FILE`."
    );
    let each = effort.breaches.iter().take(SHOWN).map(|breach| {
        let Breach { seed, violation, .. } = breach;
        let (file, invariant, detail) =
            (breach.file_name(), violation.invariant, &violation.detail);
        format!("{file}, seed {seed}: {invariant}: {detail}")
    });
    Section::new([Block::Verdict(Span::bad("BROKEN"), verdict), Block::list(each)])
}

/// It takes the place of the study's own, if any broke.
pub fn badge(effort: &Effort) -> Option<String> {
    (!effort.breaches.is_empty()).then(|| "an invariant broke".into())
}

/// The keys that every study's document has.
#[derive(Serialize)]
pub struct EffortJson<'a> {
    violations: Vec<BreachJson<'a>>,
    runs: u64,
    simulated_ms: f64,
}

#[derive(Serialize)]
struct BreachJson<'a> {
    #[serde(flatten)]
    violation: ViolationJson<'a>,
    scenario: String,
}

impl<'a> EffortJson<'a> {
    pub fn new(effort: &'a Effort) -> Self {
        let violations = effort.breaches.iter().map(|breach| BreachJson {
            violation: violation(breach.seed, &breach.violation),
            scenario: breach.file_name(),
        });
        Self {
            violations: violations.collect(),
            runs: effort.runs,
            simulated_ms: millis(effort.simulated),
        }
    }
}

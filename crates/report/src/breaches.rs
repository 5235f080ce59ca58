//! Invariants that broke in a study's runs.

use quorumlab_study::bench::{Breach, Effort};
use serde_json::Value;

use crate::json::{millis, violation};
use crate::sheet::Section;
use crate::text::{BAD, count, paint, paragraph};

const SHOWN: usize = 5;

/// Empty if none broke. It goes above the report, whose verdicts it puts in doubt.
pub fn terminal(effort: &Effort) -> String {
    if effort.breaches.is_empty() {
        return String::new();
    }
    let scenarios = count(effort.breaches.len(), "scenario");
    let verdict = format!(
        "an invariant broke in {scenarios}, so trust nothing below. Add --save DIR, and replay \
         one with `quorumlab run DIR/FILE`."
    );
    let each = each(effort).map(|line| paragraph("  ", &line));
    paragraph(&format!("{}  ", paint(BAD, "BROKEN")), &verdict) + &each.collect::<String>()
}

pub fn section(effort: &Effort) -> Section {
    Section::notes("Invariants that broke, so trust nothing below", each(effort))
}

fn each(effort: &Effort) -> impl Iterator<Item = String> {
    effort.breaches.iter().take(SHOWN).map(|breach| {
        let Breach { seed, violation, .. } = breach;
        let (file, invariant, detail) =
            (breach.file_name(), violation.invariant, &violation.detail);
        format!("{file}, seed {seed}: {invariant}: {detail}")
    })
}

/// The text of a study's document, with the keys that they all have.
pub fn document(mut fields: Value, effort: &Effort) -> String {
    let violations = effort.breaches.iter().map(|breach| {
        let mut entry = violation(breach.seed, &breach.violation);
        entry["scenario"] = breach.file_name().into();
        entry
    });
    fields["violations"] = violations.collect();
    fields["runs"] = effort.runs.into();
    fields["simulated_ms"] = millis(effort.simulated).into();
    crate::json::document(fields)
}

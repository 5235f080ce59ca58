use std::collections::BTreeSet;

use quorumlab_model::Plan;
use quorumlab_study::rehearse::Rehearsal;

use super::words::{HEADER, advice, cells, conditions, trouble, verdict};
use crate::Replay;
use crate::diagnostic::failed_step;
use crate::run::expectations;
use crate::text::{BAD, WARNING, paint, paragraph, sections, table};

pub fn terminal(plan: &Plan, rehearsal: &Rehearsal, replay: &Replay) -> String {
    let seeds = rehearsal.as_written.seeds;
    let notes = rehearsal
        .steps
        .iter()
        .filter_map(|row| Some(paragraph(&format!("  line {}: ", row.line), &trouble(row)?)));
    let warnings = rehearsal.warnings.iter().map(|warning| {
        let lead = format!("{}: ", paint(WARNING, "warning"));
        paragraph(
            &lead,
            &format!("line {}: {}", warning.line, advice(&warning.hazard, &plan.settings)),
        )
    });
    sections([
        headline(plan, rehearsal),
        table(&HEADER, rehearsal.steps.iter().map(|row| cells(row, seeds))),
        notes.collect(),
        expectations::lines(&plan.scenario, &rehearsal.as_written),
        failures(plan, rehearsal, replay),
        warnings.collect(),
        conditions(plan, rehearsal).terminal(),
    ])
}

fn headline(plan: &Plan, rehearsal: &Rehearsal) -> String {
    let (style, word, why) = verdict(rehearsal);
    paragraph(
        &format!("{}  ", paint(style, word)),
        &format!("{}: {why}", plan.scenario.source.name),
    )
}

fn failures(plan: &Plan, rehearsal: &Rehearsal, replay: &Replay) -> String {
    let mut parts = Vec::new();
    for failed in &rehearsal.failed_expectations {
        let title = format!("the expectation did not hold on seed {}", failed.seed);
        let bytes = &plan.scenario.steps[failed.index].bytes;
        parts.push(failed_step(&plan.scenario.source, bytes, &title, &failed.seen));
    }
    let mut shown = BTreeSet::new();
    for breach in rehearsal.violations.iter().filter(|it| shown.insert(it.violation.invariant)) {
        let (name, detail) = (breach.violation.invariant, &breach.violation.detail);
        let told = format!("the invariant {name}, in {}: {detail}", breach.trial);
        let lead = format!("{}: ", paint(BAD, "broken"));
        parts.push(format!("{}  {}\n", paragraph(&lead, &told), replay.of_seed(breach.seed)));
    }
    parts.join("\n")
}

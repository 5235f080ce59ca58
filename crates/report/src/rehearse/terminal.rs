use std::collections::BTreeSet;

use anstyle::Style;
use quorumlab_judge::Spread;
use quorumlab_model::Plan;
use quorumlab_model::quorum::{Failure, quorum};
use quorumlab_model::units::format_duration;
use quorumlab_study::rehearse::{Rehearsal, Row, StepResult};

use super::{advice, kind_and_name, trouble};
use crate::diagnostic::failed_step;
use crate::run::expectations;
use crate::text::{BAD, GOOD, WARNING, count, duration, list, paint, paragraph, sections, table};
use crate::{Replay, conditions};

pub const HEADER: [&str; 7] =
    ["line", "step", "outcome", "voters", "quorum", "write gap", "fatal if lost next"];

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
        paragraph("Method:   ", &method(plan, rehearsal))
            + &conditions(&plan.topology, &plan.settings),
    ])
}

fn headline(plan: &Plan, rehearsal: &Rehearsal) -> String {
    let (style, word, why) = verdict(rehearsal);
    paragraph(
        &format!("{}  ", paint(style, word)),
        &format!("{}: {why}", plan.scenario.source.name),
    )
}

pub fn verdict(rehearsal: &Rehearsal) -> (Style, &'static str, String) {
    let surprise = rehearsal.steps.iter().find_map(|row| Some((row.line, row.surprise?.1)));
    let (style, word, mut why) = if !rehearsal.violations.is_empty() {
        (BAD, "BROKEN", "an invariant broke".into())
    } else if let Some((line, outcome)) = surprise {
        let what = match outcome {
            StepResult::Ok | StepResult::Refused => "is refused",
            StepResult::Outage => "stops writes",
            StepResult::DataLoss => "loses acknowledged writes",
        };
        (BAD, "FAIL", format!("line {line} {what}"))
    } else if !rehearsal.passed() {
        (BAD, "FAIL", "an expectation did not hold".into())
    } else if rehearsal.steps.iter().all(|row| row.outcome == StepResult::Ok) {
        (GOOD, "PASS", "every step is ok".into())
    } else {
        (GOOD, "PASS", String::from("every step goes as the runbook expects"))
    };
    if !rehearsal.warnings.is_empty() {
        why += &format!(", with {}", count(rehearsal.warnings.len(), "warning"));
    }
    (style, word, why)
}

pub fn cells(row: &Row, seeds: u64) -> Vec<String> {
    let outcome = match (row.outcome, row.surprise) {
        (StepResult::Ok, _) => row.outcome.to_string(),
        (_, None) => format!("{}\n(expected)", row.outcome),
        (_, Some(_)) => row.outcome.to_string().to_uppercase(),
    };
    let learners =
        if row.learners.is_empty() { String::new() } else { format!("+{}L", row.learners.len()) };
    let (gap, fatal) = if row.writes_stop {
        ("no end".into(), "(already down)".into())
    } else {
        let worst = Spread::of(row.write_gaps.iter().copied()).map(|spread| duration(spread.max));
        (worst.unwrap_or("-".into()), list(row.fatal.iter().map(|entry| fatal(entry, seeds))))
    };
    let (voters, quorum) = (row.voters.len(), quorum(row.voters.len()).to_string());
    vec![
        row.line.to_string(),
        row.step.to_string(),
        outcome,
        format!("{voters}{learners}"),
        quorum,
        gap,
        fatal,
    ]
}

fn fatal((failure, &times): (&Failure, &u64), seeds: u64) -> String {
    let mark = if times < seeds { "*" } else { "" };
    match kind_and_name(failure) {
        ("member", name) => format!("{name}{mark}"),
        (kind, name) => format!("{kind} {name}{mark}"),
    }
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

pub fn method(plan: &Plan, rehearsal: &Rehearsal) -> String {
    let seeds = rehearsal.as_written.seeds;
    let mut text = format!(
        "{} on {}. Writes count as stopped when none commits for {}. A write gap is the longest \
         on any seed",
        count(rehearsal.trials, "trial"),
        count(seeds, "seed"),
        format_duration(rehearsal.patience),
    );
    text += &plan.settings.writes.interval().map_or(".".into(), |interval| {
        format!(", with a write sent every {}.", duration(interval))
    });
    if rehearsal.steps.iter().any(|row| !row.learners.is_empty()) {
        text += " +1L is a learner.";
    }
    let rows = rehearsal.steps.iter().filter(|row| !row.writes_stop);
    if rows.flat_map(|row| row.fatal.values()).any(|&times| times < seeds) {
        text += " A * marks what is fatal on some seeds only.";
    }
    text
}

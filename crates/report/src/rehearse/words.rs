//! The sentences and cells that the reports of `rehearse` share.

use quorumlab_judge::Spread;
use quorumlab_model::quorum::{Failure, quorum};
use quorumlab_model::units::format_duration;
use quorumlab_model::{Name, Plan};
use quorumlab_study::rehearse::{Rehearsal, Row, StepResult};

use crate::conditions::Conditions;
use crate::text::{count, duration, list};

pub const HEADER: [&str; 7] =
    ["line", "step", "outcome", "voters", "quorum", "write gap", "fatal if lost next"];

/// A word, and why.
pub fn verdict(rehearsal: &Rehearsal) -> (&'static str, String) {
    let surprise = rehearsal.steps.iter().find_map(|row| Some((row.line, row.surprise?.1)));
    let (word, mut why) = if !rehearsal.violations.is_empty() {
        ("BROKEN", "an invariant broke".into())
    } else if let Some((line, outcome)) = surprise {
        let what = match outcome {
            StepResult::Ok | StepResult::Refused => "is refused",
            StepResult::Outage => "stops writes",
            StepResult::DataLoss => "loses acknowledged writes",
        };
        ("FAIL", format!("line {line} {what}"))
    } else if !rehearsal.passed() {
        ("FAIL", "an expectation did not hold".into())
    } else if rehearsal.steps.iter().all(|row| row.outcome == StepResult::Ok) {
        ("PASS", "every step is ok".into())
    } else {
        ("PASS", String::from("every step goes as the runbook expects"))
    };
    if !rehearsal.warnings.is_empty() {
        why += &format!(", with {}", count(rehearsal.warnings.len(), "warning"));
    }
    (word, why)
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
        ("ongoing".into(), "(already down)".into())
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
        ("member" | "domain", name) => format!("{name}{mark}"),
        (kind, name) => format!("{kind} {name}{mark}"),
    }
}

/// What went wrong in a step, in a sentence.
pub fn trouble(row: &Row) -> Option<String> {
    let refused = row.refusal.as_ref().map(|error| format!("refused with \"{error}\""));
    let stopped = match row.write_gaps.iter().max() {
        _ if row.outcome < StepResult::Outage => None,
        _ if row.writes_stop => {
            Some("writes stop, and had not resumed when the trial ended".into())
        }
        Some(gap) if row.outcome == StepResult::Outage => {
            Some(format!("no write commits for {}, and then they resume", duration(*gap)))
        }
        _ => None,
    };
    let lost = (row.lost_writes > 0)
        .then(|| format!("loses up to {}", count(row.lost_writes, "acknowledged write")));
    let parts: Vec<String> = [refused, stopped, lost].into_iter().flatten().collect();
    (!parts.is_empty()).then(|| parts.join("; "))
}

pub fn kind_and_name(failure: &Failure) -> (&'static str, &Name) {
    match failure {
        Failure::Member(name) => ("member", name),
        Failure::Site(name) => ("site", name),
        Failure::Link(name) => ("link", name),
        Failure::Domain(name) => ("domain", name),
    }
}

pub fn conditions<'a>(plan: &'a Plan, rehearsal: &Rehearsal) -> Conditions<'a> {
    Conditions { method: Some(method(plan, rehearsal)), ..Conditions::of(plan) }
}

fn method(plan: &Plan, rehearsal: &Rehearsal) -> String {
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
    if rehearsal.has_shorter_waits {
        text += " Long waits ran in full on the first seed, and on the others until nothing more could change.";
    }
    if rehearsal.steps.iter().any(|row| !row.learners.is_empty()) {
        text += " +1L is a learner.";
    }
    let rows = rehearsal.steps.iter().filter(|row| !row.writes_stop);
    if rows.flat_map(|row| row.fatal.values()).any(|&times| times < seeds) {
        text += " A * marks what is fatal on some seeds only.";
    }
    text
}

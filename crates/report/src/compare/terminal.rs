use quorumlab_judge::summary::StepSummary;

use super::{Comparison, Pair};
use crate::run::{Run, Status, expectations, failure};
use crate::text::{BAD, GOOD, WARNING, count, paint, paragraph, table};

/// Each scenario's expectations side by side, and then the tally.
pub fn terminal(comparison: &Comparison) -> String {
    let scenarios: String = comparison.scenarios.iter().map(|pair| scenario(pair) + "\n").collect();
    let [agree, differ, skipped] = comparison.tally();
    let tally = format!("{agree} agree, {differ} differ, {skipped} skipped");
    let tally = paint(if differ > 0 || agree == 0 { BAD } else { GOOD }, &tally);
    let total = count(comparison.scenarios.len(), "scenario");
    format!("{scenarios}{}{total}: {tally}\n", paragraph("Compared: ", &method(comparison)))
}

pub fn method(comparison: &Comparison) -> String {
    let version = comparison.etcd_version;
    format!(
        "etcd {version} against the simulator with behaviour etcd and etcd-version {version}. \
         Both have each scenario's timeouts and pre-vote. Figures are medians."
    )
}

fn scenario(pair: &Pair) -> String {
    let (sim, etcd) = (&pair.sim, &pair.etcd);
    let headline = |style, word, note: &str| {
        paragraph(&format!("{}  ", paint(style, word)), &format!("{} ({note})", sim.file()))
    };
    let mut text = match pair.agrees() {
        None => return headline(WARNING, "SKIPPED", etcd.skipped.as_deref().unwrap_or_default()),
        Some(true) => headline(GOOD, "AGREE", &format!("{} on both", outcome(sim))),
        Some(false) => {
            let note = format!("{} in the simulator, {} on etcd", outcome(sim), outcome(etcd));
            headline(BAD, "DIFFER", &note)
        }
    };
    let rows = pair.rows().map(|row| {
        vec![
            row.sim.line.to_string(),
            row.step.to_string(),
            cell(row.sim, sim.summary.seeds),
            cell(row.etcd, etcd.summary.seeds),
            if row.agrees { "" } else { "differs" }.into(),
        ]
    });
    let simulated = format!("simulator, {}", count(sim.summary.seeds, "seed"));
    let real = format!("etcd, {}", count(etcd.summary.seeds, "run"));
    text += &table(&["line", "step", &simulated, &real, ""], rows);
    text + &first_failure("simulator", sim) + &first_failure("etcd", etcd)
}

pub fn outcome(run: &Run) -> &'static str {
    match run.status() {
        Status::Passed => "passes",
        Status::Failed => "fails",
        Status::Broken => "breaks an invariant",
        Status::Skipped => "is skipped",
    }
}

pub fn cell(step: &StepSummary, runs: u64) -> String {
    let verdict = match step.ran - step.held {
        _ if step.passed(runs) => "ok".into(),
        0 => "not run".into(),
        failed if failed == runs => "FAILED".into(),
        failed => format!("FAILED in {failed}"),
    };
    match expectations::ranks(&step.measures) {
        Some([_, median, ..]) => format!("{verdict}, {}", expectations::shown(median)),
        None => verdict,
    }
}

fn first_failure(engine: &str, run: &Run) -> String {
    let Some(outcome) = &run.summary.first_failure else { return String::new() };
    let broken = outcome.violations.first().map(|it| format!("{}: {}", it.invariant, it.detail));
    let failed = outcome.steps.iter().find_map(|step| {
        let (_, seen) = failure::complaint(step)?;
        Some(format!("line {}: {seen}", step.line))
    });
    let cause = paragraph(&format!("  {engine}: "), &broken.or(failed).unwrap_or_default());
    format!("{cause}    {}\n", run.replay.of_seed(outcome.seed))
}

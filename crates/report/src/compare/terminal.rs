use super::words::{cell, engines, method, outcome, tally};
use super::{Comparison, Pair};
use crate::run::{Run, failure};
use crate::text::{BAD, GOOD, WARNING, count, paint, paragraph, table};

/// Each scenario's expectations side by side, and then the tally.
pub fn terminal(comparison: &Comparison) -> String {
    let scenarios: String = comparison.scenarios.iter().map(|pair| scenario(pair) + "\n").collect();
    let tally = paint(if comparison.agrees() { GOOD } else { BAD }, &tally(comparison));
    let total = count(comparison.scenarios.len(), "scenario");
    format!("{scenarios}{}{total}: {tally}\n", paragraph("Compared: ", &method(comparison)))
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
    let [simulated, real] = engines(pair);
    text += &table(&["line", "step", &simulated, &real, ""], rows);
    text + &first_failure("simulator", sim) + &first_failure("etcd", etcd)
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

use quorumlab_judge::summary::StepSummary;

use super::{Comparison, Pair};
use crate::document::{Block, Document, Figure, Prose, Section, Series, Span, Table, TableRow};
use crate::run::{Run, Status, expectations, failure};
use crate::text::count;

/// Each scenario's expectations side by side, and then the tally.
pub fn document(comparison: &Comparison) -> Document {
    let (passed, badge) = (comparison.agrees(), tally(comparison));
    let total = format!("{}: ", count(comparison.scenarios.len(), "scenario"));
    let closing = [
        Some(Prose::labelled("Compared:", method(comparison))),
        agreement(comparison).map(|it| Prose::labelled("Agreement:", it)),
        Some(Prose::from(total).then(Span::good_if(passed, &badge))),
    ];
    let closing = Section::titled("Summary", closing.into_iter().flatten().map(Block::Paragraph));
    let busy = Section::new(comparison.busy.clone().map(Block::warning));
    let scenarios = comparison.scenarios.iter();
    let scenarios = scenarios.map(|pair| Section::titled(pair.sim.file(), scenario(pair)));
    Document {
        title: format!("The simulator against etcd {}", comparison.etcd_version),
        passed,
        badge,
        settings: None,
        sections: [busy].into_iter().chain(scenarios).chain([closing]).collect(),
    }
}

/// A scenario's verdict alone, to show while others still run.
pub fn progress_line(pair: &Pair) -> String {
    let sections = vec![Section::titled("", [verdict(pair)])];
    let (title, badge) = Default::default();
    Document { title, passed: true, badge, settings: None, sections }.terminal()
}

fn verdict(pair: &Pair) -> Block {
    let Pair { sim, etcd, .. } = pair;
    let (word, mut note) = match pair.agrees() {
        None => (Span::warning("SKIPPED"), etcd.skipped.clone().unwrap_or_default()),
        Some(true) => (Span::good("AGREE"), format!("{} on both", outcome(sim))),
        Some(false) => {
            let note = format!("{} in the simulator, {} on etcd", outcome(sim), outcome(etcd));
            (Span::bad("DIFFER"), note)
        }
    };
    if pair.attempts > 1 {
        note += &format!("; {} of {} attempts differed", pair.dissent.len(), pair.attempts);
    }
    Block::Verdict(word, format!("{} ({note})", sim.file()))
}

fn scenario(pair: &Pair) -> Vec<Block> {
    let Pair { sim, etcd, .. } = pair;
    let mut blocks = vec![verdict(pair)];
    if pair.agrees() == Some(true) {
        blocks.extend(pair.dissent.iter().flat_map(|run| first_failure("outvoted", run)));
    }
    // Of many generated cases, only those that differ are worth a table.
    let is_routine = pair.case.is_some() && pair.agrees() == Some(true);
    if pair.agrees().is_none() || is_routine && sim.status() == Status::Passed {
        return blocks;
    }
    if pair.case.is_some() {
        let text = sim.plan.scenario.to_string();
        let lines = text.lines().zip(1..).map(|(line, number)| format!("{number:>2}  {line}"));
        blocks.push(Block::Code(lines.collect::<Vec<_>>().join("\n")));
    }
    let rows = pair.rows().map(|row| {
        let cells = vec![
            row.sim.line.to_string(),
            row.step.to_string(),
            cell(row.sim, sim.summary.seeds),
            cell(row.etcd, etcd.summary.seeds),
            if row.agrees { "agree" } else { "DIFFER" }.into(),
        ];
        // A tick beside two failures would read as a pass.
        let fails_on_both = row.agrees && !row.sim.passed(sim.summary.seeds);
        TableRow { cells, good: (!fails_on_both).then_some(row.agrees), damage: None }
    });
    let [simulated, real] = engines(pair);
    blocks.push(Block::Table(Table::new(&["line", "step", &simulated, &real, "verdicts"], rows)));
    blocks.extend(first_failure("simulator", sim));
    blocks.extend(first_failure("etcd", etcd));
    blocks.extend(pair.rows().map(|row| {
        let series = vec![
            Series::of_step(&simulated, row.sim, sim.summary.seeds),
            Series::of_step(&real, row.etcd, etcd.summary.seeds),
        ];
        Block::Figure(Figure::Overlay(format!("{}: {}", row.sim.line, row.step), series))
    }));
    blocks
}

fn first_failure(engine: &str, run: &Run) -> Vec<Block> {
    let Some(outcome) = &run.summary.first_failure else { return Vec::new() };
    let broken = outcome.violations.iter().map(|it| format!("{}: {}", it.invariant, it.detail));
    let failed = outcome.steps.iter().filter_map(|step| {
        let (_, seen) = failure::complaint(step)?;
        Some(format!("line {}: {seen}", step.line))
    });
    let causes = broken.chain(failed).map(|it| Prose::labelled(format!("{engine}:"), it));
    vec![Block::list(causes), Block::Code(run.replay.of_seed(outcome.seed))]
}

fn tally(comparison: &Comparison) -> String {
    let [agree, differ, skipped] = [Some(true), Some(false), None].map(|it| comparison.count(it));
    format!("{agree} agree, {differ} differ, {skipped} skipped")
}

fn agreement(comparison: &Comparison) -> Option<String> {
    // Rounded down, so that only full agreement reads 100%.
    let (agreed, compared) = (comparison.count(Some(true)), comparison.compared());
    let mut text = format!("{}%, {agreed} of {compared}.", (100 * agreed).checked_div(compared)?);
    if comparison.best_of > 1 {
        text += &format!(
            " {} agreed at the first attempt. Any other ran on etcd again, and agrees only if most \
             of {} attempts do.",
            comparison.agreed_at_once(),
            comparison.best_of
        );
    }
    Some(text)
}

fn method(comparison: &Comparison) -> String {
    let version = comparison.etcd_version;
    format!(
        "etcd {version} against the simulator with behaviour etcd and etcd-version {version}. \
         Both have each scenario's timeouts and pre-vote, and the short log of a new cluster. \
         Figures are medians."
    )
}

/// The headings of the simulator's column and of etcd's.
fn engines(Pair { sim, etcd, .. }: &Pair) -> [String; 2] {
    [
        format!("simulator, {}", count(sim.summary.seeds, "seed")),
        format!("etcd, {}", count(etcd.summary.seeds, "run")),
    ]
}

fn outcome(run: &Run) -> &'static str {
    match run.status() {
        Status::Passed => "passes",
        Status::Failed => "fails",
        Status::Broken => "breaks an invariant",
        Status::Skipped => "is skipped",
    }
}

fn cell(step: &StepSummary, runs: u64) -> String {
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

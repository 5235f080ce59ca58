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
        Prose::labelled("Compared:", method(comparison)),
        Prose::from(total).then(Span::good_if(passed, &badge)),
    ];
    let closing = Section::titled("Summary", closing.map(Block::Paragraph));
    let scenarios = comparison.scenarios.iter();
    let scenarios = scenarios.map(|pair| Section::titled(pair.sim.file(), scenario(pair)));
    Document {
        title: format!("The simulator against etcd {}", comparison.etcd_version),
        passed,
        badge,
        settings: None,
        sections: scenarios.chain([closing]).collect(),
    }
}

fn scenario(pair: &Pair) -> Vec<Block> {
    let Pair { sim, etcd } = pair;
    let verdict = |word, note: &str| vec![Block::Verdict(word, format!("{} ({note})", sim.file()))];
    let mut blocks = match pair.agrees() {
        None => {
            return verdict(Span::warning("SKIPPED"), etcd.skipped.as_deref().unwrap_or_default());
        }
        Some(true) => verdict(Span::good("AGREE"), &format!("{} on both", outcome(sim))),
        Some(false) => {
            let note = format!("{} in the simulator, {} on etcd", outcome(sim), outcome(etcd));
            verdict(Span::bad("DIFFER"), &note)
        }
    };
    let rows = pair.rows().map(|row| {
        let cells = vec![
            row.sim.line.to_string(),
            row.step.to_string(),
            cell(row.sim, sim.summary.seeds),
            cell(row.etcd, etcd.summary.seeds),
            if row.agrees { "" } else { "differs" }.into(),
        ];
        TableRow { cells, good: Some(row.agrees), damage: None }
    });
    let [simulated, real] = engines(pair);
    blocks.push(Block::Table(Table::new(&["line", "step", &simulated, &real, ""], rows)));
    blocks.extend(first_failure("simulator", sim));
    blocks.extend(first_failure("etcd", etcd));
    blocks.extend(pair.rows().map(|row| {
        let series = vec![Series::of_step(&simulated, row.sim), Series::of_step(&real, row.etcd)];
        Block::Figure(Figure::Overlay(format!("{}: {}", row.sim.line, row.step), series))
    }));
    blocks
}

fn first_failure(engine: &str, run: &Run) -> Vec<Block> {
    let Some(outcome) = &run.summary.first_failure else { return Vec::new() };
    let broken = outcome.violations.first().map(|it| format!("{}: {}", it.invariant, it.detail));
    let failed = outcome.steps.iter().find_map(|step| {
        let (_, seen) = failure::complaint(step)?;
        Some(format!("line {}: {seen}", step.line))
    });
    let cause = Prose::labelled(format!("{engine}:"), broken.or(failed).unwrap_or_default());
    vec![Block::list([cause]), Block::Code(run.replay.of_seed(outcome.seed))]
}

fn tally(comparison: &Comparison) -> String {
    let [agree, differ, skipped] = [Some(true), Some(false), None].map(|it| comparison.count(it));
    format!("{agree} agree, {differ} differ, {skipped} skipped")
}

fn method(comparison: &Comparison) -> String {
    let version = comparison.etcd_version;
    format!(
        "etcd {version} against the simulator with behaviour etcd and etcd-version {version}. \
         Both have each scenario's timeouts and pre-vote. Figures are medians."
    )
}

/// The headings of the simulator's column and of etcd's.
fn engines(Pair { sim, etcd }: &Pair) -> [String; 2] {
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

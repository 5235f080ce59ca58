use std::collections::BTreeSet;

use quorumlab_model::{Plan, Topology};
use quorumlab_study::rehearse::{Rehearsal, with_newcomers};

use super::advice::advice;
use super::damage::{damage, opening};
use super::words::{HEADER, cells, conditions, kind_and_name, trouble, verdict};
use crate::Replay;
use crate::diagnostic::FailedStep;
use crate::document::{Block, Document, Figure, Prose, Section, Series, Span, Table, TableRow};
use crate::names::ShortNames;
use crate::run::expectations;
use crate::text::count;

pub fn document(plan: &Plan, rehearsal: &Rehearsal, replay: &Replay) -> Document {
    let (file, passed) = (&plan.scenario.source.name, rehearsal.passed());
    let (word, why) = verdict(rehearsal);
    let warnings = (rehearsal.warnings.iter()).map(|it| {
        format!("[{}] line {}: {}", it.hazard.code(), it.line, advice(&it.hazard, &plan.settings))
    });
    let mut sections =
        vec![Section::new([Block::Verdict(Span::good_if(passed, word), format!("{file}: {why}"))])];
    sections.extend(steps(plan, rehearsal));
    sections.push(Section::titled(
        "Expectations",
        [expectations::block(&plan.scenario, &rehearsal.as_written)],
    ));
    sections.extend(failures(plan, rehearsal, replay));
    sections.push(Section::titled("Warnings", warnings.map(Block::warning)));
    sections.extend(figures(plan, rehearsal));
    sections.push(conditions(plan, rehearsal).section());
    Document {
        title: format!("rehearse {file}"),
        passed,
        badge: word.to_lowercase(),
        settings: Some(plan.settings.clone()),
        sections,
    }
}

/// The table, and what went wrong in its rows.
pub(crate) fn steps(plan: &Plan, rehearsal: &Rehearsal) -> [Section; 2] {
    let topology = with_newcomers(&plan.topology, &plan.scenario.steps);
    let steps = rehearsal.steps.iter().map(|row| TableRow {
        cells: cells(row, rehearsal.as_written.seeds),
        good: Some(row.surprise.is_none()),
        damage: Some(damage(&topology, row, None)),
    });
    let names = ShortNames::of(topology.members());
    let troubles = rehearsal.steps.iter().filter_map(|row| {
        let why = row.why.iter().map(|why| format!("\nOn seed {}: {why}", row.gravest_seed));
        let text = trouble(row)? + &names.within(&why.collect::<String>());
        Some(Prose::labelled(format!("line {}:", row.line), text))
    });
    let table = Block::Table(Table::new(&HEADER, steps).with(&names));
    [
        Section::titled("Steps", [table, Block::list(names.note())]),
        Section::titled("What went wrong", [Block::list(troubles)]),
    ]
}

pub(crate) fn failures(plan: &Plan, rehearsal: &Rehearsal, replay: &Replay) -> Vec<Section> {
    [failed_expectations(plan, rehearsal), broken_invariants(rehearsal, replay)].concat()
}

pub(crate) fn figures(plan: &Plan, rehearsal: &Rehearsal) -> [Section; 3] {
    let topology = with_newcomers(&plan.topology, &plan.scenario.steps);
    let names = ShortNames::of(topology.members());
    let gaps = rehearsal.steps.iter().map(|row| {
        let label = names.within(&format!("{}: {}", row.line, row.step));
        Series::new(label, row.write_gaps.iter().copied())
    });
    let figure = |title, figure| Section::titled(title, [Block::Figure(figure)]);
    [
        figure(
            "One more failure that stops writes",
            Figure::Choices(fatal_failures(&topology, rehearsal).with(&names)),
        ),
        figure("Longest time without a write", Figure::Spreads(gaps.collect())),
        figure(
            "Layout",
            Figure::Map { opening: Some(opening(&plan.topology, &topology).into()), topology },
        ),
    ]
}

fn failed_expectations(plan: &Plan, rehearsal: &Rehearsal) -> Vec<Section> {
    let steps = rehearsal.failed_expectations.iter().map(|failed| FailedStep {
        source: plan.scenario.source.clone(),
        bytes: plan.scenario.steps[failed.index].bytes.clone(),
        title: format!("the expectation did not hold on seed {}", failed.seed),
        seen: failed.seen.clone(),
    });
    steps.map(|step| Section::titled("Failed expectation", [Block::FailedStep(step)])).collect()
}

/// Each one in the first trial that broke it, and how often it broke again.
fn broken_invariants(rehearsal: &Rehearsal, replay: &Replay) -> Vec<Section> {
    let mut shown = BTreeSet::new();
    let firsts = rehearsal.violations.iter().filter(|it| shown.insert(it.violation.invariant));
    let sections = firsts.map(|breach| {
        let (name, detail) = (breach.violation.invariant, &breach.violation.detail);
        let told = format!("the invariant {name}, in {}: {detail}", breach.trial);
        let alike = rehearsal.violations.iter().filter(|it| it.violation.invariant == name);
        let others = alike.count() - 1;
        let others = (others > 0)
            .then(|| format!("It broke {}, which --json lists.", count(others, "more time")));
        let blocks = [
            Block::Paragraph(Prose::labelled(Span::bad("broken:"), told)),
            Block::Code(replay.of_seed(breach.seed)),
            Block::list(others),
        ];
        Section::titled("Broken invariant", blocks)
    });
    sections.collect()
}

/// The table's last column, with a row for each failure so that it can be drawn.
fn fatal_failures(topology: &Topology, rehearsal: &Rehearsal) -> Table {
    let running = rehearsal.steps.iter().filter(|row| !row.writes_stop);
    let fatal = running.flat_map(|row| row.fatal.iter().map(move |entry| (row, entry)));
    let rows = fatal.map(|(row, (failure, times))| {
        let (kind, name) = kind_and_name(failure);
        let (after, lost) = (format!("{}: {}", row.line, row.step), format!("{kind} {name}"));
        let cells = vec![after, lost, format!("{times} of {}", rehearsal.as_written.seeds)];
        TableRow { cells, good: None, damage: Some(damage(topology, row, Some(failure))) }
    });
    Table::new(&["right after", "lost", "seeds"], rows)
}

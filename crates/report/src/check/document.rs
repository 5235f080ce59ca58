use quorumlab_health::Roster;
use quorumlab_study::check::{Check, Requirement};

use super::answers::answers;
use super::damage::damage;
use super::{Checked, service, suggestion, words};
use crate::document::{Block, Document, Figure, Prose, Section, Series, Span, Table, TableRow};
use crate::names::ShortNames;
use crate::text::list;
use crate::{breaches, layout, state};

pub fn document(checked: &Checked) -> Document {
    let Checked { title, check, requirements, effort } = checked;
    let (passed, badge) = badge(checked);
    let lead = check.health.iter().filter(|it| it.was_probed || !it.is_whole()).map(state::verdict);
    let gates = requirements.iter().map(|requirement| gate(check, requirement));
    let names = ShortNames::of(check.subject.topology.members());
    let answers = answers(check).map(|it| {
        [
            Block::Heading(it.question.into()),
            Block::list(it.lines.iter().map(|it| names.within(it))),
        ]
    });
    let warnings =
        check.warnings.iter().map(|it| format!("[{}] {}", it.code, names.within(&it.message)));
    Document {
        title: format!("check {title}"),
        passed,
        badge,
        settings: Some(check.subject.settings.clone()),
        sections: vec![
            breaches::section(effort),
            Section::new(lead.chain(gates).chain([Block::paragraph(words::verdict(check))])),
            layout::section(format!("{title}: {}.", words::summary(check)), &check.subject),
            failures(check, &names),
            Section::titled("Four questions", answers.into_iter().flatten()),
            nodes(check, &names),
            Section::titled("Warnings", warnings.map(Block::warning)),
            suggestions(check, &names),
            remedy(check, &names),
            outages(check, &names),
            words::conditions(check).section(),
        ],
    }
}

fn badge(checked: &Checked) -> (bool, String) {
    if let Some(broken) = breaches::badge(&checked.effort) {
        return (false, broken);
    }
    if let Some(health) = checked.check.health.as_ref().filter(|it| !it.is_whole()) {
        return (false, format!("state: {}", health.state));
    }
    if !checked.requirements.is_empty() {
        let met = checked.meets_requirements();
        let is_named = |it: &&Requirement| met || checked.check.shortfall(it).is_some();
        let named = list(checked.requirements.iter().filter(is_named));
        return (met, format!("--require {named}: {}", if met { "met" } else { "not met" }));
    }
    let rows = words::telling(&checked.check);
    let (tried, survived) =
        (rows.clone().count(), rows.clone().filter(|row| row.survives()).count());
    match rows.filter(|row| service::harms_api(&checked.check.subject, row)).count() {
        0 => (survived == tried, format!("survives {survived} of {tried} failures")),
        harmed => (
            false,
            format!("survives {survived} of {tried} failures, {harmed} without all of the API"),
        ),
    }
}

fn gate(check: &Check, requirement: &Requirement) -> Block {
    let (word, why) = match words::shortfall(check, requirement) {
        Some(why) => (Span::bad("FAIL"), why),
        None => (Span::good("PASS"), what_held(check, requirement)),
    };
    let is_unlisted = check.health.as_ref().is_some_and(|it| it.roster == Roster::Missing);
    let is_met = check.shortfall(requirement).is_none();
    let caveat =
        if is_met && is_unlisted { ", if those that answered are all the members" } else { "" };
    Block::Verdict(word, format!("--require {requirement}: {why}{caveat}"))
}

fn what_held(check: &Check, requirement: &Requirement) -> String {
    let mut faults = check.rows.iter().flat_map(|row| &row.faults);
    match requirement {
        Requirement::Each(kind) if faults.all(|it| it.kind != *kind) => {
            format!("writes commit, and there is no {kind} to lose")
        }
        Requirement::Each(kind) => format!("no {kind} failure stops writes"),
        Requirement::One(fault) => format!("writes resume after the loss of {fault}"),
        Requirement::Api => {
            let singles = Vec::from_iter(check.rows.iter().filter(|row| row.faults.len() == 1));
            let longest = service::seconds(service::longest_outage(&singles).unwrap_or_default());
            format!("wherever the quorum is in reach, the API is steady within {longest}")
        }
    }
}

fn failures(check: &Check, names: &ShortNames) -> Section {
    let rows = words::table_lines(check).into_iter().map(|(row, case, cells)| TableRow {
        cells,
        good: Some(case.survives() && case.never_steady().next().is_none()),
        damage: Some(damage(&check.subject, row, case)),
    });
    let disagreements =
        words::disagreements(check).into_iter().map(|it| Prose::labelled("(!)", it));
    let table = Block::Table(Table::new(&words::HEADER, rows).with(names));
    Section::titled(
        "What it survives",
        [table, Block::list([words::legend(check)]), Block::list(disagreements)],
    )
}

fn suggestions(check: &Check, names: &ShortNames) -> Section {
    if check.suggestions.is_empty() {
        return Section::new([]);
    }
    let heading = "The smallest changes that survive more, each one simulated";
    let each = check
        .suggestions
        .iter()
        .map(|it| names.within(&suggestion::sentences(it, &check.subject.settings)).into());
    Section::titled(
        "Suggestions",
        [Block::Heading(heading.into()), Block::Numbered(each.collect())],
    )
}

fn nodes(check: &Check, names: &ShortNames) -> Section {
    let lines = service::nodes(check);
    let heading = (!lines.is_empty()).then(|| Block::Heading("Which nodes go NotReady?".into()));
    Section::titled(
        "Nodes",
        heading.into_iter().chain([Block::list(lines.iter().map(|it| names.within(it)))]),
    )
}

fn remedy(check: &Check, names: &ShortNames) -> Section {
    let blocks = check.remedy.iter().flat_map(|remedy| {
        let heading = Block::Heading("A change that steadies the API, simulated".into());
        [heading, Block::list([names.within(&service::remedy(remedy))])]
    });
    Section::titled("The API's clients", blocks)
}

fn outages(check: &Check, names: &ShortNames) -> Section {
    let survived = words::table_lines(check).into_iter().filter(|(_, case, _)| case.survives());
    let series = survived.map(|(_, case, cells)| {
        let label = names.within(&format!("{}, leader {}", cells[0], cells[1]));
        Series::new(label, case.outages.iter().copied())
    });
    let plot = Block::Figure(Figure::Spreads(series.collect()));
    Section::titled("Time until writes commit again", [plot])
}

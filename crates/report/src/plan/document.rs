use std::collections::BTreeSet;

use quorumlab_study::bench::Effort;
use quorumlab_study::plan::Planned;

use super::words;
use crate::check::suggestion;
use crate::document::{Block, Document, Prose, Section, Span};
use crate::rehearse::advice::advice;
use crate::rehearse::document::{failures, figures, steps};
use crate::rehearse::words::conditions;
use crate::text::list;
use crate::{Replay, breaches, procedure};

pub fn document(title: &str, planned: &Planned, effort: &Effort, replay: &Replay) -> Document {
    let Planned { plan, rehearsal, .. } = planned;
    let passed = planned.is_possible();
    let word = if passed { "PLAN" } else { "NO PLAN" };
    let verdict = Block::Verdict(Span::good_if(passed, word), words::summary(planned));
    let mut sections = vec![breaches::section(effort), Section::new([verdict]), remedies(planned)];
    sections.extend(steps(plan, rehearsal));
    if planned.obstacle.is_none() {
        sections.extend(failures(plan, rehearsal, replay));
        sections
            .push(Section::titled("Warnings", warnings(planned).into_iter().map(Block::warning)));
    }
    if passed {
        let heading = Block::Heading("What may be down together?".into());
        sections
            .push(Section::titled("Together", [heading, Block::list(words::together(planned))]));
        sections.push(procedure::preface(&planned.runbook));
        sections.push(Section::titled("Commands", procedure::blocks(&planned.runbook, 0)));
    }
    sections.extend(figures(plan, rehearsal));
    let mut conditions = conditions(plan, rehearsal);
    conditions.method = conditions.method.map(|it| {
        format!("Arithmetic chose the order, and the table is its rehearsal, whose lines are those of --out. {it}")
    });
    conditions.assumed.extend(planned.assumptions.iter().cloned());
    conditions.left_out = Some(words::LEFT_OUT);
    sections.push(conditions.section());
    Document {
        title: format!("plan {title}"),
        passed,
        badge: breaches::badge(effort)
            .unwrap_or(if passed { "no outage" } else { "no safe order" }.into()),
        settings: Some(plan.settings.clone()),
        sections,
    }
}

fn remedies(planned: &Planned) -> Section {
    let simulated =
        planned.suggestions.iter().map(|it| suggestion::sentences(it, &planned.subject.settings));
    let all = Vec::from_iter(simulated.chain(words::remedy(planned)).map(Prose::from));
    let heading = (!all.is_empty())
        .then(|| Block::Heading("The smallest change that would allow one".into()));
    Section::titled("What to change", heading.into_iter().chain([Block::List(all)]))
}

/// A plan repeats its steps for each member, so each kind of warning is spelt out once.
fn warnings(planned: &Planned) -> Vec<String> {
    let (all, mut told) = (&planned.rehearsal.warnings, BTreeSet::new());
    let of_steps = all.iter().filter(|it| told.insert(it.hazard.code())).map(|first| {
        let code = first.hazard.code();
        let lines = all.iter().filter(|it| it.hazard.code() == code && it.line != first.line);
        let more = match &Vec::from_iter(lines.map(|it| it.line))[..] {
            [] => String::new(),
            [line] => format!(" The like holds for line {line}."),
            lines => format!(" The like holds for lines {}.", list(lines)),
        };
        format!(
            "[{code}] line {}: {}{more}",
            first.line,
            advice(&first.hazard, &planned.plan.settings)
        )
    });
    planned
        .warnings
        .iter()
        .map(|it| format!("[{}] {}", it.code, it.message))
        .chain(of_steps)
        .collect()
}

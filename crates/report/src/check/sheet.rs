use quorumlab_study::check::{Case, Row, describe};
use quorumlab_study::subject::Subject;

use super::answers::answers;
use super::{Checked, words};
use crate::sheet::{self, Damage, Section, Series, Sheet, Standing};
use crate::{breaches, layout};

pub fn sheet(checked: &Checked) -> Sheet {
    let Checked { title, check, requirements, effort } = checked;
    let subject = &check.subject;
    let fatal = words::telling(check).filter(|row| !row.survives()).count();
    let (passed, verdict) = if !effort.breaches.is_empty() {
        (false, "an invariant broke".into())
    } else if !requirements.is_empty() {
        let met = checked.meets_requirements();
        (met, if met { "requirements met" } else { "a requirement is not met" }.into())
    } else {
        let tried = words::telling(check).count();
        (fatal == 0, format!("survives {} of {tried} failures", tried - fatal))
    };
    let gates = requirements.iter().filter_map(|&requirement| {
        let why = words::shortfall(check, requirement)?;
        Some(format!("--require {requirement}: {why}"))
    });

    let lines = words::table_lines(check);
    let outages = lines.iter().filter(|(_, case, _)| case.survives()).map(|(_, case, cells)| {
        Series::new(format!("{}, leader {}", cells[0], cells[1]), case.outages.iter().copied())
    });
    let rows = lines.iter().map(|(row, case, cells)| sheet::Row {
        cells: cells.clone(),
        good: Some(case.survives()),
        damage: Some(damage(subject, row, case)),
    });
    let warnings = check.warnings.iter().map(|it| format!("[{}] {}", it.code, it.message));
    let answers = answers(check).map(|it| format!("{} {}", it.question, it.lines.join(" ")));
    Sheet {
        title: format!("check {title}"),
        passed,
        verdict,
        summary: format!("{}. {}", words::summary(check), words::verdict(check)),
        settings: Some(subject.settings.clone()),
        layout: Some((subject.topology.clone(), layout::lines(subject))),
        sections: vec![
            breaches::section(effort),
            Section::notes("Requirements not met", gates),
            Section::table("Failures", &words::HEADER, rows),
            Section::notes("Warnings", words::disagreements(check).into_iter().chain(warnings)),
            Section::notes(
                "The smallest changes that survive more, each one simulated",
                check.suggestions.iter().map(words::suggestion),
            ),
            Section::notes("Four questions", answers),
            Section::spreads("Time until writes commit again", outages),
            Section::conditions(words::conditions(check)),
        ],
    }
}

fn damage(subject: &Subject, row: &Row, case: &Case) -> Damage {
    let effect = &row.effect;
    let members = subject.topology.members().into_iter().filter_map(|name| {
        let (standing, words) = if effect.dark.contains(&name) {
            (Standing::Down, "no power")
        } else if effect.stalled.contains(&name) {
            (Standing::Down, "disk hung")
        } else if case.writes.always.contains(&name) {
            (Standing::Writable, "✓ writes")
        } else if effect.isolated.contains(&name) {
            (Standing::Stranded, "isolated")
        } else if effect.confined.contains(&name) {
            (Standing::Stranded, "no uplink")
        } else if case.writes.sometimes.contains(&name) {
            (Standing::Stranded, "writes at times")
        } else if case.writes.never.contains(&name) {
            (Standing::Stranded, "✕ no writes")
        } else {
            return None;
        };
        Some((name, standing, words))
    });
    Damage {
        caption: format!(
            "{} fails: writes {}",
            describe(&row.faults),
            words::writes(subject, case)
        ),
        members: members.collect(),
        sites: effect.sites.iter().cloned().collect(),
        links: effect.links.iter().cloned().collect(),
    }
}

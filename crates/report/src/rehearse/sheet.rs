use quorumlab_model::quorum::Failure;
use quorumlab_model::{Name, Plan, Topology};
use quorumlab_study::rehearse::{Rehearsal, Row, with_newcomers};

use super::words::{HEADER, advice, cells, conditions, kind_and_name, trouble, verdict};
use crate::sheet::{self, Damage, Section, Series, Sheet, Standing};

pub fn sheet(plan: &Plan, rehearsal: &Rehearsal) -> Sheet {
    let (seeds, settings) = (rehearsal.as_written.seeds, &plan.settings);
    let topology = with_newcomers(&plan.topology, &plan.scenario.steps);
    let steps = rehearsal.steps.iter().map(|row| sheet::Row {
        cells: cells(row, seeds),
        good: Some(row.surprise.is_none()),
        damage: Some(damage(&topology, row, None)),
    });
    let running = rehearsal.steps.iter().filter(|row| !row.writes_stop);
    let fatal = running.flat_map(|row| row.fatal.iter().map(move |entry| (row, entry)));
    let fatal = fatal.map(|(row, (failure, times))| {
        let (kind, name) = kind_and_name(failure);
        let (after, lost) = (format!("{}: {}", row.line, row.step), format!("{kind} {name}"));
        let cells = vec![after, lost, format!("{times} of {seeds}")];
        sheet::Row { cells, good: None, damage: Some(damage(&topology, row, Some(failure))) }
    });
    let gaps = rehearsal.steps.iter().map(|row| {
        Series::new(format!("{}: {}", row.line, row.step), row.write_gaps.iter().copied())
    });

    let broken = rehearsal.violations.iter().map(|breach| {
        let (invariant, detail) = (breach.violation.invariant, &breach.violation.detail);
        format!("{invariant} broke on seed {}, in {}: {detail}", breach.seed, breach.trial)
    });
    let failed = rehearsal.failed_expectations.iter().map(|failed| {
        let step = &plan.scenario.steps[failed.index];
        format!(
            "line {}: `{}` failed on seed {}: {}",
            step.line, step.value, failed.seed, failed.seen
        )
    });
    let troubles = (rehearsal.steps.iter())
        .filter_map(|row| Some(format!("line {}: {}", row.line, trouble(row)?)));
    let warnings = (rehearsal.warnings.iter())
        .map(|it| format!("line {}: {}", it.line, advice(&it.hazard, settings)));
    let (_, word, why) = verdict(rehearsal);
    let sections = vec![
        Section::table("Steps", &HEADER, steps),
        Section::notes("What went wrong", broken.chain(troubles).chain(failed)),
        Section::notes("Warnings", warnings),
        Section::table(
            "One more failure that stops writes",
            &["right after", "lost", "seeds"],
            fatal,
        ),
        Section::spreads("Longest time without a write", gaps),
        Section::conditions(conditions(plan, rehearsal)),
    ];
    Sheet {
        title: format!("rehearse {}", plan.scenario.source.name),
        passed: rehearsal.passed(),
        verdict: word.to_lowercase(),
        summary: format!("In the rehearsal, {why}."),
        settings: Some(settings.clone()),
        layout: Some((topology, Vec::new())),
        sections,
    }
}

/// The membership after a step, less what one more failure takes.
fn damage(topology: &Topology, row: &Row, failure: Option<&Failure>) -> Damage {
    let mut damage = Damage::default();
    let mut dark: Vec<Name> = Vec::new();
    match failure {
        Some(Failure::Member(name)) => dark.push(name.clone()),
        Some(Failure::Link(name)) => damage.links.push(name.clone()),
        Some(Failure::Site(name)) => {
            dark = topology.nodes_in(name);
            damage.sites.push(name.clone());
        }
        Some(Failure::Domain(name)) => dark = topology.nodes_in(name),
        None => {}
    }
    for name in topology.members() {
        let (standing, words) = match (row.voters.contains(&name), row.learners.contains(&name)) {
            (false, false) => (Standing::Absent, "not a member"),
            _ if dark.contains(&name) => (Standing::Down, "lost next"),
            (true, _) => (Standing::Voter, "voter"),
            (false, true) => (Standing::Learner, "learner"),
        };
        damage.members.push((name, standing, words));
    }
    damage.caption = match failure.map(kind_and_name) {
        Some((kind, name)) => {
            format!("Losing {kind} {name} right after line {} stops writes", row.line)
        }
        None => format!("The membership after line {}", row.line),
    };
    damage
}

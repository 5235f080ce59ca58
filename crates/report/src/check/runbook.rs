//! A page for whoever is on call: what the cluster survives, and the way back when it does not.

use quorumlab_model::Settings;
use quorumlab_model::scenario::{Action, Step};
use quorumlab_study::check::{Procedure, Purpose};
use quorumlab_study::rehearse::Row;

use super::answers::answers;
use super::{Checked, words};
use crate::layout;
use crate::markdown::{bullets, escape, table};
use crate::rehearse::words::{advice, kind_and_name, trouble};
use crate::text::{count, sections, some_of};

const REHEARSAL_LIMITS: &str = "The steps were rehearsed in the simulator, against the further \
                                loss of each member, site and link, but not of domains. The etcd \
                                commands beside them were not run.";

pub fn runbook(checked: &Checked, procedures: &[Procedure]) -> String {
    let check = &checked.check;
    let settings = &check.subject.settings;
    let under = |heading: &str, body: String| {
        if body.is_empty() { body } else { format!("## {heading}\n\n{body}") }
    };
    let answers = answers(check).map(|it| format!("**{}**\n\n{}", it.question, bullets(it.lines)));
    let broken = checked.effort.breaches.first().map(|breach| {
        format!(
            "**The invariant {} broke in a run, so trust nothing below.**\n",
            breach.violation.invariant
        )
    });
    let limits = words::conditions(check).sentences().chain([REHEARSAL_LIMITS.into()]);
    sections([
        format!("# Runbook for {}\n", escape(&checked.title)),
        broken.unwrap_or_default(),
        escape(&format!("{}. {}", words::summary(check), words::verdict(check))) + "\n",
        under("Layout", bullets(layout::lines(&check.subject))),
        under("What it survives", table(&words::HEADER, words::table_rows(check))),
        bullets(words::disagreements(check)),
        sections(answers),
        under(
            "Warnings",
            bullets(check.warnings.iter().map(|it| format!("{}: {}", it.code, it.message))),
        ),
        under(
            "Changes that survive more",
            bullets(check.suggestions.iter().map(words::suggestion)),
        ),
        under("Rehearsed steps", sections(procedures.iter().map(|it| procedure(it, settings)))),
        under("What this rests on", bullets(limits)),
    ])
}

fn procedure(procedure: &Procedure, settings: &Settings) -> String {
    let (title, caution) = match &procedure.purpose {
        Purpose::Replace(voter) => (
            format!("A voter is dead for good, and writes still commit (rehearsed with {voter})"),
            "Remove the dead member before adding the new one.",
        ),
        Purpose::Repair(fault) => (
            format!("Writes stop with {fault}, and it can be brought back"),
            "Prefer this, and leave the membership alone meanwhile.",
        ),
        Purpose::Refound { fault, .. } => (
            format!("Writes stop with {fault}, and it is gone for good"),
            "This loses every write that had not reached the survivor, and leaves a single voter. \
             Wipe the old members before they return, and add them back one at a time.",
        ),
        Purpose::Restore => {
            ("No voter's data is left".into(), "This loses every write since the snapshot.")
        }
    };
    let rehearsal = &procedure.rehearsal;
    let steps = rehearsal.steps.iter().enumerate().filter_map(|(index, row)| {
        let Step::Act(action) = &row.step else { return None };
        Some((row, instruction(action, index == 0, settings)?))
    });
    let steps = (1..)
        .zip(steps)
        .map(|(number, (row, what))| format!("{number}. {what} {}\n", escape(&rehearsed(row))));
    let hazards = rehearsal.warnings.iter().map(|warning| {
        let step = rehearsal.steps.iter().find(|row| row.line == warning.line);
        let step = step.iter().map(|row| format!(" at \"{}\"", row.step)).collect::<String>();
        format!("Take care{step}: {}", advice(&warning.hazard, settings))
    });
    let seeds = count(rehearsal.as_written.seeds, "seed");
    let result = match procedure.works() {
        true => format!(
            "Writes commit at the end, on {seeds}. `--save DIR` writes the steps as `{}`, for \
             `quorumlab rehearse`.",
            procedure.scenario.source.name
        ),
        false => "**These steps did not work in rehearsal. Do not rely on them.**".into(),
    };
    sections([
        format!("### {}\n", escape(&title)),
        format!("{caution}\n"),
        steps.collect(),
        bullets(hazards),
        result + "\n",
    ])
}

/// What the operator does, in Markdown. `None` for the failure itself.
fn instruction(action: &Action, is_first: bool, settings: &Settings) -> Option<String> {
    let named = |who: &dyn ToString| escape(&who.to_string());
    Some(match action {
        Action::Backup { .. } => "Beforehand, and regularly: `etcdctl snapshot save FILE`.".into(),
        _ if is_first => return None,
        Action::Remove { who, .. } => {
            format!(
                "Remove {}: find its ID with `etcdctl member list`, then `etcdctl member \
                 remove ID`.",
                named(who)
            )
        }
        Action::Add { .. } if settings.preset.joins_as_learner() => {
            "Join a new machine: `etcdctl member add NAME --learner --peer-urls URL`, start it, \
             and once it has caught up, `etcdctl member promote ID`."
                .into()
        }
        Action::Add { .. } => "Join a new machine: `etcdctl member add NAME --peer-urls URL`, \
                               and start it."
            .into(),
        Action::PowerOn(who) => format!("Bring {} back, with its data.", named(who)),
        Action::Repair(name) => format!("Repair {}.", named(name)),
        Action::PowerOff(who) => {
            format!("Turn etcd off, and keep it off, on {}.", named(who))
        }
        Action::ForceNewCluster(who) => {
            format!(
                "Copy the data folder of {}, then restart its etcd once with \
                 `--force-new-cluster`.",
                named(who)
            )
        }
        Action::Restore { onto, .. } => format!(
            "On each of {}: `etcdutl snapshot restore FILE`, with its own `--name` and \
             `--initial-advertise-peer-urls` and the same `--initial-cluster`. Then start etcd.",
            named(onto)
        ),
        other => named(other),
    })
}

fn rehearsed(row: &Row) -> String {
    let mut parts = vec![
        trouble(row).unwrap_or(format!("writes commit, with {}", count(row.voters.len(), "voter"))),
    ];
    let fatal = row.fatal.keys().map(kind_and_name).map(|(kind, name)| format!("{kind} {name}"));
    if !row.writes_stop && !row.fatal.is_empty() {
        parts.push(format!("fatal if lost next: {}", some_of(fatal)));
    }
    format!("(Rehearsed: {}.)", parts.join("; "))
}

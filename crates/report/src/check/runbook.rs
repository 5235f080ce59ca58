//! A page for whoever is on call: what the cluster survives, and the way back when it does not.

use quorumlab_model::Settings;
use quorumlab_model::scenario::{Action, Step};
use quorumlab_study::check::{Procedure, Purpose};
use quorumlab_study::rehearse::Row;

use super::{Checked, document};
use crate::document::{Block, Prose, Section, Span};
use crate::rehearse::advice::advice;
use crate::rehearse::words::{kind_and_name, trouble};
use crate::text::{count, some_of};

const REHEARSAL_LIMITS: &str = "The steps were rehearsed in the simulator, against the further \
                                loss of each member, site and link, but not of domains. The etcd \
                                commands beside them were not run.";

/// The report as Markdown, with the rehearsed steps before its closing section.
pub fn runbook(checked: &Checked, procedures: &[Procedure]) -> String {
    let settings = &checked.check.subject.settings;
    let mut runbook = document(checked);
    runbook.title = format!("Runbook for {}", checked.title);
    let limits = (!procedures.is_empty()).then(|| Block::paragraph(REHEARSAL_LIMITS));
    let steps = limits.into_iter().chain(procedures.iter().flat_map(|it| procedure(it, settings)));
    runbook.sections.insert(runbook.sections.len() - 1, Section::titled("Rehearsed steps", steps));
    runbook.markdown()
}

fn procedure(procedure: &Procedure, settings: &Settings) -> [Block; 5] {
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
        Some(instruction(action, index == 0, settings)?.then(" ").then(rehearsed(row)))
    });
    let hazards = rehearsal.warnings.iter().map(|warning| {
        let step = rehearsal.steps.iter().find(|row| row.line == warning.line);
        let step = step.iter().map(|row| format!(" at \"{}\"", row.step)).collect::<String>();
        format!("Take care{step}: {}", advice(&warning.hazard, settings))
    });
    let seeds = count(rehearsal.as_written.seeds, "seed");
    let result = match procedure.works() {
        true => Prose::from(format!("Writes commit at the end, on {seeds}. "))
            .code("--save DIR")
            .then(" writes the steps as ")
            .code(&*procedure.scenario.source.name)
            .then(", for ")
            .code("quorumlab rehearse")
            .then("."),
        false => Span::bad("These steps did not work in rehearsal. Do not rely on them.").into(),
    };
    [
        Block::Heading(title),
        Block::paragraph(caution),
        Block::Numbered(steps.collect()),
        Block::list(hazards),
        Block::Paragraph(result),
    ]
}

/// What the operator does. `None` for the failure itself.
fn instruction(action: &Action, is_first: bool, settings: &Settings) -> Option<Prose> {
    Some(match action {
        Action::Backup { .. } => {
            Prose::from("Beforehand, and regularly: ").code("etcdctl snapshot save FILE").then(".")
        }
        _ if is_first => return None,
        Action::Remove { who, .. } => Prose::from(format!("Remove {who}: find its ID with "))
            .code("etcdctl member list")
            .then(", then ")
            .code("etcdctl member remove ID")
            .then("."),
        Action::Add { .. } if settings.preset.joins_as_learner() => {
            Prose::from("Join a new machine: ")
                .code("etcdctl member add NAME --learner --peer-urls URL")
                .then(", start it, and once it has caught up, ")
                .code("etcdctl member promote ID")
                .then(".")
        }
        Action::Add { .. } => Prose::from("Join a new machine: ")
            .code("etcdctl member add NAME --peer-urls URL")
            .then(", and start it."),
        Action::PowerOn(who) => format!("Bring {who} back, with its data.").into(),
        Action::Repair(name) => format!("Repair {name}.").into(),
        Action::PowerOff(who) => format!("Turn etcd off, and keep it off, on {who}.").into(),
        Action::ForceNewCluster(who) => {
            Prose::from(format!("Copy the data folder of {who}, then restart its etcd once with "))
                .code("--force-new-cluster")
                .then(".")
        }
        Action::Restore { onto, .. } => Prose::from(format!("On each of {onto}: "))
            .code("etcdutl snapshot restore FILE")
            .then(", with its own ")
            .code("--name")
            .then(" and ")
            .code("--initial-advertise-peer-urls")
            .then(" and the same ")
            .code("--initial-cluster")
            .then(". Then start etcd."),
        other => other.to_string().into(),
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

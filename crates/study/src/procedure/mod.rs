//! The ways out of an outage, and the steps of a planned change.
//!
//! Each step is described once, with its precondition, its commands for
//! the cluster's distribution, its check and what it does in a scenario. The same description is
//! rehearsed in the simulator and printed.

mod cases;
mod distribution;
mod installation;
mod outline;
mod recipes;
mod rehearsal;
mod shell;
mod situation;
mod step;
mod steps;
mod tasks;

use std::collections::BTreeMap;

use quorumlab_judge::outcome::RunError;
use quorumlab_model::settings::EtcdVersion;
use quorumlab_model::{MemberRecord, Name};

pub use self::distribution::Distribution;
use self::installation::Installation;
pub use self::installation::Unknown;
pub use self::rehearsal::Rehearsal;
pub use self::situation::{Alarm, Situation};
pub use self::step::{Command, Place, Procedure, Purpose, Step, Tested};
pub(crate) use self::tasks::{Task, for_tasks};
use crate::bench::Bench;
use crate::check::Check;
use crate::subject::Subject;

/// Procedures for one cluster, with what must be known before any of them is followed.
#[derive(Clone, Debug)]
pub struct Runbook {
    pub distribution: Distribution,
    pub etcd_version: EtcdVersion,
    /// What the commands take for granted, each with how to confirm it.
    pub assumptions: Vec<String>,
    /// What the files do not say. Each is a shell variable in the commands.
    pub unknowns: Vec<Unknown>,
    /// Sets up a shell for the commands.
    pub preparation: Step,
    /// The least drastic first. Empty if nothing is wrong.
    pub procedures: Vec<Procedure>,
}

/// The procedures that lead from what was observed to a whole cluster, each rehearsed from that
/// state on the bench's first three seeds. Every step is written out for the members concerned.
///
/// `subject` holds every member, and marks those that never started. `records` may lack any of them.
pub fn ways_out(
    bench: &Bench<'_>,
    subject: &Subject,
    records: &BTreeMap<Name, MemberRecord>,
    situation: &Situation,
) -> Result<Runbook, RunError> {
    let installation = Installation::new(subject, records, &situation.stuck_learners);
    let outlines = cases::observed(&installation, situation);
    runbook(bench, &installation, outlines)
}

/// The procedures for whatever may happen to a cluster that is whole today. Where the member
/// concerned is known only at the time, the commands are given, and rehearsed, for each.
pub fn for_every_symptom(
    bench: &Bench<'_>,
    check: &Check,
    records: &BTreeMap<Name, MemberRecord>,
) -> Result<Runbook, RunError> {
    let installation = Installation::new(&check.subject, records, &Default::default());
    let outlines = cases::foreseen(&installation, check);
    runbook(bench, &installation, outlines)
}

fn runbook(
    bench: &Bench<'_>,
    installation: &Installation<'_>,
    outlines: Vec<outline::Outline>,
) -> Result<Runbook, RunError> {
    let rehearsals = rehearsal::rehearse(bench, installation.subject, &outlines)?;
    let procedures = outlines.into_iter().zip(rehearsals).map(|(it, runs)| it.into_procedure(runs));
    Ok(Runbook::of(installation, procedures.collect()))
}

impl Runbook {
    fn of(installation: &Installation<'_>, procedures: Vec<Procedure>) -> Self {
        Self {
            distribution: installation.distribution,
            etcd_version: installation.version,
            preparation: installation.prepare(),
            procedures,
            assumptions: installation.assumptions(),
            unknowns: installation.unknowns(),
        }
    }
}

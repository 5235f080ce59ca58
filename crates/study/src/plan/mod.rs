//! Finds the safest order of steps for a change or a maintenance window, and rehearses it.
//!
//! Arithmetic chooses the order. All that is reported of it comes from the rehearsal.

mod exposure;
mod maintenance;
mod merge;
mod order;

use std::collections::BTreeMap;

use quorumlab_judge::outcome::RunError;
use quorumlab_model::quorum::possible_leaders;
use quorumlab_model::scenario::Step;
use quorumlab_model::units::Rate;
use quorumlab_model::{InputError, MemberRecord, Name, Plan, Setting, Topology, limits};

use crate::bench::{Bench, Progress};
use crate::check::{Fault, Suggestion, Warning, failures, smallest_changes};
use crate::procedure::{Runbook, Task, for_tasks};
use crate::rehearse::{Rehearsal, phases, rehearse};
use crate::subject::Subject;

const MAX_MEMBERS: usize = 15;
/// Enough to measure a gap between writes, and cheaper than the usual ten a second.
const WRITES: Rate = Rate { per_thousand_seconds: 4_000 };
const PROBES_AN_ELECTION: u32 = 2;

pub enum Goal {
    Become(Topology),
    /// Each of these goes down and comes back.
    Maintain(Vec<String>),
}

pub struct Planned {
    /// The cluster at the start, with the machines that join as spares.
    pub subject: Subject,
    pub warnings: Vec<Warning>,
    pub assumptions: Vec<String>,
    /// The chosen order as a scenario. Where there is an obstacle, it shows that.
    pub plan: Plan,
    pub rehearsal: Rehearsal,
    pub runbook: Runbook,
    pub obstacle: Option<Obstacle>,
    /// The smallest changes that remove the obstacle.
    pub suggestions: Vec<Suggestion>,
    /// For each thing that is maintained, the others of which any one may be down with it.
    pub together: Vec<(Fault, Vec<Fault>)>,
}

/// Why every order stops writes.
pub enum Obstacle {
    /// These voters never started, and the rest are no quorum.
    NoQuorum(Vec<Name>),
    /// No quorum is left while any one of these is down.
    Indispensable(Vec<Fault>),
    /// No chain of links leads from the first of these sites to the second.
    Unlinked([Name; 2]),
}

impl Planned {
    pub fn is_possible(&self) -> bool {
        self.obstacle.is_none() && self.rehearsal.passed()
    }
}

/// What is to be done, before it is put into words and rehearsed.
struct Draft {
    start: Subject,
    /// The same, with every machine that is ever a member as a voter.
    all: Subject,
    tasks: Vec<Task>,
    obstacle: Option<Obstacle>,
    assumptions: Vec<String>,
    warnings: Vec<Warning>,
    maintained: Vec<Fault>,
}

pub fn plan(
    bench: &Bench<'_>,
    cluster: &Topology,
    records: &BTreeMap<Name, MemberRecord>,
    goal: &Goal,
    flags: &[Setting],
) -> Result<Planned, RunError> {
    check_size(cluster)?;
    let mut draft = match goal {
        Goal::Become(target) => order::draft(merge::merge(cluster, target, flags)?)?,
        Goal::Maintain(names) => maintenance::draft(cluster, names, flags)?,
    };
    if possible_leaders(&draft.start.topology, &[]).is_empty() {
        let mut voters = cluster.voters();
        voters.retain(|voter| !cluster.nodes[voter].started);
        draft.obstacle =
            draft.obstacle.filter(|_| voters.is_empty()).or(Some(Obstacle::NoQuorum(voters)));
    }
    let (runbook, script) = for_tasks(&draft.all, &draft.start, records, &draft.tasks);
    let staged = draft.start.by_default(Setting::Writes(WRITES))?.probed(PROBES_AN_ELECTION)?;
    let plan = staged.plan("plan", script)?;

    let seeds = bench.seeds.clone();
    bench.tell(Progress::Planned { runs: phases(&plan)? * (seeds.end - seeds.start) });
    let rehearsal = rehearse(bench.lab, &plan, seeds, &|| bench.tell(Progress::Ran))?;
    let suggestions = match &draft.obstacle {
        Some(Obstacle::Indispensable(faults)) => helpful(bench, cluster, flags, faults)?,
        Some(Obstacle::NoQuorum(_) | Obstacle::Unlinked(_)) | None => Vec::new(),
    };
    Ok(Planned {
        together: together(&draft.maintained, &rehearsal),
        warnings: unknown_placement(&draft.all).into_iter().chain(draft.warnings).collect(),
        subject: draft.start,
        assumptions: draft.assumptions,
        obstacle: draft.obstacle,
        plan,
        rehearsal,
        runbook,
        suggestions,
    })
}

fn check_size(topology: &Topology) -> Result<(), InputError> {
    limits::at_most("members in a plan", topology.members().len(), MAX_MEMBERS).map(drop)
}

fn unknown_placement(subject: &Subject) -> Option<Warning> {
    let unplaced = subject.unplaced_voters();
    (!unplaced.is_empty()).then(|| Warning {
        code: "unknown-placement",
        message: format!(
            "the site of {} is unknown, so the loss of a site or a link may be fatal where this \
             plan does not say so; give it with --site NAME=PATTERN",
            unplaced.join(", ")
        ),
    })
}

/// The first change that helps with them all, or else each that helps with some.
fn helpful(
    bench: &Bench<'_>,
    cluster: &Topology,
    flags: &[Setting],
    faults: &[Fault],
) -> Result<Vec<Suggestion>, RunError> {
    let mut all = smallest_changes(bench, &Subject::new(cluster, flags)?)?;
    all.retain(|it| faults.iter().any(|fault| it.survives.contains(fault)));
    let complete = all.iter().position(|it| faults.iter().all(|fault| it.survives.contains(fault)));
    Ok(complete.map_or(all.clone(), |at| vec![all.swap_remove(at)]))
}

fn together(maintained: &[Fault], rehearsal: &Rehearsal) -> Vec<(Fault, Vec<Fault>)> {
    let each = maintained.iter().filter_map(|fault| {
        let row = rehearsal.steps.iter().find(|row| row.step == Step::Act(fault.action()))?;
        let others = maintained.iter().zip(failures(maintained));
        let spared =
            others.filter(|(other, failure)| *other != fault && !row.fatal.contains_key(failure));
        (!row.writes_stop)
            .then(|| (fault.clone(), spared.map(|(other, _)| other.clone()).collect()))
    });
    each.collect()
}

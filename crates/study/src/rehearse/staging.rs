//! The shortest way to the cluster that a step meets.
//!
//! Replaying every earlier step would make the work grow with the square of a runbook's length. So
//! a trial begins where the cluster was last whole and at rest, and its waits end once nothing more
//! can change. That counts only if the trial then goes as the runbook itself did.

use std::time::Duration;

use quorumlab_judge::Outcome;
use quorumlab_judge::outcome::StepOutcome;
use quorumlab_model::scenario::{Action, Step};
use quorumlab_model::settings::EtcdRules;
use quorumlab_model::topology::NodeRole;
use quorumlab_model::units::Span;
use quorumlab_model::{Name, Plan, Topology};

use super::trial::patience;
use super::with_newcomers;

pub struct Staging {
    pub topology: Topology,
    /// What comes before the step.
    pub steps: Vec<Step>,
    pub step: Step,
    /// The first of the runbook's steps that is replayed. Any before it in `steps` are our own.
    pub first: usize,
    /// Tells this topology from the others of a runbook.
    pub label: String,
}

impl Staging {
    pub fn exact(plan: &Plan, index: usize) -> Self {
        let step = |at: usize| plan.scenario.steps[at].value.clone();
        let (topology, steps) = (plan.topology.clone(), (0..index).map(step).collect());
        Self { topology, steps, step: step(index), first: 0, label: String::new() }
    }

    /// `None` where it would save little, or where the past matters.
    pub fn abridged(plan: &Plan, written: &Outcome, index: usize) -> Option<Self> {
        if is_filling(plan) || written.steps[index].ended < written.script_start + patience(plan) {
            return None;
        }
        let first = last_rest(plan, written, index);
        let mut staging = Self { first, steps: Vec::new(), ..Self::exact(plan, index) };
        if let Some(rest) = first.checked_sub(1).map(|before| &written.steps[before]) {
            staging.topology = reseated(plan, first, rest);
            let machines = staging.topology.nodes.len();
            staging.label = format!("{:?}", (&rest.voters, &rest.learners, machines));
            let leader = rest.leader.clone().map(|it| Step::Act(Action::Elect(it.into())));
            staging.steps.extend(leader);
        }
        let step = |at: usize| {
            let step = &plan.scenario.steps[at].value;
            shorter_wait(plan, step, &written.steps[first..=at]).unwrap_or(step.clone())
        };
        staging.steps.extend((first..=index).map(step));
        staging.step = staging.steps.pop()?;
        Some(staging)
    }

    /// Whether each replayed step, up to the one at `index`, left what it left in the runbook.
    pub fn went_alike(&self, trial: &[StepOutcome], written: &Outcome, index: usize) -> bool {
        let replayed = trial[..=self.steps.len()].iter().rev();
        replayed.zip(written.steps[self.first..=index].iter().rev()).all(|(ours, theirs)| {
            // Just after an action, who is behind is a matter of milliseconds.
            let has_waited = theirs.ended > theirs.started + EtcdRules::HEALTH_INTERVAL;
            ours.verdict.refusal().is_some() == theirs.verdict.refusal().is_some()
                && (&ours.voters, &ours.learners) == (&theirs.voters, &theirs.learners)
                && running_members(ours).eq(running_members(theirs))
                && (&ours.frozen, &ours.faults.down) == (&theirs.frozen, &theirs.faults.down)
                && ours.faults.severed.is_empty() == theirs.faults.severed.is_empty()
                && (!has_waited || ours.behind == theirs.behind)
        })
    }
}

/// The runbook without what is idle in its long waits, as this run of it shows. `None` if it has no
/// such wait, or if chance can make something happen in one.
pub fn with_shorter_waits(plan: &Plan, written: &Outcome) -> Option<Plan> {
    let (topology, steps) = (&plan.topology, &plan.scenario.steps);
    let has_spikes =
        plan.settings.spikes.is_some() || topology.nodes.values().any(|it| it.spikes.is_some());
    let is_erratic =
        has_spikes || topology.links.values().any(|it| it.loss.is_some() || it.jitter.is_some());
    let has_mark = is_filling(plan) || steps.iter().any(|step| leaves_a_mark(&step.value));
    if is_erratic || has_mark || !written.passed() {
        return None;
    }
    let mut short = plan.clone();
    for (at, step) in short.scenario.steps.iter_mut().enumerate().take(written.steps.len()) {
        let mut until_next_action = steps[at..].iter().take_while(|it| !it.value.is_action());
        let is_watched = until_next_action.any(|it| matches!(it.value, Step::Expect(_)));
        let is_calm = written.steps[at].write_gap.since_step < patience(plan);
        let since_rest = &written.steps[last_rest(plan, written, at)..=at];
        if let Some(wait) =
            shorter_wait(plan, &step.value, since_rest).filter(|_| is_calm && !is_watched)
        {
            step.value = wait;
        }
    }
    short.scenario.steps.iter().zip(steps).any(|(new, old)| new.value != old.value).then_some(short)
}

/// Then every write since the start counts toward the quota.
fn is_filling(plan: &Plan) -> bool {
    plan.settings.value_size.bytes > 0
}

/// `since_rest` ends with what the step left.
fn shorter_wait(plan: &Plan, step: &Step, since_rest: &[StepOutcome]) -> Option<Step> {
    let Step::Wait(span) = step else { return None };
    let enough = settling_time(plan, since_rest)?;
    (span.resolve(plan.settings.election) > enough).then_some(Step::Wait(Span::Fixed(enough)))
}

fn running_members(state: &StepOutcome) -> impl Iterator<Item = &Name> {
    state.running.iter().filter(|it| state.voters.contains(it) || state.learners.contains(it))
}

fn has_silent_member(state: &StepOutcome) -> bool {
    let mut members = state.voters.iter().chain(&state.learners);
    members.any(|it| state.faults.unpowered.contains(it))
        || !(state.frozen.is_empty() && state.faults.stalled.is_empty())
        || !state.faults.severed.is_empty()
}

fn is_whole(state: &StepOutcome) -> bool {
    running_members(state).count() == state.voters.len() + state.learners.len()
        && state.leader.is_some()
        && state.behind.is_empty()
        && !has_silent_member(state)
        && state.faults.down.is_empty()
        && state.faults.dark_sites.is_empty()
}

/// The last step up to `index` that met a whole cluster to which nothing had been done for a while.
fn last_rest(plan: &Plan, written: &Outcome, index: usize) -> usize {
    let (mut rest, mut last_action) = (0, None);
    let steps = plan.scenario.steps[..index].iter().zip(written.steps.windows(2));
    for (at, (step, states)) in steps.enumerate().take_while(|(_, it)| !leaves_a_mark(&it.0.value))
    {
        if step.value.is_action() {
            last_action = Some(states[0].ended);
        }
        let quiet_since = last_action.unwrap_or(written.script_start);
        if is_whole(&states[0]) && states[1].started >= quiet_since + EtcdRules::HEALTH_INTERVAL {
            rest = at + 1;
        }
    }
    rest
}

/// Whether it changes something that a whole cluster's membership does not show.
fn leaves_a_mark(step: &Step) -> bool {
    let action = match step {
        Step::Act(action) | Step::Try(action) => action,
        Step::Let { .. } => return true,
        Step::Wait(_) | Step::WaitUntil { .. } | Step::Say(_) | Step::Expect(_) => return false,
    };
    match action {
        Action::Flap { .. }
        | Action::Link { .. }
        | Action::DiskFsync(..)
        | Action::Trouble(..)
        | Action::Wipe(_)
        | Action::ChangeMembership { .. }
        | Action::Trigger(..)
        | Action::Backup { .. }
        | Action::Restore { .. }
        | Action::ForceNewCluster(_) => true,
        Action::Elect(_)
        | Action::PowerOff(_)
        | Action::PowerOn(_)
        | Action::Stop(_)
        | Action::Start(_)
        | Action::Freeze(_)
        | Action::Thaw(_)
        | Action::Fail(_)
        | Action::Repair(_)
        | Action::Cut { .. }
        | Action::Isolate(_)
        | Action::Heal(_)
        | Action::DiskStall(_)
        | Action::Add { .. }
        | Action::Promote { .. }
        | Action::Remove { .. }
        | Action::Burst { .. }
        | Action::Put { .. }
        | Action::Get { .. } => false,
    }
}

/// The topology with the members that the steps before `first` have left.
fn reseated(plan: &Plan, first: usize, rest: &StepOutcome) -> Topology {
    let mut topology = with_newcomers(&plan.topology, &plan.scenario.steps[..first]);
    for (name, node) in topology.nodes.iter_mut().filter(|(_, node)| node.is_member()) {
        node.roles.retain(|role| matches!(role, NodeRole::Api | NodeRole::Worker));
        node.roles.extend(rest.voters.contains(name).then_some(NodeRole::Voter));
        node.roles.extend(rest.learners.contains(name).then_some(NodeRole::Learner));
        node.started = true;
    }
    topology
}

/// After how long a wait that ends these steps can change nothing more. `None` for a large store
/// with a member away, since how far it falls behind decides how long its return takes.
fn settling_time(plan: &Plan, steps: &[StepOutcome]) -> Option<Duration> {
    let settings = &plan.settings;
    if settings.data.bytes > 0 && !steps.iter().all(is_whole) {
        return None;
    }
    let noticing = match steps.iter().any(has_silent_member) {
        true if settings.longest_retry() > EtcdRules::REDIAL => {
            settings.blind_window().max(EtcdRules::KEEP_ALIVE_TIMEOUT)
        }
        true => settings.blind_window(),
        false => Duration::ZERO,
    };
    Some(noticing + settings.start_up() + patience(plan).max(2 * EtcdRules::HEALTH_INTERVAL))
}

//! The steps of a plan, and the scenario that they make.

use std::collections::BTreeMap;

use quorumlab_model::scenario::{self, Comparison, Counter, Expectation};
use quorumlab_model::units::Span;
use quorumlab_model::{MemberRecord, Name};

use super::installation::Installation;
use super::outline::Outline;
use super::{Distribution, Purpose, Runbook};
use crate::check::Fault;
use crate::script::Script;
use crate::subject::Subject;

#[derive(Clone, Debug)]
pub(crate) enum Task {
    Join {
        member: Name,
        as_learner: bool,
    },
    Promote(Name),
    Leave {
        member: Name,
        is_dead: bool,
    },
    /// None of `from` may lead in the step that follows.
    HandOver {
        from: Vec<Name>,
        to: Name,
    },
    /// `members` are stopped first, and `serving` are to commit writes meanwhile.
    TakeDown {
        fault: Fault,
        members: Vec<Name>,
        serving: Vec<Name>,
    },
    BringUp {
        fault: Fault,
        members: Vec<Name>,
    },
}

/// In `all`, each machine that is ever a member is one.
pub(crate) fn for_tasks(
    all: &Subject,
    start: &Subject,
    records: &BTreeMap<Name, MemberRecord>,
    tasks: &[Task],
) -> (Runbook, Script) {
    let it = Installation::new(all, records, &Default::default());
    let (mut voters, mut learners) = (start.topology.voters(), start.topology.learners());
    let mut running = start.started_voters();
    let mut listening = learners.clone();
    listening.retain(|learner| start.topology.nodes[learner].started);
    let mut steps = vec![it.gate("Check that the cluster is healthy", &running, &listening)];
    let mut leader = None;
    for task in tasks {
        match task {
            Task::Join { member, as_learner: true } => {
                steps.extend(it.join_as_learner(member, &running));
                learners.push(member.clone());
            }
            Task::Join { member, .. } | Task::Promote(member) => {
                let is_learner = learners.contains(member);
                steps.extend(it.make_voter(member, is_learner, &running));
                [&mut learners, &mut listening]
                    .into_iter()
                    .for_each(|it| it.retain(|it| it != member));
                [&mut voters, &mut running].into_iter().for_each(|it| it.push(member.clone()));
                steps.push(it.gate(
                    &format!("Wait until the cluster is healthy with {member}"),
                    &running,
                    &listening,
                ));
            }
            Task::Leave { member, is_dead } => {
                [&mut voters, &mut learners, &mut running, &mut listening]
                    .into_iter()
                    .for_each(|it| it.retain(|it| it != member));
                steps.extend(it.retire(member, *is_dead, &running));
            }
            Task::HandOver { from, to } => {
                let mut step = it.hand_over(from, to, &running);
                // A real leader may have changed since, but no rehearsed step has changed it.
                if leader.replace(to) == Some(to) && it.distribution != Distribution::Talos {
                    step.actions.clear();
                }
                steps.push(step);
            }
            Task::TakeDown { fault, members, serving } => {
                steps.push(it.take_down(fault, members, serving))
            }
            Task::BringUp { fault, members } => {
                steps.push(it.bring_up(fault, members));
                steps.push(it.gate(
                    &format!("Wait until the cluster is healthy with {} back", fault.name),
                    &running,
                    &listening,
                ));
            }
        }
    }

    let mut script = Script::default();
    for step in steps.iter().filter(|step| !step.actions.is_empty()) {
        script.say(step.title.clone());
        script.steps.extend(step.actions.iter().cloned());
    }
    // A rehearsal wants a step, even where there is nothing to do.
    if !script.steps.iter().any(scenario::Step::is_action) {
        script.wait(all.settings.election);
    }
    [&mut voters, &mut learners].into_iter().for_each(|names| names.sort());
    script.expect(Expectation::Voters(voters));
    script.expect(Expectation::Learners(learners));
    script.none_of(Counter::LostWrites);
    // Two election timeouts, the longest that an election waits, or more on slow paths and disks.
    let limit = Span::Fixed(all.patience() / 5);
    if all.settings.writes.interval().is_some_and(|it| it <= all.settings.election / 2) {
        script.expect(Expectation::WriteGap { comparison: Comparison::AtMost, limit });
    }
    let procedure = Outline::single(Purpose::Planned, steps).into_procedure(Vec::new());
    (Runbook::of(&it, vec![procedure]), script)
}

//! Carries out the steps that do something.

use quorumlab_model::Name;
use quorumlab_model::change::Change;
use quorumlab_model::request::{Purpose, Request, Trigger};
use quorumlab_model::scenario::{Action, Who};

use super::error::StepError;
use super::follow_ups::FollowUp;
use super::goals::Goal;
use super::operator::{Operator, Patience};
use super::testbed::{Intent, Testbed};
use super::{load, membership};
use crate::EngineError;
use crate::observed::{Group, Observed, Unresolved};

pub fn act(operator: &mut Operator, action: &Action) -> Result<(), StepError> {
    let Testbed { faults, journal, .. } = &mut operator.clock.testbed;
    let seen = &journal.seen;
    match action {
        Action::PowerOff(who) => faults.switch(&seen.resolve(who)?, false),
        Action::PowerOn(who) => faults.switch(&seen.resolve(who)?, true),
        Action::Fail(name) => faults.fail(name),
        Action::Repair(name) => faults.repair(name),
        Action::Cut { from, to, one_way } => {
            faults.network.cut([seen.resolve(from)?, seen.resolve(to)?], *one_way);
        }
        Action::Isolate(who) => {
            seen.parts(who)?.into_iter().for_each(|part| faults.network.isolate(part));
        }
        Action::Flap { between, down, up } => {
            faults.network.flap(pair(seen, between)?, seen.span(*down), seen.span(*up), seen.now);
        }
        Action::Link { between, change } => {
            faults.network.change_link(pair(seen, between)?, *change)
        }
        Action::Heal(between) => {
            faults.network.heal(between.as_ref().map(|between| pair(seen, between)).transpose()?);
        }
        Action::DiskFsync(who, fsync, spikes) => {
            let spikes = spikes.map(|spikes| spikes.resolve(seen.plan.settings.election));
            faults.set_disks(&seen.resolve(who)?, Some((seen.span(*fsync), spikes)))
        }
        Action::DiskStall(who) => faults.set_disks(&seen.resolve(who)?, None),
        Action::Trouble(who, trouble) => {
            let mut nodes = faults.nodes_in(&seen.resolve(who)?).into_iter();
            let change = |node| Change::Trouble { node, trouble: *trouble };
            nodes.try_for_each(|node| operator.testbed().change(change(node)))?;
        }
        Action::Burst { writes, via } => {
            let via = operator.contact(via)?;
            (0..*writes).try_for_each(|_| load::write_through(&via, operator.testbed()))?;
        }
        Action::Trigger(kind, who) => return trigger(operator, *kind, who),
        Action::ChangeMembership { voters, retain, via } => {
            return membership::change(operator, voters, *retain, via.as_ref());
        }
        Action::Elect(who) => return elect(operator, who),
        Action::Stop(who) => {
            let members = each_member(operator, who, stop)?;
            return operator.pursue(Goal::Stopped(members));
        }
        Action::Start(who) => return each_member(operator, who, start).map(drop),
        Action::Freeze(who) => return each_member(operator, who, freeze).map(drop),
        Action::Thaw(who) => return each_member(operator, who, thaw).map(drop),
        Action::Wipe(who) => return each_member(operator, who, wipe).map(drop),
        Action::Add { joining, name, site, broken, via } => {
            return membership::add(operator, *joining, name, site, *broken, via.as_ref());
        }
        Action::Promote { name, via } => return membership::promote(operator, name, via.as_ref()),
        Action::Remove { who, via } => return membership::remove(operator, who, via.as_ref()),
        Action::Restore { name, onto } => return membership::restore(operator, name, onto),
        Action::ForceNewCluster(who) => return membership::force_new_cluster(operator, who),
        Action::Put { key, value, via } => {
            let request = Request::Put { key: key.clone(), value: value.clone() };
            return operator.ask(&operator.contact(via)?, request, None);
        }
        Action::Get { key, via, stale } => {
            let request = Request::Get { key: key.clone(), stale: *stale };
            return operator.ask(&operator.contact(via)?, request, None);
        }
        Action::Backup { name, from } => {
            let request = Request::Backup { name: name.clone() };
            let follow_up = Some(FollowUp::Backup(name.clone()));
            return operator.ask(&operator.contact(from)?, request, follow_up);
        }
    }
    Ok(operator.testbed().apply_faults()?)
}

fn pair(seen: &Observed, [one, other]: &[Who; 2]) -> Result<[Group; 2], Unresolved> {
    Ok([seen.resolve(one)?, seen.resolve(other)?])
}

fn each_member(
    operator: &mut Operator,
    who: &Who,
    act: fn(&mut Testbed, &Name) -> Result<(), EngineError>,
) -> Result<Vec<Name>, StepError> {
    let members = operator.seen().members_of(who)?;
    members.iter().try_for_each(|member| act(operator.testbed(), member))?;
    Ok(members)
}

fn start(testbed: &mut Testbed, member: &Name) -> Result<(), EngineError> {
    testbed.intend(member, Intent::Running);
    if testbed.seen().cluster.is_up(member) { Ok(()) } else { testbed.launch(member) }
}

fn stop(testbed: &mut Testbed, member: &Name) -> Result<(), EngineError> {
    testbed.intend(member, Intent::Stopped);
    testbed.change_if(testbed.seen().cluster.is_up(member), Change::Stop(member.clone()))
}

fn freeze(testbed: &mut Testbed, member: &Name) -> Result<(), EngineError> {
    testbed.change_if(testbed.seen().cluster.is_awake(member), Change::Freeze(member.clone()))
}

fn thaw(testbed: &mut Testbed, member: &Name) -> Result<(), EngineError> {
    let view = &testbed.seen().cluster;
    testbed.change_if(view.is_up(member) && !view.is_awake(member), Change::Thaw(member.clone()))
}

fn wipe(testbed: &mut Testbed, member: &Name) -> Result<(), EngineError> {
    testbed.change(Change::Wipe(member.clone()))?;
    testbed.change_if(testbed.seen().cluster.is_up(member), Change::Start(member.clone()))
}

fn trigger(operator: &mut Operator, trigger: Trigger, who: &Who) -> Result<(), StepError> {
    let (mut members, view) = (operator.seen().some_members(who)?, &operator.seen().cluster);
    if trigger == Trigger::Transfer {
        let nobody = || StepError::Refused("there is no leader".to_owned());
        let leader = view.leader().cloned().ok_or_else(nobody)?;
        let node = members.into_iter().min_by_key(|member| *member == leader).ok_or_else(nobody)?;
        return operator.ask(&leader, Request::Trigger { trigger, node }, None);
    }
    members.retain(|member| view.is_up(member));
    if members.is_empty() {
        return Err(StepError::Refused(format!("`{who}` has no running member")));
    }
    members.iter().try_for_each(|node| {
        operator.ask(node, Request::Trigger { trigger, node: node.clone() }, None)
    })
}

fn elect(operator: &mut Operator, who: &Who) -> Result<(), StepError> {
    let members = operator.seen().some_members(who)?;
    let settings = &operator.seen().plan.settings;
    let deadline = operator.clock.now() + settings.request_timeout();
    let goal = Goal::Elected(members.clone());
    let mut attempts = 0;
    loop {
        if goal.is_met(&operator.seen().cluster) {
            if operator.patience != Patience::Waits {
                return Ok(());
            }
            // The step ends with one of them leading, and not just having led.
            operator.clock.pause()?;
            if goal.is_met(&operator.seen().cluster) {
                return Ok(());
            }
        }
        let view = &operator.seen().cluster;
        let fit = |member: &&Name| view.is_awake(member) && view.is_voter(member);
        let Some(to) = members.iter().filter(fit).cycle().nth(attempts).cloned() else {
            return Err(StepError::Refused(format!("`{who}` has no running voter to elect")));
        };
        if operator.clock.now() >= deadline {
            return Err(StepError::Refused(goal.missed(view)));
        }
        if let Some(leader) = view.leader().cloned() {
            operator.testbed().send(&leader, Request::Transfer { to }, Purpose::Step)?;
            attempts += 1;
        } else if operator.patience == Patience::GoesOn {
            return Err(StepError::Refused("there is no leader to hand over".to_owned()));
        }
        if operator.patience != Patience::Waits {
            return operator.pursue(goal);
        }
        // A transfer that has not finished within an election timeout is abandoned.
        let retry = operator.clock.now() + settings.election + settings.heartbeat;
        operator
            .clock
            .pass_until(retry.min(deadline), |clock| goal.is_met(&clock.seen().cluster))?;
    }
}

//! The steps that change who is in a cluster, or found a new one.

use quorumlab_model::Name;
use quorumlab_model::change::{Change, Seat};
use quorumlab_model::request::Request;
use quorumlab_model::scenario::{Joining, Who};

use super::error::StepError;
use super::follow_ups::FollowUp;
use super::goals::Goal;
use super::operator::{Operator, Patience};
use super::testbed::Intent;
use crate::layout;
use crate::observed::Group;
use crate::words::listed;

pub fn add(
    operator: &mut Operator,
    joining: Joining,
    node: &Name,
    site: &Name,
    broken: bool,
    via: Option<&Who>,
) -> Result<(), StepError> {
    let (plan, via) = (operator.seen().plan, whom_to_ask(operator, via));
    if via.as_ref().is_ok_and(|via| operator.seen().cluster.membership_around(via).contains(node)) {
        return Err(StepError::Senseless(format!("{node} is already a member")));
    }
    // Later steps may name the machine even if this one is refused.
    let (machine, testbed) = (layout::newcomer(plan, node, site), operator.testbed());
    if testbed.faults.place(&machine) {
        testbed.change(Change::Install(machine))?;
    }
    testbed.apply_faults()?;

    let promote = joining == Joining::AsPreset && plan.settings.preset.joins_as_learner();
    let seat = if promote || joining == Joining::Learner { Seat::Learner } else { Seat::Voter };
    let follow_up = FollowUp::Add { node: node.clone(), broken, promote };
    operator.ask(&via?, Request::AddMember { node: node.clone(), seat }, Some(follow_up))?;
    // A learner that needs longer to catch up is promoted while later steps run.
    if operator.patience == Patience::Waits && !broken {
        let deadline = operator.clock.now() + plan.settings.request_timeout();
        operator.clock.pass_until(deadline, |clock| !clock.follow_ups.is_promoting(node))?;
    }
    Ok(())
}

pub fn promote(operator: &mut Operator, name: &Name, via: Option<&Who>) -> Result<(), StepError> {
    for node in operator.seen().inventory.unalias(name) {
        let via = whom_to_ask(operator, via)?;
        if operator.seen().cluster.membership_around(&via).voters.contains(&node) {
            return Err(StepError::Senseless(format!("{node} is already a voter")));
        }
        if !operator.seen().inventory.has_machine(&node) {
            return Err(StepError::Senseless(format!("{node} is not a learner")));
        }
        operator.ask(&via, Request::Promote { node }, None)?;
    }
    Ok(())
}

pub fn remove(operator: &mut Operator, who: &Who, via: Option<&Who>) -> Result<(), StepError> {
    let mut members = operator.seen().members_of(who)?;
    // The leader goes last, since it is the one who is asked.
    members.sort_by_key(|member| operator.seen().cluster.leads(member));
    for node in members {
        let request = Request::RemoveMember { node: node.clone() };
        operator.ask(&whom_to_ask(operator, via)?, request, Some(FollowUp::Remove(vec![node])))?;
    }
    Ok(())
}

pub fn change(
    operator: &mut Operator,
    voters: &Who,
    retain: bool,
    via: Option<&Who>,
) -> Result<(), StepError> {
    let (voters, via) = (operator.seen().some_members(voters)?, whom_to_ask(operator, via)?);
    let before = operator.seen().cluster.membership_around(&via).voters.iter();
    let removed = before.filter(|voter| !retain && !voters.contains(voter)).cloned().collect();
    operator.ask(
        &via,
        Request::ChangeMembership { voters, retain },
        Some(FollowUp::Remove(removed)),
    )
}

fn whom_to_ask(operator: &Operator, via: Option<&Who>) -> Result<Name, StepError> {
    let nobody = || StepError::Refused("no voter is running".to_owned());
    match via {
        Some(who) => operator.contact(who),
        None => operator.seen().cluster.addressee().cloned().ok_or_else(nobody),
    }
}

pub fn restore(operator: &mut Operator, backup: &Name, onto: &Who) -> Result<(), StepError> {
    if !operator.clock.follow_ups.has_backup(backup) {
        return Err(StepError::Senseless(format!("the backup `{backup}` has not been taken")));
    }
    let members = operator.seen().some_members(onto)?;
    refound(operator, &members, Change::Restore { backup: backup.clone(), onto: members.clone() })
}

pub fn force_new_cluster(operator: &mut Operator, who: &Who) -> Result<(), StepError> {
    let has_run = |name| operator.seen().cluster.member(name).is_some_and(|it| it.has_run);
    match &operator.seen().some_members(who)?[..] {
        members @ [member] if has_run(member) => {
            refound(operator, members, Change::ForceNewCluster(member.clone()))
        }
        [member] => Err(StepError::Senseless(format!("{member} never ran, so it has no data"))),
        members => Err(StepError::Senseless(format!(
            "force-new-cluster takes one member, but `{who}` is {}",
            listed(members)
        ))),
    }
}

/// Switches the machines on, keeping their old members from starting before `rewrite`.
/// The step is over once they are up in the new cluster, which is what later steps must see.
fn refound(operator: &mut Operator, members: &[Name], rewrite: Change) -> Result<(), StepError> {
    let testbed = operator.testbed();
    members.iter().for_each(|member| testbed.intend(member, Intent::Stopped));
    testbed.faults.switch(&Group::of(members.iter().cloned()), true);
    testbed.apply_faults()?;
    let clusters =
        members.iter().filter_map(|name| Some(testbed.seen().cluster.member(name)?.cluster));
    let after = clusters.max().unwrap_or_default();
    testbed.change(rewrite)?;
    members.iter().try_for_each(|member| testbed.launch(member))?;
    operator.pursue(Goal::Founded { members: members.to_vec(), after })
}

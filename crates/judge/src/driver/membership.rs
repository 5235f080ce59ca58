//! Adding, promoting and removing members, and what an operator does once that is answered.

use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::change::{Change, Seat};
use quorumlab_model::request::{Answer, Request};
use quorumlab_model::scenario::{Joining, Who};

use super::actions::Patience;
use super::faults::Intent;
use super::requests::Errand;
use super::session::Session;
use super::{Setback, layout};
use crate::EngineError;

const PROMOTE_EVERY: Duration = Duration::from_millis(500);

/// The step that an answer completes.
pub enum FollowUp {
    Add { node: Name, broken: bool, promote: bool },
    Promotion(Name),
    Remove(Name),
    Backup(Name),
}

impl Session<'_> {
    pub fn add(
        &mut self,
        joining: Joining,
        node: &Name,
        site: &Name,
        broken: bool,
        via: Option<&Who>,
        patience: Patience,
    ) -> Result<(), Setback> {
        let via = self.whom_to_ask(via);
        if via.as_ref().is_ok_and(|via| self.view.membership_around(via).contains(node)) {
            return Err(Setback::Senseless(format!("{node} is already a member")));
        }
        // Later steps may name the machine even if this one is refused.
        let machine = layout::newcomer(self.plan, node, site);
        if self.faults.place(&machine) {
            self.change(Change::Install(machine))?;
        }
        self.apply_faults()?;

        let promote = joining == Joining::AsPreset && self.plan.settings.preset.joins_as_learner();
        let seat = if promote || joining == Joining::Learner { Seat::Learner } else { Seat::Voter };
        let follow_up = FollowUp::Add { node: node.clone(), broken, promote };
        self.ask(
            &via?,
            Request::AddMember { node: node.clone(), seat },
            Some(follow_up),
            patience,
        )?;
        if patience == Patience::Waits && !broken {
            let deadline = self.now + self.plan.settings.request_timeout();
            self.pass_until(deadline, |session| !session.promotions.contains_key(node))?;
        }
        Ok(())
    }

    pub fn promote(
        &mut self,
        name: &Name,
        via: Option<&Who>,
        patience: Patience,
    ) -> Result<(), Setback> {
        for node in self.unalias(name) {
            let via = self.whom_to_ask(via)?;
            if self.view.membership_around(&via).voters.contains(&node) {
                return Err(Setback::Senseless(format!("{node} is already a voter")));
            }
            if !self.faults.has_machine(&node) {
                return Err(Setback::Senseless(format!("{node} is not a learner")));
            }
            self.ask(&via, Request::Promote { node }, None, patience)?;
        }
        Ok(())
    }

    pub fn remove(
        &mut self,
        who: &Who,
        via: Option<&Who>,
        patience: Patience,
    ) -> Result<(), Setback> {
        let mut members = self.members_of(who)?;
        // The leader goes last, since it is the one who is asked.
        members.sort_by_key(|member| self.view.leads(member));
        for node in members {
            let request = Request::RemoveMember { node: node.clone() };
            self.ask(&self.whom_to_ask(via)?, request, Some(FollowUp::Remove(node)), patience)?;
        }
        Ok(())
    }

    fn whom_to_ask(&self, via: Option<&Who>) -> Result<Name, Setback> {
        let nobody = || Setback::Refused("no voter is running".to_owned());
        via.map_or_else(
            || self.view.spokesman().cloned().ok_or_else(nobody),
            |who| self.contact(who),
        )
    }

    pub fn follow_up(&mut self) -> Result<(), EngineError> {
        for (step, answer) in std::mem::take(&mut self.requests.follow_ups_due) {
            match (step, answer) {
                (FollowUp::Add { node, broken, promote }, Answer::Done) => {
                    self.faults.intend(&node, Intent::Stopped);
                    // A machine that joins again may still be off from when it failed.
                    if self.view.member(&node).is_some_and(|member| member.has_run) {
                        self.faults.switch_on_for_joining(&node);
                        self.apply_faults()?;
                    }
                    if !broken {
                        self.launch(&node)?;
                    }
                    if promote {
                        self.promotions.insert(node, Some(self.now + PROMOTE_EVERY));
                    }
                }
                (FollowUp::Promotion(node), Answer::Done) => drop(self.promotions.remove(&node)),
                (FollowUp::Promotion(node), _) => {
                    self.promotions
                        .entry(node)
                        .and_modify(|at| *at = Some(self.now + PROMOTE_EVERY));
                }
                (FollowUp::Remove(node), Answer::Done) => {
                    self.faults.intend(&node, Intent::Removed);
                    self.promotions.remove(&node);
                }
                (FollowUp::Backup(name), Answer::Done) => drop(self.backups.insert(name)),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn retry_promotions(&mut self) -> Result<(), EngineError> {
        let due = self.promotions.iter().filter(|(_, at)| at.is_some_and(|at| at <= self.now));
        for node in due.map(|(node, _)| node.clone()).collect::<Vec<_>>() {
            let via = self.view.spokesman().cloned();
            if self.view.membership().voters.contains(&node) {
                self.promotions.remove(&node);
            } else if let Some(via) = via.filter(|_| self.view.is_awake(&node)) {
                let errand = Errand::Step(Some(FollowUp::Promotion(node.clone())));
                self.send(&via, Request::Promote { node: node.clone() }, errand)?;
                self.promotions.insert(node, None);
            } else {
                // The joining node asks for its own promotion, so it has to be running.
                self.promotions.insert(node, Some(self.now + PROMOTE_EVERY));
            }
        }
        Ok(())
    }
}

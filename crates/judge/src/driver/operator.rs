//! Whoever carries out one step: sends its requests, and waits for what it began.

use quorumlab_model::Name;
use quorumlab_model::request::{Purpose, Request};
use quorumlab_model::scenario::Who;
use std::time::Duration;

use super::clock::Clock;
use super::error::StepError;
use super::follow_ups::FollowUp;
use super::goals::Goal;
use super::testbed::Testbed;
use crate::observed::Observed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    Waits,
    /// A `try` whose outcome is noted when it comes.
    Follows,
    /// A `try` whose outcome nobody asks for.
    GoesOn,
}

pub struct Operator<'c, 'a> {
    pub clock: &'c mut Clock<'a>,
    /// The step's place in the script.
    pub step: usize,
    pub patience: Patience,
}

impl<'a> Operator<'_, 'a> {
    pub fn seen(&self) -> &Observed<'a> {
        self.clock.seen()
    }

    pub fn testbed(&mut self) -> &mut Testbed<'a> {
        &mut self.clock.testbed
    }

    pub fn pursue(&mut self, goal: Goal) -> Result<(), StepError> {
        let (clock, step) = (&mut *self.clock, self.step);
        if self.patience != Patience::GoesOn {
            clock.goals.pursue(step, goal, clock.testbed.seen());
        }
        if self.patience != Patience::Waits {
            return Ok(());
        }
        clock.pass_until(Duration::MAX, |clock| !clock.goals.is_open(step))?;
        clock.goals.refusals.remove(&step).map_or(Ok(()), |error| Err(StepError::Refused(error)))
    }

    /// Sends a request, for which anything but success is a refusal.
    pub fn ask(
        &mut self,
        via: &Name,
        request: Request,
        follow_up: Option<FollowUp>,
    ) -> Result<(), StepError> {
        let id = self.testbed().send(via, request, Purpose::Step)?;
        follow_up.into_iter().for_each(|follow_up| self.clock.follow_ups.after(id, follow_up));
        self.pursue(Goal::Answer(id))
    }

    /// The member that a single request through `who` goes to: the first that is running.
    pub fn contact(&self, who: &Who) -> Result<Name, StepError> {
        let Observed { cluster, inventory, .. } = self.seen();
        let members = self.seen().some_members(who)?;
        let fitness = |name: &&Name| {
            let was_removed = !cluster.membership_around(name).contains(name);
            (!cluster.is_awake(name), !cluster.is_up(name), !inventory.has_power(name), was_removed)
        };
        let first = members.iter().min_by_key(fitness).unwrap_or(&members[0]);
        if !inventory.has_power(first) {
            return Err(StepError::Refused(format!("{first} has no power")));
        }
        Ok(first.clone())
    }
}

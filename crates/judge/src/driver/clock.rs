//! Lets time pass, while the clients, flaps and watches keep their own appointments.

use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::scenario::{Moment, Who};
use quorumlab_model::units::Span;
use rand::RngExt;

use super::Halt;
use super::session::Session;
use crate::engine::Until;

/// How long etcd wants its members connected before it changes the membership.
const SETTLED_AFTER: Duration = Duration::from_secs(5);
/// How many election timeouts a cluster gets to form.
const ELECTIONS_TO_FORM: u32 = 30;
/// Bounds a batch of events, and how far a run goes on after a violation.
const LONGEST_STRIDE: Duration = Duration::from_secs(1);

/// What `wait until` is waiting for.
pub struct Ambush {
    moment: Moment,
    on: Option<Who>,
}

impl Session<'_> {
    /// Brings the cluster to where the first step finds it.
    pub fn boot(&mut self) -> Result<(), Halt> {
        self.apply_faults()?;
        let has_leader = |session: &Self| session.view.leader().is_some();
        let give_up = self.now + self.plan.settings.election * ELECTIONS_TO_FORM;
        if self.pass_until(give_up, has_leader)? {
            self.pass(SETTLED_AFTER)?;
        }
        self.load.start(&self.plan.settings, self.now);
        self.pause()?;
        self.pass_until(give_up, has_leader).map(drop)
    }

    /// Waits for [E, 2E), so that seeds meet the leader's quorum check at different phases.
    pub fn pause(&mut self) -> Result<(), Halt> {
        let election = self.plan.settings.election;
        let extra = election.mul_f64(self.rng.random::<f64>());
        self.pass(election + Duration::from_micros(extra.as_micros() as u64))
    }

    pub fn pass(&mut self, duration: Duration) -> Result<(), Halt> {
        let deadline = self.now + duration;
        while self.now < deadline {
            self.stride(deadline, false)?;
        }
        Ok(())
    }

    /// Stops at the first instant at which `done` holds, and says whether one came in time.
    pub fn pass_until(
        &mut self,
        deadline: Duration,
        done: impl Fn(&Self) -> bool,
    ) -> Result<bool, Halt> {
        while !done(self) {
            if self.now >= deadline {
                return Ok(false);
            }
            self.stride(deadline, true)?;
        }
        Ok(true)
    }

    /// Takes in what follows at once from the changes just made.
    pub fn settle(&mut self) -> Result<(), Halt> {
        self.stride(self.now, false)
    }

    pub fn wait_for(&mut self, moment: Moment, on: Option<&Who>, within: Span) -> Result<(), Halt> {
        self.ambush = Some(Ambush { moment, on: on.cloned() });
        self.pass_until(self.now + self.span(within), |session| session.ambush.is_none())?;
        self.ambush = None;
        Ok(())
    }

    /// Ends the `wait until`, if this is what it waits for.
    pub fn spring_ambush(&mut self, moment: Moment, node: &Name) {
        let Some(ambush) = &self.ambush else { return };
        // A membership entry needs its fsync like any other.
        let also_fsync = moment == Moment::MembershipChange && ambush.moment == Moment::Fsync;
        let is_named = |who| self.resolve(who).is_ok_and(|group| self.covers(&group, node));
        if (ambush.moment == moment || also_fsync) && ambush.on.as_ref().is_none_or(is_named) {
            self.ambush = None;
        }
    }

    /// Runs the engine up to the next appointment, and keeps those that are then due. An
    /// `attentive` stride also ends at the first event.
    fn stride(&mut self, deadline: Duration, attentive: bool) -> Result<(), Halt> {
        let appointments = [
            self.load.next_due(),
            self.faults.network.next_flip(),
            self.round.next_due(),
            self.promotions.values().flatten().min().copied(),
        ];
        let limit = deadline.min(self.now + LONGEST_STRIDE);
        let stop = appointments.into_iter().flatten().fold(limit, Duration::min).max(self.now);
        let attentive = attentive || self.round.is_watching() || self.requests.awaits_follow_up();
        let until = if attentive && stop > self.now {
            Until::EventOrDeadline(stop)
        } else {
            Until::Deadline(stop)
        };

        let mut events = std::mem::take(&mut self.inbox);
        self.engine.advance(until, &mut events)?;
        self.now = self.engine.now();
        events.drain(..).for_each(|event| self.absorb(event));
        self.inbox = events;
        if !self.checker.violations().is_empty() {
            return Err(Halt::Violation);
        }
        self.check_recording().map_err(|error| Halt::Error(error.into()))?;

        self.follow_up()?;
        if self.faults.network.flip(self.now) {
            self.apply_faults()?;
        }
        self.retry_promotions()?;
        self.send_load()?;
        Ok(self.watch()?)
    }
}

/// Whether an appointment that repeats is due. If so it moves on, past any that were missed.
pub fn keep_appointment(next: &mut Duration, every: Duration, now: Duration) -> bool {
    let due = *next <= now;
    if due {
        *next = if *next + every > now { *next + every } else { now + every };
    }
    due
}

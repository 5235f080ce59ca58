//! Lets time pass, while the clients, flaps and follow-ups keep their own appointments.

use std::time::Duration;

use quorumlab_model::scenario::Expectation;
use quorumlab_model::settings::EtcdRules;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::api_clients::ApiClients;
use super::error::Halt;
use super::follow_ups::FollowUps;
use super::goals::Goals;
use super::load::Load;
use super::moments::PendingWait;
use super::testbed::Testbed;
use crate::engine::Until;
use crate::expectations::{LastAction, Progress, Ruling};
use crate::observed::Observed;

/// How many election timeouts a cluster gets to form.
const ELECTIONS_TO_FORM: u32 = 30;
/// How long API servers get to start, and then their clients to connect. Real ones can need this.
const API_START: Duration = Duration::from_secs(120);
/// Bounds a batch of events, and how far a run goes on after a violation.
const LONGEST_STRIDE: Duration = Duration::from_secs(1);
/// Keeps the driver's random numbers apart from those of an engine with the same seed.
const DRIVER_STREAM: u64 = u64::from_be_bytes(*b"operator");

pub struct Clock<'a> {
    pub testbed: Testbed<'a>,
    pub follow_ups: FollowUps,
    pub goals: Goals,
    load: Load,
    api_clients: ApiClients,
    rng: Xoshiro256PlusPlus,
}

impl<'a> Clock<'a> {
    pub fn new(testbed: Testbed<'a>, seed: u64) -> Self {
        let (follow_ups, goals, load, api_clients) = Default::default();
        let rng = Xoshiro256PlusPlus::seed_from_u64(seed ^ DRIVER_STREAM);
        Self { testbed, follow_ups, goals, load, api_clients, rng }
    }

    pub fn seen(&self) -> &Observed<'a> {
        self.testbed.seen()
    }

    pub fn now(&self) -> Duration {
        self.testbed.now()
    }

    /// Brings the cluster to where the first step finds it.
    pub fn boot(&mut self) -> Result<(), Halt> {
        self.testbed.apply_faults()?;
        let settings = &self.seen().plan.settings;
        let has_leader = |clock: &Self| clock.seen().cluster.leader().is_some();
        let give_up = self.now() + settings.election * ELECTIONS_TO_FORM;
        if self.pass_until(give_up, has_leader)? {
            let is_healthy = self.now() + EtcdRules::HEALTH_INTERVAL;
            self.await_api_servers()?;
            self.place_api_clients()?;
            self.pass(is_healthy.saturating_sub(self.now()))?;
        } else {
            self.api_clients.start(self.testbed.seen());
            self.api_clients.give_up_placing();
        }
        let now = self.now();
        self.load.start(settings, now);
        self.testbed.journal.gaps.start(now);
        self.pause()?;
        self.pass_until(give_up, has_leader).map(drop)
    }

    fn await_api_servers(&mut self) -> Result<(), Halt> {
        let servers = self.seen().inventory.running_api_servers().count();
        let are_up = |clock: &Self| {
            let api = &clock.seen().api;
            api.servers.len() == servers && (servers == 0 || api.has_had_controllers)
        };
        self.pass_until(self.now() + API_START, are_up).map(drop)
    }

    fn place_api_clients(&mut self) -> Result<(), Halt> {
        self.api_clients.start(self.testbed.seen());
        self.pass_until(self.now() + API_START, |clock| {
            clock.api_clients.are_placed(clock.seen())
        })?;
        self.api_clients.give_up_placing();
        Ok(())
    }

    /// Waits for [E, 2E), so that seeds meet the leader's quorum check at different phases.
    pub fn pause(&mut self) -> Result<(), Halt> {
        let election = self.seen().plan.settings.election;
        let extra = election.mul_f64(self.rng.random::<f64>());
        self.pass(election + Duration::from_micros(extra.as_micros() as u64))
    }

    pub fn pass(&mut self, duration: Duration) -> Result<(), Halt> {
        let deadline = self.now() + duration;
        while self.now() < deadline {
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
            if self.now() >= deadline {
                return Ok(false);
            }
            self.stride(deadline, true)?;
        }
        Ok(true)
    }

    /// Takes in what follows at once from the changes just made.
    pub fn settle(&mut self) -> Result<(), Halt> {
        self.stride(self.now(), false)
    }

    pub fn wait_for(&mut self, wait: PendingWait<'a>, limit: Duration) -> Result<(), Halt> {
        self.testbed.journal.pending_wait = Some(wait);
        self.pass_until(self.now() + limit, |clock| clock.testbed.journal.pending_wait.is_none())?;
        self.testbed.journal.pending_wait = None;
        Ok(())
    }

    /// Sets the expectations from the step at `next` up to the following action watching.
    pub fn watch_from(&mut self, next: usize, action: LastAction) -> Result<(), Halt> {
        let journal = &mut self.testbed.journal;
        journal.agenda.open_from(next, action, &journal.seen);
        Ok(self.load.probe_now(&mut self.testbed)?)
    }

    /// Lets time pass until the expectation on this line is decided.
    pub fn await_ruling(&mut self, line: &'a Expectation) -> Result<Ruling, Halt> {
        let journal = &mut self.testbed.journal;
        if journal.agenda.reach(line, &journal.seen) {
            self.load.probe_now(&mut self.testbed)?;
        }
        loop {
            let Testbed { engine, journal, .. } = &mut self.testbed;
            match journal.agenda.progress(&journal.seen) {
                Progress::Ruled(ruling) => return Ok(ruling),
                Progress::Watching(until) => self.stride(until, true)?,
                Progress::Probing(until) => self.stride(until, false)?,
                Progress::ReadBack(writes) => journal.agenda.read_back(engine.read_back(&writes)?),
            }
        }
    }

    /// Runs the engine up to the next appointment, and keeps those that are then due. An
    /// `attentive` stride also ends at the first event.
    fn stride(&mut self, deadline: Duration, attentive: bool) -> Result<(), Halt> {
        let (testbed, goal) = (&mut self.testbed, self.goals.next_deadline());
        let now = testbed.now();
        let appointments = [
            self.load.next_due(),
            self.api_clients.next_due(),
            testbed.faults.network.next_flip(),
            self.follow_ups.next_due(),
            goal,
        ];
        let limit = deadline.min(now + LONGEST_STRIDE);
        let stop = appointments.into_iter().flatten().fold(limit, Duration::min).max(now);
        let attentive = attentive || goal.is_some() || self.follow_ups.awaits_an_answer();
        testbed.advance(if attentive && stop > now {
            Until::EventOrDeadline(stop)
        } else {
            Until::Deadline(stop)
        })?;

        for (id, answer) in std::mem::take(&mut testbed.journal.answers) {
            self.load.learn(id, &answer);
            self.api_clients.learn(id, &answer);
            self.goals.answered(id, &answer);
            self.follow_ups.answered(id, &answer, testbed)?;
        }
        self.goals.review(testbed.seen());
        let now = testbed.now();
        if testbed.faults.network.flip(now) {
            testbed.apply_faults()?;
        }
        self.follow_ups.retry_promotions(testbed)?;
        self.api_clients.send_due(testbed, &mut self.rng)?;
        Ok(self.load.send_due(testbed, &mut self.rng)?)
    }
}

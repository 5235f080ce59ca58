//! The engine and the faults in force. All that is done to the engine is also entered as an event.

use std::time::Duration;

use quorumlab_model::change::Change;
use quorumlab_model::event::{Event, EventKind};
use quorumlab_model::request::{Purpose, Request, RequestId};
use quorumlab_model::{Name, Plan};

use super::error::Halt;
use super::faults::Faults;
use super::journal::Journal;
use super::padding;
use crate::engine::Until;
use crate::observed::{Observed, Standing};
use crate::{Engine, EngineError, Lab, Setup, layout};

const TELL_EVERY: Duration = Duration::from_secs(10);

pub struct Testbed<'a> {
    pub engine: Box<dyn Engine>,
    pub faults: Faults<'a>,
    pub journal: Journal<'a>,
    /// Reused for each batch of the engine's events.
    inbox: Vec<Event>,
    lab: &'a dyn Lab,
    /// How much of the run the lab has been told of.
    told: Duration,
}

/// What the operator wants of a machine's member.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Running,
    /// Stopped, broken, or not yet registered.
    Stopped,
    Removed,
}

impl<'a> Testbed<'a> {
    pub fn open(
        lab: &'a dyn Lab,
        plan: &'a Plan,
        seed: u64,
        record: bool,
    ) -> Result<Self, EngineError> {
        let nodes = plan.topology.nodes.iter();
        let held = nodes.flat_map(|(name, node)| node.holds.iter().map(|it| (*it, name.clone())));
        let setup = Setup {
            first_holders: held.collect(),
            settings: plan.settings.clone(),
            seed,
            machines: layout::machines(plan),
            balancer: plan.topology.balancer.clone().unwrap_or_default(),
            record_messages: record,
        };
        let engine = padding::wrap(lab.open(&setup)?, &setup);
        let mut seen = Observed::new(plan, &setup.machines, engine.capabilities());
        seen.now = engine.now();
        let (faults, journal) = (Faults::new(plan, &setup.machines), Journal::new(seen, record));
        Ok(Self { engine, faults, journal, inbox: Vec::new(), lab, told: Duration::ZERO })
    }

    pub fn seen(&self) -> &Observed<'a> {
        &self.journal.seen
    }

    pub fn now(&self) -> Duration {
        self.seen().now
    }

    pub fn advance(&mut self, until: Until) -> Result<(), Halt> {
        self.engine.advance(until, &mut self.inbox)?;
        self.inbox.drain(..).for_each(|event| self.journal.absorb(event));
        self.journal.seen.now = self.engine.now();
        if self.now() >= self.told + TELL_EVERY {
            self.told += TELL_EVERY;
            self.lab.time_passed(TELL_EVERY);
        }
        self.journal.check()
    }

    pub fn change(&mut self, change: Change) -> Result<(), EngineError> {
        self.engine.change(&change)?;
        self.journal.note(EventKind::Changed(change));
        Ok(())
    }

    pub fn change_if(&mut self, needed: bool, change: Change) -> Result<(), EngineError> {
        if needed { self.change(change) } else { Ok(()) }
    }

    /// Tells the engine whatever has become different in the fault state.
    pub fn apply_faults(&mut self) -> Result<(), EngineError> {
        self.faults.changes().into_iter().try_for_each(|change| self.change(change))
    }

    pub fn intend(&mut self, member: &Name, intent: Intent) {
        self.faults.enable(member, intent == Intent::Running);
        let standing = if intent == Intent::Removed { Standing::Removed } else { Standing::Member };
        self.journal.seen.inventory.set_standing(member, standing);
    }

    /// Starts a member that is down: now, or when its machine gets power.
    pub fn launch(&mut self, member: &Name) -> Result<(), EngineError> {
        self.intend(member, Intent::Running);
        self.change_if(self.faults.has_power(member), Change::Start(member.clone()))
    }

    pub fn send(
        &mut self,
        via: &Name,
        request: Request,
        purpose: Purpose,
    ) -> Result<RequestId, EngineError> {
        let id = self.seen().requests.next_id();
        self.engine.submit(id, via, &request)?;
        self.journal.note(EventKind::Asked { id, via: via.clone(), request, purpose });
        Ok(id)
    }
}

//! A lab whose runs can be ended from outside the scenario, by a limit or an interrupt.

use std::time::Duration;

use quorumlab_model::change::Change;
use quorumlab_model::event::Event;
use quorumlab_model::request::{Request, RequestId};
use quorumlab_model::{Name, Plan};

use crate::engine::{Capabilities, ReadBack, StoredWrite, Until};
use crate::{Engine, EngineError, Lab, Setup};

/// Each time that a run has advanced, `guard` is told its time and its number of events so far. An
/// error ends the run.
pub struct GuardedLab<'a, G> {
    pub lab: &'a dyn Lab,
    pub guard: G,
}

struct GuardedEngine<G> {
    engine: Box<dyn Engine>,
    guard: G,
    events: usize,
}

impl<G> Lab for GuardedLab<'_, G>
where
    G: Fn(Duration, usize) -> Result<(), EngineError> + Clone + Sync + 'static,
{
    fn open(&self, setup: &Setup) -> Result<Box<dyn Engine>, EngineError> {
        let (engine, guard) = (self.lab.open(setup)?, self.guard.clone());
        Ok(Box::new(GuardedEngine { engine, guard, events: 0 }))
    }

    fn unsupported(&self, plan: &Plan) -> Option<String> {
        self.lab.unsupported(plan)
    }
}

impl<G: Fn(Duration, usize) -> Result<(), EngineError>> Engine for GuardedEngine<G> {
    fn advance(&mut self, until: Until, events: &mut Vec<Event>) -> Result<(), EngineError> {
        let before = events.len();
        self.engine.advance(until, events)?;
        self.events += events.len() - before;
        (self.guard)(self.engine.now(), self.events)
    }

    fn now(&self) -> Duration {
        self.engine.now()
    }

    fn change(&mut self, change: &Change) -> Result<(), EngineError> {
        self.engine.change(change)
    }

    fn submit(&mut self, id: RequestId, via: &Name, request: &Request) -> Result<(), EngineError> {
        self.engine.submit(id, via, request)
    }

    fn start_timeline(&mut self) {
        self.engine.start_timeline();
    }

    fn read_back(&mut self, writes: &[StoredWrite]) -> Result<Vec<ReadBack>, EngineError> {
        self.engine.read_back(writes)
    }

    fn capabilities(&self) -> Capabilities {
        self.engine.capabilities()
    }

    fn traffic_hash(&self) -> u64 {
        self.engine.traffic_hash()
    }
}

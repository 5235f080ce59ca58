//! Ends a case in the middle, once the search is out of time or interrupted.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use quorumlab_judge::engine::{Capabilities, Until};
use quorumlab_judge::outcome::RunError;
use quorumlab_judge::{Engine, EngineError, Lab, Setup};
use quorumlab_model::change::Change;
use quorumlab_model::event::Event;
use quorumlab_model::request::{Request, RequestId};
use quorumlab_model::{Name, Plan};

use crate::trial::Trial;

/// When a search must end. Once it is reached, it stays so.
#[derive(Clone)]
pub(crate) struct Cutoff {
    deadline: Option<Instant>,
    interrupt: Arc<AtomicBool>,
}

impl Cutoff {
    pub fn new(time: Option<Duration>, interrupt: Arc<AtomicBool>) -> Self {
        Self { deadline: time.and_then(|time| Instant::now().checked_add(time)), interrupt }
    }

    pub fn is_reached(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
            || self.deadline.is_some_and(|it| Instant::now() >= it)
    }

    /// `None` if the trial was cut off. It then shows nothing, good or bad.
    pub fn run(&self, lab: &dyn Lab, plan: &Plan, seed: u64) -> Option<Result<Trial, RunError>> {
        if self.is_reached() {
            return None;
        }
        let lab = Stoppable { inner: lab, cutoff: self.clone(), stopped: Arc::default() };
        let result = Trial::run(&lab, plan, seed);
        (!lab.stopped.load(Ordering::Relaxed)).then_some(result)
    }
}

/// A lab, or an engine of that lab, that lets no time pass after the cutoff.
struct Stoppable<T> {
    inner: T,
    cutoff: Cutoff,
    stopped: Arc<AtomicBool>,
}

impl Lab for Stoppable<&dyn Lab> {
    fn open(&self, setup: &Setup) -> Result<Box<dyn Engine>, EngineError> {
        let (cutoff, stopped) = (self.cutoff.clone(), self.stopped.clone());
        Ok(Box::new(Stoppable { inner: self.inner.open(setup)?, cutoff, stopped }))
    }

    fn unsupported(&self, plan: &Plan) -> Option<String> {
        self.inner.unsupported(plan)
    }
}

impl Engine for Stoppable<Box<dyn Engine>> {
    fn advance(&mut self, until: Until, events: &mut Vec<Event>) -> Result<(), EngineError> {
        if self.cutoff.is_reached() {
            self.stopped.store(true, Ordering::Relaxed);
            return Err(EngineError::Failed("the search was cut off".into()));
        }
        self.inner.advance(until, events)
    }

    fn now(&self) -> Duration {
        self.inner.now()
    }

    fn change(&mut self, change: &Change) -> Result<(), EngineError> {
        self.inner.change(change)
    }

    fn submit(&mut self, id: RequestId, via: &Name, request: &Request) -> Result<(), EngineError> {
        self.inner.submit(id, via, request)
    }

    fn start_timeline(&mut self) {
        self.inner.start_timeline();
    }

    fn capabilities(&self) -> Capabilities {
        self.inner.capabilities()
    }

    fn traffic_hash(&self) -> u64 {
        self.inner.traffic_hash()
    }
}

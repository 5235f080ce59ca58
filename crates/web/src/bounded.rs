//! Recorded runs that stop before they outgrow a page, or the patience of whoever waits for one.

use std::time::{Duration, Instant};

use quorumlab_judge::engine::{Capabilities, Until};
use quorumlab_judge::outcome::{RECORD_LESS, RunError};
use quorumlab_judge::{Engine, EngineError, Lab, Outcome, Setup, record};
use quorumlab_model::change::Change;
use quorumlab_model::event::Event;
use quorumlab_model::request::{Request, RequestId};
use quorumlab_model::units::format_duration;
use quorumlab_model::{Name, Plan};

#[derive(Clone, Copy)]
pub struct Bounds {
    pub simulated: Duration,
    pub events: usize,
    pub wall: Duration,
}

impl Bounds {
    pub fn record(self, lab: &dyn Lab, plan: &Plan, seed: u64) -> Result<Outcome, RunError> {
        record(&BoundedLab { lab, bounds: self }, plan, seed)
    }
}

struct BoundedLab<'a> {
    lab: &'a dyn Lab,
    bounds: Bounds,
}

impl Lab for BoundedLab<'_> {
    fn open(&self, setup: &Setup) -> Result<Box<dyn Engine>, EngineError> {
        let (engine, bounds) = (self.lab.open(setup)?, self.bounds);
        Ok(Box::new(Bounded { engine, bounds, events: 0, opened: Instant::now() }))
    }
}

struct Bounded {
    engine: Box<dyn Engine>,
    bounds: Bounds,
    events: usize,
    opened: Instant,
}

impl Bounded {
    fn check(&self) -> Result<(), EngineError> {
        let Bounds { simulated, events, wall } = self.bounds;
        let limit = if self.engine.now() > simulated {
            format!("{} of simulated time", format_duration(simulated))
        } else if self.events > events {
            format!("{events} events")
        } else if self.opened.elapsed() > wall {
            format!("{} of computing", format_duration(wall))
        } else {
            return Ok(());
        };
        Err(EngineError::Failed(format!(
            "the run is over a page's limit of {limit}: {RECORD_LESS}"
        )))
    }
}

impl Engine for Bounded {
    fn advance(&mut self, until: Until, events: &mut Vec<Event>) -> Result<(), EngineError> {
        let before = events.len();
        self.engine.advance(until, events)?;
        self.events += events.len() - before;
        self.check()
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

    fn capabilities(&self) -> Capabilities {
        self.engine.capabilities()
    }

    fn traffic_hash(&self) -> u64 {
        self.engine.traffic_hash()
    }
}

#[cfg(test)]
mod tests {
    use quorumlab_judge::RunOptions;
    use quorumlab_sim::Simulator;

    use super::*;

    fn plan() -> Plan {
        let text = "cluster 2+1\nelect b1\ncut a b\nexpect leader in a within 5s\nwait 3s\n\
            power-off all\nwait 2s\npower-on all\nheal\nexpect converged within 10s";
        Plan::self_contained(text, &[]).unwrap()
    }

    #[test]
    fn recording_changes_no_hash() {
        let (lab, plan) = (Simulator::default(), plan());
        for seed in 0..3 {
            let plain = quorumlab_judge::run(&lab, &plan, seed, RunOptions::default()).unwrap();
            let recorded = record(&lab, &plan, seed).unwrap();
            assert!(plain.events.is_empty() && !recorded.events.is_empty());
            assert_eq!(recorded.trace_hash, plain.trace_hash);
        }
    }

    #[test]
    fn each_bound_ends_a_run_and_is_named() {
        let none = Bounds { simulated: Duration::MAX, events: usize::MAX, wall: Duration::MAX };
        for (bounds, cause) in [
            (Bounds { simulated: Duration::from_secs(4), ..none }, "4s of simulated time"),
            (Bounds { events: 100, ..none }, "100 events"),
            (Bounds { wall: Duration::ZERO, ..none }, "of computing"),
        ] {
            let error = bounds.record(&Simulator::default(), &plan(), 0).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}

//! Recorded runs that stop before they outgrow a page, or the patience of whoever waits for one.

use std::time::{Duration, Instant};

use quorumlab_judge::outcome::{RECORD_LESS, RunError};
use quorumlab_judge::{EngineError, GuardedLab, Lab, Outcome, record};
use quorumlab_model::Plan;
use quorumlab_model::units::format_duration;

#[derive(Clone, Copy)]
pub struct Bounds {
    pub simulated: Duration,
    pub events: usize,
    pub wall: Duration,
}

impl Bounds {
    pub fn record(self, lab: &dyn Lab, plan: &Plan, seed: u64) -> Result<Outcome, RunError> {
        let began = Instant::now();
        let guard =
            move |now, events| self.check(Self { simulated: now, events, wall: began.elapsed() });
        record(&GuardedLab { lab, guard }, plan, seed)
    }

    fn check(self, used: Self) -> Result<(), EngineError> {
        let Self { simulated, events, wall } = self;
        let limit = if used.simulated > simulated {
            format!("{} of simulated time", format_duration(simulated))
        } else if used.events > events {
            format!("{events} events")
        } else if used.wall > wall {
            format!("{} of computing", format_duration(wall))
        } else {
            return Ok(());
        };
        Err(EngineError::Failed(format!(
            "the run is over a page's limit of {limit}: {RECORD_LESS}"
        )))
    }
}

#[cfg(test)]
mod tests {
    use quorumlab_engine::BuiltInLab;
    use quorumlab_judge::RunOptions;

    use super::*;

    fn plan() -> Plan {
        let text = "cluster 2+1\nelect b1\ncut a b\nexpect leader in a within 5s\nwait 3s\n\
            power-off all\nwait 2s\npower-on all\nheal\nexpect converged within 10s";
        Plan::self_contained(text, &[]).unwrap()
    }

    #[test]
    fn recording_changes_no_hash() {
        let (lab, plan) = (BuiltInLab, plan());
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
            let error = bounds.record(&BuiltInLab, &plan(), 0).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}

//! Walks a plan's steps on an engine, as its operator and as its clients. It judges nothing: the
//! events go to the invariants and the expectations.
//!
//! Each layer uses only those after it: `walk`, `actions`, `clock`, `testbed`, `journal`.

mod actions;
mod api_clients;
mod clock;
mod error;
mod faults;
mod follow_ups;
mod gaps;
mod goals;
mod journal;
mod load;
mod membership;
mod moments;
mod operator;
mod padding;
mod testbed;
mod ticker;
mod walk;

use quorumlab_model::Plan;

use self::clock::Clock;
use self::testbed::Testbed;
use self::walk::Walk;
use crate::Lab;
use crate::outcome::{Outcome, RunError, RunOptions};

/// Runs one seed of a plan.
pub fn run(
    lab: &dyn Lab,
    plan: &Plan,
    seed: u64,
    options: RunOptions,
) -> Result<Outcome, RunError> {
    let testbed = Testbed::open(lab, plan, seed, options.record)?;
    Walk::new(Clock::new(testbed, seed), options).run(seed)
}

/// Runs one seed and keeps its events.
pub fn record(lab: &dyn Lab, plan: &Plan, seed: u64) -> Result<Outcome, RunError> {
    run(lab, plan, seed, RunOptions { record: true, ..RunOptions::default() })
}

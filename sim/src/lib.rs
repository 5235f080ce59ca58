//! Scenario tests and fault search for openraft, in a deterministic simulator.
//!
//! A [`Scenario`] is a cluster, a list of faults, and what is expected of it. A [`Simulator`] runs
//! it on real openraft nodes, and checks Raft's invariants throughout.
//!
//! ```
//! use quorumlab_sim::{Scenario, Simulator};
//!
//! let scenario = Scenario::parse(
//!     "cluster 2+1
//!      elect b1
//!      cut a b
//!      expect steps-down b1 within 2.2E
//!      expect writes commit via a within 5s",
//! )?;
//! Simulator::default().run(&scenario, 0..5)?.assert_passed();
//! # Ok::<(), quorumlab_sim::Error>(())
//! ```
//!
//! A [`Search`] makes up scenarios, and shrinks one that fails. To test your own stores and state
//! machine, write an [`Adapter`], and use [`Simulator::adapt`].
//!
//! Simulation is fifty times slower unoptimised, so set `opt-level = 1` under `[profile.test]`.

#![warn(missing_docs)]

mod adapter;
mod application;
mod error;
mod outcome;
mod reach;
mod replay;
mod saved;
mod scenario;
mod search;
mod simulator;
mod states;

pub use adapter::{Adapter, Member, SnapshotTransfer};
pub use application::{Application, Types};
pub use error::Error;
pub use outcome::{Expectation, Outcome, Spread, Violation};
#[doc(hidden)]
pub use quorumlab_engine::now_running;
pub use quorumlab_engine::{SimRuntime, log_stamp};
pub use quorumlab_node::store::LogStore;
pub use quorumlab_node::{Disk, SnapshotBytes, Types as AdapterTypes, Write};
pub use reach::Reach;
pub use replay::{Replay, SimulatedTime};
pub use scenario::{Builder, Scenario};
pub use search::{Exploration, Finding, Search};
pub use simulator::Simulator;
pub use {openraft, proptest};

/// Runs the guide's examples as tests.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Guide;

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
//! machine, implement [`Application`] on [`SimRuntime`] and a [`Disk`], and use [`Simulator::of`].
//!
//! Simulation is fifty times slower unoptimised, so set `opt-level = 2` under `[profile.test]`.

#![warn(missing_docs)]

mod control_plane;
mod defects;
mod drive;
mod engine;
mod library;
mod logging;
mod net;
mod runtime;
mod simulator;
mod world;

pub use library::{
    Builder, Error, Expectation, Exploration, Finding, Outcome, Scenario, Search, Spread, Violation,
};
pub use logging::{log_stamp, now_running};
pub use quorumlab_node::store::LogStore;
pub use quorumlab_node::{Application, Disk, SnapshotBytes, Types, Write};
pub use runtime::SimRuntime;
pub use simulator::Simulator;
pub use {openraft, proptest};

/// Runs the guide's examples as tests.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Guide;

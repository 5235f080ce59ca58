//! Runs members on simulated machines, disks and wires, the same way for the same seed.
//!
//! ```
//! use quorumlab_engine::BuiltInLab;
//! use quorumlab_model::Plan;
//!
//! let plan = Plan::self_contained("cluster 2+1\ncut a b\nexpect leader in a within 5s", &[])?;
//! assert!(quorumlab_judge::record(&BuiltInLab, &plan, 0)?.passed());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod built_in;
mod control_plane;
mod defects;
mod drive;
mod logging;
mod net;
pub mod real_storage;
mod runtime;
mod simulation;
mod world;

pub use built_in::BuiltInLab;
pub use logging::{log_stamp, now_running};
pub use runtime::SimRuntime;
pub use simulation::simulate;

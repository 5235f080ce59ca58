//! Scenario tests and fault search for openraft, in a deterministic simulator.

mod control_plane;
mod defects;
mod drive;
mod engine;
mod net;
mod runtime;
mod simulator;
mod world;

pub use runtime::SimRuntime;
pub use simulator::{Simulator, now_running};

//! Walks a scenario on an engine, and judges what the nodes and clients did.

mod driver;
pub mod engine;
pub mod history;
pub mod invariants;
pub mod outcome;
mod spread;
pub mod summary;

pub use driver::run;
pub use engine::{Engine, EngineError, Lab, Setup};
pub use outcome::{Outcome, RunError, RunOptions};
pub use spread::Spread;
pub use summary::{StepSummary, Summary, run_seeds};

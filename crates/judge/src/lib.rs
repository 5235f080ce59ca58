//! Walks a scenario on an engine, and judges what the nodes and clients did.

pub mod engine;
pub mod history;
pub mod invariants;
pub mod outcome;

pub use engine::{Engine, EngineError, Lab, Setup};
pub use outcome::Outcome;

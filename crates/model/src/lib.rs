//! What quorumlab talks about: topologies, settings, scenarios and events. Nothing here runs.

pub mod change;
pub mod event;
mod input_error;
pub mod millis;
mod name;
mod plan;
pub mod request;
pub mod scenario;
pub mod settings;
pub mod topology;
pub mod trace;
pub mod units;

pub use input_error::{InputError, Source};
pub use name::Name;
pub use plan::Plan;
pub use scenario::Scenario;
pub use settings::{Setting, Settings};
pub use topology::Topology;

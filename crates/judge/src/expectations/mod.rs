//! Each kind of expectation is a fold over events, in a file of its own. None knows of the engine
//! or of the faults, and none holds without evidence.

mod agenda;
mod answered;
mod api_steady;
mod api_success;
mod background;
mod catalogue;
mod caught_up;
mod controller_restarts;
mod converged;
mod elections;
mod fails_for;
mod fold;
mod leader;
mod leaders;
mod lineage;
mod lost_writes;
mod membership;
mod no_leader;
mod nodes;
mod refused;
mod steps_down;
mod succeeds_for;
mod succeeds_within;
#[cfg(test)]
mod trace;
mod value;
mod via;
mod window;
mod within;
mod writable_clusters;
mod write_gap;
mod write_latency;
mod write_success;

pub use self::agenda::Agenda;
pub use self::fold::{LastAction, Progress, Ruling};

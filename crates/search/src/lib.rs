//! Searches random fault schedules, and shrinks a failing one to a short scenario.
//!
//! ```
//! use quorumlab_model::scenario::Cluster;
//! use quorumlab_search::Space;
//!
//! let space = Space { cluster: Some(Cluster::Shorthand(vec![2, 1])), ..Space::default() };
//! let scenario = space.case(7).plan()?.scenario;
//! assert!(scenario.has_expectation());
//! assert_eq!(scenario, space.case(7).plan()?.scenario);
//! # Ok::<(), quorumlab_model::InputError>(())
//! ```

mod agenda;
mod case;
mod cutoff;
mod ending;
mod explore;
mod generate;
mod shard;
mod shrink;
mod steer;
mod trial;

pub use case::Case;
pub use explore::{Exploration, Search, Watcher};
pub use generate::Space;
pub use shard::Shard;
pub use shrink::Finding;
pub use trial::{DETERMINISTIC, Failure, NOT_DETERMINISTIC, failure};

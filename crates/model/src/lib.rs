//! What quorumlab talks about: topologies, settings, scenarios and events. Nothing here runs.
//!
//! ```
//! use quorumlab_model::Plan;
//!
//! let text = "cluster 2+1\ncut a b\nexpect leader in a within 5s";
//! let plan = Plan::self_contained(text, &[])?;
//! assert_eq!(plan.topology.voters().len(), 3);
//!
//! let error = Plan::self_contained("cluster 2+1\npower-of b1", &[]).unwrap_err();
//! assert_eq!(error.help.as_deref(), Some("did you mean `power-off`?"));
//! # Ok::<(), quorumlab_model::InputError>(())
//! ```

pub mod change;
pub mod event;
mod input_error;
mod keyword;
pub mod kubernetes;
pub mod limits;
mod millis;
mod name;
mod plan;
pub mod quorum;
mod record;
pub mod request;
pub mod scenario;
pub mod settings;
mod shorthand;
mod source;
pub mod topology;
pub mod trace;
pub mod trouble;
pub mod units;

pub use input_error::InputError;
pub use name::Name;
pub use plan::Plan;
pub use record::MemberRecord;
pub use scenario::Scenario;
pub use settings::{Setting, Settings};
pub use source::Source;
pub use topology::Topology;

//! Answers questions about a cluster by writing scenarios and folding their outcomes. It runs them
//! on whichever [`Lab`](quorumlab_judge::Lab) it is given.
//!
//! ```
//! use quorumlab_judge::{Lab, RunError};
//! use quorumlab_model::Plan;
//! use quorumlab_study::rehearse::{rehearse, rehearsed_steps};
//!
//! /// The lines after which one more failure stops writes.
//! fn risky_lines(lab: &dyn Lab, runbook: &Plan) -> Result<Vec<usize>, RunError> {
//!     let rows = rehearse(lab, runbook, 0..3, &|| ())?.steps;
//!     Ok(rows.iter().filter(|row| !row.fatal.is_empty()).map(|row| row.line).collect())
//! }
//!
//! let runbook = Plan::self_contained("cluster 3\nremove a3\nexpect voters a1,a2\n", &[])?;
//! assert_eq!(rehearsed_steps(&runbook)?, [0]);
//! # Ok::<(), quorumlab_model::InputError>(())
//! ```

pub mod bench;
pub mod cases;
pub mod check;
pub mod diagnose;
pub mod layouts;
pub mod plan;
pub mod procedure;
pub mod rehearse;
mod script;
pub mod sizes;
pub mod subject;
pub mod sweep;
pub mod tune;

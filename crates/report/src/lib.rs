//! Presents results to people and programs. A report for people is composed once, as a
//! [`document`], and one for programs is typed JSON or JUnit. Terminal text carries colour codes,
//! which whoever prints it strips where they are not wanted.
//!
//! ```
//! use quorumlab_model::{InputError, Source};
//!
//! let source = Source::new("vpn.scenario", "cluster 2+1\ncutt a b\n");
//! let error = InputError::new("unknown step `cutt`").at(&source, 12..16);
//! assert!(quorumlab_report::diagnostic(&error).contains("vpn.scenario:2:1"));
//! ```

mod breaches;
pub mod check;
pub mod compare;
mod conditions;
pub mod diagnose;
mod diagnostic;
pub mod document;
pub mod explore;
pub mod history;
mod json;
mod junit;
mod layout;
pub mod layouts;
pub mod names;
pub mod plan;
pub mod procedure;
pub mod rehearse;
mod replay;
pub mod run;
pub mod sizes;
mod state;
pub mod text;
mod timeline;
pub mod tune;
pub mod version;

pub use diagnostic::diagnostic;
pub use replay::Replay;

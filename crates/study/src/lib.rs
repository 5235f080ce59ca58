//! Answers questions about a cluster by writing scenarios and folding their outcomes.

pub mod bench;
pub mod check;
pub mod rehearse;
mod script;
pub mod sizes;
pub mod subject;
pub mod sweep;
pub mod tune;

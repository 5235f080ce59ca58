//! Answers questions about a cluster by writing scenarios and folding their outcomes.

pub mod rehearse;
pub mod sweep;

//! The reports of `quorumlab check`.

mod answers;
mod damage;
mod document;
pub(crate) mod json;
mod junit;
mod runbook;
pub(crate) mod service;
pub(crate) mod suggestion;
mod words;

use quorumlab_study::bench::Effort;
use quorumlab_study::check::{Check, Requirement};

pub use self::document::document;
pub use self::json::json;
pub use self::junit::junit;
pub use self::runbook::runbook;

/// A check, with what was asked of it.
pub struct Checked {
    /// The cluster, as the user named it.
    pub title: String,
    pub check: Check,
    pub requirements: Vec<Requirement>,
    pub effort: Effort,
}

impl Checked {
    pub fn meets_requirements(&self) -> bool {
        self.requirements.iter().all(|it| self.check.shortfall(it).is_none())
    }
}

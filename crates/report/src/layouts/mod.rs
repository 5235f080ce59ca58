//! The reports of `quorumlab layouts`.

mod document;
mod json;
mod words;

use quorumlab_study::bench::Effort;
use quorumlab_study::layouts::{Availabilities, Layout};

pub use self::document::document;
pub use self::json::json;

/// A comparison of at least one layout, and how it was asked for.
pub struct Compared {
    pub layouts: Vec<Layout>,
    pub availabilities: Availabilities,
    pub seeds: u64,
    pub effort: Effort,
}

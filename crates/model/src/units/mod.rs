//! Quantities as users write them.

mod spikes;
mod text;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use spikes::Spikes;
pub use text::{format_duration, format_measured, parse_duration};
pub(crate) use text::{parse_count, parse_per_million};

/// A duration in a scenario: `250ms`, or `2.2E` for a multiple of the election timeout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    Fixed(Duration),
    Elections { thousandths: u32 },
}

impl Span {
    pub fn resolve(self, election: Duration) -> Duration {
        match self {
            Self::Fixed(duration) => duration,
            Self::Elections { thousandths } => election * thousandths / 1000,
        }
    }
}

/// A share of a whole, written as a percentage.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Share {
    pub per_million: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Bandwidth {
    pub bits_per_second: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    pub bytes: u64,
}

/// How often requests are sent, written `10/s`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rate {
    pub per_thousand_seconds: u64,
}

impl Rate {
    /// The time between requests; `None` for a rate of zero.
    pub fn interval(self) -> Option<Duration> {
        1_000_000_000_000_u64.checked_div(self.per_thousand_seconds).map(Duration::from_nanos)
    }
}

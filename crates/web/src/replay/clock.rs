//! Time as a replay counts it.

use std::time::Duration;

use serde::{Serialize, Serializer};

/// Tenths of a millisecond since the first step; written as milliseconds. What happened while the
/// cluster formed counts as having happened at 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub i64);

impl Time {
    pub fn since(start: Duration, at: Duration) -> Self {
        Self((at.saturating_sub(start).as_micros() / 100) as i64)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0 as f64 / 10.0)
    }
}

/// From one moment until another, or until the end of the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Period(pub Time, pub Option<Time>);

//! Time as a replay counts it.

use std::time::Duration;

use quorumlab_judge::Outcome;
use serde::{Serialize, Serializer};

/// How much is shown before a failure that comes at once, or before the first step.
const LEAD_IN: Duration = Duration::from_secs(1);

/// Tenths of a millisecond since the first step; written as milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub i64);

#[derive(Clone, Copy)]
pub struct Clock {
    script_start: Duration,
    /// What happened earlier counts as having happened then.
    pub first_shown: Duration,
}

impl Clock {
    pub fn of(outcome: &Outcome) -> Self {
        let broken = outcome.violations.iter().map(|violation| violation.at);
        let earliest = broken.chain(outcome.failed_at()).fold(outcome.simulated, Duration::min);
        let script_start = outcome.script_start;
        Self { script_start, first_shown: script_start.min(earliest.saturating_sub(LEAD_IN)) }
    }

    pub fn time(self, at: Duration) -> Time {
        let micros = |time: Duration| time.as_micros() as i64;
        Time((micros(at.max(self.first_shown)) - micros(self.script_start)).div_euclid(100))
    }

    pub fn start(self) -> Time {
        self.time(self.first_shown)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0 as f64 / 10.0)
    }
}

/// Adds a value to a list in order of time. Only the last value of any one moment is kept.
pub fn record<T: PartialEq>(track: &mut Vec<(Time, T)>, now: Time, value: T) {
    track.pop_if(|(at, _)| *at == now);
    if track.last().is_none_or(|(_, last)| *last != value) {
        track.push((now, value));
    }
}

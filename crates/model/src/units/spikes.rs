//! A disk's occasional slow fsyncs, written `3s every 20s`.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{format_duration, parse_duration};
use crate::input_error::excerpt;
use crate::{InputError, limits};

/// They come at random moments, however busy the disk is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Spikes {
    /// How long an fsync takes if it meets one.
    #[serde(rename = "length_ms", with = "crate::millis")]
    pub length: Duration,
    /// The mean time from one to the next.
    #[serde(rename = "every_ms", with = "crate::millis")]
    pub every: Duration,
}

impl Spikes {
    /// `fsync` is the usual time, where it is given together with the spikes.
    pub(crate) fn check(self, fsync: Option<Duration>) -> Result<(), InputError> {
        let (spike, interval) = ("a spike", "the interval between spikes");
        limits::no_longer(spike, limits::interval(spike, self.length)?, limits::DELAY)?;
        let every = limits::interval(interval, self.every)?;
        limits::no_longer(interval, every, limits::SIMULATED_TIME)?;
        let Some(fsync) = fsync.filter(|&fsync| fsync > self.length) else { return Ok(()) };
        let [length, fsync] = [self.length, fsync].map(format_duration);
        Err(InputError::new(format!("a spike of {length} is shorter than the fsync of {fsync}"))
            .with_help("`fsync` is the usual time, and `spikes` the longer one"))
    }

    /// The longest that an fsync can take on a disk that usually takes `fsync`.
    pub fn slowest_fsync(spikes: Option<Self>, fsync: Duration) -> Duration {
        spikes.map_or(fsync, |spikes| spikes.length.max(fsync))
    }
}

impl FromStr for Spikes {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let Some(at) = text.to_ascii_lowercase().find("every") else {
            return Err(InputError::new(format!("the spikes {} have no interval", excerpt(text)))
                .with_help("write them like `3s every 20s`"));
        };
        let (length, every) = (&text[..at], &text[at + "every".len()..]);
        Ok(Self { length: parse_duration(length)?, every: parse_duration(every)? })
    }
}

impl fmt::Display for Spikes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} every {}", format_duration(self.length), format_duration(self.every))
    }
}

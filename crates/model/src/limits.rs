//! How much input is accepted. Each limit is far above real use, and is checked before any run.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::time::Duration;

use crate::InputError;
use crate::units::{Bandwidth, Rate, Size, format_duration};

/// Any file. The JSON that describes 5,000 Kubernetes nodes takes about half of this.
pub(crate) const FILE_BYTES: usize = 128 << 20;
/// A scenario or a topology.
pub(crate) const DOCUMENT_BYTES: usize = 8 << 20;
/// `[`, `{`, `,` and `.` in a topology. Each may open a value that takes a kilobyte to parse.
pub(crate) const PUNCTUATION: usize = 500_000;
/// The longest DNS name.
pub const NAME_CHARS: usize = 253;
/// Voters and learners, those that a scenario adds included.
pub const MEMBERS: usize = 64;
/// Machines in a topology, workers included.
pub const NODES: usize = 20_000;
pub(crate) const SITES: usize = 64;
pub(crate) const LINKS: usize = SITES * (SITES - 1) / 2;
pub(crate) const DOMAINS: usize = 20_000;
/// Domains within domains.
pub const NESTING: usize = 32;
pub(crate) const STEPS: usize = 100_000;
/// All the waits and expectations of a scenario together, and so any one duration.
pub const SIMULATED_TIME: Duration = Duration::from_secs(30 * 24 * 3600);
/// A round trip, its jitter, an fsync or a spike.
pub const DELAY: Duration = Duration::from_secs(3600);
/// In millionths of the true rate.
pub(crate) const CLOCK_RATE: RangeInclusive<u32> = 100_000..=10_000_000;
/// Writes that are sent in one instant.
pub(crate) const BURST: u64 = 10_000;
/// Of a virtual address.
pub const LEASE: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_secs(600);
pub const PROBE_EVERY: RangeInclusive<Duration> =
    Duration::from_millis(20)..=Duration::from_secs(10);
/// Whatever repeats must let simulated time pass in between.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(1);
/// etcd's own limit.
pub const ELECTION: Duration = Duration::from_secs(50);
pub(crate) const WRITE_RATE: Rate = Rate { per_thousand_seconds: 10_000 * 1000 };
/// The background load over a whole scenario.
pub(crate) const REQUESTS: u64 = 50_000_000;
/// The store, or its quota.
pub const DATA: Size = Size { bytes: 1 << 40 };
/// etcd refuses a request above 1.5 MiB, which counts the key and a header too.
pub(crate) const VALUE: Size = Size { bytes: 1535 << 10 };
/// The values that one run writes under `value-size`, times the members that keep each in memory.
pub const STORED_VALUES: Size = Size { bytes: 1 << 30 };
/// At this speed the largest store still crosses a link in under 2^64 nanoseconds.
pub(crate) const LOWEST_BANDWIDTH: Bandwidth = Bandwidth { bits_per_second: 1000 };
pub(crate) const MTU: u32 = 65_535;

/// Refuses a count or a quantity that is past its limit.
pub fn at_most<T: PartialOrd + Display>(what: &str, value: T, limit: T) -> Result<T, InputError> {
    if value > limit {
        return Err(over(what, value, limit));
    }
    Ok(value)
}

pub(crate) fn no_longer(
    what: &str,
    value: Duration,
    limit: Duration,
) -> Result<Duration, InputError> {
    if value > limit {
        return Err(over(what, format_duration(value), format_duration(limit)));
    }
    Ok(value)
}

fn over<T: Display>(what: &str, value: T, limit: T) -> InputError {
    InputError::new(format!("{what}: {value} is over the limit of {limit}"))
}

pub(crate) fn interval(what: &str, value: Duration) -> Result<Duration, InputError> {
    if value < SHORTEST_INTERVAL {
        let shortest = format_duration(SHORTEST_INTERVAL);
        return Err(InputError::new(format!("{what} must be at least {shortest}")));
    }
    Ok(value)
}

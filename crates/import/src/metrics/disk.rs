//! A member's fsync times, as a usual time and spikes.

use std::time::Duration;

use quorumlab_model::limits;
use quorumlab_model::units::Spikes;

use super::histogram::{Bucket, Histogram, rounded};

/// A bucket holds spikes if it begins at this many times the usual fsync. Whatever is quicker lies
/// within the margin of ten fsyncs that `tune` leaves anyway.
const TIMES_THE_USUAL: f64 = 4.0;
/// Nor is anything quicker than this a spike: every disk has such a tail, and no timeout feels it.
const SHORTEST_SPIKE: f64 = 0.032;

#[derive(Clone, Copy, Debug)]
pub struct Disk {
    pub fsync: Duration,
    pub spikes: Option<Spikes>,
    /// The last bucket's edge, if an fsync was slower than that, by nobody knows how much.
    pub beyond: Option<Duration>,
}

impl Disk {
    /// `age` is the time in seconds over which the fsyncs were counted. `None` if there was none.
    pub fn of(fsyncs: &Histogram, age: f64) -> Option<Self> {
        let fsync = fsyncs.typical()?;
        let slowest = fsyncs.buckets.last()?;
        let threshold = (TIMES_THE_USUAL * fsync.as_secs_f64()).max(SHORTEST_SPIKE);
        // Spikes have one length, which is the worst. Far shorter ones would overstate its rate.
        let is_alike = |bucket: &&Bucket| bucket.from >= threshold && bucket.to >= slowest.from;
        let count: f64 = fsyncs.buckets.iter().filter(is_alike).map(|it| it.count).sum();
        let spikes = (count > 0.0).then(|| Spikes {
            length: rounded(longest(fsyncs, slowest), limits::DELAY),
            every: Duration::from_secs_f64(
                (age / count).round().clamp(1.0, limits::SIMULATED_TIME.as_secs_f64()),
            ),
        });
        let beyond = slowest.to.is_infinite().then(|| rounded(slowest.from, limits::DELAY));
        Some(Self { fsync, spikes, beyond })
    }
}

/// The upper edge of the slowest bucket, unless the sum of all the times rules that much out. The
/// last bucket has no edge, and is taken to double as the others do.
fn longest(fsyncs: &Histogram, slowest: &Bucket) -> f64 {
    let least: f64 = fsyncs.buckets.iter().map(|bucket| bucket.from * bucket.count).sum();
    let edge = if slowest.to.is_finite() { slowest.to } else { 2.0 * slowest.from };
    edge.min(slowest.from + (fsyncs.sum - least).max(0.0))
}

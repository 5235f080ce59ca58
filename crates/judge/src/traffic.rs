//! How much the clients send, which matters once writes are large or batches small.

use std::time::Duration;

use quorumlab_model::Settings;
use quorumlab_model::limits::PROBE_EVERY;
use quorumlab_model::settings::Tuning;
use quorumlab_model::units::Bandwidth;

const USUAL_PROBE_INTERVAL: Duration = *PROBE_EVERY.start();
const LONGEST_PROBE_INTERVAL: Duration = Duration::from_millis(500);
/// What a member is sent in one usual interval, at most.
const PROBE_BYTES: u64 = 8 << 10;

/// Large probes go less often, or they would swamp the cluster that they measure.
pub(crate) fn probe_interval(settings: &Settings) -> Duration {
    let intervals = settings.value_size.bytes.div_ceil(PROBE_BYTES).max(1);
    (USUAL_PROBE_INTERVAL * intervals as u32).min(LONGEST_PROBE_INTERVAL).max(settings.probe_every)
}

/// Whether the values of the background writes, and of probes through this many machines, could
/// fill half of a path. The wait in its queue then has no bound.
pub fn may_congest(settings: &Settings, machines: usize, bandwidth: Bandwidth) -> bool {
    let bits_per_second =
        8.0 * settings.value_size.bytes as f64 * writes_a_second(settings, machines);
    2.0 * bits_per_second > bandwidth.bits_per_second as f64
}

/// Whether those writes could come faster than a follower takes them, at one batch a round trip.
pub fn may_outrun_batches(settings: &Settings, machines: usize, round_trip: Duration) -> bool {
    let shared = settings.shared_requests.per_thousand_seconds as f64 / 1000.0;
    let meanwhile = (writes_a_second(settings, machines) + shared)
        * (round_trip + settings.fsync).as_secs_f64();
    settings.tuning.get(&Tuning::MaxPayloadEntries).is_some_and(|batch| meanwhile > *batch as f64)
}

fn writes_a_second(settings: &Settings, machines: usize) -> f64 {
    let background = settings.writes.per_thousand_seconds as f64 / 1000.0;
    background + machines as f64 / probe_interval(settings).as_secs_f64()
}

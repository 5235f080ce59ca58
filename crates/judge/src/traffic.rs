//! How much the clients send, which matters once `value-size` makes their writes large.

use std::time::Duration;

use quorumlab_model::Settings;
use quorumlab_model::units::Bandwidth;

const USUAL_PROBE_INTERVAL: Duration = Duration::from_millis(20);
const LONGEST_PROBE_INTERVAL: Duration = Duration::from_millis(500);
/// What a member is sent in one usual interval, at most.
const PROBE_BYTES: u64 = 8 << 10;

/// Large probes go less often, or they would swamp the cluster that they measure.
pub(crate) fn probe_interval(settings: &Settings) -> Duration {
    let intervals = settings.value_size.bytes.div_ceil(PROBE_BYTES).max(1);
    (USUAL_PROBE_INTERVAL * intervals as u32).min(LONGEST_PROBE_INTERVAL)
}

/// Whether the values of the background writes, and of probes through this many machines, could
/// fill half of a path. The wait in its queue then has no bound.
pub fn may_congest(settings: &Settings, machines: usize, bandwidth: Bandwidth) -> bool {
    let background = settings.writes.per_thousand_seconds as f64 / 1000.0;
    let probes = machines as f64 / probe_interval(settings).as_secs_f64();
    let bits_per_second = 8.0 * settings.value_size.bytes as f64 * (background + probes);
    2.0 * bits_per_second > bandwidth.bits_per_second as f64
}

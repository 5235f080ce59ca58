//! What is counted and timed from one action to the next.

use std::collections::BTreeMap;
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::units::Share;

#[derive(Default)]
pub struct Metrics {
    pub elections: u64,
    pub controller_restarts: u64,
    writes: BTreeMap<Name, Writes>,
}

/// The background writes through one member that were answered.
#[derive(Default)]
struct Writes {
    /// How many committed at each latency.
    latencies: BTreeMap<Duration, u64>,
    failed: u64,
}

/// Four significant digits, so that a long run fills a bounded number of buckets.
fn bucket(latency: Duration) -> Duration {
    let micros = latency.as_micros() as u64;
    let unit = 10_u64.pow(micros.max(1).ilog10().saturating_sub(3));
    Duration::from_micros(micros / unit * unit)
}

impl Metrics {
    /// `latency` is `None` for a write that failed.
    pub fn add_write(&mut self, via: Name, latency: Option<Duration>) {
        let writes = self.writes.entry(via).or_default();
        match latency {
            Some(latency) => *writes.latencies.entry(bucket(latency)).or_default() += 1,
            None => writes.failed += 1,
        }
    }

    fn through(&self, members: &[Name]) -> impl Iterator<Item = &Writes> {
        members.iter().filter_map(|member| self.writes.get(member))
    }

    pub fn median_latency(&self, members: &[Name]) -> Option<Duration> {
        let mut buckets: Vec<_> = self.through(members).flat_map(|it| &it.latencies).collect();
        buckets.sort_unstable();
        let half = buckets.iter().map(|(_, count)| **count).sum::<u64>().div_ceil(2);
        let mut seen = 0;
        buckets.into_iter().find_map(|(&latency, count)| {
            seen += count;
            (seen >= half).then_some(latency)
        })
    }

    pub fn success(&self, members: &[Name]) -> Option<Share> {
        let committed: u64 = self.through(members).flat_map(|it| it.latencies.values()).sum();
        let failed: u64 = self.through(members).map(|writes| writes.failed).sum();
        let per_million = (committed * 1_000_000).checked_div(committed + failed)?;
        Some(Share { per_million: per_million as u32 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pools_the_members_asked_for() {
        let mut metrics = Metrics::default();
        for (via, micros) in [("a1", 1_000), ("a1", 165_432), ("a2", 170_000), ("b1", 5)] {
            metrics.add_write(via.into(), Some(Duration::from_micros(micros)));
        }
        metrics.add_write("a2".into(), None);
        let site = ["a1".into(), "a2".into()];
        assert_eq!(metrics.median_latency(&site), Some(Duration::from_micros(165_400)));
        assert_eq!(metrics.success(&site), Some(Share { per_million: 750_000 }));
        assert_eq!(metrics.median_latency(&["c1".into()]), None);
        assert_eq!(metrics.success(&["c1".into()]), None);
    }
}

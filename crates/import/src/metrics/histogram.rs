//! A histogram of times. Each of etcd's buckets ends at twice the time of the one before.

use std::time::Duration;

use quorumlab_model::{InputError, limits};

use super::text::{Sample, Scrape, cut_short};

/// In seconds.
#[derive(Clone, Copy)]
pub struct Bucket {
    pub from: f64,
    /// Infinite for the last.
    pub to: f64,
    pub count: f64,
}

pub struct Histogram {
    /// Those that hold anything, quickest first.
    pub buckets: Vec<Bucket>,
    pub count: f64,
    pub sum: f64,
}

impl Histogram {
    /// From the samples of this metric that `belongs` picks.
    pub fn read(
        scrape: &Scrape,
        name: &str,
        belongs: impl Fn(&Sample) -> bool,
    ) -> Result<Self, InputError> {
        let lacks = |what: &str| cut_short(scrape.last_line, &format!("{name} lacks {what}"));
        let (mut buckets, mut from, mut count) = (Vec::new(), 0.0, 0.0);
        for sample in scrape.all(&format!("{name}_bucket")).filter(|it| belongs(it)) {
            let to = sample.label("le").and_then(|edge| edge.parse().ok()).filter(|&to| to > from);
            let to = to.filter(|_| sample.value.is_finite() && sample.value >= count);
            let to = to.ok_or_else(|| cut_short(sample.line, "this bucket is out of order"))?;
            if sample.value > count {
                buckets.push(Bucket { from, to, count: sample.value - count });
            }
            (from, count) = (to, sample.value);
        }
        if from.is_finite() {
            return Err(lacks(if from > 0.0 { "its last bucket" } else { "its buckets" }));
        }
        let sum = scrape.all(&format!("{name}_sum")).find(|it| belongs(it)).map(|it| it.value);
        let sum =
            sum.filter(|sum| (0.0..f64::MAX).contains(sum)).ok_or_else(|| lacks("its sum"))?;
        Ok(Self { buckets, count, sum })
    }

    /// The mean, which is exact, held within the bucket of the median, which outliers cannot move.
    pub fn typical(&self) -> Option<Duration> {
        let mut below = 0.0;
        let median = self.buckets.iter().find(|bucket| {
            below += bucket.count;
            2.0 * below >= self.count
        })?;
        Some(rounded((self.sum / self.count).clamp(median.from, median.to), limits::DELAY))
    }
}

/// Up to two figures, since the buckets allow no more.
pub fn rounded(seconds: f64, longest: Duration) -> Duration {
    let micros = ((seconds * 1e6) as u64).min(longest.as_micros() as u64);
    let step = 10_u64.pow(micros.checked_ilog10().unwrap_or(0).saturating_sub(1));
    Duration::from_micros(micros.next_multiple_of(step)).min(longest)
}

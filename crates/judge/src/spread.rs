//! How a measured time varied from seed to seed.

use std::time::Duration;

/// Each figure is one of the samples, chosen by nearest rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spread {
    pub min: Duration,
    pub median: Duration,
    pub p99: Duration,
    pub max: Duration,
}

impl Spread {
    /// `None` if there are no samples.
    pub fn of(samples: impl IntoIterator<Item = Duration>) -> Option<Self> {
        let mut sorted: Vec<_> = samples.into_iter().collect();
        sorted.sort_unstable();
        let percentile = |percent: usize| sorted[(sorted.len() * percent).div_ceil(100) - 1];
        let (&min, &max) = (sorted.first()?, sorted.last()?);
        Some(Self { min, median: percentile(50), p99: percentile(99), max })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_unsorted_samples() {
        let spread = Spread::of((1..=200).rev().map(Duration::from_secs)).unwrap();
        let figures = [spread.min, spread.median, spread.p99, spread.max];
        assert_eq!(figures.map(|figure| figure.as_secs()), [1, 100, 198, 200]);
    }

    #[test]
    fn needs_one_sample() {
        assert_eq!(Spread::of([]), None);
        assert_eq!(Spread::of([Duration::MAX]).unwrap().median, Duration::MAX);
    }
}

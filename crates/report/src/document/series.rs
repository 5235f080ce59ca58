//! Measured times, ready to plot.

use std::time::Duration;

use quorumlab_judge::outcome::Measure;
use quorumlab_judge::summary::StepSummary;
use serde::Serialize;

use crate::json::millis;

/// More dots than this cannot be told apart.
const MOST_VALUES: usize = 501;

#[derive(Clone, Debug, Serialize)]
pub struct Series {
    label: String,
    /// In ascending order. A longer list is thinned to evenly spaced quantiles.
    values: Vec<f64>,
    /// The runs in which it failed or was not reached, and all the runs.
    missed: Option<(u64, u64)>,
    /// The share of the runs that gave a value.
    share: f64,
}

impl Series {
    pub(crate) fn new(label: impl Into<String>, times: impl IntoIterator<Item = Duration>) -> Self {
        let mut values: Vec<_> = times.into_iter().map(millis).collect();
        values.sort_by(f64::total_cmp);
        if values.len() > MOST_VALUES {
            let quantile = |rank| values[rank * (values.len() - 1) / (MOST_VALUES - 1)];
            values = (0..MOST_VALUES).map(quantile).collect();
        }
        Self { label: label.into(), values, missed: None, share: 1.0 }
    }

    /// The times that a step measured, if it measures times.
    pub fn of_step(label: impl Into<String>, step: &StepSummary, runs: u64) -> Self {
        let times = step.measures.iter().filter_map(|measure| match measure {
            Measure::Elapsed(time) | Measure::Latency(time) => Some(*time),
            Measure::Count(_) | Measure::Share(_) => None,
        });
        let missed = (step.held < runs).then_some((runs - step.held, runs));
        let share = step.measures.len() as f64 / runs.max(1) as f64;
        Self { missed, share, ..Self::new(label, times) }
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_the_extremes_and_the_median() {
        let Series { values, .. } = Series::new("", (0..=10_000).rev().map(Duration::from_millis));
        assert_eq!((values.len(), values[0], values[250], values[500]), (501, 0.0, 5e3, 1e4));
    }
}

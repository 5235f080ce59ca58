//! A progress bar on standard error, when that is a terminal.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};
use quorumlab_judge::{Engine, EngineError, Lab, Setup};

use crate::logging;

/// Counts `total` of `unit`, such as "runs". It vanishes when dropped.
pub fn bar(total: u64, unit: &'static str) -> ProgressBar {
    styled(total, unit, "{bar:40} {pos}/{len} {prefix}{msg}, {eta} left")
}

/// As `bar`, where the total is not known.
pub fn counter(unit: &'static str) -> ProgressBar {
    styled(u64::MAX, unit, "{pos} {prefix} in {elapsed}")
}

fn styled(total: u64, unit: &'static str, template: &str) -> ProgressBar {
    if logging::directives().is_some() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template(template).expect("the template is well formed");
    ProgressBar::new(total)
        .with_style(style)
        .with_prefix(unit)
        .with_finish(ProgressFinish::AndClear)
}

/// Shows the time that its runs have covered beside a bar, which so moves during one long run.
pub struct Timed<'a> {
    lab: &'a dyn Lab,
    bar: &'a ProgressBar,
    micros: AtomicU64,
}

impl<'a> Timed<'a> {
    pub fn new(lab: &'a dyn Lab, bar: &'a ProgressBar) -> Self {
        Self { lab, bar, micros: AtomicU64::default() }
    }
}

impl Lab for Timed<'_> {
    fn open(&self, setup: &Setup) -> Result<Box<dyn Engine>, EngineError> {
        self.lab.open(setup)
    }

    fn time_passed(&self, time: Duration) {
        let micros = time.as_micros() as u64;
        let total =
            Duration::from_micros(micros + self.micros.fetch_add(micros, Ordering::Relaxed));
        self.bar.set_message(format!(", {} s of cluster time", HumanCount(total.as_secs())));
    }
}

#[cfg(test)]
mod tests {
    use quorumlab_judge::{RunOptions, run};
    use quorumlab_model::Plan;
    use quorumlab_sim::Simulator;

    use super::*;

    #[test]
    fn a_run_moves_the_bar_before_it_ends() {
        let (simulator, bar) = (Simulator::default(), ProgressBar::hidden());
        let plan = Plan::self_contained("cluster 1\nset writes 0/s\nwait 100s", &[]).unwrap();
        run(&Timed::new(&simulator, &bar), &plan, 0, RunOptions::default()).unwrap();
        assert_eq!(bar.message(), ", 100 s of cluster time");
    }
}

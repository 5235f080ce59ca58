//! The sentences and cells that the reports of `compare` share.

use quorumlab_judge::summary::StepSummary;

use super::{Comparison, Pair};
use crate::run::{Run, Status, expectations};
use crate::text::count;

pub fn tally(comparison: &Comparison) -> String {
    let [agree, differ, skipped] = [Some(true), Some(false), None].map(|it| comparison.count(it));
    format!("{agree} agree, {differ} differ, {skipped} skipped")
}

pub fn method(comparison: &Comparison) -> String {
    let version = comparison.etcd_version;
    format!(
        "etcd {version} against the simulator with behaviour etcd and etcd-version {version}. \
         Both have each scenario's timeouts and pre-vote. Figures are medians."
    )
}

/// The headings of the simulator's column and of etcd's.
pub fn engines(Pair { sim, etcd }: &Pair) -> [String; 2] {
    [
        format!("simulator, {}", count(sim.summary.seeds, "seed")),
        format!("etcd, {}", count(etcd.summary.seeds, "run")),
    ]
}

pub fn outcome(run: &Run) -> &'static str {
    match run.status() {
        Status::Passed => "passes",
        Status::Failed => "fails",
        Status::Broken => "breaks an invariant",
        Status::Skipped => "is skipped",
    }
}

pub fn cell(step: &StepSummary, runs: u64) -> String {
    let verdict = match step.ran - step.held {
        _ if step.passed(runs) => "ok".into(),
        0 => "not run".into(),
        failed if failed == runs => "FAILED".into(),
        failed => format!("FAILED in {failed}"),
    };
    match expectations::ranks(&step.measures) {
        Some([_, median, ..]) => format!("{verdict}, {}", expectations::shown(median)),
        None => verdict,
    }
}

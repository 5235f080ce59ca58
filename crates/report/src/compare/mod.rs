//! The result of `quorumlab compare`, and its reports.

mod document;
mod json;

use quorumlab_judge::summary::StepSummary;
use quorumlab_model::scenario::Step;
use quorumlab_model::settings::EtcdVersion;

pub use self::document::document;
pub use self::json::json;
use crate::run::{Run, Status};

#[derive(Clone, Debug)]
pub struct Comparison {
    pub etcd_version: EtcdVersion,
    pub scenarios: Vec<Pair>,
}

/// One scenario on both engines. If etcd cannot run it, neither did.
#[derive(Clone, Debug)]
pub struct Pair {
    pub sim: Run,
    pub etcd: Run,
}

/// One step on both engines. Each side's `measures` has a sample for each run.
struct Row<'a> {
    step: &'a Step,
    sim: &'a StepSummary,
    etcd: &'a StepSummary,
    /// It held in every run on both, or on neither.
    agrees: bool,
}

impl Comparison {
    /// Where every scenario was skipped, nothing has agreed.
    pub fn agrees(&self) -> bool {
        self.count(Some(true)) > 0 && self.count(Some(false)) == 0
    }

    fn count(&self, agrees: Option<bool>) -> usize {
        self.scenarios.iter().filter(|pair| pair.agrees() == agrees).count()
    }
}

impl Pair {
    /// `None` if it was skipped.
    fn agrees(&self) -> Option<bool> {
        let alike = self.sim.status() == self.etcd.status() && self.rows().all(|row| row.agrees);
        (self.etcd.status() != Status::Skipped).then_some(alike)
    }

    /// Every expectation, and any other step that a cluster refused unexpectedly.
    fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let (simulated, real) = (&self.sim.summary, &self.etcd.summary);
        let steps =
            self.sim.plan.scenario.steps.iter().zip(simulated.steps.iter().zip(&real.steps));
        steps.filter_map(|(step, (sim, etcd))| {
            let agrees = sim.passed(simulated.seeds) == etcd.passed(real.seeds);
            let shown = sim.is_expectation || sim.held < sim.ran || etcd.held < etcd.ran;
            (shown && real.seeds > 0).then_some(Row { step: &step.value, sim, etcd, agrees })
        })
    }
}

//! The result of `quorumlab compare`, and its reports.

mod document;
mod json;

use quorumlab_judge::summary::StepSummary;
use quorumlab_model::scenario::Step;
use quorumlab_model::settings::EtcdVersion;

pub use self::document::{document, progress_line};
pub use self::json::json;
use crate::run::{Run, Status};

#[derive(Clone, Debug)]
pub struct Comparison {
    pub etcd_version: EtcdVersion,
    /// A scenario that differs is decided by the majority of this many attempts on etcd.
    pub best_of: usize,
    pub scenarios: Vec<Pair>,
    /// The warning that the machine was too busy for etcd's timings, if it was.
    pub busy: Option<String>,
}

/// One scenario on both engines. If etcd cannot run it, neither did.
#[derive(Clone, Debug)]
pub struct Pair {
    pub sim: Run,
    /// The attempt that stands for the verdict.
    pub etcd: Run,
    pub case: Option<Case>,
    attempts: usize,
    /// The attempts that differed from the simulator.
    dissent: Vec<Run>,
}

/// A generated scenario.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub number: u64,
    pub saved: bool,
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

    fn compared(&self) -> usize {
        self.scenarios.len() - self.count(None)
    }

    /// The share of those compared that agree, if any were.
    fn agreement(&self) -> Option<f64> {
        (self.compared() > 0).then(|| self.count(Some(true)) as f64 / self.compared() as f64)
    }

    fn agreed_at_once(&self) -> usize {
        let agreeing = self.scenarios.iter().filter(|pair| pair.agrees() == Some(true));
        agreeing.filter(|pair| pair.dissent.is_empty()).count()
    }
}

impl Pair {
    pub fn new(sim: Run, etcd: Run) -> Self {
        let mut pair = Self { sim, etcd, case: None, attempts: 1, dissent: Vec::new() };
        pair.dissent.extend((pair.agrees() == Some(false)).then(|| pair.etcd.clone()));
        pair
    }

    /// `None` if it was skipped.
    pub fn agrees(&self) -> Option<bool> {
        let alike = self.sim.status() == self.etcd.status() && self.rows().all(|row| row.agrees);
        (self.etcd.status() != Status::Skipped).then_some(alike)
    }

    /// Whether it differs, and further attempts could still outvote that. A tie differs, and a
    /// broken invariant is never put down to chance.
    pub fn wants_repeat(&self, best_of: usize) -> bool {
        let broken = [&self.sim, &self.etcd].iter().any(|run| run.status() == Status::Broken);
        self.agrees() == Some(false) && !broken && 2 * self.dissent.len() < best_of
    }

    pub fn add_attempt(&mut self, etcd: Run, best_of: usize) {
        let attempt = Self::new(self.sim.clone(), etcd);
        self.attempts += 1;
        self.dissent.extend(attempt.dissent);
        let outvoted = 2 * (self.attempts - self.dissent.len()) > best_of;
        if outvoted || attempt.etcd.status() == Status::Broken {
            self.etcd = attempt.etcd;
        }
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

#[cfg(test)]
mod tests {
    use quorumlab_judge::Summary;
    use quorumlab_judge::outcome::{Measure, Violation};
    use quorumlab_model::Plan;

    use super::*;
    use crate::Replay;
    use Status::{Broken, Failed, Passed};

    fn run(status: Status) -> Run {
        let plan = Plan::self_contained("cluster 3\nexpect elections = 0\n", &[]).unwrap();
        let mut summary = Summary { seeds: 1, ..Summary::new(&plan) };
        (summary.steps[0].ran, summary.steps[0].held) = (1, u64::from(status == Passed));
        summary.failed_seeds.extend((status != Passed).then_some(0));
        let violation = Violation {
            invariant: "any",
            at: Default::default(),
            detail: "".into(),
            exhibits: Vec::new(),
        };
        summary.violations.extend((status == Broken).then_some((0, violation)));
        let replay = Replay::new("run", "x", []);
        Run { plan, etcd: None, first_seed: 0, skipped: None, summary, recorded: None, replay }
    }

    /// Whether it agrees with a simulator that passes, and after how many of these attempts.
    fn decide(best_of: usize, attempts: &[Status]) -> (Option<bool>, usize) {
        let mut pair = Pair::new(run(Passed), run(attempts[0]));
        while pair.wants_repeat(best_of) {
            pair.add_attempt(run(attempts[pair.attempts]), best_of);
        }
        (pair.agrees(), pair.attempts)
    }

    #[test]
    fn a_difference_stands_unless_most_attempts_agree() {
        assert_eq!(decide(3, &[Passed]), (Some(true), 1));
        assert_eq!(decide(1, &[Failed]), (Some(false), 1));
        assert_eq!(decide(2, &[Failed]), (Some(false), 1));
        assert_eq!(decide(3, &[Failed, Failed]), (Some(false), 2));
        assert_eq!(decide(3, &[Failed, Passed, Failed]), (Some(false), 3));
        assert_eq!(decide(3, &[Failed, Passed, Passed]), (Some(true), 3));
    }

    #[test]
    fn a_page_keeps_the_failed_runs_in_sight_and_warns_of_a_busy_machine() {
        let mut half = run(Failed);
        half.summary.seeds = 2;
        let step = &mut half.summary.steps[0];
        (step.ran, step.held, step.measures) = (2, 1, vec![Measure::Elapsed(Default::default())]);
        let comparison = Comparison {
            etcd_version: EtcdVersion(3, 5, 16),
            best_of: 1,
            scenarios: vec![Pair::new(run(Failed), half)],
            busy: Some("the machine was busy".into()),
        };
        let page = serde_json::to_string(&document(&comparison).sections).unwrap();
        for part in
            ["the machine was busy", r#""agree"],"good":null"#, r#""missed":[1,2],"share":0.5"#]
        {
            assert!(page.contains(part), "{part} is not in {page}");
        }
    }

    #[test]
    fn a_broken_invariant_is_never_outvoted() {
        assert_eq!(decide(5, &[Broken]), (Some(false), 1));
        assert_eq!(decide(5, &[Failed, Broken]), (Some(false), 2));
    }
}

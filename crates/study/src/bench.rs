//! Where `check`, `sizes` and `tune` run the scenarios that they write.

use std::ops::Range;
use std::sync::Mutex;
use std::time::Duration;

use quorumlab_judge::outcome::{RunError, RunOptions, Violation};
use quorumlab_judge::{Lab, Outcome, run};
use quorumlab_model::scenario::Located;
use quorumlab_model::{Plan, Scenario, Setting};
use rayon::prelude::*;

/// A study learns how much there is to do as it goes.
#[derive(Clone, Copy, Debug)]
pub enum Progress {
    Planned { runs: u64 },
    Ran,
}

/// What a study ran, and what broke on the way.
#[derive(Clone, Debug, Default)]
pub struct Effort {
    pub runs: u64,
    pub simulated: Duration,
    /// The first of each scenario, in the order of their names.
    pub breaches: Vec<Breach>,
}

/// An invariant that broke, with the scenario exactly as it ran.
#[derive(Clone, Debug)]
pub struct Breach {
    pub scenario: Scenario,
    pub seed: u64,
    pub violation: Violation,
}

impl Breach {
    /// The name under which it is saved.
    pub fn file_name(&self) -> String {
        format!("broken-{}", self.scenario.source.name)
    }

    /// The scenario, set to run the seed that broke it.
    pub fn pinned_scenario(&self) -> Scenario {
        let mut scenario = self.scenario.clone();
        scenario.settings.push(Located { value: Setting::Seed(self.seed), line: 0, bytes: 0..0 });
        scenario
    }
}

pub struct Bench<'a> {
    pub(crate) lab: &'a dyn Lab,
    pub(crate) seeds: Range<u64>,
    on_progress: &'a (dyn Fn(Progress) + Sync),
    effort: Mutex<Effort>,
}

impl<'a> Bench<'a> {
    pub fn new(
        lab: &'a dyn Lab,
        seeds: Range<u64>,
        on_progress: &'a (dyn Fn(Progress) + Sync),
    ) -> Self {
        Self { lab, seeds, on_progress, effort: Mutex::default() }
    }

    /// Everything that has run so far. It does not depend on the number of threads.
    pub fn effort(&self) -> Effort {
        let mut effort = self.effort.lock().expect("no thread panics with the lock").clone();
        effort.breaches.sort_by_key(|breach| (breach.scenario.source.name.clone(), breach.seed));
        effort
    }

    /// The first three seeds, for questions whose answer is a yes or a no and not a time.
    pub(crate) fn few_seeds(&self) -> Range<u64> {
        self.seeds.start..self.seeds.end.min(self.seeds.start.saturating_add(3))
    }

    /// The outcomes of each plan, in the order of the seeds.
    pub(crate) fn run_all(
        &self,
        plans: &[Plan],
        seeds: Range<u64>,
    ) -> Result<Vec<Vec<Outcome>>, RunError> {
        let runs = (seeds.end - seeds.start).saturating_mul(plans.len() as u64);
        (self.on_progress)(Progress::Planned { runs });
        let outcomes: Vec<_> = plans.par_iter().map(|plan| self.run(plan, seeds.clone())).collect();
        outcomes.into_iter().collect()
    }

    fn run(&self, plan: &Plan, seeds: Range<u64>) -> Result<Vec<Outcome>, RunError> {
        let outcomes: Vec<_> = seeds
            .into_par_iter()
            .map(|seed| run(self.lab, plan, seed, RunOptions::default()))
            .inspect(|_| (self.on_progress)(Progress::Ran))
            .collect();
        // Gathered first, so that the error does not depend on which thread was quicker.
        let outcomes = outcomes.into_iter().collect::<Result<Vec<_>, _>>()?;
        let breach = outcomes.iter().find_map(|outcome| {
            let violation = outcome.violations.first()?.clone();
            Some(Breach { scenario: plan.scenario.clone(), seed: outcome.seed, violation })
        });
        let simulated = outcomes.iter().map(|outcome| outcome.simulated).sum();
        self.add(Effort {
            runs: outcomes.len() as u64,
            simulated,
            breaches: Vec::from_iter(breach),
        });
        Ok(outcomes)
    }

    pub(crate) fn add(&self, more: Effort) {
        let mut effort = self.effort.lock().expect("no thread panics with the lock");
        effort.runs += more.runs;
        effort.simulated += more.simulated;
        effort.breaches.extend(more.breaches);
    }
}

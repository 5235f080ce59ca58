//! Where `check`, `sizes` and `tune` run the scenarios that they write.

use std::ops::Range;
use std::sync::Mutex;
use std::time::Duration;

use quorumlab_judge::outcome::{RunError, RunOptions, Violation};
use quorumlab_judge::{Lab, run};
use quorumlab_model::scenario::Located;
use quorumlab_model::{Plan, Scenario, Setting};
use rayon::prelude::*;

use crate::script::Readings;

/// Whole outcomes are large, so a scenario's seeds run this many at a time.
const OUTCOMES_HELD: usize = 1024;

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

    pub fn seed_count(&self) -> u64 {
        self.seeds.end - self.seeds.start
    }

    /// The first three seeds, for questions whose answer is a yes or a no and not a time.
    pub(crate) fn few_seeds(&self) -> Range<u64> {
        self.seeds.start..self.seeds.end.min(self.seeds.start.saturating_add(3))
    }

    /// For long runs whose worst case is staged, and not left to the seed.
    pub(crate) fn first_seed(&self) -> Range<u64> {
        self.seeds.start..self.seeds.end.min(self.seeds.start.saturating_add(1))
    }

    /// The readings of each plan, in the order of the seeds.
    pub(crate) fn run_all(
        &self,
        plans: &[Plan],
        seeds: Range<u64>,
    ) -> Result<Vec<Vec<Readings>>, RunError> {
        let runs = (seeds.end - seeds.start).saturating_mul(plans.len() as u64);
        (self.on_progress)(Progress::Planned { runs });
        let each: Vec<_> = plans.par_iter().map(|plan| self.run(plan, seeds.clone())).collect();
        each.into_iter().collect()
    }

    fn run(&self, plan: &Plan, mut seeds: Range<u64>) -> Result<Vec<Readings>, RunError> {
        let (mut readings, mut effort) = (Vec::new(), Effort::default());
        while !seeds.is_empty() {
            let batch: Vec<_> = seeds.by_ref().take(OUTCOMES_HELD).collect();
            // Gathered first, so that the error does not depend on which thread was quicker.
            let outcomes: Vec<_> = batch
                .into_par_iter()
                .map(|seed| run(self.lab, plan, seed, RunOptions::default()))
                .inspect(|_| (self.on_progress)(Progress::Ran))
                .collect();
            for outcome in outcomes {
                let outcome = outcome?;
                readings.push(Readings::of(&outcome));
                effort.runs += 1;
                effort.simulated += outcome.simulated;
                if let Some(violation) = outcome.violations.into_iter().next()
                    && effort.breaches.is_empty()
                {
                    let scenario = plan.scenario.clone();
                    effort.breaches.push(Breach { scenario, seed: outcome.seed, violation });
                }
            }
        }
        self.add(effort);
        Ok(readings)
    }

    pub(crate) fn tell(&self, progress: Progress) {
        (self.on_progress)(progress);
    }

    pub(crate) fn add(&self, more: Effort) {
        let mut effort = self.effort.lock().expect("no thread panics with the lock");
        effort.runs += more.runs;
        effort.simulated += more.simulated;
        effort.breaches.extend(more.breaches);
    }
}

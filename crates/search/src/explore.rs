//! Runs cases on every core until one fails or the budget is spent.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use quorumlab_judge::Lab;
use quorumlab_judge::outcome::{Reached, RunError};
use quorumlab_model::InputError;

use crate::shrink::shrink;
use crate::trial::Trial;
use crate::{Failure, Finding, Shard, Space};

#[derive(Clone, Debug)]
pub struct Search {
    pub space: Space,
    /// Each seed stands for one case.
    pub seeds: Range<u64>,
    pub shard: Shard,
    /// Wall time after which no case is begun. Shrinking is not counted.
    pub time: Option<Duration>,
}

impl Default for Search {
    fn default() -> Self {
        Self { space: Space::default(), seeds: 0..1000, shard: Shard::default(), time: None }
    }
}

/// Follows a search, and may cut it short.
pub trait Watcher: Sync {
    fn case_done(&self) {}

    fn shrinking(&self, _failure: &Failure) {}

    /// Once this is true the search ends, with whatever it has found and shrunk so far.
    fn interrupted(&self) -> bool {
        false
    }
}

impl Watcher for () {}

#[derive(Clone, Debug, Default)]
pub struct Exploration {
    /// Up to and including the first that failed.
    pub cases: u64,
    pub simulated: Duration,
    pub reached: Reached,
    pub unjudged_keys: usize,
    pub finding: Option<Finding>,
}

/// Results are counted in the order of their seeds, so the number of threads changes nothing.
#[derive(Default)]
struct Tally {
    exploration: Exploration,
    early: BTreeMap<u64, (u64, Result<Trial, RunError>)>,
    end: Option<Result<(u64, Failure), RunError>>,
    /// A case failed, so no later one is needed.
    settled: bool,
}

impl Tally {
    fn add(&mut self, place: u64, seed: u64, result: Result<Trial, RunError>) {
        self.settled |= !matches!(result, Ok(Trial { failure: None, .. }));
        self.early.insert(place, (seed, result));
        while self.end.is_none()
            && let Some((seed, result)) = self.early.remove(&self.exploration.cases)
        {
            self.end =
                result.map(|trial| self.count(trial).map(|failure| (seed, failure))).transpose();
        }
    }

    fn count(&mut self, trial: Trial) -> Option<Failure> {
        self.exploration.cases += 1;
        self.exploration.simulated += trial.outcome.simulated;
        self.exploration.reached += trial.outcome.reached;
        self.exploration.unjudged_keys += trial.outcome.unjudged_keys;
        trial.failure
    }
}

impl Search {
    pub fn run(&self, lab: &dyn Lab) -> Result<Exploration, RunError> {
        self.run_watched(lab, &())
    }

    pub fn run_watched(
        &self,
        lab: &dyn Lab,
        watcher: &dyn Watcher,
    ) -> Result<Exploration, RunError> {
        self.space.check()?;
        let began = Instant::now();
        let shared = Mutex::new(((0..).zip(self.shard.of(self.seeds.clone())), Tally::default()));
        let lock = || shared.lock().expect("nothing panics under the lock");
        let next = || {
            let (seeds, tally) = &mut *lock();
            let late = self.time.is_some_and(|time| began.elapsed() >= time);
            if tally.settled || late || watcher.interrupted() { None } else { seeds.next() }
        };
        rayon::broadcast(|_| {
            while let Some((place, seed)) = next() {
                let plan = self.space.case(seed).plan().map_err(RunError::from);
                let result = plan.and_then(|plan| Trial::run(lab, &plan, seed));
                lock().1.add(place, seed, result);
                watcher.case_done();
            }
        });
        let Tally { mut exploration, end, .. } = std::mem::take(&mut lock().1);
        if let Some((seed, failure)) = end.transpose()? {
            watcher.shrinking(&failure);
            exploration.finding = shrink(lab, self.space.case(seed), watcher)?;
            if exploration.finding.is_none() {
                let message = format!(
                    "case {seed} failed once and passed when run again: {}",
                    failure.detail
                );
                let help =
                    "keep wall clocks, OS randomness and hash order out of the simulated code";
                return Err(InputError::new(message).with_help(help).into());
            }
        }
        Ok(exploration)
    }
}

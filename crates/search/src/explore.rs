//! Runs cases on every core until one fails or the budget is spent.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use quorumlab_judge::outcome::RunError;
use quorumlab_judge::{Coverage, Lab, Outcome};

use crate::agenda::{Agenda, Entry};
use crate::cutoff::Cutoff;
use crate::shrink::shrink;
use crate::{Failure, Finding, Shard, Space};

#[derive(Clone, Debug)]
pub struct Search {
    pub space: Space,
    /// Each seed stands for one case, which those before it may steer.
    pub seeds: Range<u64>,
    pub shard: Shard,
    /// Wall time after which it ends, even in the middle of a case or of shrinking.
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

    /// The finding is real, but might have shrunk further.
    fn shrinking_cut_off(&self, _finding: &Finding) {}

    /// Once this flag is set the search ends, with whatever it has found and shrunk so far.
    fn interrupt(&self) -> Arc<AtomicBool> {
        Arc::default()
    }
}

impl Watcher for () {}

#[derive(Clone, Debug, Default)]
pub struct Exploration {
    /// Up to and including the first that failed. One that was cut off is not among them.
    pub cases: u64,
    pub simulated: Duration,
    pub coverage: Coverage,
    /// How many cases were run twice, and how many set a count of openraft's `Config`.
    pub repeated: u64,
    pub tuned: u64,
    /// The hashes of the abstract states that any case got to.
    pub shapes: BTreeSet<u64>,
    pub finding: Option<Finding>,
}

impl Exploration {
    pub(crate) fn count(&mut self, entry: &Entry, outcome: &Outcome) {
        self.cases += 1;
        self.simulated += outcome.simulated;
        self.coverage.add(outcome);
        self.repeated += u64::from(entry.repeats);
        self.tuned += u64::from(entry.case.is_tuned());
        self.shapes.extend(outcome.reach.shapes.keys());
    }
}

/// What the threads of a search share.
struct Crew<'a> {
    lab: &'a dyn Lab,
    watcher: &'a dyn Watcher,
    cutoff: &'a Cutoff,
    agenda: Mutex<Agenda<'a>>,
}

impl<'a> Crew<'a> {
    fn agenda(&self) -> MutexGuard<'_, Agenda<'a>> {
        self.agenda.lock().expect("nothing panics under the lock")
    }

    fn start<'s>(&'s self, cases: usize, scope: &rayon::Scope<'s>) {
        (0..cases).for_each(|_| scope.spawn(|scope| self.run_next(scope)));
    }

    fn run_next<'s>(&'s self, scope: &rayon::Scope<'s>) {
        let Some(entry) = self.agenda().take() else { return };
        let result = match entry.case.plan() {
            Ok(plan) => {
                let run = || self.cutoff.run(self.lab, &plan, entry.case.seed);
                match run() {
                    Some(Ok(first)) if entry.repeats && first.failure.is_none() => {
                        run().map(|second| Ok(first.held_against(&second?)))
                    }
                    result => result,
                }
            }
            Err(error) => Some(Err(error.into())),
        };
        let drawn = self.agenda().record(entry, result);
        self.watcher.case_done();
        self.start(drawn, scope);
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
        let cutoff = Cutoff::new(self.time, watcher.interrupt());
        let mut agenda = Agenda::new(&self.space, self.shard.of(self.seeds.clone()));
        let drawn = agenda.open();
        let crew = Crew { lab, watcher, cutoff: &cutoff, agenda: Mutex::new(agenda) };
        rayon::scope(|scope| crew.start(drawn, scope));
        let (mut exploration, failed) = crew.agenda().close()?;
        if let Some((Entry { seed, case, .. }, trial)) = failed {
            trial.failure.iter().for_each(|failure| watcher.shrinking(failure));
            exploration.finding = shrink(lab, case, seed, trial, &cutoff)?;
            if let Some(finding) = exploration.finding.as_ref().filter(|_| cutoff.is_reached()) {
                watcher.shrinking_cut_off(finding);
            }
        }
        Ok(exploration)
    }
}

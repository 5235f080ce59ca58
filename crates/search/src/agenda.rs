//! Draws a search's cases and counts their results, both in the order of their seeds. So the
//! number of threads changes nothing.

use std::collections::{BTreeMap, VecDeque};

use quorumlab_judge::attempts::{self, COMPLETES};
use quorumlab_judge::outcome::RunError;
use quorumlab_model::event::StorageTask;

use crate::steer::Leads;
use crate::trial::Trial;
use crate::{Case, Exploration, Space};

/// A case is steered by all but this many of those before it, which may still be running.
const UNDER_WAY: u64 = 128;

/// Of a user's application, the first few cases are run twice, and after them one in so many.
const FIRST_REPEATED: u64 = 4;
const REPEAT_EVERY: u64 = 16;

#[derive(Clone)]
pub(crate) struct Entry {
    place: u64,
    pub seed: u64,
    pub case: Case,
    pub repeats: bool,
}

/// `None` for a case that was cut off.
type Ran = Option<Result<Trial, RunError>>;

pub(crate) struct Agenda<'a> {
    space: &'a Space,
    seeds: Box<dyn Iterator<Item = u64> + Send + 'a>,
    leads: Leads,
    waiting: VecDeque<Entry>,
    drawn: u64,
    counted: u64,
    /// Results that came before their turn.
    early: BTreeMap<u64, (Entry, Ran)>,
    exploration: Exploration,
    /// The first case that failed.
    end: Option<Result<(Entry, Trial), RunError>>,
    /// The first case in which each kind of task never completed.
    stalled: BTreeMap<StorageTask, (Entry, Trial)>,
    /// A case failed or was cut off, so no later one is begun.
    settled: bool,
}

impl<'a> Agenda<'a> {
    pub fn new(space: &'a Space, seeds: impl Iterator<Item = u64> + Send + 'a) -> Self {
        Self {
            space,
            seeds: Box::new(seeds),
            leads: Leads::default(),
            waiting: VecDeque::new(),
            drawn: 0,
            counted: 0,
            early: BTreeMap::new(),
            exploration: Exploration::default(),
            end: None,
            stalled: BTreeMap::new(),
            settled: false,
        }
    }

    /// Draws the first cases, and says how many there are.
    pub fn open(&mut self) -> usize {
        (0..UNDER_WAY).map(|_| self.draw()).sum()
    }

    pub fn take(&mut self) -> Option<Entry> {
        self.waiting.pop_front().filter(|_| !self.settled)
    }

    /// Says how many more cases could be drawn.
    pub fn record(&mut self, entry: Entry, ran: Ran) -> usize {
        self.settled |= !matches!(ran, Some(Ok(Trial { failure: None, .. })));
        self.early.insert(entry.place, (entry, ran));
        let mut drawn = 0;
        while self.end.is_none()
            && let Some((entry, ran)) = self.early.remove(&self.counted)
        {
            self.counted += 1;
            match ran {
                None => {}
                Some(Err(error)) => self.end = Some(Err(error)),
                Some(Ok(trial)) => {
                    self.exploration.count(&entry, &trial.outcome);
                    for task in trial.outcome.attempts.never_completed() {
                        self.stalled.entry(task).or_insert_with(|| (entry.clone(), trial.clone()));
                    }
                    self.leads.learn(&entry.case, &trial);
                    drawn += self.draw();
                    self.end = trial.failure.is_some().then_some(Ok((entry, trial)));
                }
            }
        }
        drawn
    }

    /// What was explored, and the first case that failed. If none did, one that shows a kind of task
    /// which never completed in any.
    pub fn close(&mut self) -> Result<(Exploration, Option<(Entry, Trial)>), RunError> {
        let stalled = self.exploration.coverage.attempts.never_completed().find_map(|task| {
            let (entry, trial) = self.stalled.remove(&task)?;
            Some((entry, trial.failing(COMPLETES, attempts::describe(task))))
        });
        Ok((std::mem::take(&mut self.exploration), self.end.take().transpose()?.or(stalled)))
    }

    fn draw(&mut self) -> usize {
        let Some(seed) = self.seeds.next() else { return 0 };
        let case = self.leads.case(self.space, seed);
        let place = self.drawn;
        let repeats = self.space.is_of_application()
            && (place < FIRST_REPEATED || place.is_multiple_of(REPEAT_EVERY));
        self.waiting.push_back(Entry { place, seed, case, repeats });
        self.drawn += 1;
        1
    }
}

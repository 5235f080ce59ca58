//! The folds that are open: those that span the run, and those of the lines up to the next action.
//! They all watch at once, so a `within` counts from the action whatever lies in between.

use std::collections::{BTreeMap, BTreeSet};

use quorumlab_model::scenario::{Expectation, Located, Step};

use super::catalogue::{self, Start};
use super::fold::{Fold, LastAction, Probe, Progress};
use crate::engine::ReadBack;
use crate::observed::{News, Observed};

pub struct Agenda<'a> {
    open: BTreeMap<String, OpenFold<'a>>,
    action: LastAction,
    /// The line that the script has reached, and the key of its fold.
    reached: Option<(&'a Expectation, String)>,
}

struct OpenFold<'a> {
    fold: Box<dyn Fold + 'a>,
    lines_left: usize,
}

fn expectations(steps: &[Located<Step>]) -> impl Iterator<Item = &Expectation> {
    steps.iter().filter_map(|step| match &step.value {
        Step::Expect(expectation) => Some(expectation),
        _ => None,
    })
}

impl<'a> Agenda<'a> {
    /// Before the first event.
    pub fn new(seen: &Observed<'a>) -> Self {
        let action = LastAction::new(seen, Vec::new(), None);
        let mut agenda = Self { open: BTreeMap::new(), action, reached: None };
        let lines = expectations(&seen.plan.scenario.steps);
        agenda.open(lines.filter(|it| catalogue::start(it) == Start::Run), seen);
        agenda
    }

    /// An action has returned, and the step at `next` follows it.
    pub fn open_from(&mut self, next: usize, action: LastAction, seen: &Observed<'a>) {
        self.action = action;
        let later = &seen.plan.scenario.steps[next..];
        let end = later.iter().position(|step| step.value.is_action()).unwrap_or(later.len());
        let lines = expectations(&later[..end]);
        self.open(lines.filter(|it| catalogue::start(it) == Start::LastAction), seen);
    }

    fn open(&mut self, lines: impl Iterator<Item = &'a Expectation>, seen: &Observed) {
        for line in lines {
            let new =
                || OpenFold { fold: catalogue::fold(line, &self.action, seen), lines_left: 0 };
            self.open.entry(catalogue::key(line)).or_insert_with(new).lines_left += 1;
        }
    }

    pub fn observe(&mut self, news: &News, seen: &Observed) {
        self.open.values_mut().for_each(|open| open.fold.observe(news, seen));
    }

    /// Each once, however many folds want it. `None` if none is probing.
    pub fn probes(&self, seen: &Observed) -> Option<BTreeSet<Probe>> {
        let mut wanted = self.open.values().filter_map(|open| open.fold.probes(seen)).peekable();
        wanted.peek().is_some().then(|| wanted.flatten().collect())
    }

    /// Says whether the line wants probes that it did not want before.
    pub fn reach(&mut self, line: &'a Expectation, seen: &Observed) -> bool {
        self.reached = Some((line, catalogue::key(line)));
        let before = if catalogue::start(line) == Start::Line {
            self.open([line].into_iter(), seen);
            None
        } else {
            self.current().fold.probes(seen)
        };
        let fold = &mut self.current().fold;
        fold.reach(seen);
        fold.probes(seen) != before
    }

    pub fn read_back(&mut self, found: Vec<ReadBack>) {
        self.current().fold.read_back(found);
    }

    /// Of the line that was reached. A ruling takes it off the agenda.
    pub fn progress(&mut self, seen: &Observed) -> Progress {
        let open = self.current();
        let ruling = match open.fold.progress(seen) {
            Progress::Ruled(ruling) => ruling,
            undecided => return undecided,
        };
        open.lines_left -= 1;
        let is_finished = open.lines_left == 0;
        let (line, key) = self.reached.take().expect("it had a fold");
        if is_finished {
            self.open.remove(&key);
        }
        catalogue::hold_to_limit(line, ruling, seen).into()
    }

    fn current(&mut self) -> &mut OpenFold<'a> {
        let open = self.reached.as_ref().and_then(|(_, key)| self.open.get_mut(key));
        open.expect("a line is reached only after its fold was opened")
    }
}

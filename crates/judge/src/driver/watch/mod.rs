//! Watches all the `within`s between two actions at once, so that their order does not matter.

mod conditions;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::event::ClusterId;
use quorumlab_model::scenario::{Expectation, Located, Step, Target, Who};
use quorumlab_model::units::Span;

use self::conditions::Lack;
use super::clock::keep_appointment;
use super::metrics::Metrics;
use super::requests::{Errand, PROBE_EVERY, Probe};
use super::session::Session;
use super::{Halt, Ruling, is_action};
use crate::EngineError;
use crate::outcome::{Measure, Verdict};

/// The stretch from the return of one action to the start of the next.
#[derive(Default)]
pub struct Round<'a> {
    start: Duration,
    leader_at_start: Option<Name>,
    /// Who claimed to lead when the action began or returned.
    claimants_at_start: BTreeSet<Name>,
    committed_at_start: BTreeMap<ClusterId, u64>,
    /// When each thing first happened. A name that `let` gives later is judged by these too.
    firsts: BTreeMap<(Feat, Name), Duration>,
    probe_errors: BTreeMap<(Probe, Name), String>,
    next_probe: Duration,
    open: Vec<Watch<'a>>,
    /// By the index of the step.
    rulings: BTreeMap<usize, Ruling>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Feat {
    Led,
    SteppedDown,
    CaughtUp,
    Served(Probe),
}

#[derive(Clone, Copy)]
struct Watch<'a> {
    index: usize,
    expectation: &'a Expectation,
    deadline: Duration,
    /// The index of a `let` that has yet to say whom it is about.
    unbound_until: Option<usize>,
}

/// The time limit of a `within`, and whom it is about.
fn terms(expectation: &Expectation) -> Option<(Span, Option<&Who>)> {
    match expectation {
        Expectation::Leader { among: who, within }
        | Expectation::StepsDown { who, within }
        | Expectation::SucceedWithin { via: who, within, .. }
        | Expectation::CaughtUp { who, within } => Some((*within, Some(who))),
        Expectation::ApiUp { within, .. } | Expectation::Converged { within } => {
            Some((*within, None))
        }
        _ => None,
    }
}

fn binds(step: &Located<Step>, who: &Who) -> bool {
    matches!(&step.value, Step::Let { name, .. } if who.0.contains(&Target::Named(name.clone())))
}

impl Round<'_> {
    pub fn is_watching(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn next_due(&self) -> Option<Duration> {
        let bound = self.open.iter().filter(|watch| watch.unbound_until.is_none());
        let probe = self.is_watching().then_some(self.next_probe);
        bound.map(|watch| watch.deadline).chain(probe).min()
    }

    pub fn passed_step(&mut self, index: usize) {
        for watch in &mut self.open {
            watch.unbound_until.take_if(|until| *until == index);
        }
    }

    pub fn probed(&mut self, probe: Probe, via: Name, error: Option<&String>, at: Duration) {
        match error {
            None => drop(self.firsts.entry((Feat::Served(probe), via)).or_insert(at)),
            Some(error) => drop(self.probe_errors.insert((probe, via), error.clone())),
        }
    }

    fn first(&self, feat: Feat, node: &Name) -> Option<Duration> {
        self.firsts.get(&(feat, node.clone())).copied()
    }
}

impl Session<'_> {
    /// Starts the metrics, and the watches of the steps from `first` up to the next action.
    pub fn open_round(&mut self, first: usize, claimed_before: Vec<Name>) -> Result<(), Halt> {
        let steps = &self.plan.scenario.steps;
        let mut open = Vec::new();
        for index in (first..steps.len()).take_while(|&index| !is_action(&steps[index].value)) {
            if let Step::Expect(expectation) = &steps[index].value
                && let Some((within, who)) = terms(expectation)
            {
                let binding =
                    who.and_then(|who| (first..index).rfind(|&at| binds(&steps[at], who)));
                let deadline = self.now + self.span(within);
                open.push(Watch { index, expectation, deadline, unbound_until: binding });
            }
        }
        self.round = Round {
            start: self.now,
            leader_at_start: self.view.leader().or(claimed_before.first()).cloned(),
            claimants_at_start: self.view.claimants().cloned().chain(claimed_before).collect(),
            committed_at_start: self.view.committed.clone(),
            next_probe: self.now,
            open,
            ..Round::default()
        };
        self.metrics = Metrics::default();
        self.requests.start_round();
        Ok(self.watch()?)
    }

    pub fn close_round(&mut self) {
        self.round.open.clear();
    }

    /// Lets time pass until the `within` at this index of the script is decided.
    pub fn await_ruling(&mut self, index: usize) -> Result<Ruling, Halt> {
        self.pass_until(Duration::MAX, |session| session.round.rulings.contains_key(&index))?;
        Ok(self.round.rulings[&index].clone())
    }

    /// Decides the watches that can be decided, and probes for the rest.
    pub fn watch(&mut self) -> Result<(), EngineError> {
        if !self.round.is_watching() {
            return Ok(());
        }
        self.note_feats();
        let mut open = std::mem::take(&mut self.round.open);
        open.retain(|watch| {
            let Some(ruling) = self.rule_on(watch) else { return true };
            self.round.rulings.insert(watch.index, ruling);
            false
        });
        if keep_appointment(&mut self.round.next_probe, PROBE_EVERY, self.now) {
            let live = open.iter().filter(|watch| self.now < watch.deadline);
            let probes: BTreeSet<_> = live.flat_map(|watch| self.probes_for(watch)).collect();
            for (probe, via) in probes {
                self.send(&via, probe.request(self.requests.next_serial()), Errand::Watch(probe))?;
            }
        }
        self.round.open = open;
        Ok(())
    }

    fn rule_on(&self, watch: &Watch) -> Option<Ruling> {
        if watch.unbound_until.is_some() {
            return None;
        }
        let lack = match self.held_since(watch.expectation) {
            Ok(at) if at <= watch.deadline => {
                let elapsed = Measure::Elapsed(at.saturating_sub(self.round.start));
                return Some(Ruling {
                    decided: Some(at),
                    ..Ruling::of(Verdict::Ok).measuring(elapsed)
                });
            }
            Ok(at) => Lack::Late(at - self.round.start),
            Err(lack) => lack,
        };
        let is_final = matches!(lack, Lack::NeverLed);
        (is_final || self.now >= watch.deadline).then(|| Ruling {
            decided: Some(self.now.min(watch.deadline)),
            ..Ruling::failed(self.explain(&lack))
        })
    }
}

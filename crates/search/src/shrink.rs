//! Makes a failing case as small as it will go while the same property breaks.

use std::time::Duration;

use quorumlab_judge::Lab;
use quorumlab_judge::attempts::COMPLETES;
use quorumlab_judge::outcome::{RunError, SUPPORTED_STORE};
use quorumlab_model::scenario::{Action, Moment, Step, Target};
use quorumlab_model::units::Span;
use quorumlab_model::{Plan, Scenario};
use rayon::prelude::*;

use crate::cutoff::Cutoff;
use crate::ending::Ending;
use crate::generate::ELECTION_ENDS;
use crate::trial::{DETERMINISTIC, NOT_DETERMINISTIC, Trial};
use crate::{Case, Failure};

/// Above this many steps, shrinking is worth more seeds.
const SHORT: usize = 7;
/// No single run shows these, or each run that does takes seconds of real time.
const NOT_SHRUNK: [&str; 3] = [COMPLETES, DETERMINISTIC, SUPPORTED_STORE];

#[derive(Clone, Debug)]
pub struct Finding {
    pub failure: Failure,
    /// It carries its own cluster, settings and seed, and fails on its own.
    pub scenario: Scenario,
    /// The actions and waits left, and those of the case as it was found.
    pub steps: usize,
    pub steps_found: usize,
    /// The seed that stood for the case in its search.
    pub case: u64,
}

/// `found_at` is the case's seed in the search, and `found` its trial. `None` if that did not fail.
pub(crate) fn shrink(
    lab: &dyn Lab,
    case: Case,
    found_at: u64,
    found: Trial,
    cutoff: &Cutoff,
) -> Result<Option<Finding>, RunError> {
    let plan = case.plan()?;
    let Some(best) = Failing::of(case, plan, found) else { return Ok(None) };
    let steps_found = length(&best.steps());
    if NOT_SHRUNK.contains(&best.failure.property) {
        return best.into_finding(found_at, steps_found).map(Some);
    }
    let again = cutoff.run(lab, &best.plan, best.case.seed).transpose()?;
    if again.is_some_and(|trial| trial.failure.is_none()) {
        let Failure { property, detail, .. } = &best.failure;
        let detail =
            format!("{NOT_DETERMINISTIC}. One passed, and the other broke {property}: {detail}");
        let failure = Failure { property: DETERMINISTIC, detail, step: None };
        return Failing { failure, ..best }.into_finding(found_at, steps_found).map(Some);
    }
    let mut shrinker = Shrinker { lab, cutoff, best, seeds: 1 };
    // A timing bug moves when a step is dropped, and another seed often finds it again.
    for seeds in [1, 4, 16, 64] {
        if seeds <= 4 || length(&shrinker.best.steps()) > SHORT {
            shrinker.seeds = seeds;
            while shrinker.flatten() | shrinker.drop_faults() | shrinker.simplify()
                || length(&shrinker.best.steps()) > SHORT && shrinker.try_harder()
            {}
        }
    }
    shrinker.best.into_finding(found_at, steps_found).map(Some)
}

fn length(steps: &[Step]) -> usize {
    steps.iter().filter(|step| !matches!(step, Step::Expect(_))).count()
}

struct Failing {
    case: Case,
    plan: Plan,
    failure: Failure,
    /// How long each finished step took.
    took: Vec<Duration>,
}

impl Failing {
    fn of(case: Case, plan: Plan, trial: Trial) -> Option<Self> {
        let steps = trial.outcome.steps.iter();
        let took = steps.map(|step| step.ended.saturating_sub(step.started)).collect();
        Some(Self { case, plan, failure: trial.failure?, took })
    }

    fn into_finding(self, case: u64, steps_found: usize) -> Result<Finding, RunError> {
        let (steps, Self { plan, failure, .. }) = (self.steps(), self);
        let settings = plan.scenario.settings.into_iter().map(|setting| setting.value).collect();
        let (cluster, left) = (plan.scenario.cluster.value, length(&steps));
        let scenario = Scenario::from_steps("<finding>", cluster, settings, steps)?;
        Ok(Finding { failure, scenario, steps: left, steps_found, case })
    }

    /// The scenario's steps, which end with the failing expectation if there is one.
    fn steps(&self) -> Vec<Step> {
        let mut steps: Vec<_> =
            self.plan.scenario.steps.iter().map(|step| step.value.clone()).collect();
        if let Some(last) = self.failure.step.filter(|step| matches!(steps[*step], Step::Expect(_)))
        {
            steps.truncate(last + 1);
        }
        steps
    }
}

struct Shrinker<'a> {
    lab: &'a dyn Lab,
    cutoff: &'a Cutoff,
    best: Failing,
    /// How many seeds each candidate gets.
    seeds: u32,
}

impl Shrinker<'_> {
    /// Keeps the change if the case still fails in the same way.
    fn attempt(&mut self, change: impl FnOnce(&mut Case)) -> bool {
        if self.cutoff.is_reached() {
            return false;
        }
        let mut case = self.best.case.clone();
        change(&mut case);
        // A scenario with no step at all would show its reader nothing.
        if case == self.best.case || (case.faults.is_empty() && case.ending == Ending::Abrupt) {
            return false;
        }
        let fails = |offset: u32| {
            let case = Case { seed: case.seed.wrapping_add(offset.into()), ..case.clone() };
            let plan = case.plan().ok()?;
            let trial = self.cutoff.run(self.lab, &plan, case.seed)?.ok()?;
            Failing::of(case, plan, trial)
                .filter(|it| it.failure.property == self.best.failure.property)
        };
        let found = (0..self.seeds)
            .into_par_iter()
            .by_uniform_blocks(rayon::current_num_threads())
            .find_map_first(fails);
        found.map(|failing| self.best = failing).is_some()
    }

    /// A broken invariant needs no liveness, so the ending becomes plain steps that can be dropped.
    fn flatten(&mut self) -> bool {
        if self.best.failure.step.is_some() || self.best.case.ending == Ending::Abrupt {
            return self.attempt(|case| {
                if matches!(case.ending, Ending::MinorityApart(_) | Ending::LeaderApart) {
                    case.ending = Ending::Healed;
                }
            });
        }
        let settle = Step::Wait(Span::Elections { thousandths: 4_000 });
        let steps = self.best.steps().into_iter().enumerate().take(self.best.took.len() + 1);
        let plain =
            steps.filter_map(|(index, step)| as_fault(step, self.best.took.get(index).copied()));
        let faults = plain.chain([settle]).collect();
        self.attempt(|case| (case.faults, case.ending) = (faults, Ending::Abrupt))
    }

    /// Drops ever shorter stretches, from the end backwards.
    fn drop_faults(&mut self) -> bool {
        let mut shrunk = false;
        let mut stretch = self.best.case.faults.len();
        while stretch > 0 {
            let mut end = self.best.case.faults.len();
            while let Some(start) = end.checked_sub(stretch) {
                let dropped = self.attempt(|case| drop(case.faults.drain(start..end)));
                shrunk |= dropped;
                end = if dropped || stretch > 3 { start } else { end - 1 };
            }
            stretch = if stretch > 3 { (stretch / 2).max(3) } else { stretch - 1 };
        }
        shrunk
    }

    /// Changes with many candidates each, which therefore get few seeds.
    fn try_harder(&mut self) -> bool {
        self.seeds <= 16 && self.elect_instead()
            || self.seeds <= 4 && self.drop_pair()
            || self.seeds == 1 && self.skip_ahead()
    }

    /// A fault, a wait and a repair may serve only to change the leader.
    fn elect_instead(&mut self) -> bool {
        let elect = Step::Try(Action::Elect(Target::Follower.into()));
        (2..=4).rev().any(|steps| {
            (steps..=self.best.case.faults.len()).any(|end| {
                self.attempt(|case| drop(case.faults.splice(end - steps..end, [elect.clone()])))
            })
        })
    }

    /// A fault and its repair may be far apart, and neither can go alone.
    fn drop_pair(&mut self) -> bool {
        (2..self.best.case.faults.len()).any(|second| {
            (0..second - 1).any(|first| {
                self.attempt(|case| {
                    [second, first].into_iter().for_each(|it| drop(case.faults.remove(it)))
                })
            })
        })
    }

    /// Steps may serve only to make the next one land at some moment, which it can also wait for.
    fn skip_ahead(&mut self) -> bool {
        let is_wait = |step: &Step| matches!(step, Step::Wait(_) | Step::WaitUntil { .. });
        let faults = &self.best.case.faults;
        let ends = (2..faults.len()).rev().filter(|end| is_wait(&faults[end - 1]));
        let stretches: Vec<_> = ends
            .flat_map(|end| (end.saturating_sub(5)..end - 1).map(move |start| start..end))
            .collect();
        stretches.into_iter().any(|stretch| {
            Moment::ALL.into_iter().any(|moment| {
                let until = Step::WaitUntil { moment, on: None, within: ELECTION_ENDS };
                // The pause lets what the moment began reach the disk.
                let aimed =
                    [until, wait(2 * self.best.plan.settings.fsync + Duration::from_millis(1))];
                (1..stretch.len().min(3)).any(|steps| {
                    let aimed = aimed[..steps].to_vec();
                    self.attempt(|case| drop(case.faults.splice(stretch.clone(), aimed)))
                })
            })
        })
    }

    fn simplify(&mut self) -> bool {
        let mut shrunk = false;
        for index in (0..self.best.case.faults.len()).rev() {
            let election = self.best.plan.settings.election;
            let time = |index: usize| match &self.best.case.faults.get(index)? {
                Step::Wait(span) => Some(span.resolve(election)),
                Step::WaitUntil { .. } => self.best.took.get(index).copied(),
                _ => None,
            };
            if let Some((first, second)) = time(index).zip(time(index + 1)) {
                shrunk |= self.attempt(|case| {
                    drop(case.faults.splice(index..=index + 1, [wait(first + second)]))
                });
            }
        }
        if self.seeds <= 4 {
            for index in 0..self.best.case.faults.len() {
                // Waiting for a moment that never came would mislead the reader.
                if let Step::WaitUntil { within, .. } = self.best.case.faults[index]
                    && self.best.took.get(index)
                        == Some(&within.resolve(self.best.plan.settings.election))
                {
                    shrunk |= self.attempt(|case| case.faults[index] = Step::Wait(within));
                }
            }
            for index in (0..self.best.case.drawn.len()).rev() {
                shrunk |= self.attempt(|case| _ = case.drawn.remove(index));
            }
        }
        shrunk
    }
}

/// A step of an ending as a fault, which claims nothing.
pub(crate) fn as_fault(step: Step, took: Option<Duration>) -> Option<Step> {
    match step {
        Step::Expect(_) => took.filter(|took| !took.is_zero()).map(wait),
        Step::Act(Action::Isolate(who)) if who == Target::Leader.into() => {
            Some(Step::Try(Action::Isolate(who)))
        }
        step => Some(step),
    }
}

fn wait(time: Duration) -> Step {
    Step::Wait(Span::Fixed(Duration::from_millis(time.as_micros().div_ceil(1000) as u64)))
}

//! Writing a scenario step by step, and reading what each step measured.

use std::time::Duration;

use quorumlab_judge::Outcome;
use quorumlab_judge::outcome::{Measure, Verdict};
use quorumlab_model::Name;
use quorumlab_model::scenario::{
    Action, Comparison, Counter, Expectation, Step, Target, Traffic, Who,
};
use quorumlab_model::units::{Share, Span};

#[derive(Clone, Default)]
pub(crate) struct Script {
    pub steps: Vec<Step>,
}

/// A step's place in its script.
#[derive(Clone, Copy)]
pub(crate) struct Mark(usize);

/// What a study keeps of a run, since it holds every seed's at once: an entry for each step.
pub(crate) struct Readings(Box<[Reading]>);

#[derive(Clone, Copy)]
enum Reading {
    Refused,
    Ran { measured: Option<Measure>, passed: bool },
}

impl Readings {
    pub fn of(outcome: &Outcome) -> Self {
        let each = outcome.steps.iter().map(|step| match step.verdict {
            Verdict::Refused { .. } => Reading::Refused,
            Verdict::Done | Verdict::Held { .. } | Verdict::Failed { .. } => {
                Reading::Ran { measured: step.measured, passed: step.verdict.passed() }
            }
        });
        Self(each.collect())
    }
}

pub(crate) fn who<'a>(names: impl IntoIterator<Item = &'a Name>) -> Who {
    Who(names.into_iter().cloned().map(Target::Named).collect())
}

impl Script {
    pub fn push(&mut self, step: Step) -> Mark {
        self.steps.push(step);
        Mark(self.steps.len() - 1)
    }

    pub fn say(&mut self, words: String) {
        self.push(Step::Say(words));
    }

    pub fn wait(&mut self, time: Duration) {
        self.push(Step::Wait(Span::Fixed(time)));
    }

    pub fn act(&mut self, action: Action) -> Mark {
        self.push(Step::Act(action))
    }

    pub fn expect(&mut self, expectation: Expectation) -> Mark {
        self.push(Step::Expect(expectation))
    }

    pub fn succeed(&mut self, traffic: Traffic, via: impl Into<Who>, within: Duration) -> Mark {
        let (via, within) = (via.into(), Span::Fixed(within));
        self.expect(Expectation::SucceedWithin { traffic, via, within })
    }

    pub fn fail(&mut self, traffic: Traffic, via: impl Into<Who>, during: Duration) -> Mark {
        self.expect(Expectation::FailFor { traffic, via: via.into(), during: Span::Fixed(during) })
    }

    /// Cuts the leader's power, and times the writes through every other voter.
    pub fn fail_over(&mut self, within: Duration) -> Mark {
        self.act(Action::PowerOff(Target::Leader.into()));
        self.succeed(Traffic::Writes, Target::All, within)
    }

    pub fn none_of(&mut self, counter: Counter) -> Mark {
        self.expect(Expectation::Count { counter, comparison: Comparison::Equal, limit: 0 })
    }

    pub fn write_latency(&mut self, via: Target, at_most: Duration) -> Mark {
        let (via, limit) = (via.into(), Span::Fixed(at_most));
        self.expect(Expectation::WriteLatency { via, comparison: Comparison::AtMost, limit })
    }
}

impl Mark {
    pub fn was_refused(self, run: &Readings) -> bool {
        matches!(run.0.get(self.0), Some(Reading::Refused))
    }

    pub fn held(self, run: &Readings) -> bool {
        matches!(run.0.get(self.0), Some(Reading::Ran { passed: true, .. }))
    }

    fn measure(self, run: &Readings) -> Option<Measure> {
        let Reading::Ran { measured, .. } = *run.0.get(self.0)? else { return None };
        measured
    }

    /// How long a `within` took if it held, or a median latency.
    pub fn time(self, run: &Readings) -> Option<Duration> {
        match self.measure(run)? {
            Measure::Elapsed(time) | Measure::Latency(time) => Some(time),
            Measure::Count(_) | Measure::Share(_) => None,
        }
    }

    pub fn count(self, run: &Readings) -> Option<u64> {
        let Measure::Count(count) = self.measure(run)? else { return None };
        Some(count)
    }

    pub fn share(self, run: &Readings) -> Option<Share> {
        let Measure::Share(share) = self.measure(run)? else { return None };
        Some(share)
    }

    /// The time on every seed, or `None` if any seed has none.
    pub fn times(self, runs: &[Readings]) -> Option<Vec<Duration>> {
        runs.iter().map(|run| self.time(run)).collect()
    }
}

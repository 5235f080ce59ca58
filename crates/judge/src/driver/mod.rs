//! Walks a plan's steps on an engine, as its operator and as its clients.

mod actions;
mod clock;
mod expectations;
mod faults;
mod layout;
mod ledger;
mod load;
mod membership;
mod metrics;
mod requests;
mod session;
mod trials;
mod view;
mod watch;
mod who;

use std::time::Duration;

use quorumlab_model::event::EventKind;
use quorumlab_model::scenario::{Expectation, Located, Step};
use quorumlab_model::{InputError, Plan};

use self::actions::Patience;
use self::session::Session;
use crate::outcome::{Measure, Outcome, RunError, RunOptions, StepOutcome, Verdict};
use crate::{EngineError, Lab};

/// Runs one seed of a plan.
pub fn run(
    lab: &dyn Lab,
    plan: &Plan,
    seed: u64,
    options: RunOptions,
) -> Result<Outcome, RunError> {
    let session = Session::open(lab, plan, seed, options.record)?;
    let mut walk = Walk { session, options, steps: Vec::new(), start: None, last_action: None };
    match walk.run() {
        Ok(()) | Err(Halt::Violation) => {}
        Err(Halt::Error(error)) => return Err(error),
    }
    walk.close_action();
    let script_start = walk.start.unwrap_or(walk.session.now);
    Ok(walk.session.finish(seed, script_start, walk.steps))
}

/// Runs one seed and keeps its events.
pub fn record(lab: &dyn Lab, plan: &Plan, seed: u64) -> Result<Outcome, RunError> {
    run(lab, plan, seed, RunOptions { record: true, ..RunOptions::default() })
}

/// Why a run cannot go on.
enum Halt {
    Violation,
    Error(RunError),
}

impl From<EngineError> for Halt {
    fn from(error: EngineError) -> Self {
        Self::Error(error.into())
    }
}

/// Why a step was not done.
enum Setback {
    Refused(String),
    /// It cannot mean anything at this moment, such as promoting a voter.
    Senseless(String),
    Halt(Halt),
}

impl<T: Into<Halt>> From<T> for Setback {
    fn from(halt: T) -> Self {
        Self::Halt(halt.into())
    }
}

/// What a step came to.
#[derive(Clone)]
struct Ruling {
    verdict: Verdict,
    measured: Option<Measure>,
    /// When, if not at the end of the step.
    decided: Option<Duration>,
}

impl Ruling {
    fn of(verdict: Verdict) -> Self {
        Self { verdict, measured: None, decided: None }
    }

    fn failed(seen: impl Into<String>) -> Self {
        Self::of(Verdict::Failed { seen: seen.into() })
    }

    fn holds_if(holds: bool, seen: impl FnOnce() -> String) -> Self {
        if holds { Self::of(Verdict::Ok) } else { Self::failed(seen()) }
    }

    fn measuring(self, measure: Measure) -> Self {
        Self { measured: Some(measure), ..self }
    }
}

fn is_action(step: &Step) -> bool {
    matches!(step, Step::Act(_) | Step::Try(_))
}

struct Walk<'a> {
    session: Session<'a>,
    options: RunOptions,
    steps: Vec<StepOutcome>,
    start: Option<Duration>,
    /// The index of the action whose aftermath is being measured.
    last_action: Option<usize>,
}

impl Walk<'_> {
    fn run(&mut self) -> Result<(), Halt> {
        self.session.boot()?;
        self.start = Some(self.session.now);
        self.session.engine.start_timeline();
        self.session.open_round(0, Vec::new())?;
        for (index, step) in self.session.plan.scenario.steps.iter().enumerate() {
            let started = self.session.now;
            self.session.note(EventKind::Step { index });
            let ruling = self.step(index, step)?;
            let stops = matches!(ruling.verdict, Verdict::Refused { expected: false, .. });
            self.record(step.line, started, ruling);
            if stops && !self.options.keep_going {
                break;
            }
        }
        Ok(())
    }

    fn step(&mut self, index: usize, step: &Located<Step>) -> Result<Ruling, Halt> {
        let leaders_before = self.session.view.claimants().cloned().collect();
        if is_action(&step.value) {
            self.close_action();
            self.last_action = Some(index);
            self.session.close_round();
        }
        let session = &mut self.session;
        let done = match &step.value {
            Step::Expect(expectation) => return session.expect(index, expectation),
            Step::Say(_) => return Ok(Ruling::of(Verdict::Ok)),
            Step::Wait(span) => session.pass(session.span(*span)).map_err(Setback::Halt),
            Step::WaitUntil { moment, on, within } => {
                session.wait_for(*moment, on.as_ref(), *within).map_err(Setback::Halt)
            }
            Step::Let { name, who } => session.bind(index, name, who),
            Step::Act(action) => session.act(action, Patience::Waits),
            Step::Try(action) => match session.act(action, Patience::GoesOn) {
                Err(Setback::Halt(halt)) => return Err(halt),
                _ => Ok(()),
            },
        };
        let refusal = match done {
            Ok(()) => None,
            Err(Setback::Refused(error)) => Some(error),
            // The script is not at fault when it counted on a step that was refused.
            Err(Setback::Senseless(cause)) if self.went_past_a_refusal() => Some(cause),
            Err(Setback::Senseless(cause)) => {
                let source = &self.session.plan.scenario.source;
                let error = InputError::new(cause).at(source, step.bytes.clone());
                return Err(Halt::Error(error.into()));
            }
            Err(Setback::Halt(halt)) => return Err(halt),
        };
        if is_action(&step.value) {
            self.session.settle()?;
            self.session.open_round(index + 1, leaders_before)?;
        }
        self.session.last_refusal.clone_from(&refusal);
        let expected = self.expects_refusal_after(index);
        Ok(Ruling::of(refusal.map_or(Verdict::Ok, |error| Verdict::Refused { error, expected })))
    }

    fn went_past_a_refusal(&self) -> bool {
        let unexpected = |verdict| matches!(verdict, &Verdict::Refused { expected: false, .. });
        self.steps.iter().any(|step| unexpected(&step.verdict))
    }

    fn expects_refusal_after(&self, index: usize) -> bool {
        let next = self.session.plan.scenario.steps.get(index + 1).map(|step| &step.value);
        matches!(next, Some(Step::Expect(Expectation::Refused(_))))
    }

    fn record(&mut self, line: usize, started: Duration, ruling: Ruling) {
        let view = &self.session.view;
        let membership = view.membership();
        self.steps.push(StepOutcome {
            line,
            started,
            ended: ruling.decided.unwrap_or(self.session.now),
            verdict: ruling.verdict,
            measured: ruling.measured,
            leader: view.leader().cloned(),
            voters: membership.voters.clone(),
            learners: membership.learners.clone(),
            write_outage: Duration::ZERO,
            lost_writes: 0,
        });
    }

    fn close_action(&mut self) {
        let write_outage = self.session.ledger.take_outage(self.session.now);
        if let Some(step) = self.last_action.and_then(|index| self.steps.get_mut(index)) {
            step.write_outage = write_outage;
            step.lost_writes = self.session.lost_writes();
        }
    }
}

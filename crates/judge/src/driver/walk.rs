//! Takes the script's steps in order, and notes what came of each.

use std::time::Duration;

use quorumlab_model::InputError;
use quorumlab_model::event::EventKind;
use quorumlab_model::scenario::{Action, Expectation, Located, Step};

use super::actions;
use super::clock::Clock;
use super::error::{Halt, StepError};
use super::moments::PendingWait;
use super::operator::{Operator, Patience};
use super::testbed::Testbed;
use crate::expectations::{LastAction, Ruling};
use crate::outcome::{Outcome, RunError, RunOptions, StepOutcome, Verdict, WriteGap};

pub struct Walk<'a> {
    clock: Clock<'a>,
    options: RunOptions,
    script: &'a [Located<Step>],
    steps: Vec<StepOutcome>,
    interrupted: Option<StepOutcome>,
    start: Option<Duration>,
    /// The steps from this one on have yet to be given their write gap.
    since_action: usize,
}

impl<'a> Walk<'a> {
    pub fn new(clock: Clock<'a>, options: RunOptions) -> Self {
        let script = &clock.seen().plan.scenario.steps;
        Self {
            clock,
            options,
            script,
            steps: Vec::new(),
            interrupted: None,
            start: None,
            since_action: 0,
        }
    }

    pub fn run(mut self, seed: u64) -> Result<Outcome, RunError> {
        match self.walk() {
            Ok(()) | Err(Halt::Violation) => {}
            Err(Halt::Error(error)) => return Err(error),
        }
        self.measure_gaps();
        for (index, error) in std::mem::take(&mut self.clock.goals.refusals) {
            if let Some(tried) = self.steps.get_mut(index) {
                tried.verdict = Verdict::Refused { error, expected: true };
            }
        }
        let start = self.start.unwrap_or(self.clock.now());
        let Testbed { engine, journal, .. } = self.clock.testbed;
        Ok(journal.close(seed, start, self.steps, self.interrupted, engine.traffic_hash()))
    }

    fn walk(&mut self) -> Result<(), Halt> {
        self.clock.boot()?;
        self.start = Some(self.clock.now());
        self.clock.testbed.engine.start_timeline();
        self.clock.watch_from(0, LastAction::new(self.clock.seen(), Vec::new(), None))?;
        for (index, step) in self.script.iter().enumerate() {
            let started = self.clock.now();
            self.clock.testbed.journal.note(EventKind::Step { index });
            let outcome = self.step(index, step, started).inspect_err(|_| {
                self.interrupted = Some(self.outcome(step, started, Verdict::Done));
            })?;
            let stops = matches!(outcome.verdict, Verdict::Refused { expected: false, .. });
            self.steps.push(outcome);
            if stops && !self.options.keep_going {
                break;
            }
        }
        self.clock
            .pass_until(Duration::MAX, |clock| clock.goals.next_deadline().is_none())
            .map(drop)
    }

    fn step(
        &mut self,
        index: usize,
        step: &'a Located<Step>,
        started: Duration,
    ) -> Result<StepOutcome, Halt> {
        let clock = &mut self.clock;
        let verdict = match &step.value {
            Step::Expect(expectation) => {
                let Ruling { verdict, measured, decided, covered } =
                    clock.await_ruling(expectation)?;
                let ended = decided.unwrap_or(clock.now());
                return Ok(StepOutcome {
                    ended,
                    measured,
                    covered,
                    ..self.outcome(step, started, verdict)
                });
            }
            Step::Say(_) => Verdict::Done,
            Step::Wait(span) => clock.pass(clock.seen().span(*span)).map(|()| Verdict::Done)?,
            Step::WaitUntil { moment, on, within } => {
                let wait = PendingWait { moment: *moment, on: on.as_ref() };
                clock.wait_for(wait, clock.seen().span(*within)).map(|()| Verdict::Done)?
            }
            Step::Let { name, who } => {
                let seen = &mut clock.testbed.journal.seen;
                let parts = seen.parts(who);
                seen.inventory.bind(name, parts.clone().unwrap_or_default());
                self.verdict(index, parts.map(drop).map_err(StepError::from))?
            }
            Step::Act(action) => self.act(index, action, Patience::Waits)?,
            Step::Try(action) if self.options.keep_going => {
                self.act(index, action, Patience::Follows)?
            }
            Step::Try(action) => self.act(index, action, Patience::GoesOn)?,
        };
        Ok(self.outcome(step, started, verdict))
    }

    fn act(&mut self, index: usize, action: &Action, patience: Patience) -> Result<Verdict, Halt> {
        self.measure_gaps();
        let claimed_before = self.clock.seen().cluster.claimants().cloned().collect();
        let mut operator = Operator { clock: &mut self.clock, step: index, patience };
        let done = actions::act(&mut operator, action);
        let verdict = self.verdict(index, done)?;
        self.clock.settle()?;
        let refusal = verdict.refusal().map(String::from);
        self.clock
            .watch_from(index + 1, LastAction::new(self.clock.seen(), claimed_before, refusal))?;
        Ok(verdict)
    }

    fn verdict(&self, index: usize, done: Result<(), StepError>) -> Result<Verdict, Halt> {
        let step = &self.script[index];
        let is_try = matches!(step.value, Step::Try(_));
        let error = match done {
            Ok(()) => return Ok(Verdict::Done),
            Err(StepError::Refused(error)) => error,
            // The script is not at fault when it counted on a step that was refused.
            Err(StepError::Senseless(cause)) if is_try || self.went_past_a_refusal() => cause,
            Err(StepError::Senseless(cause)) => {
                let source = &self.clock.seen().plan.scenario.source;
                return Err(Halt::Error(
                    InputError::new(cause).at(source, step.bytes.clone()).into(),
                ));
            }
            Err(StepError::Halt(halt)) => return Err(halt),
        };
        let next = self.script.get(index + 1).map(|step| &step.value);
        let expected = is_try || matches!(next, Some(Step::Expect(Expectation::Refused(_))));
        Ok(Verdict::Refused { error, expected })
    }

    fn went_past_a_refusal(&self) -> bool {
        let unexpected = |verdict| matches!(verdict, &Verdict::Refused { expected: false, .. });
        self.steps.iter().any(|step| unexpected(&step.verdict))
    }

    fn outcome(&self, step: &Located<Step>, started: Duration, verdict: Verdict) -> StepOutcome {
        let view = &self.clock.seen().cluster;
        let membership = view.membership();
        StepOutcome {
            line: step.line,
            started,
            ended: self.clock.now(),
            verdict,
            measured: None,
            leader: view.leader().cloned(),
            voters: membership.voters.clone(),
            learners: membership.learners.clone(),
            running: view.awake().map(|(name, _)| name.clone()).collect(),
            frozen: view.frozen().cloned().collect(),
            behind: view.behind().cloned().collect(),
            covered: Vec::new(),
            write_gap: WriteGap::default(),
            faults: self.clock.testbed.faults.in_force(),
        }
    }

    fn measure_gaps(&mut self) {
        let (gaps, now) = (&self.clock.testbed.journal.gaps, self.clock.now());
        for step in &mut self.steps[self.since_action..] {
            step.write_gap = gaps.longest(step.started..now);
        }
        self.since_action = self.steps.len();
    }
}

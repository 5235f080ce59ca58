//! The one door through which every event enters a run, and all that is shown each one.

use std::hash::{Hash, Hasher};
use std::time::Duration;

use quorumlab_model::event::{Event, EventKind};
use quorumlab_model::limits;
use quorumlab_model::request::{Answer, Purpose, RequestId};
use rustc_hash::FxHasher;

use super::error::Halt;
use super::gaps::WriteGaps;
use super::moments::{self, PendingWait};
use crate::attempts::AttemptLog;
use crate::expectations::Agenda;
use crate::invariants::Checker;
use crate::observed::Observed;
use crate::outcome::{Outcome, RECORD_LESS, RECORDED_EVENTS, Reached, StepOutcome};
use crate::reach::Reach;

pub struct Journal<'a> {
    pub seen: Observed<'a>,
    pub agenda: Agenda<'a>,
    pub gaps: WriteGaps,
    pub pending_wait: Option<PendingWait<'a>>,
    /// Those that a step, a shared-key client or a connecting one has yet to take in.
    pub answers: Vec<(RequestId, Answer)>,
    checker: Checker,
    reached: Reached,
    reach: Reach,
    attempts: AttemptLog,
    hasher: FxHasher,
    recording: Option<Vec<Event>>,
}

impl<'a> Journal<'a> {
    pub fn new(seen: Observed<'a>, record: bool) -> Self {
        Self {
            agenda: Agenda::new(&seen),
            checker: Checker::new(seen.capabilities),
            seen,
            gaps: WriteGaps::default(),
            pending_wait: None,
            answers: Vec::new(),
            reached: Reached::default(),
            reach: Reach::default(),
            attempts: AttemptLog::default(),
            hasher: FxHasher::default(),
            recording: record.then(Vec::new),
        }
    }

    /// Adds an event of the driver's own.
    pub fn note(&mut self, kind: EventKind) {
        self.absorb(Event { at: self.seen.now, kind });
    }

    pub fn absorb(&mut self, event: Event) {
        if !(matches!(event.kind, EventKind::Step { .. }) || event.kind.is_only_recorded()) {
            event.hash(&mut self.hasher);
        }
        self.reach.observe(&event, &self.checker, &self.seen.cluster);
        self.checker.observe(&event);
        self.attempts.observe(&event);
        let news = self.seen.observe(&event);
        self.agenda.observe(&news, &self.seen);
        moments::count(&mut self.reached, &news, &self.seen);
        self.pending_wait.take_if(|wait| wait.is_ended_by(&news, &self.seen));
        if let Some((sent, answer)) = news.answered() {
            if matches!(answer, Answer::Written { changed: true, .. }) {
                self.reached.writes_acknowledged += 1;
                self.gaps.write_acknowledged(event.at);
            }
            self.reached.reads_answered += u64::from(matches!(answer, Answer::Read { .. }));
            if matches!(sent.purpose, Purpose::Step | Purpose::Shared) || sent.operation.is_none() {
                self.answers.push((sent.id, answer.clone()));
            }
        }
        if let Some(events) = &mut self.recording {
            events.push(event);
        }
    }

    /// Whether the run may go on.
    pub fn check(&self) -> Result<(), Halt> {
        if self.checker.has_seen_harm() {
            return Err(Halt::Violation);
        }
        let recorded = self.recording.as_ref().map_or(0, Vec::len);
        let checked = limits::at_most("events in a recorded run", recorded, RECORDED_EVENTS);
        checked.map(drop).map_err(|error| Halt::Error(error.with_help(RECORD_LESS).into()))
    }

    pub fn close(
        mut self,
        seed: u64,
        script_start: Duration,
        steps: Vec<StepOutcome>,
        interrupted: Option<StepOutcome>,
        traffic_hash: u64,
    ) -> Outcome {
        traffic_hash.hash(&mut self.hasher);
        let findings = self.checker.finish(self.seen.now);
        Outcome {
            seed,
            script_start,
            simulated: self.seen.now,
            trace_hash: self.hasher.finish(),
            steps,
            interrupted,
            violations: findings.violations,
            reached: Reached { states_compared: findings.states_compared, ..self.reached },
            attempts: self.attempts.finish(self.seen.now),
            reach: self.reach,
            unjudged_keys: findings.unjudged_keys,
            events: self.recording.unwrap_or_default(),
        }
    }
}

//! The state of one run, and the one door through which every event enters it.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::time::Duration;

use quorumlab_model::change::Change;
use quorumlab_model::event::{Event, EventKind, Report, Role};
use quorumlab_model::scenario::Moment;
use quorumlab_model::units::Span;
use quorumlab_model::{InputError, Name, Plan, limits};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxHasher;

use super::clock::Ambush;
use super::faults::Faults;
use super::layout;
use super::ledger::Ledger;
use super::load::Load;
use super::metrics::Metrics;
use super::requests::Requests;
use super::view::View;
use super::watch::Round;
use crate::invariants::Checker;
use crate::outcome::{Outcome, RECORD_LESS, RECORDED_EVENTS, Reached, StepOutcome};
use crate::{Engine, EngineError, Lab, Setup};

/// Keeps the driver's random numbers apart from those of an engine with the same seed.
const DRIVER_STREAM: u64 = u64::from_be_bytes(*b"operator");

pub struct Session<'a> {
    pub plan: &'a Plan,
    pub engine: Box<dyn Engine>,
    /// The engine's time when it last paused. No event so far is later.
    pub now: Duration,
    pub rng: Xoshiro256PlusPlus,
    pub checker: Checker,
    pub view: View,
    pub faults: Faults<'a>,
    pub ledger: Ledger,
    pub load: Load,
    pub requests: Requests,
    pub metrics: Metrics,
    pub round: Round<'a>,
    pub ambush: Option<Ambush>,
    /// Learners to promote, and when to ask next; `None` while a request is out.
    pub promotions: BTreeMap<Name, Option<Duration>>,
    pub bindings: BTreeMap<Name, BTreeSet<Name>>,
    pub backups: BTreeSet<Name>,
    pub last_refusal: Option<String>,
    /// What the last `get` returned, if it returned.
    pub last_read: Option<Option<String>>,
    /// Reused for each batch of the engine's events.
    pub inbox: Vec<Event>,
    reached: Reached,
    hasher: FxHasher,
    recording: Option<Vec<Event>>,
}

impl<'a> Session<'a> {
    pub fn open(
        lab: &dyn Lab,
        plan: &'a Plan,
        seed: u64,
        record: bool,
    ) -> Result<Self, EngineError> {
        let setup = Setup {
            settings: plan.settings.clone(),
            seed,
            machines: layout::machines(plan),
            balancer: plan.topology.balancer.clone().unwrap_or_default(),
            record_messages: record,
        };
        let engine = lab.open(&setup)?;
        Ok(Self {
            plan,
            now: engine.now(),
            rng: Xoshiro256PlusPlus::seed_from_u64(seed ^ DRIVER_STREAM),
            checker: Checker::new(engine.capabilities()),
            engine,
            view: View::new(&setup.machines),
            faults: Faults::new(plan, &setup.machines),
            ledger: Ledger::new(plan.settings.election),
            load: Load::default(),
            requests: Requests::default(),
            metrics: Metrics::default(),
            round: Round::default(),
            ambush: None,
            promotions: BTreeMap::new(),
            bindings: BTreeMap::new(),
            backups: BTreeSet::new(),
            last_refusal: None,
            last_read: None,
            inbox: Vec::new(),
            reached: Reached::default(),
            hasher: FxHasher::default(),
            recording: record.then(Vec::new),
        })
    }

    pub fn finish(mut self, seed: u64, script_start: Duration, steps: Vec<StepOutcome>) -> Outcome {
        self.engine.traffic_hash().hash(&mut self.hasher);
        let findings = self.checker.finish(self.now);
        Outcome {
            seed,
            script_start,
            simulated: self.now,
            trace_hash: self.hasher.finish(),
            steps,
            violations: findings.violations,
            reached: Reached { writes_acknowledged: self.ledger.acknowledged(), ..self.reached },
            unjudged_keys: findings.unjudged_keys,
            events: self.recording.unwrap_or_default(),
        }
    }

    pub fn span(&self, span: Span) -> Duration {
        span.resolve(self.plan.settings.election)
    }

    pub fn lost_writes(&self) -> u64 {
        self.ledger.lost(self.view.replicas())
    }

    pub fn change(&mut self, change: Change) -> Result<(), EngineError> {
        self.engine.change(&change)?;
        self.note(EventKind::Changed(change));
        Ok(())
    }

    /// Tells the engine whatever has become different in the fault state.
    pub fn apply_faults(&mut self) -> Result<(), EngineError> {
        self.faults.changes().into_iter().try_for_each(|change| self.change(change))
    }

    /// Adds an event of the driver's own.
    pub fn note(&mut self, kind: EventKind) {
        self.absorb(Event { at: self.now, kind });
    }

    pub fn absorb(&mut self, event: Event) {
        if !matches!(event.kind, EventKind::Step { .. } | EventKind::Message { .. }) {
            event.hash(&mut self.hasher);
        }
        self.checker.observe(&event);
        match &event.kind {
            EventKind::Member { node, report } => self.reported(node, report),
            EventKind::Answered { id, answer } => self.answered(*id, answer, event.at),
            EventKind::Founded { cluster, parent, kept } => {
                self.ledger.found(*cluster, *parent, *kept);
            }
            EventKind::ControllersRestarted { .. } => self.metrics.controller_restarts += 1,
            EventKind::Changed(Change::Freeze(node)) => self.view.set_frozen(node, true),
            EventKind::Changed(Change::Thaw(node)) => self.view.set_frozen(node, false),
            _ => {}
        }
        if let Some(events) = &mut self.recording {
            events.push(event);
        }
    }

    pub fn check_recording(&self) -> Result<(), InputError> {
        let recorded = self.recording.as_ref().map_or(0, Vec::len);
        let checked = limits::at_most("events in a recorded run", recorded, RECORDED_EVENTS);
        checked.map(drop).map_err(|error| error.with_help(RECORD_LESS))
    }

    fn reported(&mut self, node: &Name, report: &Report) {
        let (reached, view) = (&mut self.reached, &self.view);
        let moment = match report {
            Report::Role { role: Role::Leader, term, .. } if view.claim(node) != Some(*term) => {
                reached.elections += 1;
                self.metrics.elections += 1;
                Some(Moment::Election)
            }
            Report::Role { role, .. } => {
                reached.step_downs +=
                    u64::from(*role != Role::Leader && view.claim(node).is_some());
                None
            }
            Report::Started => {
                reached.restarts += u64::from(view.member(node).is_some_and(|it| it.has_run));
                None
            }
            Report::Voted(_) => Some(Moment::Vote),
            Report::Appended(entry) if entry.voters.is_some() => {
                reached.membership_changes += u64::from(view.claim(node).is_some());
                Some(Moment::MembershipChange)
            }
            Report::Appended(_) => Some(Moment::Fsync),
            Report::Truncated { .. } => {
                reached.truncations += 1;
                Some(Moment::Truncation)
            }
            Report::SnapshotBuilt(_) => {
                reached.snapshots_built += 1;
                Some(Moment::Snapshot)
            }
            Report::SendingSnapshot { .. } => Some(Moment::Snapshot),
            Report::SnapshotInstalled { .. } => {
                reached.snapshots_installed += 1;
                None
            }
            _ => None,
        };
        self.view.observe(node, report);
        if let (Report::Down(_), Some(member)) = (report, self.view.member(node))
            && !self.view.replicas().any(|it| it.running && it.cluster == member.cluster)
        {
            self.ledger.went_dark(member.cluster);
        }
        if let Some(moment) = moment {
            self.spring_ambush(moment, node);
        }
    }
}

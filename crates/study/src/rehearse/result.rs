//! What a rehearsal came to, as plain data.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::time::Duration;

use quorumlab_judge::Summary;
use quorumlab_judge::outcome::{FaultsInForce, Violation};
use quorumlab_model::Name;
use quorumlab_model::quorum::Failure;
use quorumlab_model::scenario::{Located, Step};
use quorumlab_model::settings::EtcdVersion;

use super::expected::Assessment;
use super::trial::Aftermath;
use crate::check::Fault;

#[derive(Clone, Debug)]
pub struct Rehearsal {
    pub seeds: Range<u64>,
    /// A row for each action and wait, up to any broken invariant.
    pub steps: Vec<Row>,
    pub warnings: Vec<Warning>,
    pub violations: Vec<Breach>,
    /// Each on the first seed on which it failed.
    pub failed_expectations: Vec<FailedExpectation>,
    /// The runs of the whole runbook, with nothing injected.
    pub as_written: Summary,
    /// Writes count as stopped when none commits for this long.
    pub patience: Duration,
    /// Whether long waits ran in full on the first seed alone.
    pub has_shorter_waits: bool,
    /// How many runs it took, and their simulated time.
    pub trials: u64,
    pub simulated: Duration,
}

impl Rehearsal {
    /// Further failures and warnings are advice, and do not count.
    pub fn passed(&self) -> bool {
        !self.steps.is_empty()
            && self.steps.iter().all(|row| row.surprise.is_none())
            && self.failed_expectations.is_empty()
            && self.violations.is_empty()
    }
}

/// One step, over all the seeds.
#[derive(Clone, Debug)]
pub struct Row {
    pub line: usize,
    pub step: Step,
    /// The gravest on any seed.
    pub outcome: StepResult,
    /// The first seed on which it went wrong in a way that the runbook did not expect, and how.
    pub surprise: Option<(u64, StepResult)>,
    /// What the cluster answered, if it refused on any seed.
    pub refusal: Option<String>,
    /// The first seed that had its gravest outcome, and what that run shows of the cause.
    pub gravest_seed: u64,
    pub why: Option<String>,
    /// The membership after it, who is awake and what is broken, on the first seed.
    pub voters: Vec<Name>,
    pub learners: Vec<Name>,
    pub running: Vec<Name>,
    pub faults: FaultsInForce,
    /// Whether, on any seed, writes do not resume unless the operator does more.
    pub writes_stop: bool,
    /// The longest time without a write, on each seed on which they resume. A wait has one only
    /// if it is an outage.
    pub write_gaps: Vec<Duration>,
    /// The most acknowledged writes that it lost on one seed.
    pub lost_writes: u64,
    /// The failures that stop writes if they come right after it, and on how many seeds each does.
    pub fatal: BTreeMap<Failure, u64>,
}

impl Row {
    pub(super) fn new(step: &Located<Step>, first: &Aftermath) -> Self {
        Self {
            line: step.line,
            step: step.value.clone(),
            outcome: StepResult::Ok,
            surprise: None,
            refusal: None,
            gravest_seed: 0,
            why: None,
            voters: first.voters.clone(),
            learners: first.learners.clone(),
            running: first.running.clone(),
            faults: first.faults.clone(),
            writes_stop: false,
            write_gaps: Vec::new(),
            lost_writes: 0,
            fatal: BTreeMap::new(),
        }
    }

    pub(super) fn add_seed(
        &mut self,
        seed: u64,
        assessment: Assessment,
        refusal: Option<&str>,
        aftermath: &Aftermath,
        fatal: &[Failure],
    ) {
        if assessment.outcome > self.outcome {
            (self.outcome, self.gravest_seed) = (assessment.outcome, seed);
        }
        self.surprise =
            self.surprise.or((!assessment.expected).then_some((seed, assessment.outcome)));
        self.refusal = self.refusal.take().or(refusal.map(String::from));
        self.writes_stop |= aftermath.writes_stop;
        let has_gap = self.step.is_action() || assessment.outcome == StepResult::Outage;
        self.write_gaps.extend(aftermath.write_gap.filter(|_| has_gap).map(|gap| gap.since_step));
        self.lost_writes = self.lost_writes.max(assessment.lost_writes);
        for failure in fatal {
            *self.fatal.entry(failure.clone()).or_default() += 1;
        }
    }
}

/// Ordered by gravity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StepResult {
    Ok,
    Refused,
    Outage,
    DataLoss,
}

impl fmt::Display for StepResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ok => "ok",
            Self::Refused => "refused",
            Self::Outage => "outage",
            Self::DataLoss => "data-loss",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub line: usize,
    pub hazard: Hazard,
}

/// With `if_broken`, the harm comes only if the new member then fails to start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hazard {
    /// The step is refused, but before a death is noticed it is accepted and stops writes.
    BlindWindow { if_broken: bool },
    /// The step is refused, but without the strict check it stops writes.
    StrictCheckOnly { if_broken: bool },
    /// The step is fine, but is accepted and stops writes if one of these has just died.
    UnnoticedDeath { members: BTreeSet<Name> },
    /// After the step, two clusters acknowledge writes at once.
    SplitBrain,
    /// The step is accepted and stops writes, but is refused once an earlier death is noticed.
    AcceptedBlindly,
    /// A learner that has died is promoted. Then writes stop, or else the next failure stops them.
    DeadLearner { learner: Name, promotion: Promotion, writes_stop: bool },
    /// After the step the quorum needs these, which were restarted and had not caught up.
    NotBackYet { members: Vec<Name> },
    /// The loss of any of these stops writes at the end, and no failure of its kind did before.
    WeakerLayout { faults: Vec<Fault> },
    /// No version was given, and the step's gravest outcome is not the same under all of these.
    DependsOnVersion { outcomes: BTreeMap<EtcdVersion, StepResult> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promotion {
    /// In the runbook as written, the learner is already dead.
    OfTheDead,
    /// `promote`, should the learner have died.
    ByHand,
    /// `add member`, should the learner have died.
    ByInstaller,
}

impl Hazard {
    pub fn code(&self) -> &'static str {
        match self {
            Self::BlindWindow { .. } | Self::UnnoticedDeath { .. } | Self::AcceptedBlindly => {
                "blind-window"
            }
            Self::DeadLearner { .. } => "dead-learner",
            Self::DependsOnVersion { .. } => "depends-on-version",
            Self::StrictCheckOnly { .. } => "strict-check-only",
            Self::SplitBrain => "split-brain",
            Self::NotBackYet { .. } => "not-back-yet",
            Self::WeakerLayout { .. } => "weaker-layout",
        }
    }

    /// Takes in what another seed found, and says whether it was the same hazard.
    pub(super) fn absorb(&mut self, other: &Self) -> bool {
        match (self, other) {
            (Self::UnnoticedDeath { members }, Self::UnnoticedDeath { members: more }) => {
                members.extend(more.iter().cloned());
            }
            (Self::DependsOnVersion { outcomes }, Self::DependsOnVersion { outcomes: more }) => {
                for (&version, &outcome) in more {
                    let gravest = outcomes.entry(version).or_insert(outcome);
                    *gravest = outcome.max(*gravest);
                }
            }
            (this, _) => return this == other,
        }
        true
    }
}

/// An invariant that broke, and in which run.
#[derive(Clone, Debug)]
pub struct Breach {
    pub seed: u64,
    pub trial: String,
    pub violation: Violation,
}

#[derive(Clone, Debug)]
pub struct FailedExpectation {
    /// Its place among the scenario's steps.
    pub index: usize,
    pub seed: u64,
    pub seen: String,
}

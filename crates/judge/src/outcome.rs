//! What one run of one seed came to.

use std::time::Duration;

use quorumlab_model::event::Event;
use quorumlab_model::request::RequestId;
use quorumlab_model::units::Share;
use quorumlab_model::{InputError, Name};

use crate::EngineError;
use crate::attempts::Attempts;
use crate::reach::Reach;

/// A recorded run ends with an error past this many events, which take about 500 MB.
pub const RECORDED_EVENTS: usize = 3_000_000;
pub const RECORD_LESS: &str = "wait less, or lower `writes`";
/// The invariant that a user's store breaks by doing what cannot be simulated.
pub const SUPPORTED_STORE: &str = "supported-store";

#[derive(Clone, Copy, Debug, Default)]
pub struct RunOptions {
    /// Keep every event, messages too. The run and its hash are the same either way.
    pub record: bool,
    /// Go on past a refused step, and follow each `try` to see whether it is refused.
    pub keep_going: bool,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub seed: u64,
    /// When the first step began.
    pub script_start: Duration,
    pub simulated: Duration,
    /// Over every message and event, but for `EventKind::Step`.
    pub trace_hash: u64,
    /// One for each step that ran, in order. A run ends early at a violation or a refused step.
    pub steps: Vec<StepOutcome>,
    /// The step that was under way when a violation ended the run. It has no verdict of its own.
    pub interrupted: Option<StepOutcome>,
    pub violations: Vec<Violation>,
    pub reached: Reached,
    pub reach: Reach,
    pub attempts: Attempts,
    /// Keys whose history was too tangled or too long to judge.
    pub unjudged_keys: usize,
    /// Empty unless the run was recorded.
    pub events: Vec<Event>,
}

impl Outcome {
    /// No invariant broke, every expectation held, and every refusal was expected.
    pub fn passed(&self) -> bool {
        self.violations.is_empty() && self.steps.iter().all(|step| step.verdict.passed())
    }

    /// When the gravest invariant broke, or else when the first line failed.
    pub fn failed_at(&self) -> Option<Duration> {
        let failed = self.steps.iter().filter(|step| !step.verdict.passed());
        self.violations.iter().map(|it| it.at).chain(failed.map(|step| step.ended)).next()
    }
}

#[derive(Clone, Debug)]
pub struct StepOutcome {
    pub line: usize,
    pub started: Duration,
    /// For an expectation, when it was decided, which can be before it `started`.
    pub ended: Duration,
    pub verdict: Verdict,
    pub measured: Option<Measure>,
    /// The leader and the membership when the step was over.
    pub leader: Option<Name>,
    pub voters: Vec<Name>,
    pub learners: Vec<Name>,
    /// The members that were awake then, and those that were up but not awake.
    pub running: Vec<Name>,
    pub frozen: Vec<Name>,
    /// Those among the running that knew no leader, or had not caught up.
    pub behind: Vec<Name>,
    /// For `writes fail`, `no-leader` and their like, the members that the line speaks for.
    pub covered: Vec<Name>,
    pub write_gap: WriteGap,
    pub faults: FaultsInForce,
}

/// What the script had done to the machines and the network, when a step was over.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FaultsInForce {
    /// The machines that `power-on` would switch on. A failed domain may still leave them dark.
    pub switched_off: Vec<Name>,
    pub unpowered: Vec<Name>,
    pub stalled: Vec<Name>,
    /// The sites that were powered off as a whole.
    pub dark_sites: Vec<Name>,
    /// The domains and links that `repair` would mend.
    pub failed: Vec<Name>,
    /// Those, and the domains and links that depend on them.
    pub down: Vec<Name>,
    /// Packets from the one machine to the other are dropped.
    pub severed: Vec<(Name, Name)>,
}

/// The longest time without an acknowledged write, from a step's start until the next action or
/// the end of the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WriteGap {
    pub since_step: Duration,
    /// The same, but a gap that was open when the step began counts from its own start.
    pub whole: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The step was done.
    Done,
    /// The cluster refused the step, or it timed out.
    Refused { error: String, expected: bool },
    /// The expectation held, on this evidence.
    Held { evidence: String },
    /// The expectation did not hold; this was seen instead.
    Failed { seen: String },
}

impl Verdict {
    pub fn passed(&self) -> bool {
        matches!(self, Self::Done | Self::Held { .. } | Self::Refused { expected: true, .. })
    }

    /// What an expectation's verdict rests on, whichever way it went.
    pub fn evidence(&self) -> Option<&str> {
        match self {
            Self::Held { evidence } | Self::Failed { seen: evidence } => Some(evidence),
            Self::Done | Self::Refused { .. } => None,
        }
    }

    /// The error with which a step was refused.
    pub fn refusal(&self) -> Option<&str> {
        match self {
            Self::Refused { error, .. } => Some(error),
            Self::Done | Self::Held { .. } | Self::Failed { .. } => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// From the last action until a `within` held.
    Elapsed(Duration),
    Latency(Duration),
    Count(u64),
    Share(Share),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// A fixed kebab-case name, such as `one-leader-per-term`.
    pub invariant: &'static str,
    pub at: Duration,
    pub detail: String,
    pub exhibits: Vec<Exhibit>,
}

/// One of the things that contradict each other in a violation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exhibit {
    Member(Name),
    /// What this member holds at an index, or lacks there.
    Entry(Name, u64),
    /// The same, on every member.
    Index(u64),
    Request(RequestId),
}

/// How often a run got to the places where bugs live.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reached {
    pub elections: u64,
    pub step_downs: u64,
    pub truncations: u64,
    pub snapshots_built: u64,
    pub snapshots_installed: u64,
    pub membership_changes: u64,
    pub restarts: u64,
    pub writes_acknowledged: u64,
    pub reads_answered: u64,
    pub states_compared: u64,
}

impl std::ops::AddAssign for Reached {
    fn add_assign(&mut self, other: Self) {
        self.elections += other.elections;
        self.step_downs += other.step_downs;
        self.truncations += other.truncations;
        self.snapshots_built += other.snapshots_built;
        self.snapshots_installed += other.snapshots_installed;
        self.membership_changes += other.membership_changes;
        self.restarts += other.restarts;
        self.writes_acknowledged += other.writes_acknowledged;
        self.reads_answered += other.reads_answered;
        self.states_compared += other.states_compared;
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum RunError {
    /// A step that turned out to make no sense, such as promoting a voter.
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Engine(#[from] EngineError),
}

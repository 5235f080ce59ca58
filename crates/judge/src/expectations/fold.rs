//! What every kind of expectation is: a fold over events that comes to a ruling.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::event::ClusterId;
use quorumlab_model::request::RequestId;

use crate::engine::{ReadBack, StoredWrite};
use crate::observed::{News, Observed, Operation, Unresolved};
use crate::outcome::{Measure, Verdict};

/// A request that a fold wants sent, and through which machine.
pub type Probe = (Operation, Name);

/// A fold is shown every event from its start, which is the run's, the last action or its own
/// line. Lines that say the same share one, so `reach` can be called again after a ruling.
pub trait Fold {
    fn observe(&mut self, _news: &News, _seen: &Observed) {}

    /// The script has come to its line.
    fn reach(&mut self, _seen: &Observed) {}

    /// What it wants sent now. `None` if it need not be asked again before its line is reached.
    fn probes(&self, _seen: &Observed) -> Option<Vec<Probe>> {
        None
    }

    /// The engine's answer to [`Progress::ReadBack`].
    fn read_back(&mut self, _found: Vec<ReadBack>) {}

    /// Asked from `reach` on, until it rules.
    fn progress(&mut self, seen: &Observed) -> Progress;
}

pub enum Progress {
    Ruled(Ruling),
    /// Ask again at the next event, and no later than this.
    Watching(Duration),
    /// Ask again after the next probes, and no later than this.
    Probing(Duration),
    /// Look these writes up on the members, then ask again.
    ReadBack(Vec<StoredWrite>),
}

/// A verdict on an expectation. Each way to make one takes the evidence.
#[derive(Clone, Debug)]
pub struct Ruling {
    pub verdict: Verdict,
    pub measured: Option<Measure>,
    /// When, if not at the end of the step.
    pub decided: Option<Duration>,
    /// The members that it says are out of service.
    pub covered: Vec<Name>,
}

impl Ruling {
    fn new(verdict: Verdict) -> Self {
        Self { verdict, measured: None, decided: None, covered: Vec::new() }
    }

    pub fn held(evidence: impl Display) -> Self {
        Self::new(Verdict::Held { evidence: evidence.to_string() })
    }

    pub fn failed(seen: impl Display) -> Self {
        Self::new(Verdict::Failed { seen: seen.to_string() })
    }

    pub fn holds_if(holds: bool, evidence: impl Display) -> Self {
        if holds { Self::held(evidence) } else { Self::failed(evidence) }
    }

    pub fn unobserved(why: impl Display) -> Self {
        Self::failed(format_args!("nothing was observed: {why}"))
    }

    /// A metric's value, which has yet to be held against the line's limit.
    pub fn measured(measure: Measure, evidence: impl Display) -> Self {
        Self { measured: Some(measure), ..Self::held(evidence) }
    }

    pub fn decided_at(self, at: Duration) -> Self {
        Self { decided: Some(at), ..self }
    }

    pub fn covering(self, members: Vec<Name>) -> Self {
        Self { covered: members, ..self }
    }
}

impl From<Unresolved> for Ruling {
    fn from(nobody: Unresolved) -> Self {
        Self::unobserved(nobody)
    }
}

/// A line that is decided as soon as it is reached.
impl Fold for Ruling {
    fn progress(&mut self, _seen: &Observed) -> Progress {
        self.clone().into()
    }
}

impl From<Ruling> for Progress {
    fn from(ruling: Ruling) -> Self {
        Self::Ruled(ruling)
    }
}

/// How things stood when the last action returned.
#[derive(Clone)]
pub struct LastAction {
    pub at: Duration,
    pub refusal: Option<String>,
    pub first_request: RequestId,
    pub leader: Option<Name>,
    /// Who claimed to lead when it began or returned.
    pub claimants: BTreeSet<Name>,
    pub committed: BTreeMap<ClusterId, u64>,
}

impl LastAction {
    pub fn new(seen: &Observed, claimed_before: Vec<Name>, refusal: Option<String>) -> Self {
        Self {
            at: seen.now,
            refusal,
            first_request: seen.requests.next_id(),
            leader: seen.cluster.leader().or(claimed_before.first()).cloned(),
            claimants: seen.cluster.claimants().cloned().chain(claimed_before).collect(),
            committed: seen.cluster.committed.clone(),
        }
    }
}

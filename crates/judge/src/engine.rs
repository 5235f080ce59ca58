//! The boundary between the driver and whatever runs the members.

use std::collections::BTreeMap;
use std::time::Duration;

use quorumlab_model::change::{Change, Machine};
use quorumlab_model::event::Event;
use quorumlab_model::request::{Request, RequestId};
use quorumlab_model::topology::{Balancer, Holding};
use quorumlab_model::{Name, Plan, Settings};
use serde::{Deserialize, Serialize};

/// Makes a fresh engine for each run.
pub trait Lab: Sync {
    fn open(&self, setup: &Setup) -> Result<Box<dyn Engine>, EngineError>;

    /// Why this lab cannot run the plan, if it cannot.
    fn unsupported(&self, _plan: &Plan) -> Option<String> {
        None
    }

    /// A run has covered this much more. It is told every few seconds of a run's own time.
    fn time_passed(&self, _time: Duration) {}
}

/// The machines of a run begin with power, no paths between them, and no member started.
#[derive(Clone, Debug)]
pub struct Setup {
    pub settings: Settings,
    pub seed: u64,
    pub machines: Vec<Machine>,
    pub balancer: Balancer,
    pub first_holders: BTreeMap<Holding, Name>,
    /// Whether to emit `EventKind::Message` and `Proposed`. It changes nothing else.
    pub record_messages: bool,
}

/// One run's machines, network and clock.
pub trait Engine {
    fn now(&self) -> Duration;

    fn change(&mut self, change: &Change) -> Result<(), EngineError>;

    /// Sends a request from a client on the machine `via` to that machine's member, or for
    /// the Kubernetes API from that machine's workers.
    fn submit(&mut self, id: RequestId, via: &Name, request: &Request) -> Result<(), EngineError>;

    /// Lets time pass, and adds what happened since the last call to `events`, in order. A
    /// deadline of `now()` settles the present instant. Where a simulated engine pauses makes no
    /// difference to what it does. The driver asks for at most a second at a time.
    fn advance(&mut self, until: Until, events: &mut Vec<Event>) -> Result<(), EngineError>;

    /// The first step begins now. Timelines count from here, and so should the engine's log.
    fn start_timeline(&mut self) {}

    /// Asks each member that has a disk which of these writes it holds. Only an engine that does not
    /// report on storage is asked.
    fn read_back(&mut self, _writes: &[StoredWrite]) -> Result<Vec<ReadBack>, EngineError> {
        Err(EngineError::Failed("this engine cannot read writes back".into()))
    }

    fn capabilities(&self) -> Capabilities;

    /// A hash of every message so far; 0 where they cannot be seen.
    fn traffic_hash(&self) -> u64;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    Deadline(Duration),
    /// The end of the first instant with an event other than a message, or else the deadline.
    EventOrDeadline(Duration),
}

/// A write that was acknowledged, and so should be found at its position.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredWrite {
    pub position: u64,
    pub key: String,
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadBack {
    pub member: Name,
    pub found: Found,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Found {
    /// Whether it returned each of the writes.
    Each(Vec<bool>),
    /// It gives no answer now. When it last did, it had applied its history up to this position.
    LastSeenAt(u64),
}

/// What an engine's events are good for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// It reports every append, flush and vote. Otherwise `Recovered` holds only the cluster, and
    /// `Committed` and `Applied` are samples of which only the index means anything.
    pub storage: bool,
    /// Each key is a register, so the clients' history can be checked for linearizability.
    pub registers: bool,
    /// Without it, clients send a plain write in its place.
    pub compare_and_swap: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EngineError {
    /// The engine cannot work on this machine. The text says what to install or run.
    #[error("{0}")]
    Unavailable(String),
    #[error("{0}")]
    Failed(String),
}

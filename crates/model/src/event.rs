//! Everything that is observed in a run. Verdicts, traces and replays are all made from these.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Name;
use crate::change::Change;
use crate::kubernetes::ApiReport;
use crate::request::{Answer, Purpose, Request, RequestId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    /// Since the engine started.
    pub at: Duration,
    pub kind: EventKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EventKind {
    /// From the driver: a step of the scenario begins. `index` is its place among the steps.
    Step {
        index: usize,
    },
    /// From the driver: it told the engine to do this.
    Changed(Change),
    /// From the driver: a client on the machine `via` sent this.
    Asked {
        id: RequestId,
        via: Name,
        request: Request,
        purpose: Purpose,
    },
    /// Every request is answered once, within the request timeout or the Kubernetes API's.
    Answered {
        id: RequestId,
        answer: Answer,
    },
    Member {
        node: Name,
        report: Report,
    },
    /// A new cluster, whose history is its parent's up to the position `kept`. It comes before
    /// any member starts in that cluster.
    Founded {
        cluster: ClusterId,
        parent: ClusterId,
        kept: u64,
    },
    /// The controllers on this machine lost their lease and restarted.
    ControllersRestarted {
        node: Name,
    },
    Api {
        node: Name,
        report: ApiReport,
    },
    /// Only when messages are being recorded. `arrives` is `None` for one that was dropped.
    Message {
        from: Name,
        to: Name,
        label: MessageLabel,
        #[serde(rename = "arrives_ms", with = "crate::millis::optional")]
        arrives: Option<Duration>,
    },
    /// Only when messages are being recorded. The leader `node` has just appended this write.
    Proposed {
        id: RequestId,
        node: Name,
        entry: LogId,
    },
}

impl EventKind {
    /// Whether only a recorded run has it, so that it must change neither the run nor its hash.
    pub fn is_only_recorded(&self) -> bool {
        matches!(self, Self::Message { .. } | Self::Proposed { .. })
    }
}

/// The first cluster of a run is 0. `restore` and `force-new-cluster` found later ones.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct ClusterId(pub u32);

/// What one member did.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Report {
    /// Its process is up.
    Started,
    /// It has read its disk and found this, all of it durable. This comes after `Started` and
    /// before any report below that names a log entry.
    Recovered {
        cluster: ClusterId,
        vote: Option<Vote>,
        base: Option<Base>,
        log: Vec<Entry>,
    },
    Down(DownCause),
    /// Its disk was emptied, while it was down.
    Erased,
    /// Its own belief, whenever any part of that changes.
    Role {
        role: Role,
        term: u64,
        leader: Option<Name>,
    },
    /// The newest membership in its log, whenever that changes. Both lists are sorted.
    Members {
        voters: Vec<Name>,
        learners: Vec<Name>,
    },
    /// The sets of those voters that it takes to need a majority each. Empty once there is one again.
    Joint {
        sets: Vec<Vec<Name>>,
    },
    /// Its store says that this vote is durable.
    Voted(Vote),
    /// Added to the end of its log, and not yet durable.
    Appended(Entry),
    /// Its store says that its log is durable up to this entry. The entry may have been
    /// truncated since it was appended.
    Flushed(LogId),
    /// It discarded this index and every later one.
    Truncated {
        from: u64,
    },
    /// It dropped entries up to this one, which a snapshot covers.
    Purged(LogId),
    /// It learned, while in `term`, that everything up to this entry is committed.
    Committed {
        upto: LogId,
        term: u64,
    },
    /// `state` fingerprints its state machine after this entry, where that is known. After a
    /// restart it applies entries again.
    Applied {
        id: LogId,
        digest: u64,
        state: Option<u64>,
    },
    SnapshotBuilt(LogId),
    SendingSnapshot {
        to: Name,
    },
    /// Its state machine now durably stands at `base`.
    SnapshotInstalled {
        base: Base,
        state: Option<u64>,
    },
    /// It made a call to openraft for a client. Only plain openraft reports it.
    Called {
        number: u64,
    },
    /// openraft answered that call.
    Returned {
        number: u64,
    },
    /// Its strict check refused a change of membership, on this view of the other voters.
    StrictCheckRefused {
        peers: Vec<Peer>,
    },
    /// A task panicked, or openraft stopped with a fatal error. `Down` follows.
    Panicked(String),
    /// The application's own invariant failed on its state machine.
    ApplicationBroke(String),
    /// A user's store did something that cannot be simulated, so the run shows nothing more.
    Unsupported(String),
    /// A user's store was asked for this. `Recovered`, `SnapshotBuilt` or `SnapshotInstalled` ends it.
    Began(StorageTask),
    /// Only an application with an adapter reports it.
    Stands(Standing),
    /// The fingerprint of a state machine that has kept its state through a restart. Only an
    /// application with an adapter reports it.
    Reopened {
        id: LogId,
        state: u64,
    },
}

/// Work of a store that openraft can go without for a long time, so that nothing shows if it hangs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StorageTask {
    Reopen,
    BuildSnapshot,
    InstallSnapshot,
}

/// How far into the log something stands, and the membership there, by its own account.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Standing {
    pub of: Subject,
    pub applied: Option<LogId>,
    /// The entry that the membership comes from.
    pub membership: Option<LogId>,
    pub voters: Vec<Name>,
    /// A hash of the whole membership.
    pub digest: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Subject {
    /// A committed membership entry, on its way to the state machine.
    Entry,
    /// From `applied_state`.
    StateMachine,
    /// From `build_snapshot`.
    NewSnapshot,
    /// From `get_current_snapshot`.
    CurrentSnapshot,
}

/// What one member believes of another.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Peer {
    pub name: Name,
    /// It has run at some time.
    pub started: bool,
    /// `None` if it is known to be down.
    #[serde(rename = "connected_ms", with = "crate::millis::optional")]
    pub connected_for: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DownCause {
    PowerCut,
    Stopped,
    /// It learned that it is no longer a member.
    Removed,
    /// Its peers know it, but its disk is empty.
    Wiped,
    /// One of its stores returned an error, so it stopped, as it should.
    StorageFailed,
    Crashed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Learner,
    Follower,
    /// Asking whether it would win, without raising its term.
    PreCandidate,
    Candidate,
    Leader,
}

/// A term, and whom the member backs in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Vote {
    pub term: u64,
    /// As in a [`LeaderId`].
    #[serde(default, skip_serializing_if = "is_zero")]
    pub node_id: u64,
    pub candidate: Name,
    /// The candidate is known to have won. Such a vote may replace any other of its term.
    pub won: bool,
}

impl Vote {
    pub fn leader_id(&self) -> LeaderId {
        LeaderId { term: self.term, node_id: self.node_id }
    }
}

/// One spell of leadership. openraft's default lets a candidate with a higher `node_id` take over
/// within a term. In standard Raft a term has one leader, and `node_id` is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LeaderId {
    pub term: u64,
    pub node_id: u64,
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

/// Ordered by leader, then index. The log starts at index 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LogId {
    pub term: u64,
    /// As in a [`LeaderId`].
    #[serde(default, skip_serializing_if = "is_zero")]
    pub node_id: u64,
    pub index: u64,
}

impl LogId {
    /// An id of standard Raft.
    pub fn new(term: u64, index: u64) -> Self {
        Self { term, node_id: 0, index }
    }

    pub fn leader_id(self) -> LeaderId {
        LeaderId { term: self.term, node_id: self.node_id }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    pub id: LogId,
    /// A hash of the whole entry.
    pub digest: u64,
    /// For a membership entry, the voters from here on.
    pub voters: Option<Vec<Name>>,
    /// For a joint configuration, the sets of those voters that must each have a majority.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub joint: Vec<Vec<Name>>,
}

/// The last entry that a snapshot covers, and the voters then. A log may reach back before it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Base {
    pub id: LogId,
    pub voters: Vec<Name>,
    /// As in an [`Entry`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub joint: Vec<Vec<Name>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MessageLabel {
    Heartbeat,
    Append,
    Vote,
    Snapshot,
    /// A client's request on its way to the leader, or through the API layer.
    Request,
    Reply,
    /// Keep-alives and farewells.
    Presence,
}

//! What each version of etcd does, where versions differ or a rule is easy to get wrong. Each rule
//! names its source. docs/versions.md has the same table for users.

use std::time::Duration;

use super::EtcdVersion;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EtcdRules {
    /// Whether pre-vote is on unless a flag says otherwise.
    pub pre_vote: bool,
    /// After how long a silence a stream from a peer is closed and dialled again. From v3.5.0 the
    /// timeout is set on a dialler that Go ignores (`client/pkg/transport/timeout_transport.go`), so
    /// only TCP itself notices a silent peer.
    pub read_timeout: Option<Duration>,
    /// Whether an add needs a connection to every voter, and not just to the enlarged quorum.
    /// `mayAddMember` changed in v3.5.30 and v3.6.11.
    pub add_needs_every_voter: bool,
    /// Whether a joiner asks its peers in turn about downgrades, which each answers only after a
    /// linearizable read (`isCompatibleWithCluster` at v3.5.30).
    pub joiner_needs_a_read: bool,
    /// Whether a joiner gives up on a peer that takes its connection and never answers
    /// (`getVersion` at v3.6.6).
    pub joiner_times_out: bool,
    /// Whether the log is trimmed all the time, and not only at each snapshot (`memorySnapshotCount`
    /// at v3.6.6).
    pub trims_log_continually: bool,
}

impl EtcdRules {
    /// How long a connection must have lasted before the strict check counts it as healthy.
    pub const HEALTH_INTERVAL: Duration = Duration::from_secs(5);
    /// Entries that are kept behind a snapshot, so that a slow follower needs none.
    pub const CATCH_UP_ENTRIES: u64 = 5000;
    /// Linux's longest pause between two retransmissions.
    pub const LONGEST_TCP_RETRY: Duration = Duration::from_secs(120);
    /// `ConnReadTimeout` and `ConnWriteTimeout` in `rafthttp`.
    pub const READ_TIMEOUT: Duration = Duration::from_secs(5);
    pub const WRITE_TIMEOUT: Duration = Duration::from_secs(5);
    /// What Linux lets a quiet connection queue before a write blocks, and what a heartbeat and an
    /// entry without its value take of that. Measured on 3.5.30, from when a leader notices a death.
    pub const SEND_BUFFER: u64 = 46_080;
    pub const HEARTBEAT_BYTES: u64 = 73;
    pub const ENTRY_BYTES: u64 = 130;
    /// A connection that is being dialled is tried once a second.
    pub const REDIAL: Duration = Duration::from_secs(1);
    /// etcd asks for TCP keep-alives after 30 s. Go then sends nine, 15 s apart.
    pub const KEEP_ALIVE_IDLE: Duration = Duration::from_secs(30);
    pub const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(15);
    /// How late Linux's timer wheel may let the first of them go.
    pub const KEEP_ALIVE_SLACK: Duration = Duration::from_secs(2);
    pub const KEEP_ALIVE_TIMEOUT: Duration =
        Self::KEEP_ALIVE_IDLE.saturating_add(Self::KEEP_ALIVE_INTERVAL.saturating_mul(9));
    /// How long a joiner waits for a peer to list the members (`GetClusterFromRemotePeers`).
    pub const MEMBER_LIST_TIMEOUT: Duration = Duration::from_secs(10);
    /// From the start of the process until Raft runs, and what each GiB of store adds. Measured on
    /// 3.5.30, with values of 2 KiB and a store that was not in the page cache.
    pub const OPENING: Duration = Duration::from_millis(100);
    pub const OPENING_A_GIB: Duration = Duration::from_secs(3);

    pub fn of(version: EtcdVersion) -> Self {
        let from = |minor, patch| version >= EtcdVersion(3, minor, patch);
        Self {
            pre_vote: from(5, 0),
            read_timeout: (!from(5, 0)).then_some(Self::READ_TIMEOUT),
            add_needs_every_voter: !(from(6, 11) || (from(5, 30) && !from(6, 0))),
            joiner_needs_a_read: from(5, 0),
            joiner_times_out: from(6, 0),
            trims_log_continually: from(6, 0),
        }
    }
}

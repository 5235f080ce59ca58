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
    /// Entries that are kept behind a snapshot, so that a slow follower needs none.
    pub const CATCH_UP_ENTRIES: u64 = 5000;
    /// Linux's longest pause between two retransmissions.
    pub const LONGEST_TCP_RETRY: Duration = Duration::from_secs(120);
    /// A connection that is being dialled is tried once a second.
    pub const REDIAL: Duration = Duration::from_secs(1);
    /// etcd asks for TCP keep-alives after 30 s. Go then sends nine, 15 s apart.
    pub const KEEP_ALIVE_TIMEOUT: Duration = Duration::from_secs(30 + 9 * 15);

    pub fn of(version: EtcdVersion) -> Self {
        let from = |minor, patch| version >= EtcdVersion(3, minor, patch);
        Self {
            pre_vote: from(5, 0),
            read_timeout: (!from(5, 0)).then_some(Duration::from_secs(5)),
            add_needs_every_voter: !(from(6, 11) || (from(5, 30) && !from(6, 0))),
            joiner_needs_a_read: from(5, 0),
            joiner_times_out: from(6, 0),
            trims_log_continually: from(6, 0),
        }
    }
}

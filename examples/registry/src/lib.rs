//! The storage of a replicated key-value store: a redb file for the log, another for the data, and
//! snapshots as files. Only the `Runtime` below knows of quorumlab.

mod command;
mod database;
mod log;
mod machine;
#[cfg(test)]
mod simulation;
mod snapshots;

use std::io;
use std::path::Path;

use openraft::{Config, SnapshotPolicy};

pub use self::command::{Command, Condition, Operation};
pub use self::log::LogStore;
pub use self::machine::StateMachine;

#[cfg(not(test))]
type Runtime = openraft::impls::TokioRuntime;
#[cfg(test)]
type Runtime = quorumlab_sim::SimRuntime;

openraft::declare_raft_types!(pub Types: D = Command, R = bool, AsyncRuntime = Runtime);

pub fn config() -> Config {
    Config {
        heartbeat_interval: 100,
        election_timeout_min: 500,
        election_timeout_max: 1000,
        snapshot_policy: SnapshotPolicy::LogsSinceLast(1000),
        max_in_snapshot_log_to_keep: 200,
        ..Config::default()
    }
}

/// Mistakes that the tests switch on, to see them found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bug {
    VoteIsNotDurable,
    PurgeIsNotRecorded,
    BlankEntryIsSkipped,
    SnapshotIsMergedIn,
    SnapshotLeavesOldMembership,
    SnapshotIsReadLate,
}

pub async fn open(folder: &Path, bug: Option<Bug>) -> io::Result<(LogStore, StateMachine)> {
    Ok((LogStore::open(folder, bug).await?, StateMachine::open(folder, bug).await?))
}

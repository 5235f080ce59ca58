//! What a member replicates: the stores, and the meaning of a write.

use std::io::{self, Cursor};

use openraft::RaftTypeConfig;
use openraft::impls::leader_id_std::LeaderId;
use openraft::storage::{RaftLogStorage, RaftStateMachine};
use openraft::type_config::alias::{DOf, ROf};
use serde::{Deserialize, Serialize};

use crate::Disk;

/// An openraft type config that a member can run. It needs standard Raft's leader id, since
/// openraft's default one allows two leaders in a term.
pub trait Types:
    RaftTypeConfig<NodeId = u64, Term = u64, LeaderId = LeaderId<u64, u64>, Node: Default>
{
}

impl<C> Types for C where
    C: RaftTypeConfig<NodeId = u64, Term = u64, LeaderId = LeaderId<u64, u64>, Node: Default>
{
}

/// A replicated application: its stores, its workload and its own invariant.
pub trait Application: Clone + Send + Sync + 'static {
    /// Its openraft type config.
    type Types: Types;
    /// Its log store.
    type Log: RaftLogStorage<Self::Types>;
    /// Its state machine.
    type Machine: RaftStateMachine<Self::Types, SnapshotData: SnapshotBytes>;

    /// Whether writes and [`read`](Self::read) treat each key as a register. If so, the clients'
    /// history is checked for linearizability.
    const REGISTERS: bool = false;

    /// Opens the stores, on an empty disk or on what an earlier process left there.
    fn open(&self, disk: &Disk) -> impl Future<Output = io::Result<(Self::Log, Self::Machine)>>;

    /// The workload: the command to replicate for a client's write.
    fn command(&self, write: &Write) -> DOf<Self::Types>;

    /// False if the response says that a conditional write changed nothing.
    fn changed(&self, _response: &ROf<Self::Types>) -> bool {
        true
    }

    /// Answers a `get`.
    fn read(&self, _machine: &Self::Machine, _key: &str) -> Option<String> {
        None
    }

    /// The application's own invariant, checked whenever the state machine changes.
    fn check(&self, _machine: &Self::Machine) -> Result<(), String> {
        Ok(())
    }

    /// A hash of the state, which must be the same on all members at the same log index.
    fn fingerprint(&self, _machine: &Self::Machine) -> Option<u64> {
        None
    }

    /// The bytes that count against the storage quota.
    fn size(&self, _machine: &Self::Machine) -> u64 {
        0
    }
}

/// A client's write. An application without keys can derive its command from `entropy`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Write {
    /// The key to write.
    pub key: String,
    /// The value to give it.
    pub value: String,
    /// For a compare-and-swap, what the key must hold, where the inner `None` is no key.
    pub only_if: Option<Option<String>>,
    /// Drawn from the run's seed, once for each write.
    pub entropy: u64,
}

impl Write {
    /// An unconditional write.
    pub fn new(key: impl Into<String>, value: impl Into<String>, entropy: u64) -> Self {
        Self { key: key.into(), value: value.into(), only_if: None, entropy }
    }
}

/// Snapshot data that can cross the network.
pub trait SnapshotBytes {
    /// The bytes to send.
    fn into_bytes(self) -> Vec<u8>;
    /// The snapshot that those bytes came from.
    fn from_bytes(bytes: Vec<u8>) -> Self;
}

impl SnapshotBytes for Vec<u8> {
    fn into_bytes(self) -> Vec<u8> {
        self
    }

    fn from_bytes(bytes: Vec<u8>) -> Self {
        bytes
    }
}

impl SnapshotBytes for Cursor<Vec<u8>> {
    fn into_bytes(self) -> Vec<u8> {
        self.into_inner()
    }

    fn from_bytes(bytes: Vec<u8>) -> Self {
        Self::new(bytes)
    }
}

pub(crate) type SnapshotDataOf<A> =
    <<A as Application>::Machine as RaftStateMachine<<A as Application>::Types>>::SnapshotData;

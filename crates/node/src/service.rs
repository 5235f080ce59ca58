//! What a member replicates: the stores, and the meaning of a write. The library's two public
//! traits are each turned into this one.

use std::io::{self, Cursor};

use openraft::storage::{RaftLogStorage, RaftStateMachine};
use openraft::type_config::alias::{DOf, NodeOf, ROf};
use openraft::{Config, OptionalSend};
use quorumlab_model::Name;
use serde::{Deserialize, Serialize};

use crate::{Disk, MemberId, Types, codec};

/// An error from `read`, `check` or `fingerprint` breaks the application's own invariant.
pub trait Service: Clone + Send + Sync + 'static {
    type Types: Types;
    type Log: RaftLogStorage<Self::Types>;
    type Machine: RaftStateMachine<Self::Types, SnapshotData: SnapshotBytes>;

    fn profile(&self) -> Profile<Self::Types>;

    fn open(&self, start: &Start) -> impl Future<Output = io::Result<(Self::Log, Self::Machine)>>;

    fn node(&self, _id: MemberId) -> NodeOf<Self::Types> {
        Default::default()
    }

    fn command(&self, write: &Write) -> DOf<Self::Types>;

    /// False if the response says that a conditional write changed nothing.
    fn changed(&self, response: &ROf<Self::Types>) -> bool;

    fn read(
        &self,
        machine: &Self::Machine,
        key: &str,
    ) -> impl Future<Output = Result<Option<String>, String>>;

    fn check(
        &self,
        machine: &Self::Machine,
    ) -> impl Future<Output = Result<(), String>> + OptionalSend;

    fn fingerprint(
        &self,
        machine: &Self::Machine,
    ) -> impl Future<Output = Result<Option<u64>, String>> + OptionalSend;

    /// The bytes that count against the storage quota.
    fn size(&self, machine: &Self::Machine) -> u64;
}

/// How a service is to be run and watched.
pub struct Profile<C: Types> {
    /// Each key is a register.
    pub registers: bool,
    pub compare_and_swap: bool,
    pub scrutiny: Scrutiny,
    /// With this, a member is plain openraft and changes its membership as applications do.
    pub config: Option<Config>,
    /// For entries and nodes that bincode may be unable to write.
    pub any_shape: Option<AnyShape<C>>,
}

/// What is reported of the stores, beyond what openraft does to them. Each includes the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scrutiny {
    None,
    /// When each slow task begins.
    Tasks,
    /// Where the state machine and its snapshots say that they stand.
    Standing,
}

pub struct AnyShape<C: Types> {
    pub copy: fn(&C::Entry) -> C::Entry,
}

impl<C: Types> Profile<C> {
    pub(crate) fn digest<T: Serialize>(&self) -> fn(&T) -> u64 {
        if self.any_shape.is_some() { codec::unordered_digest } else { codec::digest }
    }
}

/// One start of a member's process.
#[derive(Clone, Debug)]
pub struct Start {
    pub id: MemberId,
    pub name: Name,
    pub disk: Disk,
    /// The disk is empty, and any storage beside it must be emptied too.
    pub is_new: bool,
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
    <<A as Service>::Machine as RaftStateMachine<<A as Service>::Types>>::SnapshotData;

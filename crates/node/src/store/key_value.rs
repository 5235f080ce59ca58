//! The key-value store that stands in for etcd's.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::{fmt, io};

use futures_util::{Stream, TryStreamExt};
use openraft::storage::{EntryResponder, RaftSnapshotBuilder, RaftStateMachine};
use openraft::type_config::alias::{
    EntryPayloadOf, LogIdOf, SnapshotMetaOf, SnapshotOf, StoredMembershipOf,
};
use openraft::vote::leader_id_std::{CommittedLeaderId, LeaderId};
use openraft::{EmptyNode, Entry, EntryPayload, OptionalSend, Snapshot};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::LogStore;
use crate::codec::{decode, encode};
use crate::{Disk, Profile, Scrutiny, Service, Start, Types, Write};

const FILE: &str = "quorumlab-snapshot";

/// A type config for the key-value store, on any runtime.
pub trait KeyValueTypes:
    Types<
        D = Command,
        R = bool,
        Node = EmptyNode,
        LeaderId = LeaderId<u64, u64>,
        Entry = Entry<CommittedLeaderId<u64>, EntryPayloadOf<Self>>,
    >
{
}

impl<C> KeyValueTypes for C where
    C: Types<
            D = Command,
            R = bool,
            Node = EmptyNode,
            LeaderId = LeaderId<u64, u64>,
            Entry = Entry<CommittedLeaderId<u64>, EntryPayloadOf<Self>>,
        >
{
}

/// A put, or a compare-and-swap.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Command {
    key: String,
    value: String,
    only_if: Option<Option<String>>,
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.key, self.value)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct KeyValue<C>(PhantomData<fn() -> C>);

impl<C: KeyValueTypes> Service for KeyValue<C> {
    type Types = C;
    type Log = LogStore<C>;
    type Machine = KeyValueMachine<C>;

    fn profile(&self) -> Profile<C> {
        Profile {
            registers: true,
            compare_and_swap: true,
            scrutiny: Scrutiny::None,
            config: None,
            any_shape: None,
        }
    }

    async fn open(&self, Start { disk, .. }: &Start) -> io::Result<(Self::Log, Self::Machine)> {
        Ok((LogStore::open(disk)?, KeyValueMachine::open(disk)))
    }

    fn command(&self, write: &Write) -> Command {
        let Write { key, value, only_if, .. } = write.clone();
        Command { key, value, only_if }
    }

    fn changed(&self, response: &bool) -> bool {
        *response
    }

    async fn read(&self, machine: &Self::Machine, key: &str) -> Result<Option<String>, String> {
        Ok(machine.state.values.get(key).cloned())
    }

    async fn check(&self, _: &Self::Machine) -> Result<(), String> {
        Ok(())
    }

    async fn fingerprint(&self, machine: &Self::Machine) -> Result<Option<u64>, String> {
        Ok(Some(machine.state.history_hash))
    }

    fn size(&self, machine: &Self::Machine) -> u64 {
        machine.state.bytes_written
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct State {
    values: BTreeMap<String, String>,
    /// Chains every entry applied, so that one skipped or repeated shows even if overwritten.
    history_hash: u64,
    /// Like etcd without compaction, the store grows with every revision.
    bytes_written: u64,
}

impl State {
    fn apply(&mut self, Command { key, value, only_if }: Command) -> bool {
        if only_if.is_some_and(|expected| self.values.get(&key) != expected.as_ref()) {
            return false;
        }
        self.bytes_written += (key.len() + value.len()) as u64;
        self.values.insert(key, value);
        true
    }
}

/// Lives in memory. After a restart openraft rebuilds it from the snapshot and the log.
#[derive(Clone)]
pub struct KeyValueMachine<C: Types> {
    disk: Disk,
    meta: SnapshotMetaOf<C>,
    state: State,
}

impl<C: KeyValueTypes> KeyValueMachine<C> {
    pub fn open(disk: &Disk) -> Self {
        Self { disk: disk.clone(), meta: Default::default(), state: State::default() }
    }

    fn stored_snapshot(&self) -> io::Result<Option<SnapshotOf<C, Vec<u8>>>> {
        let Ok([meta, snapshot]) = <[Vec<u8>; 2]>::try_from(self.disk.read(FILE)) else {
            return Ok(None);
        };
        Ok(Some(Snapshot { meta: decode(&meta)?, snapshot }))
    }

    async fn store_snapshot(&self, bytes: Vec<u8>) -> io::Result<()> {
        // A build that finishes late must not replace a newer snapshot from the leader.
        let stored = self.stored_snapshot()?.and_then(|stored| stored.meta.last_log_id);
        if stored <= self.meta.last_log_id {
            self.disk.replace(FILE, vec![encode(&self.meta), bytes]);
        }
        self.disk.sync().await;
        Ok(())
    }
}

impl<C: KeyValueTypes> RaftStateMachine<C> for KeyValueMachine<C> {
    type SnapshotData = Vec<u8>;
    type SnapshotBuilder = Self;

    async fn applied_state(&mut self) -> io::Result<(Option<LogIdOf<C>>, StoredMembershipOf<C>)> {
        Ok((self.meta.last_log_id, self.meta.last_membership.clone()))
    }

    async fn apply<S>(&mut self, mut entries: S) -> io::Result<()>
    where
        S: Stream<Item = io::Result<EntryResponder<C>>> + Unpin + OptionalSend,
    {
        while let Some((entry, responder)) = entries.try_next().await? {
            self.meta.last_log_id = Some(entry.log_id);
            self.state.history_hash = xxh3_64_with_seed(&encode(&entry), self.state.history_hash);
            let changed = match entry.payload {
                EntryPayload::Blank => false,
                EntryPayload::Normal(command) => self.state.apply(command),
                EntryPayload::Membership(membership) => {
                    self.meta.last_membership =
                        StoredMembershipOf::<C>::new(Some(entry.log_id), membership);
                    false
                }
            };
            if let Some(responder) = responder {
                responder.send(changed);
            }
        }
        Ok(())
    }

    async fn get_snapshot_builder(&mut self) -> Self {
        self.clone()
    }

    async fn install_snapshot(
        &mut self,
        meta: &SnapshotMetaOf<C>,
        bytes: Vec<u8>,
    ) -> io::Result<()> {
        self.state = decode(&bytes)?;
        self.meta = meta.clone();
        self.store_snapshot(bytes).await
    }

    async fn get_current_snapshot(&mut self) -> io::Result<Option<SnapshotOf<C, Vec<u8>>>> {
        self.stored_snapshot()
    }
}

impl<C: KeyValueTypes> RaftSnapshotBuilder<C> for KeyValueMachine<C> {
    type SnapshotData = Vec<u8>;

    async fn build_snapshot(&mut self) -> io::Result<SnapshotOf<C, Vec<u8>>> {
        let snapshot = encode(&self.state);
        self.store_snapshot(snapshot.clone()).await?;
        Ok(Snapshot { meta: self.meta.clone(), snapshot })
    }
}

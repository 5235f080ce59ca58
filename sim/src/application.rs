//! The first of the two ways to plug an application in, which stays as it was released.

use std::future::ready;
use std::io;

use openraft::OptionalSend;
use openraft::impls::leader_id_std::LeaderId;
use openraft::storage::{RaftLogStorage, RaftStateMachine};
use openraft::type_config::alias::{DOf, ROf};
use quorumlab_node::{Disk, Profile, Scrutiny, Service, SnapshotBytes, Start, Write};

use crate::AdapterTypes;

/// A type config for an [`Application`]: one with standard Raft's leader id.
pub trait Types: AdapterTypes<LeaderId = LeaderId<u64, u64>> {}

impl<C: AdapterTypes<LeaderId = LeaderId<u64, u64>>> Types for C {}

/// An application whose stores are written for a [`Disk`], in standard Raft. An
/// [`Adapter`](crate::Adapter) can do all that this does, and takes stores as they are.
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

#[derive(Clone)]
pub(crate) struct Plugged<A>(pub A);

impl<A: Application> Service for Plugged<A> {
    type Types = A::Types;
    type Log = A::Log;
    type Machine = A::Machine;

    fn profile(&self) -> Profile<A::Types> {
        Profile {
            registers: A::REGISTERS,
            compare_and_swap: true,
            scrutiny: Scrutiny::Tasks,
            config: None,
            any_shape: None,
        }
    }

    async fn open(&self, start: &Start) -> io::Result<(A::Log, A::Machine)> {
        self.0.open(&start.disk).await
    }

    fn command(&self, write: &Write) -> DOf<A::Types> {
        self.0.command(write)
    }

    fn changed(&self, response: &ROf<A::Types>) -> bool {
        self.0.changed(response)
    }

    async fn read(&self, machine: &A::Machine, key: &str) -> Result<Option<String>, String> {
        Ok(self.0.read(machine, key))
    }

    fn check(
        &self,
        machine: &A::Machine,
    ) -> impl Future<Output = Result<(), String>> + OptionalSend {
        ready(self.0.check(machine))
    }

    fn fingerprint(
        &self,
        machine: &A::Machine,
    ) -> impl Future<Output = Result<Option<u64>, String>> + OptionalSend {
        ready(Ok(self.0.fingerprint(machine)))
    }

    fn size(&self, machine: &A::Machine) -> u64 {
        self.0.size(machine)
    }
}

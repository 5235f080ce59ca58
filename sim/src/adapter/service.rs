//! An adapter, as the service that members replicate.

use std::io;
use std::sync::Arc;

use openraft::type_config::alias::{DOf, NodeOf, ROf};
use quorumlab_engine::real_storage::{self, Habits, drop_store, finish};
use quorumlab_node::{AnyShape, Disk, Profile, Scrutiny, Service, Start, Write};

use super::{Adapter, Member};
use crate::states;

/// A file on the simulated disk that stands for the real ones, so that their fsyncs take time.
const STAND_IN: &str = "quorumlab-real-files";

pub(crate) struct Adapted<A> {
    pub adapter: Arc<A>,
    /// `None` for stores on the simulated disk.
    pub habits: Option<Arc<Habits>>,
}

impl<A> Clone for Adapted<A> {
    fn clone(&self) -> Self {
        Self { adapter: self.adapter.clone(), habits: self.habits.clone() }
    }
}

/// One of the user's stores, or a reader or builder that it has handed out.
pub(crate) struct Hosted<A, T> {
    /// `None` only while it is dropped.
    store: Option<T>,
    pub(super) service: Adapted<A>,
    disk: Disk,
}

impl<A, T> Hosted<A, T> {
    pub(super) fn beside<U>(&self, store: U) -> Hosted<A, U> {
        Hosted { store: Some(store), service: self.service.clone(), disk: self.disk.clone() }
    }

    pub(super) fn store(&mut self) -> &mut T {
        self.store.as_mut().expect("it is not being dropped")
    }

    fn shared(&self) -> &T {
        self.store.as_ref().expect("it is not being dropped")
    }

    /// Takes as long as the scenario says that an fsync does. Stores on the `Disk` wait for their own.
    pub(super) fn fsync(&self) -> impl Future<Output = ()> + Send + 'static + use<A, T> {
        let synced = self.service.habits.is_some().then(|| {
            self.disk.replace(STAND_IN, Vec::new());
            self.disk.sync()
        });
        async {
            if let Some(synced) = synced {
                synced.await;
            }
        }
    }
}

impl<A, T> Drop for Hosted<A, T> {
    fn drop(&mut self) {
        drop_store(self.store.take());
    }
}

impl<A: Adapter> Service for Adapted<A> {
    type Types = A::Types;
    type Log = Hosted<A, A::Log>;
    type Machine = Hosted<A, A::Machine>;

    fn profile(&self) -> Profile<A::Types> {
        Profile {
            registers: A::REGISTERS,
            compare_and_swap: A::COMPARE_AND_SWAP,
            scrutiny: Scrutiny::Standing,
            config: Some(self.adapter.config()),
            any_shape: Some(AnyShape { copy: Clone::clone }),
        }
    }

    async fn open(&self, start: &Start) -> io::Result<(Self::Log, Self::Machine)> {
        let folder = real_storage::prepare(start.is_new, self.habits.clone()).await?;
        let member = Member { start: start.clone(), folder, on_disk: self.habits.is_none() };
        let opened = finish("`open`", self.adapter.open(&member)).await;
        let (log, machine) =
            opened.map_err(|error| io::Error::other(format!("`open` failed: {error}")))?;
        let log = Hosted { store: Some(log), service: self.clone(), disk: start.disk.clone() };
        let machine = log.beside(machine);
        Ok((log, machine))
    }

    fn node(&self, id: u64) -> NodeOf<A::Types> {
        self.adapter.node(id)
    }

    fn command(&self, write: &Write) -> DOf<A::Types> {
        self.adapter.command(write)
    }

    fn changed(&self, response: &ROf<A::Types>) -> bool {
        !A::COMPARE_AND_SWAP || self.adapter.changed(response)
    }

    async fn read(&self, machine: &Self::Machine, key: &str) -> Result<Option<String>, String> {
        let value = finish("`read`", self.adapter.read(machine.shared(), key)).await;
        value.map_err(|error| format!("`read` failed: {error}"))
    }

    async fn check(&self, machine: &Self::Machine) -> Result<(), String> {
        finish("`check`", self.adapter.check(machine.shared())).await
    }

    async fn fingerprint(&self, machine: &Self::Machine) -> Result<Option<u64>, String> {
        let state = finish("`state`", self.adapter.state(machine.shared())).await;
        let state = state.map_err(|error| format!("`state` failed: {error}"))?;
        states::fingerprint(&state)
    }

    fn size(&self, _: &Self::Machine) -> u64 {
        0
    }
}

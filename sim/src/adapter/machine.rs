//! Passes openraft's calls on to a user's state machine. Its snapshots are bytes from here on.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use openraft::storage::{EntryResponder, RaftSnapshotBuilder, RaftStateMachine};
use openraft::type_config::alias::{LogIdOf, SnapshotMetaOf, SnapshotOf, StoredMembershipOf};
use openraft::{AsyncRuntime, OptionalSend, Snapshot};
use quorumlab_engine::real_storage::{builder_token, finish, spare_path};
use rand::RngExt;

use super::service::Hosted;
use super::{Adapter, SnapshotTransfer};
use crate::{AdapterTypes, SimRuntime};

/// A builder begins up to this long after it was made, so that entries are applied in between.
const LATEST_BUILD: Duration = Duration::from_millis(500);

async fn as_bytes<A: Adapter, D: SnapshotTransfer<A> + OptionalSend + 'static>(
    Snapshot { meta, snapshot }: SnapshotOf<A::Types, D>,
) -> io::Result<SnapshotOf<A::Types, Vec<u8>>> {
    let unreadable =
        |error| io::Error::other(format!("a snapshot cannot be read to send it: {error}"));
    Ok(Snapshot { meta, snapshot: snapshot.send().await.map_err(unreadable)? })
}

impl<A, C, M> RaftStateMachine<C> for Hosted<A, M>
where
    A: Adapter<Types = C>,
    C: AdapterTypes,
    M: RaftStateMachine<C, SnapshotData: SnapshotTransfer<A>>,
{
    type SnapshotData = Vec<u8>;
    type SnapshotBuilder = Builder<A, M::SnapshotBuilder>;

    async fn applied_state(&mut self) -> io::Result<(Option<LogIdOf<C>>, StoredMembershipOf<C>)> {
        finish("`applied_state`", self.store().applied_state()).await
    }

    async fn apply<S>(&mut self, entries: S) -> io::Result<()>
    where
        S: Stream<Item = io::Result<EntryResponder<C>>> + Unpin + OptionalSend,
    {
        // The stream reads from the log store, and one call cannot be made inside another.
        let entries: Vec<_> = entries.collect().await;
        self.fsync().await;
        finish("`apply`", self.store().apply(stream::iter(entries))).await
    }

    async fn try_create_snapshot_builder(&mut self, force: bool) -> Option<Self::SnapshotBuilder> {
        let call = self.store().try_create_snapshot_builder(force);
        let builder = finish("`try_create_snapshot_builder`", call).await?;
        Some(Builder::new(self.beside(builder)).await)
    }

    async fn get_snapshot_builder(&mut self) -> Self::SnapshotBuilder {
        let builder = finish("`get_snapshot_builder`", self.store().get_snapshot_builder()).await;
        Builder::new(self.beside(builder)).await
    }

    async fn install_snapshot(
        &mut self,
        meta: &SnapshotMetaOf<C>,
        bytes: Vec<u8>,
    ) -> io::Result<()> {
        let (store, path) = (self.store(), spare_path());
        let install = async {
            let data = M::SnapshotData::receive(bytes, &path).await?;
            store.install_snapshot(meta, data).await
        };
        finish("`install_snapshot`", install).await?;
        self.fsync().await;
        Ok(())
    }

    async fn get_current_snapshot(&mut self) -> io::Result<Option<SnapshotOf<C, Vec<u8>>>> {
        let store = self.store();
        let read = async {
            let Some(snapshot) = store.get_current_snapshot().await? else { return Ok(None) };
            as_bytes::<A, _>(snapshot).await.map(Some)
        };
        finish("`get_current_snapshot`", read).await
    }
}

pub(crate) enum Builder<A: Adapter, B> {
    Waiting {
        builder: Hosted<A, B>,
        _token: Option<Arc<()>>,
    },
    /// It held a lock that other calls need.
    BuiltAtOnce(Option<io::Result<SnapshotOf<A::Types, Vec<u8>>>>),
}

impl<A: Adapter, B: RaftSnapshotBuilder<A::Types, SnapshotData: SnapshotTransfer<A>>>
    Builder<A, B>
{
    async fn new(builder: Hosted<A, B>) -> Self {
        let habits = builder.service.habits.as_ref();
        let blocks = habits.is_some_and(|habits| habits.builder_blocks.load(Relaxed));
        let mut waiting = Self::Waiting { builder, _token: builder_token() };
        if blocks { Self::BuiltAtOnce(Some(waiting.build().await)) } else { waiting }
    }

    /// The builder is dropped with the call, and any lock with it.
    async fn build(&mut self) -> io::Result<SnapshotOf<A::Types, Vec<u8>>> {
        match std::mem::replace(self, Self::BuiltAtOnce(None)) {
            Self::Waiting { mut builder, .. } => {
                let build =
                    async { as_bytes::<A, _>(builder.store().build_snapshot().await?).await };
                finish("`build_snapshot`", build).await
            }
            Self::BuiltAtOnce(built) => built.expect("openraft uses a builder once"),
        }
    }
}

impl<A, B> RaftSnapshotBuilder<A::Types> for Builder<A, B>
where
    A: Adapter,
    B: RaftSnapshotBuilder<A::Types, SnapshotData: SnapshotTransfer<A>>,
{
    type SnapshotData = Vec<u8>;

    async fn build_snapshot(&mut self) -> io::Result<SnapshotOf<A::Types, Vec<u8>>> {
        // Most are prompt, or the log would seldom be purged.
        let share = SimRuntime::thread_rng().random::<f64>().powi(4);
        SimRuntime::sleep(LATEST_BUILD.mul_f64(share)).await;
        self.build().await
    }
}

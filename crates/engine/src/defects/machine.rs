//! `snapshot-mislabelled`.

use std::io;

use futures_util::Stream;
use openraft::OptionalSend;
use openraft::storage::{EntryResponder, RaftStateMachine};
use openraft::type_config::alias::{LogIdOf, SnapshotMetaOf, SnapshotOf, StoredMembershipOf};
use quorumlab_model::settings::Defect;
use quorumlab_node::Types;

pub(crate) struct FlawedMachine<M> {
    pub honest: M,
    pub defect: Option<Defect>,
}

impl<C: Types, M: RaftStateMachine<C>> RaftStateMachine<C> for FlawedMachine<M> {
    type SnapshotData = M::SnapshotData;
    type SnapshotBuilder = M::SnapshotBuilder;

    async fn applied_state(&mut self) -> io::Result<(Option<LogIdOf<C>>, StoredMembershipOf<C>)> {
        self.honest.applied_state().await
    }

    async fn apply<S>(&mut self, entries: S) -> io::Result<()>
    where
        S: Stream<Item = io::Result<EntryResponder<C>>> + Unpin + OptionalSend,
    {
        self.honest.apply(entries).await
    }

    async fn try_create_snapshot_builder(&mut self, force: bool) -> Option<M::SnapshotBuilder> {
        self.honest.try_create_snapshot_builder(force).await
    }

    async fn get_snapshot_builder(&mut self) -> M::SnapshotBuilder {
        self.honest.get_snapshot_builder().await
    }

    async fn install_snapshot(
        &mut self,
        meta: &SnapshotMetaOf<C>,
        data: M::SnapshotData,
    ) -> io::Result<()> {
        self.honest.install_snapshot(meta, data).await
    }

    /// The label is one entry short of the data, so whoever loads it applies that entry twice.
    async fn get_current_snapshot(&mut self) -> io::Result<Option<SnapshotOf<C, M::SnapshotData>>> {
        let mut snapshot = self.honest.get_current_snapshot().await?;
        if self.defect == Some(Defect::SnapshotMislabelled)
            && let Some(last) =
                snapshot.as_mut().and_then(|snapshot| snapshot.meta.last_log_id.as_mut())
        {
            last.index = last.index.saturating_sub(1);
        }
        Ok(snapshot)
    }
}

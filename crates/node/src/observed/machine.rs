//! Reports applied entries and snapshots, and lets clients wait for an index.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::{Stream, TryStreamExt};
use openraft::entry::RaftEntry;
use openraft::storage::{EntryResponder, RaftSnapshotBuilder, RaftStateMachine};
use openraft::type_config::alias::{LogIdOf, SnapshotMetaOf, SnapshotOf, StoredMembershipOf};
use openraft::{LogIdOptionExt, OptionalSend};
use quorumlab_model::event::{Report, StorageTask, Subject};
use tokio::sync::{Mutex, Notify, OwnedMutexGuard};

use super::{Reporter, StorageFaults};
use crate::service::SnapshotDataOf;
use crate::{Scrutiny, Service, Types};

/// The state machine, which openraft changes and clients read.
pub(crate) struct SharedMachine<A: Service> {
    pub service: A,
    pub machine: Mutex<A::Machine>,
    reporter: Reporter<A::Types>,
    faults: StorageFaults,
    /// Held by the one `Raft` that may apply entries.
    tenancy: Arc<Mutex<()>>,
    next_to_apply: AtomicU64,
    advanced: Notify,
    size: AtomicU64,
}

impl<A: Service> SharedMachine<A> {
    pub async fn new(
        service: A,
        mut machine: A::Machine,
        reporter: Reporter<A::Types>,
        faults: StorageFaults,
    ) -> io::Result<Arc<Self>> {
        let (applied, _) = machine.applied_state().await?;
        let shared = Arc::new(Self {
            next_to_apply: applied.next_index().into(),
            size: service.size(&machine).into(),
            service,
            machine: Mutex::new(machine),
            reporter,
            faults,
            tenancy: Arc::default(),
            advanced: Notify::new(),
        });
        if shared.reporter.scrutiny >= Scrutiny::Standing {
            shared.question_at_start(applied).await?;
        }
        Ok(shared)
    }

    /// Waits until the previous `Raft` has let go, so that nothing is applied twice.
    pub async fn lend(self: &Arc<Self>) -> ObservedMachine<A> {
        ObservedMachine { _tenancy: self.tenancy.clone().lock_owned().await, shared: self.clone() }
    }

    pub async fn applied(&self, index: u64) {
        while self.next_to_apply.load(Ordering::Relaxed) <= index {
            self.advanced.notified().await;
        }
    }

    pub fn size(&self) -> u64 {
        self.size.load(Ordering::Relaxed)
    }

    /// Reports the error of one of the application's hooks.
    pub fn heed<T>(&self, result: Result<T, String>) -> Option<T> {
        result.map_err(|broken| self.reporter.report(Report::ApplicationBroke(broken))).ok()
    }

    async fn question_at_start(&self, applied: Option<LogIdOf<A::Types>>) -> io::Result<()> {
        let mut machine = self.machine.lock().await;
        self.question(&mut machine, true).await?;
        let Some(id) = applied.map(|id| self.reporter.log_id(&id)) else { return Ok(()) };
        if let Some(state) = self.heed(self.service.fingerprint(&machine).await).flatten() {
            self.reporter.report(Report::Reopened { id, state });
        }
        self.heed(self.service.check(&machine).await);
        Ok(())
    }

    /// Asks the state machine where it stands, and perhaps where its snapshot does.
    async fn question(&self, machine: &mut A::Machine, snapshot_too: bool) -> io::Result<()> {
        if self.reporter.scrutiny < Scrutiny::Standing {
            return Ok(());
        }
        let (applied, membership) = machine.applied_state().await?;
        self.reporter.stands(Subject::StateMachine, applied, &membership);
        if snapshot_too {
            self.current_snapshot(machine).await?;
        }
        Ok(())
    }

    async fn current_snapshot(
        &self,
        machine: &mut A::Machine,
    ) -> io::Result<Option<SnapshotOf<A::Types, SnapshotDataOf<A>>>> {
        let snapshot = machine.get_current_snapshot().await?;
        let meta = snapshot.as_ref().map(|it| it.meta.clone()).unwrap_or_default();
        self.reporter.stands(Subject::CurrentSnapshot, meta.last_log_id, &meta.last_membership);
        Ok(snapshot)
    }

    async fn now_at(&self, index: u64, machine: &A::Machine) {
        self.heed(self.service.check(machine).await);
        self.size.store(self.service.size(machine), Ordering::Relaxed);
        self.next_to_apply.store(index + 1, Ordering::Relaxed);
        self.advanced.notify_waiters();
    }
}

pub(crate) struct ObservedMachine<A: Service> {
    shared: Arc<SharedMachine<A>>,
    _tenancy: OwnedMutexGuard<()>,
}

impl<A: Service<Types = C>, C: Types> RaftStateMachine<C> for ObservedMachine<A> {
    type SnapshotData = SnapshotDataOf<A>;
    type SnapshotBuilder = ObservedBuilder<A>;

    async fn applied_state(&mut self) -> io::Result<(Option<LogIdOf<C>>, StoredMembershipOf<C>)> {
        self.shared.machine.lock().await.applied_state().await
    }

    async fn apply<S>(&mut self, entries: S) -> io::Result<()>
    where
        S: Stream<Item = io::Result<EntryResponder<C>>> + Unpin + OptionalSend,
    {
        let SharedMachine { service, machine, reporter, faults, .. } = &*self.shared;
        faults.check()?;
        let mut machine = machine.lock().await;
        let mut taken = Vec::new();
        let note = |(entry, _): &EntryResponder<C>| {
            let id = entry.log_id();
            taken.push((reporter.log_id(&id), (reporter.digest)(entry)));
            if let Some(membership) = entry.get_membership() {
                let stored = StoredMembershipOf::<C>::new(Some(id), membership);
                reporter.stands(Subject::Entry, Some(id), &stored);
            }
        };
        machine.apply(entries.inspect_ok(note)).await?;
        let Some(&(last, _)) = taken.last() else { return Ok(()) };
        let state = self.shared.heed(service.fingerprint(&machine).await).flatten();
        for (id, digest) in taken {
            reporter.report(Report::Applied { id, digest, state: state.filter(|_| id == last) });
        }
        self.shared.now_at(last.index, &machine).await;
        self.shared.question(&mut machine, false).await
    }

    async fn try_create_snapshot_builder(&mut self, force: bool) -> Option<Self::SnapshotBuilder> {
        if self.shared.next_to_apply.load(Ordering::Relaxed) > 0 {
            self.shared.reporter.began(StorageTask::BuildSnapshot);
        }
        let builder = self.shared.machine.lock().await.try_create_snapshot_builder(force).await?;
        Some(ObservedBuilder { shared: self.shared.clone(), builder })
    }

    async fn get_snapshot_builder(&mut self) -> Self::SnapshotBuilder {
        let builder = self.shared.machine.lock().await.get_snapshot_builder().await;
        ObservedBuilder { shared: self.shared.clone(), builder }
    }

    async fn install_snapshot(
        &mut self,
        meta: &SnapshotMetaOf<C>,
        snapshot: Self::SnapshotData,
    ) -> io::Result<()> {
        let SharedMachine { service, machine, reporter, faults, .. } = &*self.shared;
        faults.check()?;
        let mut machine = machine.lock().await;
        reporter.began(StorageTask::InstallSnapshot);
        machine.install_snapshot(meta, snapshot).await?;
        if let Some(base) = reporter.base(meta) {
            let index = base.id.index;
            let state = self.shared.heed(service.fingerprint(&machine).await).flatten();
            reporter.report(Report::SnapshotInstalled { base, state });
            self.shared.now_at(index, &machine).await;
        }
        self.shared.question(&mut machine, true).await
    }

    async fn get_current_snapshot(
        &mut self,
    ) -> io::Result<Option<SnapshotOf<C, Self::SnapshotData>>> {
        self.shared.faults.check()?;
        self.shared.current_snapshot(&mut *self.shared.machine.lock().await).await
    }
}

pub(crate) struct ObservedBuilder<A: Service> {
    shared: Arc<SharedMachine<A>>,
    builder: <A::Machine as RaftStateMachine<A::Types>>::SnapshotBuilder,
}

impl<A: Service<Types = C>, C: Types> RaftSnapshotBuilder<C> for ObservedBuilder<A> {
    type SnapshotData = SnapshotDataOf<A>;

    async fn build_snapshot(&mut self) -> io::Result<SnapshotOf<C, Self::SnapshotData>> {
        let SharedMachine { machine, reporter, faults, .. } = &*self.shared;
        faults.check()?;
        let snapshot = self.builder.build_snapshot().await?;
        let meta = &snapshot.meta;
        reporter.stands(Subject::NewSnapshot, meta.last_log_id, &meta.last_membership);
        if let Some(last) = &meta.last_log_id {
            reporter.report(Report::SnapshotBuilt(reporter.log_id(last)));
        }
        // The builder may hold what `apply` is waiting for, so this must not wait for `apply`.
        if reporter.scrutiny >= Scrutiny::Standing
            && let Ok(mut machine) = machine.try_lock()
        {
            self.shared.current_snapshot(&mut machine).await?;
        }
        Ok(snapshot)
    }
}

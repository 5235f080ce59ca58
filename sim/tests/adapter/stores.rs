//! One pair of stores that can be given each habit or fault that real ones have.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::{self, Debug};
use std::future::pending;
use std::ops::RangeBounds;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{fs, io, thread};

use futures_util::{Stream, TryStreamExt};
use openraft::storage::{
    EntryResponder, IOFlushed, LogState, RaftLogReader, RaftLogStorage, RaftSnapshotBuilder,
    RaftStateMachine,
};
use openraft::type_config::TypeConfigExt;
use openraft::type_config::alias::{
    EntryOf, LogIdOf, SnapshotMetaOf, SnapshotOf, StoredMembershipOf, VoteOf,
};
use openraft::{Config, EntryPayload, LogIdOptionExt, Membership, Snapshot};
use quorumlab_sim::{Adapter, Disk, Member, SimRuntime, Write};
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, OwnedRwLockReadGuard, RwLock};

openraft::declare_raft_types!(pub Types: D = Command, R = bool, AsyncRuntime = SimRuntime);

/// No format gives all of this back as it was.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Command {
    Put {
        #[serde(flatten)]
        pairs: HashMap<String, String>,
        tags: HashSet<u8>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        only_if: Option<Option<String>>,
    },
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("put")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quirk {
    None,
    OwnThread,
    Timers,
    BlockingLoop,
    BuilderHoldsLock,
    LoopOutlivesStore,
    DropsCallback,
    DropsResponder,
    SavesVoteLater,
    TruncatesTooLittle,
    ForgetsPurge,
    LosesAddresses,
    KeepsState,
    KeepsStateButAKey,
    PurgeHangs,
    TaskPanics,
    ThreadPanics,
    DeclinesSnapshots,
    ForgetsSnapshots,
    SharesCounter,
    InstallLosesData,
    IgnoresConditions,
    BreaksOwnRule,
    /// These keep the vote on the simulated disk.
    OnDisk,
    OnDiskWithoutFsync,
    OnDiskWithThread,
}

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Log {
    entries: BTreeMap<u64, EntryOf<Types>>,
    vote: Option<VoteOf<Types>>,
    purged: Option<LogIdOf<Types>>,
}

#[derive(Default)]
pub struct Data {
    meta: SnapshotMetaOf<Types>,
    values: HashMap<String, String>,
}

#[derive(Clone)]
pub struct Store {
    quirk: Quirk,
    log: Arc<Mutex<Log>>,
    data: Arc<RwLock<Data>>,
    snapshot: Arc<Mutex<Option<SnapshotOf<Types, PathBuf>>>>,
    folder: PathBuf,
    disk: Option<Disk>,
    worker: Option<mpsc::Sender<Job>>,
}

pub struct Quirky {
    pub quirk: Quirk,
    pub commands: AtomicU64,
    /// Each member that was opened, and whether its folder was empty.
    pub opened: Arc<std::sync::Mutex<Vec<(String, u64, bool)>>>,
}

impl Adapter for Quirky {
    type Types = Types;
    type Log = Store;
    type Machine = Store;
    const REGISTERS: bool = true;
    const COMPARE_AND_SWAP: bool = true;

    fn config(&self) -> Config {
        Config::default()
    }

    async fn open(&self, member: &Member) -> io::Result<(Store, Store)> {
        let is_empty = fs::read_dir(member.folder())?.next().is_none();
        self.opened.lock().unwrap().push((member.name().into(), member.id(), is_empty));
        let lock = fs::File::create(member.folder().join("lock"))?;
        lock.try_lock()?;
        let (jobs, queue) = mpsc::channel::<Job>();
        let serve = move || {
            queue.into_iter().for_each(|job| job());
            // Like a database that is slow to close.
            thread::sleep(Duration::from_millis(10));
            drop(lock);
        };
        match self.quirk {
            Quirk::OwnThread => drop(thread::spawn(serve)),
            Quirk::BlockingLoop => drop(tokio::task::spawn_blocking(serve)),
            Quirk::LoopOutlivesStore => drop(tokio::task::spawn_blocking(|| {
                loop {
                    thread::park()
                }
            })),
            _ => {}
        }
        let (log, snapshot, data): (_, _, Arc<RwLock<Data>>) = member.kept(Default::default);
        match self.quirk {
            Quirk::KeepsState => {}
            Quirk::KeepsStateButAKey => drop(data.write().await.values.remove("colour")),
            _ => *data.write().await = Data::default(),
        }
        let store = Store {
            quirk: self.quirk,
            log,
            data,
            snapshot,
            folder: member.folder().into(),
            disk: self.on_disk().then(|| member.disk().clone()),
            worker: [Quirk::OwnThread, Quirk::BlockingLoop].contains(&self.quirk).then_some(jobs),
        };
        Ok((store.clone(), store))
    }

    fn command(&self, write: &Write) -> Command {
        let mut pairs = HashMap::from([(write.key.clone(), write.value.clone())]);
        if self.quirk == Quirk::SharesCounter {
            pairs.insert("count".into(), self.commands.fetch_add(1, Ordering::Relaxed).to_string());
        }
        Command::Put {
            pairs,
            tags: write.entropy.to_le_bytes().into(),
            only_if: write.only_if.clone(),
        }
    }

    async fn state(&self, store: &Store) -> io::Result<impl Serialize> {
        Ok(store.data.read().await.values.clone())
    }

    async fn check(&self, store: &Store) -> Result<(), String> {
        let is_broken =
            self.quirk == Quirk::BreaksOwnRule && store.data.read().await.values.len() > 3;
        if is_broken { Err("too many keys".into()) } else { Ok(()) }
    }

    async fn read(&self, store: &Store, key: &str) -> io::Result<Option<String>> {
        Ok(store.data.read().await.values.get(key).cloned())
    }

    fn changed(&self, response: &bool) -> bool {
        *response
    }

    fn name(&self) -> String {
        "quirky store".into()
    }

    fn on_disk(&self) -> bool {
        matches!(self.quirk, Quirk::OnDisk | Quirk::OnDiskWithoutFsync | Quirk::OnDiskWithThread)
    }

    fn patience(&self) -> Duration {
        let waits_it_out = [
            Quirk::PurgeHangs,
            Quirk::BuilderHoldsLock,
            Quirk::BlockingLoop,
            Quirk::LoopOutlivesStore,
            Quirk::Timers,
        ];
        Duration::from_secs(if waits_it_out.contains(&self.quirk) { 3 } else { 60 })
    }
}

impl Store {
    async fn on_worker(&self, job: impl FnOnce() + Send + 'static) {
        let Some(worker) = &self.worker else { return job() };
        let (done, finished) = tokio::sync::oneshot::channel();
        let job = || {
            job();
            done.send(()).unwrap();
        };
        worker.send(Box::new(job)).unwrap();
        tokio::time::timeout(Duration::from_secs(30), finished).await.unwrap().unwrap();
    }

    async fn keep(&self, meta: &SnapshotMetaOf<Types>, path: PathBuf) {
        let mut current = self.snapshot.lock().await;
        let is_newer = current.as_ref().is_none_or(|it| it.meta.last_log_id < meta.last_log_id);
        if is_newer && self.quirk != Quirk::ForgetsSnapshots {
            *current = Some(Snapshot { meta: meta.clone(), snapshot: path });
        }
    }
}

impl RaftLogReader<Types> for Store {
    async fn try_get_log_entries<R>(&mut self, range: R) -> io::Result<Vec<EntryOf<Types>>>
    where
        R: RangeBounds<u64> + Clone + Debug + Send,
    {
        // As after a trip through a file, each set has another order.
        let reordered = |mut entry: EntryOf<Types>| {
            if let EntryPayload::Normal(Command::Put { tags, .. }) = &mut entry.payload {
                *tags = tags.iter().copied().collect();
            }
            entry
        };
        Ok(self
            .log
            .lock()
            .await
            .entries
            .range(range)
            .map(|(_, it)| reordered(it.clone()))
            .collect())
    }

    async fn read_vote(&mut self) -> io::Result<Option<VoteOf<Types>>> {
        let Some(disk) = &self.disk else { return Ok(self.log.lock().await.vote) };
        Ok(disk.read("vote").first().map(|json| serde_json::from_slice(json)).transpose()?)
    }
}

impl RaftLogStorage<Types> for Store {
    type LogReader = Self;

    async fn get_log_state(&mut self) -> io::Result<LogState<Types>> {
        let log = self.log.lock().await;
        let last = log.entries.values().next_back().map(|entry| entry.log_id);
        Ok(LogState { last_purged_log_id: log.purged, last_log_id: last.or(log.purged) })
    }

    async fn get_log_reader(&mut self) -> Self {
        self.clone()
    }

    async fn save_vote(&mut self, vote: &VoteOf<Types>) -> io::Result<()> {
        let (log, saved) = (self.log.clone(), Some(*vote));
        let save = async move { log.lock().await.vote = saved };
        if self.quirk == Quirk::SavesVoteLater {
            drop(tokio::spawn(save))
        } else {
            save.await
        }
        if let Some(disk) = &self.disk {
            disk.replace("vote", vec![serde_json::to_vec(vote)?]);
            if self.quirk != Quirk::OnDiskWithoutFsync {
                disk.sync().await;
            }
        }
        Ok(())
    }

    async fn append<I>(&mut self, entries: I, flushed: IOFlushed<Types>) -> io::Result<()>
    where
        I: IntoIterator<Item = EntryOf<Types>> + Send,
    {
        let entries = Vec::from_iter(entries.into_iter().map(|it| (it.log_id.index, it)));
        self.log.lock().await.entries.extend(entries);
        let report = move || flushed.io_completed(Ok(()));
        match (self.quirk, &self.worker) {
            (_, Some(worker)) => worker.send(Box::new(report)).unwrap(),
            (Quirk::DropsCallback, _) => {}
            (Quirk::Timers, _) => drop(tokio::spawn(async {
                tokio::time::sleep(Duration::from_secs(3600)).await;
                Types::spawn(Types::sleep(Duration::from_secs(3600))).await.unwrap();
                Types::spawn_blocking(report).await.unwrap();
            })),
            _ => report(),
        }
        Ok(())
    }

    async fn truncate_after(&mut self, last: Option<LogIdOf<Types>>) -> io::Result<()> {
        let from = last.next_index() + u64::from(self.quirk == Quirk::TruncatesTooLittle);
        self.log.lock().await.entries.split_off(&from);
        Ok(())
    }

    async fn purge(&mut self, upto: LogIdOf<Types>) -> io::Result<()> {
        match self.quirk {
            Quirk::PurgeHangs => pending().await,
            Quirk::ForgetsPurge => return Ok(()),
            Quirk::TaskPanics => drop(tokio::spawn(async { panic!("in a task") })),
            Quirk::ThreadPanics => drop(tokio::task::spawn_blocking(|| panic!("on a thread"))),
            _ => {}
        }
        let mut log = self.log.lock().await;
        (log.entries, log.purged) = (log.entries.split_off(&(upto.index + 1)), Some(upto));
        Ok(())
    }
}

impl RaftStateMachine<Types> for Store {
    type SnapshotData = PathBuf;
    type SnapshotBuilder = Builder;

    async fn applied_state(
        &mut self,
    ) -> io::Result<(Option<LogIdOf<Types>>, StoredMembershipOf<Types>)> {
        let meta = &self.data.read().await.meta;
        Ok((meta.last_log_id, meta.last_membership.clone()))
    }

    async fn apply<S>(&mut self, mut entries: S) -> io::Result<()>
    where
        S: Stream<Item = io::Result<EntryResponder<Types>>> + Unpin + Send,
    {
        while let Some((entry, responder)) = entries.try_next().await? {
            let Data { meta, values } = &mut *self.data.write().await;
            meta.last_log_id = Some(entry.log_id);
            let mut changed = true;
            match entry.payload {
                EntryPayload::Blank => {}
                EntryPayload::Membership(mut members) => {
                    if self.quirk == Quirk::LosesAddresses {
                        members =
                            Membership::new_with_defaults(members.get_joint_config().clone(), []);
                    }
                    meta.last_membership =
                        StoredMembershipOf::<Types>::new(meta.last_log_id, members);
                }
                EntryPayload::Normal(Command::Put { pairs, only_if, .. }) => {
                    let only_if = only_if.filter(|_| self.quirk != Quirk::IgnoresConditions);
                    changed = only_if.is_none_or(|held| {
                        pairs.keys().all(|key| values.get(key) == held.as_ref())
                    });
                    values.extend(pairs.into_iter().filter(|_| changed));
                }
            }
            let responder = responder.filter(|_| self.quirk != Quirk::DropsResponder);
            self.on_worker(move || responder.into_iter().for_each(|it| it.send(changed))).await;
        }
        Ok(())
    }

    async fn try_create_snapshot_builder(&mut self, _: bool) -> Option<Builder> {
        Some(self.get_snapshot_builder().await).filter(|_| self.quirk != Quirk::DeclinesSnapshots)
    }

    async fn get_snapshot_builder(&mut self) -> Builder {
        let lock = self.data.clone().read_owned().await;
        Builder {
            store: self.clone(),
            _lock: (self.quirk == Quirk::BuilderHoldsLock).then_some(lock),
        }
    }

    async fn install_snapshot(
        &mut self,
        meta: &SnapshotMetaOf<Types>,
        folder: PathBuf,
    ) -> io::Result<()> {
        let mut values: HashMap<String, String> =
            serde_json::from_slice(&fs::read(folder.join("values"))?)?;
        if self.quirk == Quirk::InstallLosesData {
            values.remove("colour");
        }
        *self.data.write().await = Data { meta: meta.clone(), values };
        self.keep(meta, folder).await;
        Ok(())
    }

    async fn get_current_snapshot(&mut self) -> io::Result<Option<SnapshotOf<Types, PathBuf>>> {
        Ok(self.snapshot.lock().await.clone())
    }
}

pub struct Builder {
    store: Store,
    _lock: Option<OwnedRwLockReadGuard<Data>>,
}

impl RaftSnapshotBuilder<Types> for Builder {
    type SnapshotData = PathBuf;

    async fn build_snapshot(&mut self) -> io::Result<SnapshotOf<Types, PathBuf>> {
        if self.store.quirk == Quirk::OnDiskWithThread {
            // The thread answers once the call is waiting for it, and is over before the run goes on.
            std::future::poll_fn(|context| {
                thread::scope(|scope| {
                    drop(scope.spawn({
                        let waker = context.waker();
                        || waker.wake_by_ref()
                    }))
                });
                std::task::Poll::<()>::Pending
            })
            .await;
        }
        let Data { meta, values } = &*self.store.data.read().await;
        let folder = self.store.folder.join(meta.last_log_id.next_index().to_string());
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("values"), serde_json::to_vec(&BTreeMap::from_iter(values))?)?;
        self.store.keep(meta, folder.clone()).await;
        Ok(Snapshot { meta: meta.clone(), snapshot: folder })
    }
}

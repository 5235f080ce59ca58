//! Plugs an application in as it is: its own stores, types and `Config`.

mod log;
mod machine;
mod service;
mod snapshot_transfer;

use std::any::Any;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use openraft::storage::{RaftLogStorage, RaftStateMachine};
use openraft::type_config::alias::{DOf, NodeOf, ROf};
use openraft::{BasicNode, Config, OptionalSend};
use quorumlab_engine::real_storage;
use quorumlab_node::Start;
use serde::Serialize;

pub(crate) use self::service::Adapted;
pub use self::snapshot_transfer::SnapshotTransfer;
use crate::{AdapterTypes, Disk, SimRuntime, Write};

/// What a test must know of your application. Give it to [`Simulator::adapt`](crate::Simulator::adapt).
///
/// Only [`config`](Self::config), [`open`](Self::open) and [`command`](Self::command) are required.
/// Members are then held to Raft's invariants, and to the log ids and memberships that their state
/// machines and snapshots name. Add [`state`](Self::state) to have their data compared too.
///
/// The stores run on real files and a real tokio runtime. A power cut comes between two calls, and
/// takes what is only in the process's memory. It cannot take a write that was made but not fsynced,
/// unless the stores are written for the simulated [`Disk`]: see [`on_disk`](Self::on_disk).
pub trait Adapter: Send + Sync + Sized + 'static {
    /// Your type config, with `AsyncRuntime = SimRuntime`.
    type Types: AdapterTypes<AsyncRuntime = SimRuntime, Entry: Clone>;
    /// Your log store.
    type Log: RaftLogStorage<Self::Types>;
    /// Your state machine.
    type Machine: RaftStateMachine<Self::Types, SnapshotData: SnapshotTransfer<Self>>;

    /// Whether [`command`](Self::command) gives the write's key its value, and [`read`](Self::read)
    /// returns it. If so, the clients' history is checked for linearizability.
    const REGISTERS: bool = false;
    /// Whether [`command`](Self::command) heeds [`Write::only_if`], and [`changed`](Self::changed)
    /// tells the result. If not, no write has a condition.
    const COMPARE_AND_SWAP: bool = false;

    /// The configuration that you run in production.
    fn config(&self) -> Config;

    /// Opens the stores in the member's folder, at each start of its process.
    fn open(&self, member: &Member)
    -> impl Future<Output = io::Result<(Self::Log, Self::Machine)>>;

    /// The workload: the command to replicate for a client's write. It must depend on nothing else.
    fn command(&self, write: &Write) -> DOf<Self::Types>;

    /// The data that must be the same on all members at the same log index. A finding shows where
    /// it differs. The order of a map's keys does not matter, and that of a list or a set does.
    fn state(
        &self,
        _machine: &Self::Machine,
    ) -> impl Future<Output = io::Result<impl Serialize + OptionalSend>> + OptionalSend {
        async { Ok(()) }
    }

    /// Your own invariant, checked whenever the state machine changes.
    fn check(
        &self,
        _machine: &Self::Machine,
    ) -> impl Future<Output = Result<(), String>> + OptionalSend {
        async { Ok(()) }
    }

    /// Answers a `get`.
    fn read(
        &self,
        _machine: &Self::Machine,
        _key: &str,
    ) -> impl Future<Output = io::Result<Option<String>>> {
        async { Ok(None) }
    }

    /// False if the response says that a conditional write changed nothing.
    fn changed(&self, _response: &ROf<Self::Types>) -> bool {
        true
    }

    /// What the membership holds for the node with this id. Give each one something of its own, or a
    /// store that loses it will pass. The default does so only for a `BasicNode`, with a made-up address.
    fn node(&self, id: u64) -> NodeOf<Self::Types> {
        let mut node = NodeOf::<Self::Types>::default();
        if let Some(BasicNode { addr }) = (&mut node as &mut dyn Any).downcast_mut() {
            *addr = format!("192.0.2.1:{id}");
        }
        node
    }

    /// What its findings are saved under. The default is the name of the type.
    fn name(&self) -> String {
        std::any::type_name::<Self>().into()
    }

    /// Whether the stores keep everything on [`Member::disk`], where a power cut also loses unsynced
    /// writes. They then have no tokio runtime, and take their tasks and timers from the type config.
    fn on_disk(&self) -> bool {
        false
    }

    /// After how much real time a call to a store counts as one that will never end.
    fn patience(&self) -> Duration {
        Duration::from_secs(5)
    }
}

/// The member whose stores are being opened.
#[derive(Debug)]
pub struct Member {
    start: Start,
    folder: PathBuf,
    on_disk: bool,
}

impl Member {
    /// Its openraft node id. A machine that joins a second time gets another.
    pub fn id(&self) -> u64 {
        self.start.id
    }

    /// Its name in scenarios and timelines, such as `a1`.
    pub fn name(&self) -> &str {
        &self.start.name
    }

    /// A temporary folder of its own. It is empty at first, and holds the same files after a restart.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Its simulated disk.
    ///
    /// # Panics
    /// Unless [`Adapter::on_disk`] is true.
    #[track_caller]
    pub fn disk(&self) -> &Disk {
        assert!(
            self.on_disk,
            "stores can use the simulated disk only if `Adapter::on_disk` is true"
        );
        &self.start.disk
    }

    /// A value that outlives the member's restarts, for stores that live in memory and would forget
    /// their votes. There is one for each type. Call this only in [`Adapter::open`].
    pub fn kept<T: Clone + 'static>(&self, make: impl FnOnce() -> T) -> T {
        real_storage::kept(make)
    }
}

//! Runs a user's stores as production does: on real files, with a real tokio runtime.
//!
//! Each call to such a store is finished while simulated time stands still, and so is all that it
//! set going, by the next call at the latest. Whatever order its threads ran in, the simulation sees
//! one step.

mod folder;
mod runtime;
mod threads;

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::{pending, poll_fn};
use std::io;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::Poll;

use quorumlab_model::event::{DownCause, Report};
use quorumlab_node::Address;
use tokio::runtime::Handle;

use self::folder::Folder;
pub use self::runtime::Habits;
use self::runtime::{Leftovers, StoreRuntime};
pub(crate) use self::threads::StoreThreads;
use crate::runtime::panics;
use crate::world::World;

const OUTLIVES: &str = "a `spawn_blocking` task goes on after the stores are dropped, so their process \
    cannot be ended. Make it end when they are";

#[derive(Default)]
pub(crate) struct RealStorage {
    machines: RefCell<BTreeMap<Address, Storage>>,
    in_call: RefCell<Option<Rc<StoreRuntime>>>,
    /// The run is over, and every other member would only take as long again to get stuck.
    has_given_up: Cell<bool>,
}

/// The fields are dropped in this order, so that nothing has the files open when they go.
struct Storage {
    kept: BTreeMap<TypeId, Box<dyn Any>>,
    /// That of the last process, even once it has ended. Stores on a `Disk` have none.
    runtime: Option<Rc<StoreRuntime>>,
    folder: Folder,
}

impl RealStorage {
    /// The runtime of the store whose call is under way.
    pub fn in_call(&self) -> Option<Rc<StoreRuntime>> {
        self.in_call.borrow().clone()
    }

    pub fn has_runtime(&self, machine: Address) -> bool {
        self.runtime(machine).is_some()
    }

    pub fn keep_as_crashed(&self, machine: Address) -> io::Result<()> {
        self.machines.borrow().get(&machine).map_or(Ok(()), |it| it.folder.keep_as_crashed())
    }

    pub fn clear(&self) {
        let machines = self.machines.take();
        drop(panics::catch(|| drop(machines)));
    }

    fn runtime(&self, machine: Address) -> Option<Rc<StoreRuntime>> {
        self.machines.borrow().get(&machine)?.runtime.clone()
    }
}

fn running_runtime() -> Option<Rc<StoreRuntime>> {
    World::if_current(|world| world.real_storage.runtime(world.executor.running_on()))?
}

fn with_storage<T>(act: impl FnOnce(&mut Storage) -> T) -> T {
    World::with(|world| {
        let mut machines = world.real_storage.machines.borrow_mut();
        act(machines.get_mut(&world.executor.running_on()).expect("the member has been prepared"))
    })
}

/// Gives a member that is starting its folder, as the last process left it or else empty. With
/// `habits`, it gets a new runtime too.
pub async fn prepare(is_new: bool, habits: Option<Arc<Habits>>) -> io::Result<PathBuf> {
    if habits.as_ref().is_some_and(|it| it.outlives_stores.load(Ordering::Relaxed)) {
        return refuse(OUTLIVES).await;
    }
    leave_turmoil().await;
    World::with(|world| {
        let (machines, machine) = (&world.real_storage.machines, world.executor.running_on());
        let last = machines.borrow_mut().remove(&machine).filter(|_| !is_new);
        let (kept, folder) = match last {
            Some(Storage { kept, runtime, folder }) => {
                drop(runtime);
                folder.wait_until_closed();
                folder.restore_crashed()?;
                (kept, folder)
            }
            None => (BTreeMap::new(), Folder::new()?),
        };
        let runtime = habits.map(|it| StoreRuntime::new(it, world.clock.now())).transpose()?;
        let (runtime, path) = (runtime.map(Rc::new), folder.path());
        machines.borrow_mut().insert(machine, Storage { kept, runtime, folder });
        Ok(path)
    })
}

/// A path that is not in use, on the file system of the running member's folder.
pub fn spare_path() -> PathBuf {
    with_storage(|storage| storage.folder.spare_path())
}

/// For a snapshot builder to hold. A call that never ends is blamed on any that exists then.
pub fn builder_token() -> Option<Arc<()>> {
    running_runtime().map(|runtime| runtime.builders.clone())
}

/// The running member's one value of this type, which lasts as long as its folder.
pub fn kept<T: Clone + 'static>(make: impl FnOnce() -> T) -> T {
    let known = with_storage(|it| it.kept.get(&TypeId::of::<T>())?.downcast_ref().cloned());
    known.unwrap_or_else(|| {
        let value = make();
        with_storage(|it| it.kept.insert(TypeId::of::<T>(), Box::new(value.clone())));
        value
    })
}

/// Does the work on the running member's runtime, if it has one, and otherwise as any simulated
/// task would. `call` names it in a finding.
pub fn finish<F: Future>(call: &'static str, work: F) -> impl Future<Output = F::Output> {
    run(call, Leftovers::AtOnce, work)
}

/// The same for a call that says that something is durable. What it leaves to its tasks is not.
pub fn finish_durably<F: Future>(call: &'static str, work: F) -> impl Future<Output = F::Output> {
    run(call, Leftovers::BeforeNextCall, work)
}

async fn run<F: Future>(call: &'static str, leftovers: Leftovers, work: F) -> F::Output {
    if running_runtime().is_none() {
        return work.await;
    }
    leave_turmoil().await;
    match run_now(call, leftovers, work) {
        Some(output) => output,
        None => pending().await,
    }
}

/// `None` once the run has failed.
fn run_now<F: Future>(call: &'static str, leftovers: Leftovers, work: F) -> Option<F::Output> {
    let runtime = running_runtime()?;
    World::with(|world| {
        let storage = Some(&world.real_storage).filter(|it| !it.has_given_up.get())?;
        storage.in_call.replace(Some(runtime.clone()));
        let result = runtime.run(world, call, leftovers, work);
        storage.in_call.take();
        world.executor.take_foreign_wakes();
        result.map_err(|report| give_up(world, *report)).ok()
    })
}

/// Reports what the running member's store did that cannot be simulated, and ends its process.
pub async fn refuse<T>(cause: &str) -> T {
    World::with(|world| give_up(world, Report::Unsupported(cause.into())));
    pending().await
}

fn give_up(world: &World, report: Report) {
    world.report(world.executor.running_on(), report);
    world.executor.exit(DownCause::Crashed);
    world.real_storage.has_given_up.set(true);
}

/// A store's destructor may want its runtime.
pub fn drop_store<T>(store: T) {
    let runtime = running_runtime();
    let _entered = runtime.as_ref().map(|runtime| runtime.enter());
    drop(store);
}

/// Most tasks are polled inside the runtime of one of turmoil's hosts, where no other can be run.
async fn leave_turmoil() {
    poll_fn(|_| {
        if Handle::try_current().is_err() {
            return Poll::Ready(());
        }
        World::with(|world| world.executor.suspend_turn());
        Poll::Pending
    })
    .await;
}

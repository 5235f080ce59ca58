//! openraft's runtime, on a simulated clock and with randomness from the run's seed.

mod clock;
mod executor;
pub(crate) mod panics;
mod random;
mod standalone;
mod time;
mod watch;
mod watchdog;

use std::io;
use std::time::Duration;

use futures_util::TryFutureExt;
use futures_util::future::Either;
use openraft::{AsyncRuntime, Instant, OptionalSend};
use openraft_rt_tokio::{TokioMpsc, TokioMutex, TokioOneshot};
use quorumlab_model::Settings;
use quorumlab_node::{Address, Disk};
use tokio::sync::oneshot;

pub(crate) use self::clock::{Clock, Ring};
pub(crate) use self::executor::{Executor, ProcessId, Termination};
use self::random::SeededRng;
pub(crate) use self::time::within;
use self::time::{Elapsed, SimInstant, Sleep, Timeout};
use self::watch::OrderedWatch;
pub(crate) use self::watchdog::{Watchdog, Work};
use crate::drive::SimDrive;
use crate::world::World;

/// The `AsyncRuntime` to name in a type config that is to be simulated.
///
/// Time passes only when every task waits, and the same seed gives the same schedule. It works
/// with and without openraft's `single-threaded` feature. Outside a scenario, `SimRuntime::run`
/// runs one future on it, such as openraft's storage suite.
#[derive(Debug)]
#[non_exhaustive]
pub struct SimRuntime;

impl SimRuntime {
    /// An empty disk with a 2 ms fsync, for testing a store on its own.
    ///
    /// ```
    /// # use quorumlab_engine::SimRuntime;
    /// use openraft::AsyncRuntime;
    ///
    /// SimRuntime::run(async {
    ///     let disk = SimRuntime::empty_disk();
    ///     disk.append("log", b"entry".to_vec());
    ///     disk.sync().await;
    ///     assert_eq!(disk.read("log"), [b"entry"]);
    /// });
    /// ```
    pub fn empty_disk() -> Disk {
        SimDrive::new(Address(0), Settings::default().fsync).disk()
    }
}

impl AsyncRuntime for SimRuntime {
    type JoinError = oneshot::error::RecvError;
    type JoinHandle<T: OptionalSend + 'static> = oneshot::Receiver<T>;
    type Sleep = Sleep;
    type Instant = SimInstant;
    type TimeoutError = Elapsed;
    type Timeout<R, F: Future<Output = R> + OptionalSend> = Timeout<F>;
    type ThreadLocalRng = SeededRng;
    type Mpsc = TokioMpsc;
    type Watch = OrderedWatch;
    type Oneshot = TokioOneshot;
    type Mutex<T: OptionalSend + 'static> = TokioMutex<T>;

    fn spawn<T>(future: T) -> Self::JoinHandle<T::Output>
    where
        T: Future + OptionalSend + 'static,
        T::Output: OptionalSend + 'static,
    {
        let (sender, handle) = oneshot::channel();
        let task = Box::pin(async move { drop(sender.send(future.await)) });
        World::with(|world| match world.real_storage.in_call() {
            Some(runtime) => runtime.spawn(task),
            None => world.executor.spawn(world.executor.running(), task),
        });
        handle
    }

    fn sleep(duration: Duration) -> Sleep {
        Sleep::until(SimInstant::now() + duration)
    }

    fn sleep_until(deadline: SimInstant) -> Sleep {
        Sleep::until(deadline)
    }

    fn timeout<R, F: Future<Output = R> + OptionalSend>(limit: Duration, future: F) -> Timeout<F> {
        Timeout::new(Self::sleep(limit), future)
    }

    fn timeout_at<R, F: Future<Output = R> + OptionalSend>(
        limit: SimInstant,
        future: F,
    ) -> Timeout<F> {
        Timeout::new(Sleep::until(limit), future)
    }

    /// A panic ends the whole simulated process, so no task is left to ask.
    fn is_panic(_: &Self::JoinError) -> bool {
        false
    }

    fn thread_rng() -> SeededRng {
        SeededRng
    }

    fn new(_threads: usize) -> Self {
        Self
    }

    fn block_on<F: Future<Output = T>, T>(&mut self, future: F) -> T {
        standalone::block_on(future)
    }

    /// Work takes no simulated time. Only a store on real files has other threads.
    fn spawn_blocking<F, T>(work: F) -> impl Future<Output = io::Result<T>> + Send
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        if World::if_current(|world| world.real_storage.in_call().is_some()) == Some(true) {
            return Either::Left(tokio::task::spawn_blocking(work).map_err(io::Error::other));
        }
        Either::Right(std::future::ready(Ok(work())))
    }
}

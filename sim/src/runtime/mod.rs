//! openraft's runtime, on a simulated clock and with randomness from the run's seed.

mod clock;
mod executor;
mod panics;
mod time;
mod watch;

use std::convert::Infallible;
use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use openraft::{AsyncRuntime, Instant, OptionalSend};
use openraft_rt_tokio::{TokioMpsc, TokioMutex, TokioOneshot};
use quorumlab_model::Settings;
use quorumlab_node::{Address, Disk};
use rand::{Rng, TryRng};
use tokio::sync::oneshot;

pub(crate) use self::clock::{Clock, Ring};
pub(crate) use self::executor::{Ending, Executor, ProcessId};
pub(crate) use self::time::within;
use self::time::{Elapsed, SimInstant, Sleep, Timeout};
use self::watch::OrderedWatch;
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
    /// use quorumlab_sim::SimRuntime;
    /// use quorumlab_sim::openraft::AsyncRuntime;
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
        World::with(|world| world.executor.spawn(world.executor.running(), task));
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
        let world = World::new(0, false);
        let _entered = world.enter();
        let machine = world.add_machine("main".into());
        let process = world.executor.start_process(machine, |_, ending| {
            if let Ending::Panicked(message) = ending {
                panic!("{message}");
            }
        });
        let woken = Arc::new(Woken(AtomicBool::new(true)));
        let waker = Waker::from(woken.clone());
        let mut future = pin!(future);
        loop {
            world.executor.set_running(process);
            if woken.0.swap(false, Ordering::Relaxed)
                && let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker))
            {
                return output;
            }
            let waits = world.executor.next_machine().is_none() && !woken.0.load(Ordering::Relaxed);
            let next = world.clock.next_ring().filter(|_| waits);
            assert!(!waits || next.is_some(), "every task waits, and no timer is set");
            world.run_until(next.unwrap_or_default(), false);
            while let Some(machine) = world.next_turn() {
                world.executor.run_turn(&world, machine);
            }
        }
    }

    /// There are no other threads, and work takes no simulated time.
    fn spawn_blocking<F, T>(work: F) -> impl Future<Output = io::Result<T>> + Send
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        std::future::ready(Ok(work()))
    }
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// The random stream of the machine whose task is running.
#[derive(Debug)]
pub struct SeededRng;

impl SeededRng {
    fn draw<T>(draw: impl FnOnce(&mut dyn Rng) -> T) -> Result<T, Infallible> {
        World::with(|world| Ok(world.draw(world.executor.running_on(), |rng| draw(rng))))
    }
}

impl TryRng for SeededRng {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Self::draw(|rng| rng.next_u32())
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Self::draw(|rng| rng.next_u64())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        Self::draw(|rng| rng.fill_bytes(bytes))
    }
}

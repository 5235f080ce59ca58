//! The tokio runtime of one process's stores. It runs on the simulation's own thread, and only during
//! a call. Its clock is paused, so it jumps to the next timer once every task and thread of it waits.

use std::cell::{Cell, RefCell};
use std::future::{pending, poll_fn};
use std::io;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::task::Poll;
use std::time::Duration;

use futures_timer::Delay;
use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, select};
use quorumlab_model::event::Report;
use quorumlab_model::units::format_duration;
use tokio::runtime::{Builder, EnterGuard, Runtime};
use tokio::task::{LocalSet, spawn_blocking, yield_now};
use tokio::time::{Instant, sleep, sleep_until};

use super::StoreThreads;
use crate::logging::Stamp;
use crate::runtime::panics;
use crate::world::World;

/// One alarm serves all calls, and rings this often within the patience.
const RINGS: u32 = 4;
/// The least that tokio's timer can wait.
const TICK: Duration = Duration::from_millis(1);

/// A timer that is further off than this is taken for a timeout, which a thread should get to beat.
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// What all the runs of one application share about its stores. Each habit is learned once, by waiting.
#[derive(Debug, Default)]
pub struct Habits {
    /// How long a call may take in real time. That decides nothing but that it never will end.
    patience: Duration,
    /// A `spawn_blocking` task lasts as long as the stores, so the runtime is never idle.
    pub blocks_for_good: AtomicBool,
    /// One goes on even once they are dropped, so every process would leave a thread behind.
    pub outlives_stores: AtomicBool,
    /// A snapshot builder holds a lock, so it must build before anything else is called.
    pub builder_blocks: AtomicBool,
    /// Calls wait for long timers, and not for threads.
    pauses_long: AtomicBool,
}

impl Habits {
    pub fn new(patience: Duration) -> Self {
        Self { patience, ..Self::default() }
    }
}

/// When the tasks that a call leaves behind get to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leftovers {
    AtOnce,
    /// The call has promised durability, so a power cut may come before them.
    BeforeNextCall,
}

pub(crate) struct StoreRuntime {
    /// Both are `None` only while it is dropped.
    local: Option<LocalSet>,
    tokio: Option<Runtime>,
    /// A moment on tokio's clock, and the simulated time then.
    origin: (Instant, Duration),
    alarm: RefCell<Delay>,
    has_leftovers: Cell<bool>,
    habits: Arc<Habits>,
    threads: Arc<StoreThreads>,
    /// Each snapshot builder holds a copy.
    pub builders: Arc<()>,
}

impl StoreRuntime {
    pub fn new(habits: Arc<Habits>, now: Duration) -> io::Result<Self> {
        let threads = Arc::new(StoreThreads::default());
        let tokio = Builder::new_current_thread()
            .enable_all()
            .start_paused(true)
            .on_thread_start(threads.adopter())
            .build()?;
        Ok(Self {
            origin: (tokio.block_on(async { Instant::now() }), now),
            local: Some(LocalSet::new()),
            tokio: Some(tokio),
            alarm: RefCell::new(Delay::new(habits.patience / RINGS)),
            has_leftovers: Cell::default(),
            habits,
            threads,
            builders: Arc::default(),
        })
    }

    fn parts(&self) -> (&Runtime, &LocalSet) {
        self.tokio.as_ref().zip(self.local.as_ref()).expect("it is not being dropped")
    }

    pub fn enter(&self) -> EnterGuard<'_> {
        self.parts().0.enter()
    }

    pub fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        drop(self.parts().1.spawn_local(task));
    }

    /// Lets the store's timers catch up, does the work, and waits for whatever that has begun.
    pub fn run<F: Future>(
        &self,
        world: &World,
        call: &str,
        leftovers: Leftovers,
        work: F,
    ) -> Result<F::Output, Box<Report>> {
        self.threads.set_stamp(Stamp::of(world));
        let (tokio, local) = self.parts();
        let caught_up = self.origin.0 + (world.clock.now() - self.origin.1);
        let steps = async {
            let are_left = leftovers == Leftovers::BeforeNextCall;
            if self.has_leftovers.replace(are_left) || Instant::now() < caught_up {
                self.idle_until(caught_up.max(Instant::now() + TICK)).await;
            }
            let output = self.patiently(self.ahead_of_timeouts(work)).await?;
            if !are_left {
                self.idle_until(Instant::now() + TICK).await;
            }
            Some(output)
        };
        panics::take_swallowed();
        let result = panics::catch(|| local.block_on(tokio, steps));
        match (self.threads.take_panic().or_else(panics::take_swallowed), result) {
            (Some(message), _) | (None, Err(message)) => Err(Report::Panicked(message).into()),
            (None, Ok(output)) => output.ok_or_else(|| {
                self.habits.builder_blocks.fetch_or(Arc::strong_count(&self.builders) > 1, Relaxed);
                Report::Unsupported(format!(
                    "{call} did not finish in {} of real time. Simulated time stands still in a call \
                     to a store on real files, so it cannot wait for a later call, for another member \
                     or for the simulated clock",
                    format_duration(self.habits.patience)
                )).into()
            }),
        }
    }

    /// tokio cannot see a store's own threads, and would jump to a timeout while one of them works.
    /// It holds its clock for a blocking task, so one stands in for them.
    async fn ahead_of_timeouts<F: Future>(&self, work: F) -> F::Output {
        let (_working, done) = mpsc::channel::<()>();
        let hold_clock = async {
            if !self.habits.pauses_long.load(Relaxed) {
                sleep(LONGEST_PAUSE).await;
                let grace = self.habits.patience / 2;
                drop(spawn_blocking(move || done.recv_timeout(grace)).await);
                self.habits.pauses_long.store(true, Relaxed);
            }
            pending().await
        };
        select(pin!(work), pin!(hold_clock)).await.factor_first().0
    }

    async fn idle_until(&self, deadline: Instant) {
        if self.habits.blocks_for_good.load(Relaxed) {
            tokio::time::advance(deadline - Instant::now()).await;
            yield_now().await;
        } else if self.patiently(sleep_until(deadline)).await.is_none() {
            self.habits.blocks_for_good.store(true, Relaxed);
        }
    }

    async fn patiently<F: Future>(&self, work: F) -> Option<F::Output> {
        let (mut work, mut rings) = (pin!(work), 0);
        poll_fn(|context| {
            if let Poll::Ready(output) = work.as_mut().poll(context) {
                return Poll::Ready(Some(output));
            }
            let mut alarm = self.alarm.borrow_mut();
            while alarm.poll_unpin(context).is_ready() {
                alarm.reset(self.habits.patience / RINGS);
                rings += 1;
                if rings > RINGS {
                    return Poll::Ready(None);
                }
            }
            Poll::Pending
        })
        .await
    }
}

impl Drop for StoreRuntime {
    /// Its tasks end where they stand, as in a crash. A thread that never ends is left behind.
    fn drop(&mut self) {
        let Some(tokio) = self.tokio.take() else { return };
        let entered = tokio.enter();
        drop(self.local.take());
        drop(entered);
        let Habits { patience, outlives_stores, .. } = &*self.habits;
        let began = std::time::Instant::now();
        tokio.shutdown_timeout(if outlives_stores.load(Relaxed) {
            Duration::ZERO
        } else {
            *patience
        });
        outlives_stores.fetch_or(began.elapsed() >= *patience, Relaxed);
    }
}

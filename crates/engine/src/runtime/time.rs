//! Instants, sleeps and timeouts on the simulated clock.

use std::fmt;
use std::ops::{Add, AddAssign, Sub, SubAssign};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use openraft::Instant;

use super::Work;
use super::clock::{Ring, Timer};
use crate::world::World;

/// openraft subtracts leases from the present, so instants begin well after zero.
const START: Duration = Duration::from_secs(1_000_000);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SimInstant(Duration);

impl Instant for SimInstant {
    fn now() -> Self {
        Self(START + World::with(|world| world.clock.now_on(world.executor.running_on())))
    }

    quorumlab_node::since_stable_openraft! {
        fn checked_add(&self, duration: Duration) -> Option<Self> {
            self.0.checked_add(duration).map(Self)
        }

        fn checked_sub(&self, duration: Duration) -> Option<Self> {
            self.0.checked_sub(duration).map(Self)
        }
    }
}

impl Add<Duration> for SimInstant {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration))
    }
}

impl Sub<Duration> for SimInstant {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(duration))
    }
}

impl Sub for SimInstant {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }
}

impl AddAssign<Duration> for SimInstant {
    fn add_assign(&mut self, duration: Duration) {
        *self = *self + duration;
    }
}

impl SubAssign<Duration> for SimInstant {
    fn sub_assign(&mut self, duration: Duration) {
        *self = *self - duration;
    }
}

#[derive(Debug)]
pub struct Sleep {
    deadline: Duration,
    /// The deadline is a true time, and not what its machine's clock will show.
    is_true_time: bool,
    /// The timer, with the address of the waker that it holds and the changes of rate before it.
    set: Option<(Timer, (usize, u64))>,
    /// Simulated time stands still in a call to a store on real files, so that has a clock of its own.
    in_store: Option<Pin<Box<tokio::time::Sleep>>>,
}

impl Sleep {
    pub(super) fn until(deadline: SimInstant) -> Self {
        Self {
            deadline: deadline.0.saturating_sub(START),
            is_true_time: false,
            set: None,
            in_store: None,
        }
    }
}

impl Future for Sleep {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        World::with(|world| {
            let machine = world.executor.running_on();
            let due = match self.is_true_time {
                true => self.deadline,
                false => world.clock.when_shown(machine, self.deadline),
            };
            if world.real_storage.in_call().is_some() {
                let sleep = || Box::pin(tokio::time::sleep(due.saturating_sub(world.clock.now())));
                return self.in_store.get_or_insert_with(sleep).as_mut().poll(context);
            }
            if world.clock.now() >= due {
                // A loop around a sleep that is already over would never yield.
                let goes_on = world.step(machine, Work::Sleep);
                return if goes_on { Poll::Ready(()) } else { Poll::Pending };
            }
            let terms = (context.waker().data().addr(), world.clock.rate_changes());
            if self.set.is_none_or(|(_, set_on)| set_on != terms) {
                let timer = world.clock.set(due, machine, Ring::Wake(context.waker().clone()));
                if let Some((stale, _)) = self.set.replace((timer, terms)) {
                    world.clock.cancel(stale);
                }
            }
            Poll::Pending
        })
    }
}

impl Drop for Sleep {
    fn drop(&mut self) {
        if let Some((timer, _)) = self.set {
            World::if_current(|world| world.clock.cancel(timer));
        }
    }
}

/// The future's output, or `None` if it takes longer in true time, which is what a client is promised
/// an answer by. Unlike openraft's timeout, it needs no `Send`.
pub(crate) async fn within<F: Future>(limit: Duration, future: F) -> Option<F::Output> {
    let deadline = World::with(|world| world.clock.now()).saturating_add(limit);
    Timeout::new(Sleep { deadline, is_true_time: true, set: None, in_store: None }, future)
        .await
        .ok()
}

pub struct Timeout<F> {
    limit: Sleep,
    future: Pin<Box<F>>,
}

impl<F> Timeout<F> {
    pub(super) fn new(limit: Sleep, future: F) -> Self {
        Self { limit, future: Box::pin(future) }
    }
}

impl<F: Future> Future for Timeout<F> {
    type Output = Result<F::Output, Elapsed>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        match self.future.as_mut().poll(context) {
            Poll::Ready(output) => Poll::Ready(Ok(output)),
            Poll::Pending => Pin::new(&mut self.limit).poll(context).map(|()| Err(Elapsed)),
        }
    }
}

#[derive(Debug)]
pub struct Elapsed;

impl fmt::Display for Elapsed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the deadline has passed")
    }
}

//! A clock that jumps from one timer to the next.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::task::Waker;
use std::time::Duration;

use quorumlab_model::trouble::ClockRate;
use quorumlab_node::Address;

use crate::world::World;

pub(crate) enum Ring {
    Wake(Waker),
    /// A datagram is due at the timer's machine.
    Poke,
    /// Work of a disk or a network card, which needs no process.
    Call(Box<dyn FnOnce(&World)>),
}

/// Timers of one instant ring machine by machine, the order in which turmoil visits its hosts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Timer {
    nanos: u64,
    machine: Address,
    number: u64,
}

#[derive(Default)]
pub(crate) struct Clock {
    now: Cell<Duration>,
    timers: RefCell<BTreeMap<Timer, Ring>>,
    timers_set: Cell<u64>,
    /// The machines whose clocks have ever run at another rate.
    drifts: RefCell<BTreeMap<Address, Drift>>,
    rate_changes: Cell<u64>,
}

/// A machine's clock showed `shown` at the true time `since`.
#[derive(Clone, Copy)]
struct Drift {
    since: Duration,
    shown: Duration,
    rate: ClockRate,
}

fn nanos(count: u128) -> Duration {
    Duration::from_nanos(u64::try_from(count).unwrap_or(u64::MAX))
}

impl Clock {
    pub fn now(&self) -> Duration {
        self.now.get()
    }

    /// What this machine's own clock shows.
    pub fn now_on(&self, machine: Address) -> Duration {
        self.drifts.borrow().get(&machine).map_or(self.now(), |Drift { since, shown, rate }| {
            *shown
                + nanos((self.now() - *since).as_nanos() * u128::from(rate.per_million) / 1_000_000)
        })
    }

    /// The first true time at which this machine's clock shows `time`, at its present rate.
    pub fn when_shown(&self, machine: Address, time: Duration) -> Duration {
        self.drifts.borrow().get(&machine).map_or(time, |Drift { since, shown, rate }| {
            let ahead = time.saturating_sub(*shown).as_nanos() * 1_000_000;
            *since + nanos(ahead.div_ceil(rate.per_million.into()))
        })
    }

    /// Wakes the machine's sleepers, which then set their timers anew.
    pub fn set_rate(&self, machine: Address, rate: ClockRate) {
        let drift = Drift { since: self.now(), shown: self.now_on(machine), rate };
        self.drifts.borrow_mut().insert(machine, drift);
        self.rate_changes.update(|changes| changes + 1);
        self.timers.borrow_mut().retain(|timer, ring| match ring {
            Ring::Wake(waker) if timer.machine == machine => {
                waker.wake_by_ref();
                false
            }
            _ => true,
        });
    }

    pub fn rate_changes(&self) -> u64 {
        self.rate_changes.get()
    }

    pub fn set(&self, at: Duration, machine: Address, ring: Ring) -> Timer {
        let nanos = u64::try_from(at.max(self.now()).as_nanos()).unwrap_or(u64::MAX);
        let timer =
            Timer { nanos, machine, number: self.timers_set.replace(self.timers_set.get() + 1) };
        self.timers.borrow_mut().insert(timer, ring);
        timer
    }

    pub fn call_at(&self, at: Duration, machine: Address, call: impl FnOnce(&World) + 'static) {
        self.set(at, machine, Ring::Call(Box::new(call)));
    }

    pub fn cancel(&self, timer: Timer) {
        self.timers.borrow_mut().remove(&timer);
    }

    pub fn next_ring(&self) -> Option<Duration> {
        self.timers.borrow().first_key_value().map(|(timer, _)| Duration::from_nanos(timer.nanos))
    }

    pub fn skip_to(&self, time: Duration) {
        self.now.set(time);
    }

    /// Moves on to the next timer, or to the deadline if that comes first.
    pub fn ring_by(&self, deadline: Duration) -> Option<(Address, Ring)> {
        let due = self.next_ring().filter(|&at| at <= deadline);
        self.now.set(due.unwrap_or(deadline));
        due.and_then(|_| self.timers.borrow_mut().pop_first())
            .map(|(timer, ring)| (timer.machine, ring))
    }
}

//! One run's clock, tasks, wires and events, reachable from any task on the thread.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::event::{DownCause, Event, EventKind, Report};
use quorumlab_model::request::RequestId;
use quorumlab_model::units::Share;
use quorumlab_node::Address;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::net::Net;
use crate::real_storage::RealStorage;
use crate::runtime::{Clock, Executor, Ring, Termination, Watchdog, Work};

thread_local! {
    static CURRENT: RefCell<Option<Rc<World>>> = const { RefCell::new(None) };
}

pub(crate) struct World {
    pub clock: Clock,
    pub executor: Executor,
    pub watchdog: Watchdog,
    pub net: RefCell<Net>,
    pub real_storage: RealStorage,
    /// When the script's first step began.
    pub timeline_start: Cell<Option<Duration>>,
    /// In a recorded run, the request that each write came from, by the write's `entropy`.
    pub recorded_writes: Option<RefCell<BTreeMap<u64, RequestId>>>,
    seed: u64,
    machines: RefCell<Vec<Machine>>,
    events: RefCell<Vec<Event>>,
    /// Time goes no further than this.
    deadline: Cell<Duration>,
    pause_at_event: Cell<bool>,
}

struct Machine {
    name: Name,
    /// Each machine draws from its own stream, so that a change to one disturbs the rest less.
    rng: Xoshiro256PlusPlus,
}

/// Keeps a world current until it is dropped.
pub(crate) struct Entered(Option<Rc<World>>);

impl Drop for Entered {
    fn drop(&mut self) {
        CURRENT.replace(self.0.take());
    }
}

impl World {
    pub fn new(seed: u64, record_messages: bool) -> Rc<Self> {
        Rc::new(Self {
            clock: Clock::default(),
            executor: Executor::default(),
            watchdog: Watchdog::default(),
            net: RefCell::new(Net::new(record_messages)),
            real_storage: RealStorage::default(),
            timeline_start: Cell::default(),
            recorded_writes: record_messages.then(RefCell::default),
            seed,
            machines: RefCell::default(),
            events: RefCell::default(),
            deadline: Cell::default(),
            pause_at_event: Cell::default(),
        })
    }

    pub fn enter(self: &Rc<Self>) -> Entered {
        Entered(CURRENT.replace(Some(self.clone())))
    }

    /// # Panics
    /// Outside a simulation.
    pub fn with<T>(act: impl FnOnce(&Self) -> T) -> T {
        Self::if_current(act).expect(
            "the simulated runtime works only inside a simulation, and not on a store's other threads",
        )
    }

    pub fn if_current<T>(act: impl FnOnce(&Self) -> T) -> Option<T> {
        CURRENT.try_with(|current| current.borrow().as_deref().map(act)).ok().flatten()
    }

    pub fn add_machine(&self, name: Name) -> Address {
        let rng = Xoshiro256PlusPlus::seed_from_u64(xxh3_64_with_seed(name.as_bytes(), self.seed));
        let mut machines = self.machines.borrow_mut();
        machines.push(Machine { name, rng });
        self.executor.add_machine();
        self.watchdog.add_machine();
        self.net.borrow_mut().add_machine();
        Address(machines.len() as u16 - 1)
    }

    pub fn name_of(&self, machine: Address) -> Name {
        self.machines.borrow()[usize::from(machine.0)].name.clone()
    }

    /// `None` before there is any machine.
    pub fn running_machine(&self) -> Option<Name> {
        let running = usize::from(self.executor.running_on().0);
        self.machines.borrow().get(running).map(|machine| machine.name.clone())
    }

    pub fn draw<T>(&self, machine: Address, draw: impl FnOnce(&mut Xoshiro256PlusPlus) -> T) -> T {
        draw(&mut self.machines.borrow_mut()[usize::from(machine.0)].rng)
    }

    /// Draws nothing where there is no chance, so that a run without such a fault stays the same.
    pub fn happens(&self, machine: Address, Share { per_million }: Share) -> bool {
        per_million > 0 && self.draw(machine, |rng| rng.random_ratio(per_million, 1_000_000))
    }

    pub fn draw_up_to(&self, machine: Address, most: Duration) -> Duration {
        if most.is_zero() { most } else { most.mul_f64(self.draw(machine, |rng| rng.random())) }
    }

    pub fn emit(&self, kind: EventKind) {
        let at = self.clock.now();
        if self.pause_at_event.get() && !kind.is_only_recorded() {
            self.deadline.set(at);
        }
        self.events.borrow_mut().push(Event { at, kind });
    }

    pub fn report(&self, machine: Address, report: Report) {
        self.emit(EventKind::Member { node: self.name_of(machine), report });
    }

    /// Reports a process's panic, if that is what ended it, and returns why it is down.
    pub fn report_panic(&self, machine: Address, termination: Termination) -> DownCause {
        match termination {
            Termination::Down(cause) => cause,
            Termination::Panicked(message) => {
                self.report(machine, Report::Panicked(message));
                DownCause::Crashed
            }
        }
    }

    pub fn take_events(&self, into: &mut Vec<Event>) {
        into.append(&mut self.events.borrow_mut());
    }

    pub fn run_until(&self, deadline: Duration, pause_at_event: bool) {
        let now = self.clock.now();
        let pauses_now =
            pause_at_event && self.events.borrow().iter().any(|it| !it.kind.is_only_recorded());
        self.deadline.set(if pauses_now { now } else { deadline.max(now) });
        self.pause_at_event.set(pause_at_event);
    }

    /// Counts a step of work, and says whether the run goes on. A spin ends it for every machine,
    /// since a storm has no one process to kill.
    #[inline]
    pub fn step(&self, machine: Address, work: Work) -> bool {
        !self.watchdog.count_step() || self.passes_audit(machine, work)
    }

    #[cold]
    fn passes_audit(&self, machine: Address, work: Work) -> bool {
        if self.watchdog.spin().is_some() {
            return false;
        }
        let Some(spin) = self.watchdog.audit(self.clock.now(), machine, work) else { return true };
        self.report(spin.machine, Report::Panicked(spin.description.clone()));
        false
    }

    /// The machine that has work to do next, jumping the clock to it. `None` at the deadline.
    pub fn next_turn(&self) -> Option<Address> {
        while self.watchdog.spin().is_none() {
            if let Some(machine) = self.executor.next_machine() {
                return Some(machine);
            }
            let (machine, ring) = self.clock.ring_by(self.deadline.get())?;
            let work = match ring {
                Ring::Wake(waker) => {
                    waker.wake();
                    Work::Sleep
                }
                Ring::Poke => {
                    self.executor.poke(machine);
                    Work::Datagram
                }
                Ring::Call(call) => {
                    call(self);
                    Work::Callback
                }
            };
            self.step(machine, work);
        }
        self.clock.skip_to(self.deadline.get());
        None
    }
}

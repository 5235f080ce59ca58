//! Each machine as a turmoil host: its power, its partitions and its turn to run.
//!
//! turmoil's own clock is not used. Hosts pass a baton: each runs the world until another's socket
//! is needed and then wakes that host, so one `Sim::step` covers as many instants as it can. Only a
//! store on real files makes it end early, since one tokio runtime cannot be run inside another.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};
use std::time::{Duration, SystemTime};

use quorumlab_judge::EngineError;
use quorumlab_node::Address;

use super::nic::{Nic, ip};
use crate::world::World;

/// turmoil drops datagrams without a word once this many wait at a socket.
const SOCKET_CAPACITY: usize = 1 << 28;

pub(crate) struct Hosts {
    sim: turmoil::Sim<'static>,
    baton: Rc<Baton>,
    open: BTreeSet<(Address, Address)>,
    count: u16,
}

#[derive(Default)]
struct Baton {
    /// Hosts that have power, and how to make each run in the next step.
    wakers: RefCell<BTreeMap<Address, Waker>>,
    /// Whether hosts may take turns; not while one is only being booted.
    in_play: Cell<bool>,
    /// A machine that had its turn away from its host, and has datagrams to send.
    sender: Cell<Option<Address>>,
}

impl Baton {
    /// Wakes the host whose socket is needed next. Returns that machine, or `None` at the deadline.
    fn pass(&self, world: &World, holder: Option<Address>) -> Option<Address> {
        let next = self.sender.get().or_else(|| self.run_until_socket_is_needed(world))?;
        if Some(next) == holder {
            self.sender.set(None);
        } else {
            self.wakers.borrow()[&next].wake_by_ref();
        }
        Some(next)
    }

    /// Most turns only serve a timer or a disk, and are not worth a step, which visits every host.
    fn run_until_socket_is_needed(&self, world: &World) -> Option<Address> {
        while !world.executor.is_suspended() {
            let next = world.next_turn()?;
            let has_power = self.wakers.borrow().contains_key(&next);
            if has_power && world.executor.is_poked(next) {
                return Some(next);
            }
            // With no power, nothing is there to take a datagram.
            world.executor.take_poke(next);
            if self.run_turn(world, next) {
                return Some(next);
            }
        }
        None
    }

    /// Says whether the machine now has datagrams to send.
    fn run_turn(&self, world: &World, machine: Address) -> bool {
        world.executor.run_turn(world, machine);
        let sends =
            world.executor.take_poke(machine) && self.wakers.borrow().contains_key(&machine);
        self.sender.set(sends.then_some(machine));
        sends
    }
}

impl Hosts {
    pub fn new(seed: u64) -> Self {
        let sim = turmoil::Builder::new()
            .rng_seed(seed)
            .epoch(SystemTime::UNIX_EPOCH)
            .min_message_latency(Duration::ZERO)
            .max_message_latency(Duration::ZERO)
            .udp_capacity(SOCKET_CAPACITY)
            .build();
        Self { sim, baton: Rc::default(), open: BTreeSet::new(), count: 0 }
    }

    /// The new host has power, and reaches nobody.
    pub fn add(&mut self, machine: Address) -> Result<(), EngineError> {
        let baton = self.baton.clone();
        // Unconstrained, since all of a machine's tasks run inside this one tokio task.
        self.sim.host(ip(machine), move || {
            tokio::task::unconstrained(run_host(machine, baton.clone()))
        });
        self.count += 1;
        self.finish_booting(machine)
    }

    pub fn has_power(&self, machine: Address) -> bool {
        self.baton.wakers.borrow().contains_key(&machine)
    }

    pub fn power_off(&mut self, world: &World, machine: Address) {
        self.baton.wakers.borrow_mut().remove(&machine);
        world.net.borrow_mut().wire.outboxes[usize::from(machine.0)].clear();
        self.sim.crash(ip(machine));
        self.partition_around(machine);
    }

    pub fn power_on(&mut self, machine: Address) -> Result<(), EngineError> {
        self.sim.bounce(ip(machine));
        self.finish_booting(machine)
    }

    pub fn set_open(&mut self, from: Address, to: Address, open: bool) {
        if open {
            self.open.insert((from, to));
        } else {
            self.open.remove(&(from, to));
        }
        self.partition(from, to);
    }

    /// Runs until the world's deadline.
    pub fn run(&mut self, world: &World) -> Result<(), EngineError> {
        loop {
            self.baton.in_play.set(self.baton.pass(world, None).is_some());
            while self.baton.in_play.get() {
                self.step()?;
            }
            let Some(machine) = world.executor.take_suspended() else { return Ok(()) };
            self.baton.run_turn(world, machine);
        }
    }

    fn step(&mut self) -> Result<(), EngineError> {
        self.sim.step().map(drop).map_err(|error| EngineError::Failed(format!("turmoil: {error}")))
    }

    /// One step lets the host bind its socket.
    fn finish_booting(&mut self, machine: Address) -> Result<(), EngineError> {
        self.step()?;
        self.partition_around(machine);
        Ok(())
    }

    fn partition_around(&self, machine: Address) {
        for other in (0..self.count).map(Address) {
            self.partition(machine, other);
            self.partition(other, machine);
        }
    }

    /// turmoil would keep datagrams for a crashed host, so that is partitioned off as well.
    fn partition(&self, from: Address, to: Address) {
        if from == to {
            return;
        }
        if self.open.contains(&(from, to)) && self.has_power(to) {
            self.sim.repair_oneway(ip(from), ip(to));
        } else {
            self.sim.partition_oneway(ip(from), ip(to));
        }
    }
}

async fn run_host(machine: Address, baton: Rc<Baton>) -> turmoil::Result {
    let mut nic = Nic::bind(machine).await?;
    let waker = poll_fn(|context| Poll::Ready(context.waker().clone())).await;
    baton.wakers.borrow_mut().insert(machine, waker);
    poll_fn(|_| {
        World::with(|world| {
            while baton.in_play.get() {
                match baton.pass(world, Some(machine)) {
                    Some(next) if next == machine => nic.take_turn(world)?,
                    Some(_) => break,
                    None => baton.in_play.set(false),
                }
            }
            Poll::Pending
        })
    })
    .await
}

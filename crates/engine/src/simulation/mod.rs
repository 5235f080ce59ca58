//! The simulator as an [`Engine`]: it carries out changes to machines, and lets time pass.

mod client;
mod courier;
mod disorder;
mod lifecycle;
mod member_config;
mod member_process;
#[cfg(test)]
mod spin_tests;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use quorumlab_judge::engine::{Capabilities, Until};
use quorumlab_judge::{Engine, EngineError, Setup};
use quorumlab_model::change::{Change, Machine};
use quorumlab_model::event::{ClusterId, DownCause, Event, Report};
use quorumlab_model::request::{Request, RequestId};
use quorumlab_model::trouble::{Disorder, Trouble};
use quorumlab_model::{Name, Settings};
use quorumlab_node::{Address, Backup, Identity, Profile, Rules, Service, Types};

pub(crate) use self::client::{BROKEN, MemberPort, NOT_LISTENING, TIMED_OUT};
use self::courier::Courier;
use self::member_config::MemberConfig;
use crate::control_plane::ControlPlane;
use crate::defects::{self, Flawed};
use crate::drive::SimDrive;
use crate::net::Hosts;
use crate::runtime::{ProcessId, SimRuntime};
use crate::world::World;

const THREAD_ON_DISK: &str = "a store on the simulated `Disk` waited for another thread, such as one \
    of tokio's `spawn_blocking`. Only an `Adapter` on real files may do that";

/// One run's machines, whose members replicate the service.
pub fn simulate<A: Service<Types: Types<AsyncRuntime = SimRuntime>>>(
    service: A,
    setup: &Setup,
) -> Result<Box<dyn Engine>, EngineError> {
    let flawed = Flawed { honest: service, defect: setup.settings.defect };
    Ok(Box::new(Simulation::open(flawed, setup)?))
}

pub(crate) struct Simulation<A: Service> {
    world: Rc<World>,
    hosts: Hosts,
    service: A,
    capabilities: Capabilities,
    courier: Courier<A::Types>,
    settings: Settings,
    rules: Arc<Rules>,
    addresses: BTreeMap<Name, Address>,
    computers: Vec<Computer<A>>,
    backups: Rc<RefCell<BTreeMap<Name, (ClusterId, Backup)>>>,
    /// Adds that have no answer yet.
    joining: BTreeMap<RequestId, Identity>,
    clusters: u32,
    control_plane: Option<ControlPlane>,
}

struct Computer<A: Service> {
    drive: SimDrive,
    /// The process of the clients on this machine, while it has power.
    clients: ProcessId,
    /// How its member is started, if it has one.
    config: Option<MemberConfig>,
    /// Ids that it has been given so far.
    generations: u64,
    member: Option<ProcessId>,
    /// The others in the latest membership that lists it.
    peers: Vec<Address>,
    port: MemberPort<A::Types>,
    disorder: Rc<Cell<Disorder>>,
}

impl<A: Service> Simulation<A> {
    pub fn open(service: A, setup: &Setup) -> Result<Self, EngineError> {
        let settings = setup.settings.clone();
        let Profile { registers, compare_and_swap, config, any_shape, .. } = service.profile();
        let mut rules = defects::rules(&settings);
        rules.own_config = config;
        let mut simulation = Self {
            world: World::new(setup.seed, setup.record_messages),
            hosts: Hosts::new(setup.seed),
            service,
            capabilities: Capabilities { storage: true, registers, compare_and_swap },
            courier: Courier::new(any_shape),
            rules: Arc::new(rules),
            settings,
            addresses: BTreeMap::new(),
            computers: Vec::new(),
            backups: Rc::default(),
            joining: BTreeMap::new(),
            clusters: 1,
            control_plane: ControlPlane::new(setup),
        };
        let _entered = simulation.world.enter();
        simulation.world.watchdog.set_heartbeat(setup.settings.heartbeat);
        for machine in &setup.machines {
            simulation.install(machine, machine.seat.is_some())?;
        }
        simulation.addresses.clone().into_values().for_each(|it| simulation.boot_machine(it));
        simulation.configure_founders(&setup.machines);
        Ok(simulation)
    }

    fn address(&self, name: &Name) -> Result<Address, EngineError> {
        let unknown = || EngineError::Failed(format!("there is no machine called {name}"));
        self.addresses.get(name).copied().ok_or_else(unknown)
    }

    fn computer(&mut self, machine: Address) -> &mut Computer<A> {
        &mut self.computers[usize::from(machine.0)]
    }

    fn install(&mut self, machine: &Machine, has_member: bool) -> Result<Address, EngineError> {
        let address = self.world.add_machine(machine.name.clone());
        self.addresses.insert(machine.name.clone(), address);
        let drive = SimDrive::new(address, machine.fsync);
        drive.set_speed(&self.world, Some(machine.fsync), machine.spikes);
        self.computers.push(Computer {
            drive,
            clients: ProcessId::default(),
            config: None,
            generations: 0,
            member: None,
            peers: Vec::new(),
            port: MemberPort::default(),
            disorder: Rc::default(),
        });
        if let Some(control_plane) = &mut self.control_plane {
            control_plane.install(address, machine, has_member);
        }
        self.hosts.add(address)?;
        Ok(address)
    }

    fn boot_machine(&mut self, machine: Address) {
        let ask_member =
            self.computer(machine).port.clone().for_others(self.settings.request_timeout());
        if let Some(control_plane) = &mut self.control_plane {
            control_plane.boot(&self.world, machine, ask_member);
        }
        let on_end = move |world: &World, termination| _ = world.report_panic(machine, termination);
        self.computer(machine).clients = self.world.executor.start_process(machine, on_end);
    }

    fn power_off(&mut self, machine: Address) -> Result<(), EngineError> {
        if self.hosts.has_power(machine) {
            let world = self.world.clone();
            if self.running_member(machine).is_some() {
                world.real_storage.keep_as_crashed(machine).map_err(|error| {
                    EngineError::Failed(format!("a member's folder cannot be copied: {error}"))
                })?;
            }
            world.executor.kill_all(&world, |on| on == machine, DownCause::PowerCut);
            self.computer(machine).drive.lose_power(&world);
            self.hosts.power_off(&world, machine);
        }
        Ok(())
    }

    fn power_on(&mut self, machine: Address) -> Result<(), EngineError> {
        if !self.hosts.has_power(machine) {
            self.hosts.power_on(machine)?;
            self.boot_machine(machine);
        }
        Ok(())
    }
}

impl<A: Service> Engine for Simulation<A> {
    fn now(&self) -> Duration {
        self.world.clock.now()
    }

    fn change(&mut self, change: &Change) -> Result<(), EngineError> {
        let world = self.world.clone();
        let _entered = world.enter();
        match change {
            Change::Install(machine) if self.addresses.contains_key(&machine.name) => {}
            Change::Install(machine) => {
                let address = self.install(machine, true)?;
                self.boot_machine(address);
            }
            Change::Route { from, to, path } => {
                let (from, to) = (self.address(from)?, self.address(to)?);
                let is_open = world.net.borrow_mut().set_path(from, to, *path);
                self.hosts.set_open(from, to, is_open);
                self.hosts.set_open(to, from, is_open);
            }
            Change::PowerOff(node) => self.power_off(self.address(node)?)?,
            Change::PowerOn(node) => self.power_on(self.address(node)?)?,
            Change::Start(node) => self.start_member(self.address(node)?),
            Change::Stop(node) => self.stop_member(self.address(node)?),
            Change::Freeze(node) => {
                let member = self.running_member(self.address(node)?);
                member.into_iter().for_each(|process| world.executor.freeze(process));
            }
            Change::Thaw(node) => {
                let member = self.running_member(self.address(node)?);
                member.into_iter().for_each(|process| world.executor.thaw(process));
            }
            Change::Disk { node, fsync, spikes } => {
                self.computer(self.address(node)?).drive.set_speed(&world, *fsync, *spikes);
            }
            Change::Trouble { node, trouble } => {
                let machine = self.address(node)?;
                let Computer { drive, disorder, .. } = self.computer(machine);
                match *trouble {
                    Trouble::Clock(rate) => world.clock.set_rate(machine, rate),
                    Trouble::StorageErrors(share) => drive.set_errors(share),
                    Trouble::LateFlushes(up_to) => drive.set_late_flushes(up_to),
                    Trouble::Messages(new) => disorder.set(new),
                }
            }
            Change::Wipe(node) => self.wipe(self.address(node)?),
            Change::Restore { backup, onto } => self.restore(backup, onto)?,
            Change::ForceNewCluster(node) => self.force_new_cluster(self.address(node)?),
        }
        Ok(())
    }

    fn submit(&mut self, id: RequestId, via: &Name, request: &Request) -> Result<(), EngineError> {
        let _entered = self.world.enter();
        self.send_request(id, self.address(via)?, request)
    }

    fn advance(&mut self, until: Until, events: &mut Vec<Event>) -> Result<(), EngineError> {
        let _entered = self.world.enter();
        match until {
            Until::Deadline(deadline) => self.world.run_until(deadline, false),
            Until::EventOrDeadline(deadline) => self.world.run_until(deadline, true),
        }
        if let Some(machine) = self
            .world
            .executor
            .take_foreign_wakes()
            .filter(|it| !self.world.real_storage.has_runtime(*it))
        {
            self.world.report(machine, Report::Unsupported(THREAD_ON_DISK.into()));
        }
        self.hosts.run(&self.world)?;
        let earlier = events.len();
        self.world.take_events(events);
        events[earlier..].iter().for_each(|event| self.update_configs(&event.kind));
        Ok(())
    }

    fn start_timeline(&mut self) {
        self.world.timeline_start.set(Some(self.now()));
    }

    fn capabilities(&self) -> Capabilities {
        self.capabilities
    }

    fn traffic_hash(&self) -> u64 {
        self.world.net.borrow().traffic_hash()
    }
}

impl<A: Service> Drop for Simulation<A> {
    /// Destructors in a user's stores may still want the clock.
    fn drop(&mut self) {
        let _entered = self.world.enter();
        self.world.executor.kill_all(&self.world, |_| true, DownCause::Stopped);
        self.world.real_storage.clear();
    }
}

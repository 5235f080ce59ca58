//! What stands between a worker and etcd: a balancer, API servers, and the leases they hold.
//!
//! Each is a process on a simulated machine that knows only its configuration and what it hears.

mod api_server;
mod connection;
mod controllers;
mod etcd_client;
mod front_end;
mod lease;
mod process;
mod proxy;
mod virtual_address;
mod worker;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use quorumlab_judge::Setup;
use quorumlab_model::change::{Machine, Service};
use quorumlab_model::kubernetes::ApiClient;
use quorumlab_model::request::Answer;
use quorumlab_model::topology::{Balancer, BalancerKind, Holding};
use quorumlab_model::{Name, Settings};
use quorumlab_node::{Address, ClientCall};

use self::controllers::{Node, Nodes};
use self::etcd_client::EtcdClient;
use self::lease::Lease;
use self::process::{Process, Question, Reply};
use self::proxy::Balancing;
use self::worker::Way;
pub(crate) use self::worker::Worker;
use crate::net::{Port, Socket};
use crate::simulation::{NOT_LISTENING, TIMED_OUT};
use crate::world::World;

/// How many election timeouts the machine that is to begin with a lease gets to take it.
const HEAD_START: u32 = 30;

/// Asks the member on the same machine.
pub(crate) type AskMember = Rc<dyn Fn(ClientCall) -> LocalBoxFuture<'static, Answer>>;

/// A list in a configuration file, which the operator extends as machines are added.
type Listed = Rc<RefCell<Vec<Socket>>>;

pub(crate) struct ControlPlane {
    balancer: Balancer,
    settings: Settings,
    first_holders: BTreeMap<Holding, Name>,
    machines: BTreeMap<Address, (Machine, HasMember)>,
    members: Listed,
    api_servers: Listed,
    worker_groups: Listed,
    front_end: Option<Socket>,
    workers: BTreeMap<Address, Rc<Worker>>,
    nodes: Nodes,
    connections: Rc<Cell<u64>>,
}

type HasMember = bool;

impl ControlPlane {
    /// `None` for a run with no workers, which pays nothing for all this.
    pub fn new(setup: &Setup) -> Option<Self> {
        let serves = |machine: &Machine| machine.services.contains(&Service::Workers);
        setup.machines.iter().any(serves).then(|| Self {
            balancer: setup.balancer.clone(),
            settings: setup.settings.clone(),
            first_holders: setup.first_holders.clone(),
            machines: BTreeMap::new(),
            members: Listed::default(),
            api_servers: Listed::default(),
            worker_groups: Listed::default(),
            front_end: None,
            workers: BTreeMap::new(),
            nodes: Nodes::default(),
            connections: Rc::default(),
        })
    }

    pub fn install(&mut self, address: Address, machine: &Machine, has_member: bool) {
        let socket = |port| Socket { machine: address, port };
        if has_member {
            self.members.borrow_mut().push(socket(Port::Client));
        }
        for service in &machine.services {
            match service {
                Service::Api => self.api_servers.borrow_mut().push(socket(Port::Api)),
                Service::Workers => self.worker_groups.borrow_mut().push(socket(Port::Worker)),
                Service::Balancer => self.front_end = Some(socket(Port::Balancer)),
            }
        }
        self.machines.insert(address, (machine.clone(), has_member));
    }

    /// Starts the services of a machine that has just got power.
    pub fn boot(&mut self, world: &World, address: Address, ask_member: AskMember) {
        let (machine, has_member) = self.machines[&address].clone();
        let connections = self.connections.clone();
        let process = || Process::start(world, address, connections.clone());
        if has_member {
            open_client_port(&process(), ask_member);
        }
        for service in &machine.services {
            let process = process();
            let proxy = self.balancer.proxy(self.settings.preset).map(|program| {
                let (process, servers) = (process.clone(), self.api_servers.clone());
                move || Balancing::start(process, program, servers)
            });
            match (service, proxy) {
                (Service::Api, _) => self.start_api_server(process, &machine, has_member),
                (Service::Workers, proxy) => {
                    let way = match (self.front_end, proxy) {
                        (Some(balancer), _) => Way::FrontEnd(balancer),
                        (None, Some(proxy)) => Way::LocalProxy(proxy()),
                        (None, None) => Way::VirtualAddress(Cell::default()),
                    };
                    self.workers.insert(address, Worker::start(process, way));
                }
                (Service::Balancer, Some(proxy)) => front_end::start(process, proxy()),
                (Service::Balancer, None) => {}
            }
        }
    }

    pub fn worker(&self, machine: Address) -> Option<Rc<Worker>> {
        self.workers.get(&machine).cloned()
    }

    /// The controllers watch a kubelet's node from when it first writes its lease.
    pub fn register(&self, workers: Address, kubelet: ApiClient, lease: &str) {
        let node = || Rc::new(Node { workers, kubelet, is_ready: Cell::new(true) });
        self.nodes.borrow_mut().entry(lease.into()).or_insert_with(node);
    }

    fn start_api_server(&self, process: Rc<Process>, machine: &Machine, stacked: bool) {
        let Self { settings, balancer, .. } = self;
        let endpoints = if stacked && settings.preset.uses_own_member() {
            Rc::new(RefCell::new(vec![Socket { machine: process.machine, port: Port::Client }]))
        } else {
            self.members.clone()
        };
        let etcd = EtcdClient::new(process, endpoints);
        let for_machine = |lease, holding| {
            let defers = self.first_holders.get(&holding).is_some_and(|it| *it != machine.name);
            let defers_for = if defers { HEAD_START * settings.election } else { Duration::ZERO };
            Lease { defers_for, ..lease }
        };
        let lease = for_machine(controllers::LEASE, Holding::Controllers);
        controllers::start(lease, etcd.clone(), self.nodes.clone(), settings.node_grace());
        let is_near = balancer.site.is_none() || balancer.site == machine.site;
        let has_address = if balancer.kind == BalancerKind::Vip && is_near {
            let lease = virtual_address::lease(balancer.lease(settings.preset));
            let lease = for_machine(lease, Holding::Address);
            virtual_address::compete(lease, etcd.clone(), self.worker_groups.clone())
        } else {
            Rc::new(Cell::new(true))
        };
        api_server::start(etcd, has_address);
    }
}

/// A member that is frozen answers no ping, and one that is down closes the connection.
fn open_client_port(process: &Rc<Process>, ask_member: AskMember) {
    process.serve(Port::Client, async move |_, question| {
        let Question::Store(call) = question else {
            loop {
                match ask_member(ClientCall::Read { key: "/health".into(), stale: true }).await {
                    Answer::Refused(why) if why == NOT_LISTENING => return None,
                    Answer::Unknown(why) if why == TIMED_OUT => {}
                    Answer::Unknown(_) => return None,
                    answer => return Some(Reply::Answer(answer)),
                }
            }
        };
        Some(Reply::Answer(ask_member(call).await))
    });
}

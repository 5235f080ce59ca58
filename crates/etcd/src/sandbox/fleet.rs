//! The machines of a run, and the changes that are ordered for them.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use nix::sys::signal::Signal;
use quorumlab_model::Name;
use quorumlab_model::change::{self, Change};
use quorumlab_model::event::{ClusterId, DownCause};
use quorumlab_model::request::{Answer, Request, RequestId};
use tokio::sync::mpsc;

use super::kubernetes::ControlPlane;
use super::lifecycle::{Boot, ServiceUnit};
use super::log::Directory;
use super::network::{MachineId, Network};
use super::process::{EtcdProcess, Launch, Sign};
use super::requests::GRACE;
use super::switch::Switch;
use super::tell;
use crate::protocol::{Brief, Notice, Order};

pub type Inbox = mpsc::UnboundedSender<Input>;

pub enum Input {
    Order(Order),
    Sign(Launch, Sign),
    Answered { id: RequestId, via: Launch, cluster: ClusterId, request: Request, answer: Answer },
}

pub struct Computer {
    pub name: Name,
    /// `None` without power.
    pub network: Option<Network>,
    pub seat: Option<ServiceUnit>,
    pub member: Option<EtcdProcess>,
    /// The latest revision that the member on its disk has shown.
    pub revision: Option<u64>,
}

pub struct Fleet {
    pub brief: Brief,
    pub inbox: Inbox,
    pub computers: Vec<Computer>,
    pub directory: Directory,
    /// Each with the cluster that it was taken from.
    pub backups: BTreeMap<Name, (ClusterId, PathBuf)>,
    /// How many processes were started, and how many clusters founded, so far.
    pub launches: u64,
    pub clusters: u32,
    pub control_plane: Option<ControlPlane>,
    switch: Switch,
}

impl Fleet {
    pub async fn new(mut brief: Brief, inbox: Inbox) -> io::Result<Self> {
        let (machines, switch) = (std::mem::take(&mut brief.machines), Switch::start(brief.seed));
        let (computers, directory, backups) = Default::default();
        let control_plane =
            brief.api.take().map(|api| ControlPlane::new(api, &machines)).transpose()?;
        let mut cluster = Self {
            brief,
            inbox,
            computers,
            directory,
            backups,
            launches: 0,
            clusters: 1,
            control_plane,
            switch,
        };
        let mut founders = Vec::new();
        for machine in machines {
            let host = cluster.install(machine.name).await?;
            founders.extend((machine.seat == Some(change::Seat::Voter)).then_some(host));
        }
        for &host in &founders {
            cluster.computers[host.0].seat =
                Some(ServiceUnit::new(ClusterId(0), Boot::Found, &founders));
        }
        Ok(cluster)
    }

    pub async fn handle(&mut self, input: Input) -> io::Result<()> {
        match input {
            Input::Order(Order::Change(change)) => self.change(change).await?,
            Input::Order(Order::Submit { id, via, request }) => self.submit(id, &via, request)?,
            Input::Order(Order::Settle) => tell(&Notice::Settled),
            Input::Order(Order::Sample) => self.sample_leaders().await?,
            Input::Order(Order::ReadBack(writes)) => self.read_back(writes),
            Input::Sign(launch, sign) => self.heed(launch, sign).await?,
            Input::Answered { id, via, cluster, request, answer } => {
                if let Answer::Written { position, .. } = answer {
                    self.note_revision(via, position);
                }
                self.answered(id, cluster, request, answer)?;
            }
        }
        Ok(())
    }

    pub fn host(&self, name: &Name) -> io::Result<MachineId> {
        let found = self.computers.iter().position(|computer| computer.name == *name);
        found
            .map(MachineId)
            .ok_or_else(|| io::Error::other(format!("there is no machine called {name}")))
    }

    async fn change(&mut self, change: Change) -> io::Result<()> {
        match change {
            Change::Install(machine) => _ = self.install(machine.name).await?,
            Change::Route { from, to, path } => {
                self.switch.route(self.host(&from)?, self.host(&to)?, path)
            }
            Change::PowerOff(node) => {
                let host = self.host(&node)?;
                // First, or the kernel would say goodbye on the member's behalf.
                self.unplug(host);
                self.kill(host, DownCause::PowerCut).await?;
            }
            Change::PowerOn(node) => self.power_on(self.host(&node)?).await?,
            Change::Start(node) => self.start(self.host(&node)?).await?,
            Change::Stop(node) => {
                let patience = self.brief.request_timeout - GRACE;
                self.member(&node)?.into_iter().for_each(|member| member.stop(patience));
            }
            Change::Freeze(node) => {
                self.member(&node)?.iter().for_each(|it| it.signal(Signal::SIGSTOP))
            }
            Change::Thaw(node) => {
                self.member(&node)?.iter().for_each(|it| it.signal(Signal::SIGCONT))
            }
            Change::Disk { .. } | Change::Trouble { .. } => {
                return Err(io::Error::other("etcd's disks and clocks cannot be changed"));
            }
            Change::Wipe(node) => {
                // The kernel's unsent data goes too, or a write could outlive its last disk.
                let host = self.host(&node)?;
                let had_power = self.unplug(host);
                self.wipe(host).await?;
                if had_power {
                    self.power_on(host).await?;
                }
            }
            Change::Restore { backup, onto } => self.restore(&backup, &onto).await?,
            Change::ForceNewCluster(node) => self.force_new_cluster(self.host(&node)?).await?,
        }
        Ok(())
    }

    fn member(&mut self, name: &Name) -> io::Result<Option<&mut EtcdProcess>> {
        let host = self.host(name)?;
        Ok(self.computers[host.0].member.as_mut())
    }

    async fn install(&mut self, name: Name) -> io::Result<MachineId> {
        if let Ok(host) = self.host(&name) {
            return Ok(host);
        }
        let host = MachineId(self.computers.len());
        self.computers.push(Computer {
            name,
            network: None,
            seat: None,
            member: None,
            revision: None,
        });
        self.power_on(host).await?;
        Ok(host)
    }

    /// Discards the machine's connections without a word. Says whether it had power.
    fn unplug(&mut self, host: MachineId) -> bool {
        self.switch.unplug(host);
        self.control_plane.iter_mut().for_each(|it| it.power_off(host));
        self.computers[host.0].network.take().is_some()
    }

    async fn power_on(&mut self, host: MachineId) -> io::Result<()> {
        if self.computers[host.0].network.is_none() {
            let (network, device) = Network::create(host, &self.brief.programs.ip).await?;
            self.control_plane.iter_mut().for_each(|it| it.boot(host, &network));
            self.computers[host.0].network = Some(network);
            self.switch.plug(host, device);
        }
        Ok(())
    }
}

//! The machines of a run: orders are carried out on them, and their members' signs become events.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::sys::signal::Signal;
use quorumlab_model::Name;
use quorumlab_model::change::{self, Change};
use quorumlab_model::event::{ClusterId, DownCause, EventKind, Report};
use quorumlab_model::request::{Answer, Request, RequestId};
use tokio::sync::mpsc;

use super::client::{Call, NOT_LISTENING};
use super::lifecycle::{Boot, Seat};
use super::log::Directory;
use super::member::{Launch, Member, Sign};
use super::network::{Host, Network};
use super::switch::Switch;
use super::{DISKS, emit, report, tell};
use crate::protocol::{Brief, Notice, Order};

/// How much longer than etcd a client waits, so that it hears etcd's own word for a timeout.
const GRACE: Duration = Duration::from_millis(100);
const REDIAL: Duration = Duration::from_millis(20);

pub type Inbox = mpsc::UnboundedSender<Input>;

pub enum Input {
    Order(Order),
    Sign(Launch, Sign),
    Answered { id: RequestId, cluster: ClusterId, request: Request, answer: Answer },
}

pub struct Computer {
    pub name: Name,
    /// `None` without power.
    pub network: Option<Network>,
    pub seat: Option<Seat>,
    pub member: Option<Member>,
}

pub struct Cluster {
    pub brief: Brief,
    pub inbox: Inbox,
    pub computers: Vec<Computer>,
    pub directory: Directory,
    pub backups: BTreeMap<Name, (ClusterId, PathBuf)>,
    pub launches: u64,
    pub clusters: u32,
    switch: Switch,
}

impl Cluster {
    pub async fn new(mut brief: Brief, inbox: Inbox) -> io::Result<Self> {
        let (machines, switch) = (std::mem::take(&mut brief.machines), Switch::start(brief.seed));
        let (computers, directory, backups) = Default::default();
        let mut cluster =
            Self { brief, inbox, computers, directory, backups, launches: 0, clusters: 1, switch };
        let mut founders = Vec::new();
        for machine in machines {
            let host = cluster.install(machine.name).await?;
            founders.extend((machine.seat == Some(change::Seat::Voter)).then_some(host));
        }
        for &host in &founders {
            cluster.computers[host.0].seat = Some(Seat::new(ClusterId(0), Boot::Found, &founders));
        }
        Ok(cluster)
    }

    pub async fn handle(&mut self, input: Input) -> io::Result<()> {
        match input {
            Input::Order(Order::Change(change)) => self.change(change).await?,
            Input::Order(Order::Submit { id, via, request }) => self.submit(id, &via, request)?,
            Input::Order(Order::Settle) => tell(&Notice::Settled),
            Input::Sign(launch, sign) => self.heed(launch, sign).await?,
            Input::Answered { id, cluster, request, answer } => {
                match request {
                    Request::AddMember { node, .. } => {
                        self.seat_joiner(self.host(&node)?, cluster, &answer)
                    }
                    Request::Backup { name } if answer == Answer::Done => {
                        self.backups.insert(name, (cluster, backup_file(id)));
                    }
                    Request::RemoveMember { node } if answer != Answer::Done => {
                        self.allow_samples(&node, true)?;
                    }
                    _ => {}
                }
                emit(EventKind::Answered { id, answer });
            }
        }
        Ok(())
    }

    pub fn host(&self, name: &Name) -> io::Result<Host> {
        let found = self.computers.iter().position(|computer| computer.name == *name);
        found
            .map(Host)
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
                self.switch.unplug(host);
                self.computers[host.0].network = None;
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
            Change::Disk { .. } => return Err(io::Error::other("etcd's disks cannot be slowed")),
            Change::Wipe(node) => self.wipe(self.host(&node)?).await?,
            Change::Restore { backup, onto } => self.restore(&backup, &onto).await?,
            Change::ForceNewCluster(node) => self.force_new_cluster(self.host(&node)?).await?,
        }
        Ok(())
    }

    fn member(&mut self, name: &Name) -> io::Result<Option<&mut Member>> {
        let host = self.host(name)?;
        Ok(self.computers[host.0].member.as_mut())
    }

    async fn install(&mut self, name: Name) -> io::Result<Host> {
        if let Ok(host) = self.host(&name) {
            return Ok(host);
        }
        let host = Host(self.computers.len());
        self.computers.push(Computer { name, network: None, seat: None, member: None });
        self.power_on(host).await?;
        Ok(host)
    }

    async fn power_on(&mut self, host: Host) -> io::Result<()> {
        if self.computers[host.0].network.is_none() {
            let (network, device) = Network::create(host, &self.brief.programs.ip).await?;
            self.computers[host.0].network = Some(network);
            self.switch.plug(host, device);
        }
        Ok(())
    }

    fn submit(&mut self, id: RequestId, via: &Name, request: Request) -> io::Result<()> {
        let Some(member) = &self.computers[self.host(via)?.0].member else {
            emit(EventKind::Answered { id, answer: Answer::Refused(NOT_LISTENING.into()) });
            return Ok(());
        };
        let call = self.call_for(id, member, request.clone())?;
        if let Request::RemoveMember { node } = &request {
            self.allow_samples(node, false)?;
        }
        let (client, mut open) = (member.client.clone(), member.open.subscribe());
        let (inbox, timeout) = (self.inbox.clone(), self.brief.request_timeout + GRACE);
        tokio::spawn(async move {
            let asking = async {
                let not_listening = Answer::Refused(NOT_LISTENING.into());
                // A new process takes a moment to listen. etcd's own clients wait for that too.
                while open.has_changed().is_ok() && open.wait_for(|&open| open).await.is_ok() {
                    match client.call(call.clone()).await {
                        answer if answer == not_listening => tokio::time::sleep(REDIAL).await,
                        answer => return answer,
                    }
                }
                not_listening
            };
            let answer = tokio::time::timeout(timeout, asking).await;
            let answer =
                answer.unwrap_or(Answer::Unknown("request timed out at the client".into()));
            _ = inbox.send(Input::Answered { id, cluster: client.cluster, request, answer });
        });
        Ok(())
    }

    /// A removed member lingers for a second, and panics if it is asked for its status then.
    fn allow_samples(&self, node: &Name, allowed: bool) -> io::Result<()> {
        if let Some(member) = &self.computers[self.host(node)?.0].member {
            member.sampled.send_replace(allowed);
        }
        Ok(())
    }

    fn call_for(&self, id: RequestId, via: &Member, request: Request) -> io::Result<Call> {
        // For a machine that is no member, an id that nobody has lets etcd say so itself.
        let member_id = |node: &Name| -> io::Result<u64> {
            let host = self.host(node)?;
            Ok(via.log.members().find(|id| self.directory.get(id) == Some(&host)).unwrap_or(1))
        };
        Ok(match request {
            Request::Put { key, value } => Call::Put { key, value },
            Request::CompareAndSwap { key, expected, value } => {
                Call::CompareAndSwap { key, expected, value }
            }
            Request::Get { key, stale } => Call::Get { key, stale },
            Request::ApiPut { .. } => return Err(io::Error::other("etcd has no API server here")),
            Request::AddMember { node, seat } => {
                Call::Add { host: self.host(&node)?, learner: seat == change::Seat::Learner }
            }
            Request::Promote { node } => Call::Promote(member_id(&node)?),
            Request::RemoveMember { node } => Call::Remove(member_id(&node)?),
            Request::Transfer { to } => Call::Transfer(member_id(&to)?),
            Request::Backup { .. } => {
                let etcdctl = self.brief.programs.etcdctl.clone().ok_or(io::ErrorKind::NotFound)?;
                Call::Backup { etcdctl, file: backup_file(id) }
            }
        })
    }

    async fn heed(&mut self, launch: Launch, sign: Sign) -> io::Result<()> {
        let host = launch.host;
        let Computer { name, seat: Some(seat), member: Some(member), .. } =
            &mut self.computers[host.0]
        else {
            return Ok(());
        };
        if member.launch != launch {
            return Ok(());
        }
        match sign {
            Sign::Logged(line) => {
                member.log.read(&line, host, &mut self.directory);
                if let Some(index) = member.log.installed.take() {
                    member.report_progress(name, member.log.term, index, index);
                }
            }
            Sign::Sampled(status) => {
                // No request has reached it yet, so this revision is what it took along.
                if let Boot::TakeOver { parent } = seat.boot {
                    emit(EventKind::Founded {
                        cluster: seat.cluster,
                        parent,
                        kept: status.revision,
                    });
                    seat.boot = Boot::Found;
                    member.open.send_replace(true);
                }
                member.report_progress(name, status.term, status.committed, status.applied);
            }
            Sign::Overdue => return self.kill(host, DownCause::Stopped).await,
            Sign::Ended => return self.ended(host).await,
        }
        self.report_beliefs(host);
        Ok(())
    }

    fn report_beliefs(&mut self, host: Host) -> Option<()> {
        let log = &self.computers[host.0].member.as_ref()?.log;
        let name_of = |id: &u64| Some(self.computers.get(self.directory.get(id)?.0)?.name.clone());
        let names = |ids: &[u64]| {
            let mut names = ids.iter().map(name_of).collect::<Option<Vec<_>>>()?;
            names.sort();
            Some(names)
        };
        let leader = log.leader().as_ref().and_then(name_of);
        let role = Report::Role { role: log.role()?, term: log.term, leader };
        // A new member's id is logged one line before its address.
        let members =
            names(&log.voters).zip(names(&log.learners)).filter(|_| !log.voters.is_empty());
        let peers = log.members().filter_map(|id| self.directory.get(&id).copied()).collect();

        let Computer { name, seat, member, .. } = &mut self.computers[host.0];
        let (seat, member) = seat.as_mut().zip(member.as_mut())?;
        if !member.recovered && *member.open.borrow() {
            member.recovered = true;
            let cluster = member.client.cluster;
            report(name, Report::Recovered { cluster, vote: None, base: None, log: Vec::new() });
        }
        if let Some((voters, learners)) = members {
            member.report_if_new(name, Report::Members { voters, learners });
            if !seat.replaces {
                seat.peers = peers;
            }
        }
        member.report_if_new(name, role);
        Some(())
    }
}

fn backup_file(id: RequestId) -> PathBuf {
    Path::new(DISKS).join(format!("backup-{}", id.0))
}

//! Starting and ending members, as an operator and a service manager would.

use std::path::{Path, PathBuf};
use std::{fs, io};

use quorumlab_model::Name;
use quorumlab_model::event::{ClusterId, DownCause, EventKind, Report, Role};
use quorumlab_model::request::Answer;
use serde_json::Value;
use tokio::process::Command;

use super::client::Client;
use super::fleet::{Computer, Fleet};
use super::network::{CLIENT_ADDRESS, MachineId};
use super::process::{EtcdProcess, Launch};
use super::{DISKS, emit, report, run};

/// How a member that cannot join yet gives up. A service manager would start it again.
const CANNOT_JOIN_YET: [&str; 2] = ["cannot fetch cluster info", "error validating peerURLs"];

/// How a machine's member is started.
pub struct ServiceUnit {
    pub cluster: ClusterId,
    pub boot: Boot,
    /// The membership, when last heard of.
    pub peers: Vec<MachineId>,
    /// The machine still holds, and may still run, its previous member.
    pub replaces: bool,
    has_run: bool,
    removed: bool,
}

/// Once a member has data, etcd heeds only `TakeOver`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Boot {
    Found,
    Join,
    /// Joins under an id that has been in use.
    Wiped,
    TakeOver {
        parent: ClusterId,
    },
}

impl ServiceUnit {
    pub fn new(cluster: ClusterId, boot: Boot, peers: &[MachineId]) -> Self {
        let peers = peers.to_vec();
        Self { cluster, boot, peers, replaces: false, has_run: false, removed: false }
    }
}

impl Fleet {
    pub async fn start(&mut self, host: MachineId) -> io::Result<()> {
        if self.computers[host.0]
            .seat
            .as_mut()
            .is_some_and(|seat| std::mem::take(&mut seat.replaces))
        {
            self.erase(host).await?;
        }
        if self.computers[host.0].member.is_none() && self.launch(host)? {
            report(&self.computers[host.0].name, Report::Started);
        }
        Ok(())
    }

    /// False if the machine has no power or no seat.
    fn launch(&mut self, host: MachineId) -> io::Result<bool> {
        let Computer { network: Some(network), seat: Some(seat), .. } = &self.computers[host.0]
        else {
            return Ok(false);
        };
        let takes_over = matches!(seat.boot, Boot::TakeOver { .. });
        let (state, peers) = match seat.boot {
            Boot::Found if seat.peers.contains(&host) => ("new", seat.peers.clone()),
            Boot::Found | Boot::TakeOver { .. } => ("new", vec![host]),
            Boot::Join | Boot::Wiped => ("existing", self.peers_to_join(host, seat.cluster)),
        };
        let mut command = Command::new(&self.brief.programs.etcd);
        command.args(identity(host, seat.cluster, &peers)).args(&self.brief.flags).args([
            format!("--initial-cluster-state={state}"),
            format!("--force-new-cluster={takes_over}"),
            format!("--listen-peer-urls={}", host.peer_url()),
            format!("--listen-client-urls=http://{CLIENT_ADDRESS},{}", host.client_url()),
            format!("--advertise-client-urls=http://{CLIENT_ADDRESS}"),
            "--logger=zap".into(),
            "--log-outputs=stderr".into(),
        ]);
        self.launches += 1;
        let launch = Launch { host, number: self.launches };
        let client = Client { network: network.clone(), cluster: seat.cluster };
        let member = EtcdProcess::spawn(command, launch, client, self.inbox.clone())?;
        member.open.send_replace(!takes_over);
        self.computers[host.0].member = Some(member);
        Ok(true)
    }

    /// A joiner must list the present members exactly, and a leader knows them best.
    fn peers_to_join(&self, host: MachineId, cluster: ClusterId) -> Vec<MachineId> {
        let others = self.computers.iter().enumerate().filter(|&(index, _)| index != host.0);
        let views = others.filter_map(|(_, Computer { seat, member, .. })| {
            let seat = seat.as_ref().filter(|seat| seat.cluster == cluster)?;
            let log = member.as_ref().map(|member| &member.log);
            let rank = log.map(|log| (log.role() == Some(Role::Leader), log.term));
            Some(((seat.peers.contains(&host), rank), seat.peers.clone()))
        });
        let mut peers = views.max().map(|(_, peers)| peers).unwrap_or_default();
        peers.retain(|&peer| peer != host);
        peers.push(host);
        peers
    }

    pub async fn kill(&mut self, host: MachineId, cause: DownCause) -> io::Result<()> {
        let Computer { name, seat, member, .. } = &mut self.computers[host.0];
        if let Some(member) = member.take() {
            if let Some(seat) = seat.as_mut().filter(|seat| !seat.replaces) {
                seat.has_run |= member.recovered;
                seat.removed |= cause == DownCause::Removed;
            }
            member.kill().await?;
            report(name, Report::Down(cause));
        }
        Ok(())
    }

    /// The process ended without being killed.
    pub async fn ended(&mut self, host: MachineId) -> io::Result<()> {
        let Computer { name, seat: Some(seat), member: Some(member), .. } = &self.computers[host.0]
        else {
            return Ok(());
        };
        let why = member.log.fatal.as_deref().unwrap_or("it exited and gave no reason");
        let cause = if member.log.removed {
            DownCause::Removed
        } else if member.stopping {
            DownCause::Stopped
        } else if CANNOT_JOIN_YET.iter().any(|words| why.contains(words)) {
            if let Some(member) = self.computers[host.0].member.take() {
                member.kill().await?;
            }
            return self.launch(host).map(drop);
        } else if seat.boot == Boot::Wiped {
            DownCause::Wiped
        } else if member.log.role().is_some() {
            report(name, Report::Panicked(why.into()));
            DownCause::Crashed
        } else {
            return Err(io::Error::other(format!("etcd did not start on {name}: {why}")));
        };
        self.kill(host, cause).await
    }

    async fn erase(&mut self, host: MachineId) -> io::Result<()> {
        self.kill(host, DownCause::Stopped).await?;
        if data_folder(host).exists() {
            fs::remove_dir_all(data_folder(host))?;
        }
        self.computers[host.0].revision = None;
        report(&self.computers[host.0].name, Report::Erased);
        Ok(())
    }

    fn new_cluster(&mut self) -> ClusterId {
        self.clusters += 1;
        ClusterId(self.clusters - 1)
    }

    pub async fn wipe(&mut self, host: MachineId) -> io::Result<()> {
        self.erase(host).await?;
        match self.computers[host.0].seat.as_mut().filter(|seat| seat.has_run) {
            // With no peer to contradict it, a lone member's flags found a new, empty cluster.
            Some(seat) if seat.peers == [host] => {
                let (parent, cluster) = (seat.cluster, self.new_cluster());
                emit(EventKind::Founded { cluster, parent, kept: 0 });
                self.computers[host.0].seat = Some(ServiceUnit::new(cluster, Boot::Found, &[host]));
            }
            Some(seat) => seat.boot = Boot::Wiped,
            None => {}
        }
        Ok(())
    }

    pub async fn restore(&mut self, backup: &Name, onto: &[Name]) -> io::Result<()> {
        let missing = || io::Error::other(format!("there is no backup called {backup}"));
        let (parent, file) = self.backups.get(backup).cloned().ok_or_else(missing)?;
        let etcdutl = self.brief.programs.etcdutl.clone().ok_or(io::ErrorKind::NotFound)?;
        let snapshot = |verb: &str, flags: &[String]| {
            run(Command::new(&etcdutl).args(["snapshot", verb]).arg(&file).args(flags))
        };
        let hosts = onto.iter().map(|node| self.host(node)).collect::<io::Result<Vec<_>>>()?;
        let cluster = self.new_cluster();
        for &host in &hosts {
            self.erase(host).await?;
        }
        for &host in &hosts {
            snapshot("restore", &identity(host, cluster, &hosts)).await?;
            self.computers[host.0].seat = Some(ServiceUnit::new(cluster, Boot::Found, &hosts));
        }
        let status = snapshot("status", &["--write-out=json".into()]).await?;
        let kept = serde_json::from_slice::<Value>(&status)?["revision"].as_u64().unwrap_or(0);
        hosts.iter().for_each(|host| self.computers[host.0].revision = Some(kept));
        emit(EventKind::Founded { cluster, parent, kept });
        Ok(())
    }

    pub async fn force_new_cluster(&mut self, host: MachineId) -> io::Result<()> {
        self.kill(host, DownCause::Stopped).await?;
        let cluster = self.new_cluster();
        let seat = &mut self.computers[host.0].seat;
        let (parent, replaces) = match seat {
            Some(ServiceUnit { boot: Boot::TakeOver { parent }, replaces, .. })
            | Some(ServiceUnit { cluster: parent, replaces, .. }) => (*parent, *replaces),
            None => (ClusterId(0), false),
        };
        *seat = Some(ServiceUnit {
            replaces,
            ..ServiceUnit::new(cluster, Boot::TakeOver { parent }, &[host])
        });
        Ok(())
    }

    pub fn seat_joiner(&mut self, host: MachineId, cluster: ClusterId, answer: &Answer) {
        let seat = &mut self.computers[host.0].seat;
        // An add that timed out must not cost the machine a member that may still be one.
        let vacant = seat.as_ref().is_none_or(|seat| seat.removed);
        if *answer == Answer::Done || (vacant && matches!(answer, Answer::Unknown(_))) {
            *seat = Some(ServiceUnit {
                replaces: seat.is_some(),
                ..ServiceUnit::new(cluster, Boot::Join, &[])
            });
        }
    }
}

fn data_folder(host: MachineId) -> PathBuf {
    Path::new(DISKS).join(format!("member-{}", host.0))
}

/// The flags that say who a member is, for starting it and for restoring onto it.
fn identity(host: MachineId, cluster: ClusterId, peers: &[MachineId]) -> [String; 5] {
    let peers: Vec<_> =
        peers.iter().map(|peer| format!("m{}={}", peer.0, peer.peer_url())).collect();
    [
        format!("--name=m{}", host.0),
        format!("--data-dir={}", data_folder(host).display()),
        format!("--initial-advertise-peer-urls={}", host.peer_url()),
        format!("--initial-cluster={}", peers.join(",")),
        format!("--initial-cluster-token=cluster-{}", cluster.0),
    ]
}

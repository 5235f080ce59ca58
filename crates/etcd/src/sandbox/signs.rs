//! Turns what a member logs, and what sampling it shows, into events.

use std::io;

use quorumlab_model::event::{DownCause, EventKind, Report, Role};

use super::fleet::{Computer, Fleet};
use super::lifecycle::Boot;
use super::network::MachineId;
use super::process::{Launch, SAMPLE_EVERY, Sign};
use super::{emit, report};

impl Fleet {
    /// A sign from a process that has since been ended or replaced is dropped.
    pub async fn heed(&mut self, launch: Launch, sign: Sign) -> io::Result<()> {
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
                self.note_revision(launch, status.revision);
            }
            Sign::Overdue => return self.kill(host, DownCause::Stopped).await,
            Sign::Ended => return self.ended(host).await,
        }
        self.report_beliefs(host);
        Ok(())
    }

    /// A leader that is frozen is not waited for.
    pub async fn sample_leaders(&mut self) -> io::Result<()> {
        let members = self.computers.iter().filter_map(|computer| computer.member.as_ref());
        let leaders =
            members.filter(|it| it.log.role() == Some(Role::Leader) && *it.sampled.borrow());
        for (launch, client) in leaders.map(|it| (it.launch, it.client.clone())).collect::<Vec<_>>()
        {
            if let Ok(Some(status)) = tokio::time::timeout(SAMPLE_EVERY, client.status()).await {
                self.heed(launch, Sign::Sampled(status)).await?;
            }
        }
        Ok(())
    }

    /// Its role and its membership, as far as they are news. Nothing until Raft has started.
    fn report_beliefs(&mut self, host: MachineId) -> Option<()> {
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

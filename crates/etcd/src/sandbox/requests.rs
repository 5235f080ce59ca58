//! Sends the driver's requests through a member's client, and takes in the answers.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::change::Seat;
use quorumlab_model::event::{ClusterId, EventKind};
use quorumlab_model::request::{Answer, Request, RequestId};

use super::client::{Call, NOT_LISTENING};
use super::fleet::{Fleet, Input};
use super::process::EtcdProcess;
use super::{DISKS, emit};

/// How much longer than etcd a client waits, so that it hears etcd's own word for a timeout.
pub const GRACE: Duration = Duration::from_millis(100);
const REDIAL: Duration = Duration::from_millis(20);

impl Fleet {
    pub fn submit(&mut self, id: RequestId, via: &Name, request: Request) -> io::Result<()> {
        let host = self.host(via)?;
        if let Some(asking) = self.control_plane.as_ref().and_then(|it| it.ask(host, id, &request))
        {
            tokio::spawn(async move { emit(EventKind::Answered { id, answer: asking.await }) });
            return Ok(());
        }
        let Some(member) = &self.computers[host.0].member else {
            emit(EventKind::Answered { id, answer: Answer::Refused(NOT_LISTENING.into()) });
            return Ok(());
        };
        let call = self.call_for(id, member, request.clone())?;
        if let Request::RemoveMember { node } = &request {
            self.allow_samples(node, false)?;
        }
        let (via, client, mut open) =
            (member.launch, member.client.clone(), member.open.subscribe());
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
            _ = inbox.send(Input::Answered { id, via, cluster: client.cluster, request, answer });
        });
        Ok(())
    }

    pub fn answered(
        &mut self,
        id: RequestId,
        cluster: ClusterId,
        request: Request,
        answer: Answer,
    ) -> io::Result<()> {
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
        Ok(())
    }

    /// A removed member lingers for a second, and panics if it is asked for its status then.
    fn allow_samples(&self, node: &Name, allowed: bool) -> io::Result<()> {
        if let Some(member) = &self.computers[self.host(node)?.0].member {
            member.sampled.send_replace(allowed);
        }
        Ok(())
    }

    fn call_for(&self, id: RequestId, via: &EtcdProcess, request: Request) -> io::Result<Call> {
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
            Request::ApiPut { .. } | Request::ApiConnect { .. } => {
                return Err(io::Error::other("etcd has no API server here"));
            }
            Request::ChangeMembership { .. } | Request::Trigger { .. } => {
                return Err(io::Error::other("only openraft takes this request"));
            }
            Request::AddMember { node, seat } => {
                Call::Add { host: self.host(&node)?, learner: seat == Seat::Learner }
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
}

fn backup_file(id: RequestId) -> PathBuf {
    Path::new(DISKS).join(format!("backup-{}", id.0))
}

//! Serves clients, through the leader where that is needed.

use std::future::pending;
use std::rc::Rc;

use openraft::storage::RaftStateMachine;
use openraft::type_config::TypeConfigExt;
use quorumlab_model::request::Answer;
use tokio::sync::oneshot;
use tracing::debug;

use super::{Member, unless};
use crate::wire::{Call, Decision, Proposal, Reconfiguration, Reply};
use crate::{Backup, ClientCall, Response, Service, Types, Write};

const NOT_FOR_LEARNER: &str = "etcdserver: rpc not supported for learner";
const NO_LEADER: &str = "etcdserver: no leader";
const DROPPED: &str = "raft proposal dropped";
const OVER_QUOTA: &str = "etcdserver: mvcc: database space exceeded";

impl<A: Service<Types = C>, C: Types> Member<A> {
    pub(super) async fn serve_client(
        self: Rc<Self>,
        call: ClientCall,
        mut client: oneshot::Sender<Response>,
    ) {
        if let Some(response) = unless(client.closed(), self.respond(call)).await {
            drop(client.send(response.unwrap_or_else(Response::Answer)));
        }
    }

    /// The error is the answer to a request that did not get through.
    async fn respond(self: &Rc<Self>, call: ClientCall) -> Result<Response, Answer> {
        // etcd opens its client port only once it has announced itself through a leader.
        while self.rules.as_etcd && !self.view.borrow().has_met_leader {
            debug!("holds a request back: it has known no leader since it started");
            self.view_changed.notified().await;
        }
        let cluster = self.identity.cluster;
        let answer = match call {
            ClientCall::Write(write) => {
                self.admit().await?;
                self.check_quota(&write)?;
                let (position, changed) = self.apply_here(Proposal::Write(write)).await?;
                Answer::Written { cluster, position, changed }
            }
            ClientCall::Read { key, stale } => {
                if !stale {
                    self.admit().await?;
                    self.apply_here(Proposal::ReadIndex).await?;
                }
                let machine = self.machine.machine.lock().await;
                let value = self.machine.service.read(&machine, &key).await;
                Answer::Read { cluster, value: self.machine.heed(value).flatten() }
            }
            ClientCall::Reconfigure(change) => {
                self.admit().await?;
                self.strict_check(change).map_err(|text| Answer::Refused(text.into()))?;
                if self.rules.as_etcd && matches!(change, Reconfiguration::Promote(_)) {
                    // Only the leader can judge a learner. This answer must beat the client's timeout.
                    let patience = C::sleep(self.rules.request_timeout - self.rules.heartbeat);
                    let found = unless(patience, self.until_a_leader_is_known()).await;
                    found.ok_or_else(|| Answer::Refused(NO_LEADER.into()))?;
                }
                self.through_leader(Proposal::Reconfigure(change)).await?;
                Answer::Done
            }
            ClientCall::ChangeMembership { voters, retain } => {
                self.through_leader(Proposal::ChangeMembership { voters, retain }).await?;
                Answer::Done
            }
            ClientCall::Trigger(trigger, machine) => self.trigger(trigger, machine).await,
            ClientCall::HandOver(to) => {
                self.through_leader(Proposal::HandOver(to)).await?;
                Answer::Done
            }
            ClientCall::Backup => {
                let builder = self.machine.machine.lock().await.get_snapshot_builder().await;
                let backup = Backup::build(builder).await;
                return backup.map(Response::Backup).map_err(|e| Answer::Refused(e.to_string()));
            }
        };
        Ok(Response::Answer(answer))
    }

    /// etcd serves nobody until it has joined, and as a learner only local reads.
    async fn admit(&self) -> Result<(), Answer> {
        while self.rules.as_etcd && !self.view.borrow().voters.contains(&self.id()) {
            if self.view.borrow().learners.contains(&self.id()) {
                debug!("refuses a request: it is a learner");
                return Err(Answer::Refused(NOT_FOR_LEARNER.into()));
            }
            debug!("holds a request back: it has not joined yet");
            self.view_changed.notified().await;
        }
        Ok(())
    }

    fn check_quota(&self, write: &Write) -> Result<(), Answer> {
        let cost = (write.key.len() + write.value.len()) as u64;
        let size = self.rules.initial_data.saturating_add(self.machine.size() + cost);
        if self.rules.as_etcd && size > self.rules.quota {
            debug!(
                size,
                quota = self.rules.quota,
                "refuses a write: the store would be over its quota"
            );
            return Err(Answer::Refused(OVER_QUOTA.into()));
        }
        Ok(())
    }

    /// Returns once this member has applied the log up to the proposal's index.
    pub(super) async fn apply_here(
        self: &Rc<Self>,
        proposal: Proposal,
    ) -> Result<(u64, bool), Answer> {
        let Decision::At { index, changed } = self.through_leader(proposal).await? else {
            return Err(Answer::Unknown("the leader named no log index".into()));
        };
        self.machine.applied(index).await;
        // Followers can commit an entry without the leader's disk, but etcd applies it only once
        // its own fsync has returned.
        if let Some(fsync) = self.disk.busy().filter(|_| self.rules.as_etcd) {
            fsync.await;
        }
        Ok((index, changed))
    }

    async fn until_a_leader_is_known(&self) {
        while self.view.borrow().leader().is_none() {
            debug!("holds a request back: it knows no leader");
            self.view_changed.notified().await;
        }
    }

    /// Plain openraft gives up at once. etcd waits for a leader until the client times out, and
    /// never sends again what may have been appended.
    pub(super) async fn through_leader(
        self: &Rc<Self>,
        proposal: Proposal,
    ) -> Result<Decision, Answer> {
        let repeatable = matches!(proposal, Proposal::ReadIndex);
        loop {
            if self.rules.as_etcd {
                self.until_a_leader_is_known().await;
            }
            let changed = self.view_changed.notified();
            let is_forwarded = !self.view.borrow().leads();
            let decision = if repeatable {
                let decision = unless(self.view_changed.notified(), self.ask_leader(&proposal));
                decision.await.unwrap_or(Decision::NotLeader)
            } else {
                self.ask_leader(&proposal).await
            };
            match decision {
                Decision::At { .. } | Decision::Done => return Ok(decision),
                Decision::Refused(why) => return Err(Answer::Refused(why)),
                Decision::NotLeader if !self.rules.as_etcd => {
                    debug!("refuses a request: there is no leader with a quorum");
                    return Err(Answer::Refused("openraft: no leader with a quorum".into()));
                }
                Decision::Lost if !self.rules.as_etcd => {
                    debug!("gives a request up: the leader was lost");
                    return Err(Answer::Unknown("openraft: the leader was lost".into()));
                }
                Decision::Dropped if !is_forwarded => return Err(Answer::Refused(DROPPED.into())),
                // etcd's follower is never told what became of a proposal that it forwarded.
                Decision::Dropped => {
                    debug!("lets a request time out: the leader dropped it");
                    pending().await
                }
                Decision::Lost if !repeatable => {
                    debug!(
                        "lets a request time out: the leader was lost, and may have appended it"
                    );
                    pending().await
                }
                Decision::Lost | Decision::NotLeader => {
                    debug!("will try a request again: no leader took it");
                    unless(C::sleep(self.rules.heartbeat), changed).await;
                }
            }
        }
    }

    async fn ask_leader(self: &Rc<Self>, proposal: &Proposal) -> Decision {
        let leader = self.view.borrow().leader();
        match leader {
            None => Decision::NotLeader,
            Some(leader) if leader == self.id() => Box::pin(self.decide(proposal)).await,
            Some(leader) => {
                debug!(leader = %self.name_of(leader), "forwards a request to the leader");
                self.note_proposed(proposal);
                match self.peers.call(leader, Call::Propose(proposal.clone())).await {
                    Some(Reply::Decision(decision)) => decision,
                    _ => Decision::Lost,
                }
            }
        }
    }
}

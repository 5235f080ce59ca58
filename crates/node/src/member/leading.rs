//! What only the leader does: deciding proposals, and handing over.

use std::rc::Rc;

use openraft::errors::{ClientWriteError, ForwardReason, RaftError};
use openraft::raft::ClientWriteResponse;
use openraft::type_config::TypeConfigExt;
use openraft::{LogIdOptionExt, RaftMetrics, ReadPolicy};
use quorumlab_model::event::DownCause;
use tracing::{debug, info};

use super::{Member, RaftOf, unless};
use crate::wire::{Decision, Proposal};
use crate::{Address, Application, MemberId, Types};

pub(super) type WriteResult<C> = Result<ClientWriteResponse<C>, RaftError<C, ClientWriteError<C>>>;

/// The index up to which the leader knows that a member's log matches its own.
pub(super) fn matched<C: Types>(metrics: &RaftMetrics<C>, member: MemberId) -> Option<u64> {
    metrics.replication.as_ref()?.get(&member)?.index()
}

impl<A: Application<Types = C>, C: Types> Member<A> {
    pub(super) async fn decide(self: &Rc<Self>, proposal: &Proposal) -> Decision {
        let application = &self.machine.application;
        match proposal {
            Proposal::Write(write) => {
                let append =
                    async |raft: RaftOf<A>| raft.client_write(application.command(write)).await;
                match self.commit(append).await {
                    Ok(written) => Decision::At {
                        index: written.log_id.index,
                        changed: application.changed(&written.data),
                    },
                    Err(decision) => decision,
                }
            }
            Proposal::ReadIndex => {
                match self.raft().ensure_linearizable(ReadPolicy::ReadIndex).await {
                    Ok(read) => Decision::At { index: read.index(), changed: false },
                    Err(_) => Decision::NotLeader,
                }
            }
            Proposal::Reconfigure(change) => {
                Box::pin(self.reconfigure(*change)).await.err().unwrap_or(Decision::Done)
            }
            Proposal::HandOver(to) => Box::pin(self.hand_over_to(*to)).await,
        }
    }

    /// Appends and waits for the commit. openraft refuses while its lease has lapsed; etcd has no
    /// such lease, so under its rules this waits for the next reply from a quorum.
    pub(super) async fn commit(
        &self,
        append: impl AsyncFn(RaftOf<A>) -> WriteResult<C>,
    ) -> Result<ClientWriteResponse<C>, Decision> {
        loop {
            let (leads, acked) = self.metrics(|m| (m.state.is_leader(), m.last_quorum_acked));
            if !leads {
                return Err(Decision::NotLeader);
            }
            match append(self.raft()).await {
                Ok(written) => return Ok(written),
                Err(RaftError::APIError(ClientWriteError::ForwardToLeader(forward))) => {
                    if !self.rules.as_etcd || forward.reason != ForwardReason::LeaseExpired {
                        return Err(Decision::NotLeader);
                    }
                    debug!("holds a proposal back: openraft's lease has lapsed");
                    self.until(|m| m.last_quorum_acked != acked || !m.state.is_leader()).await;
                }
                Err(RaftError::APIError(ClientWriteError::ChangeMembershipError(error))) => {
                    return Err(Decision::Refused(format!("openraft: {error}")));
                }
                Err(_) => return Err(Decision::Lost),
            }
        }
    }

    /// Waits until the member answers a new heartbeat, or this one no longer leads.
    pub(super) async fn hear_from(&self, member: MemberId) -> Option<()> {
        let asked_at = C::now();
        self.raft().trigger().heartbeat().await.ok()?;
        self.until(|metrics| {
            let answered = metrics.heartbeat.as_ref().and_then(|times| *times.get(&member)?);
            !metrics.state.is_leader() || answered.is_some_and(|at| *at >= asked_at)
        })
        .await
    }

    async fn hand_over_to(&self, machine: Address) -> Decision {
        let heir = self.view.borrow().member_at(machine);
        match heir.filter(|heir| self.view.borrow().voters.contains(heir)) {
            None => {
                info!("refuses a hand-over: the heir is not a voter");
                Decision::Refused("etcdserver: bad leader transferee".into())
            }
            Some(_) if !self.view.borrow().leads() => Decision::NotLeader,
            Some(heir) if heir == self.id() => Decision::Done,
            Some(heir) => self.hand_over(heir).await.map_or(Decision::Lost, |()| Decision::Done),
        }
    }

    async fn hand_over(&self, heir: MemberId) -> Option<()> {
        // etcd keeps leading if the heir is away, but openraft's transfer cannot be undone. So the
        // heir must first answer a heartbeat and hold the log.
        let last = self.metrics(|metrics| metrics.last_log_index);
        let name = self.name_of(heir);
        info!(heir = %name, index = last, "prepares a hand-over: the heir must hold the log");
        self.hear_from(heir).await?;
        self.until(|metrics| !metrics.state.is_leader() || matched(metrics, heir) >= last).await?;
        if self.view.borrow().leads() {
            info!(heir = %name, "begins a hand-over");
            self.election_timer.borrow_mut().began_handing_over();
            self.raft().trigger().transfer_leader(heir).await.ok()?;
        } else {
            info!(heir = %name, "abandons its hand-over: it no longer leads");
        }
        while self.view.borrow().leader().is_none_or(|leader| leader == self.id()) {
            self.view_changed.notified().await;
        }
        Some(())
    }

    pub(super) async fn stop_gracefully(self: Rc<Self>) {
        if let Some(heir) = self.longest_connected_voter().filter(|_| self.view.borrow().leads()) {
            let limit = 2 * self.rules.election;
            if unless(C::sleep(limit), self.hand_over(heir)).await.is_none() {
                info!(heir = %self.name_of(heir), ?limit, "abandons its hand-over: it must stop");
            }
        }
        self.disk.sync().await;
        info!("exits: it was told to stop");
        self.exit(DownCause::Stopped);
    }

    fn longest_connected_voter(&self) -> Option<MemberId> {
        let (view, presence, now) = (self.view.borrow(), self.presence.borrow(), self.uptime());
        let connected =
            view.voters.iter().filter_map(|&id| Some((presence.connected_for(id, now)?, id)));
        connected.max().map(|(_, id)| id)
    }
}

//! What only the leader does: deciding proposals, and trimming the log.

use std::rc::Rc;

use openraft::errors::{ClientWriteError, Fatal, ForwardReason, RaftError};
use openraft::raft::ClientWriteResponse;
use openraft::type_config::TypeConfigExt;
use openraft::{LogIdOptionExt, RaftMetrics, ReadPolicy};
use quorumlab_model::event::Report;
use quorumlab_model::settings::{Defect, EtcdRules};
use tracing::debug;

use super::{Member, RaftOf};
use crate::wire::{Decision, Proposal};
use crate::{MemberId, Service, Types};

pub(super) type WriteResult<C> = Result<ClientWriteResponse<C>, RaftError<C, ClientWriteError<C>>>;

/// The index up to which the leader knows that a member's log matches its own.
pub(super) fn matched<C: Types>(metrics: &RaftMetrics<C>, member: MemberId) -> Option<u64> {
    metrics.replication.as_ref()?.get(&member)?.index()
}

impl<A: Service<Types = C>, C: Types> Member<A> {
    pub(super) async fn decide(self: &Rc<Self>, proposal: &Proposal) -> Decision {
        let service = &self.machine.service;
        match proposal {
            Proposal::Write(_) | Proposal::Reconfigure(_) if self.is_transferring() => {
                debug!("drops a proposal: it is handing over");
                Decision::Dropped
            }
            Proposal::Write(write) => {
                self.note_proposed(proposal);
                let proposals = self.log.proposals.as_ref();
                proposals.inspect(|it| {
                    it.add(service, write, self.metrics(|m| m.current_term), self.reporter.digest)
                });
                let (author, own) = (service.clone(), write.clone());
                let append =
                    async move |raft: RaftOf<A>| raft.client_write(author.command(&own)).await;
                let committed = self.commit(append).await;
                proposals.inspect(|it| it.withdraw(write));
                match committed {
                    Ok(written) => Decision::At {
                        index: written.log_id.index,
                        changed: service.changed(&written.data),
                    },
                    Err(decision) => decision,
                }
            }
            Proposal::ReadIndex => {
                let (raft, policy) = (self.raft(), self.read_policy());
                match self.follow(async move { raft.ensure_linearizable(policy).await }).await {
                    Some(Ok(read)) => Decision::At { index: read.index(), changed: false },
                    _ => Decision::NotLeader,
                }
            }
            Proposal::Reconfigure(change) => {
                Box::pin(self.reconfigure(*change)).await.err().unwrap_or(Decision::Done)
            }
            Proposal::ChangeMembership { voters, retain } => {
                Box::pin(self.change_membership(voters, *retain))
                    .await
                    .err()
                    .unwrap_or(Decision::Done)
            }
            Proposal::HandOver(to) => Box::pin(self.hand_over_to(*to)).await,
        }
    }

    /// A sole voter campaigns without waiting out the lease that it gave, so a leader that has no
    /// vote cannot count on one.
    fn read_policy(&self) -> ReadPolicy {
        let is_safe = || {
            self.metrics(|it| it.membership_config.voter_ids().any(|id| id == self.id()))
                || !self.rules.guards_against(Defect::LeaseIgnored)
        };
        if self.rules.lease_reads && is_safe() {
            ReadPolicy::LeaseRead
        } else {
            ReadPolicy::ReadIndex
        }
    }

    /// Appends and waits for the commit. openraft refuses while its lease has lapsed; etcd has no
    /// such lease, so under its rules this waits for the next reply from a quorum.
    pub(super) async fn commit(
        &self,
        append: impl AsyncFnOnce(RaftOf<A>) -> WriteResult<C> + Clone + 'static,
    ) -> Result<ClientWriteResponse<C>, Decision> {
        loop {
            let (leads, acked) = self.metrics(|m| (m.state.is_leader(), m.last_quorum_acked));
            if !leads {
                return Err(Decision::NotLeader);
            }
            match self.follow(append.clone()(self.raft())).await.ok_or(Decision::Lost)? {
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
                Err(RaftError::Fatal(Fatal::Stopped)) if self.has_lost_responder() => {
                    let cause = "`apply` dropped an entry's responder without sending on it";
                    self.reporter.report(Report::Panicked(cause.into()));
                    return Err(Decision::Lost);
                }
                Err(_) => return Err(Decision::Lost),
            }
        }
    }

    /// openraft says that it has stopped when a write gets no answer, though it runs on.
    fn has_lost_responder(&self) -> bool {
        self.rules.own_config.is_some()
            && !self.faults.has_failed()
            && self.metrics(|it| it.running_state.is_ok())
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

    /// From 3.6 etcd keeps only the last 5,000 entries, whatever its snapshots. That matters only
    /// once a follower is further behind, so only then is a snapshot built for it.
    pub(super) async fn trim_log(&self) -> Option<()> {
        if self.peers.trimming.is_paused() {
            return None;
        }
        let (upto, has_snapshot) = self.metrics(|metrics| {
            let upto = metrics.last_applied.index()?.checked_sub(EtcdRules::CATCH_UP_ENTRIES)?;
            let needs_the_log =
                |held: &Option<_>| (metrics.purged.index()..Some(upto)).contains(&held.index());
            let is_needed = metrics.replication.as_ref()?.values().any(needs_the_log);
            is_needed.then_some((upto, metrics.snapshot.index() >= Some(upto)))
        })?;
        if !has_snapshot {
            debug!(
                upto,
                "builds a snapshot: a follower needs entries that etcd would have trimmed"
            );
            return self.raft().trigger().snapshot().await.ok();
        }
        self.peers.trimming.trim(upto);
        self.raft().trigger().purge_log(upto).await.ok()
    }
}

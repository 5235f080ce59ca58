//! What only plain openraft is asked for: its own membership changes, and its triggers.

use std::collections::{BTreeMap, BTreeSet};

use openraft::{ChangeMembers, LogIdOptionExt, LogIndexOptionExt};
use quorumlab_model::event::Report;
use quorumlab_model::request::{Answer, Trigger};
use quorumlab_model::settings::Defect;
use tokio::sync::oneshot;
use tracing::info;

use super::{Member, RaftOf};
use crate::wire::{Decision, Reconfiguration};
use crate::{Address, MemberId, Service, Types};

/// More entries than a leader takes while one purge waits for its replication.
const MEANWHILE: u64 = 500;

impl<A: Service<Types = C>, C: Types> Member<A> {
    /// The call outlives a client that gives up, to show whether openraft ever answers it.
    pub(super) async fn follow<T: 'static>(
        &self,
        call: impl Future<Output = T> + 'static,
    ) -> Option<T> {
        if self.rules.as_etcd {
            return Some(call.await);
        }
        let number = self.calls.replace(self.calls.get() + 1);
        let (reporter, (returned, outcome)) = (self.reporter.clone(), oneshot::channel());
        reporter.report(Report::Called { number });
        self.spawn(async move {
            drop(returned.send(call.await));
            reporter.report(Report::Returned { number });
        });
        outcome.await.ok()
    }

    pub(super) async fn change_membership(
        &self,
        voters: &[Address],
        retain: bool,
    ) -> Result<(), Decision> {
        self.check_is_member()?;
        let ids = voters.iter().map(|&machine| self.view.borrow().member_at(machine));
        let voters: BTreeSet<_> = ids.collect::<Option<_>>().ok_or_else(|| {
            Decision::Refused("openraft: a new voter must first be added as a learner".into())
        })?;
        if !retain && self.would_leave_halfway(&voters) {
            let reason = "the first half of this change would remove the leader: \
                          finish the joint configuration first";
            return Err(Decision::Refused(reason.into()));
        }
        info!(voters = voters.len(), retain, "proposes a change through a joint configuration");
        self.propose_change(voters.into(), retain).await
    }

    /// `add`, `promote` and `remove`, each as the one call that an application would make.
    pub(super) async fn reconfigure_as_applications_do(
        &self,
        change: Reconfiguration,
    ) -> Result<(), Decision> {
        if !self.view.borrow().leads() {
            return Err(Decision::NotLeader);
        }
        self.check_is_member()?;
        self.configuration_after(change)
            .map_err(|reason| Decision::Refused(reason.replace("etcdserver", "openraft")))?;
        let newcomer = |id| BTreeMap::from([(id, self.machine.service.node(id))]);
        let at = |machine| BTreeSet::from_iter(self.view.borrow().member_at(machine));
        let change = match change {
            Reconfiguration::AddVoter(id) => ChangeMembers::AddVoters(newcomer(id)),
            Reconfiguration::AddLearner(id) => ChangeMembers::AddNodes(newcomer(id)),
            Reconfiguration::Promote(machine) => ChangeMembers::AddVoterIds(at(machine)),
            Reconfiguration::Remove(machine)
                if at(machine).is_subset(&self.view.borrow().voters) =>
            {
                ChangeMembers::RemoveVoters(at(machine))
            }
            Reconfiguration::Remove(machine) => ChangeMembers::RemoveNodes(at(machine)),
        };
        info!(?change, "proposes a change of membership");
        self.propose_change(change, false).await
    }

    async fn propose_change(
        &self,
        change: ChangeMembers<MemberId, C::Node>,
        retain: bool,
    ) -> Result<(), Decision> {
        let change = async move |raft: RaftOf<A>| raft.change_membership(change, retain).await;
        // The second half can fail after the first has taken effect.
        self.commit(change).await.map(drop).map_err(|decision| match decision {
            Decision::NotLeader => Decision::Lost,
            other => other,
        })
    }

    /// A change out of a joint configuration drops the older set in its first half. A leader that
    /// is only in that set would then ask for the second half as a member no more.
    fn would_leave_halfway(&self, voters: &BTreeSet<MemberId>) -> bool {
        let sets = self.metrics(|it| it.membership_config.membership().get_joint_config().clone());
        let has_seat = |set: &BTreeSet<MemberId>| set.contains(&self.id());
        self.rules.guards_against(Defect::ChangeAfterRemoval)
            && sets.iter().any(has_seat)
            && !sets.last().into_iter().chain([voters]).any(has_seat)
            && !sets.contains(voters)
    }

    /// A leader puts off a purge of entries that it is sending. If its own policy then asks for a
    /// shorter one, openraft trips over an assertion. So near that point, such entries are kept.
    fn purgeable(&self) -> u64 {
        let keep = self.raft().config().max_in_snapshot_log_to_keep;
        self.metrics(|it| {
            let length = it.last_log_index.next_index().saturating_sub(it.purged.next_index());
            let is_near = (2..length + MEANWHILE).contains(&keep);
            let followers = it.replication.iter().flatten();
            let slowest = followers.map(|(_, matched)| matched.index().unwrap_or(0)).min();
            let is_guarded = is_near && self.rules.guards_against(Defect::PurgeOvertaken);
            slowest.filter(|_| is_guarded).unwrap_or(u64::MAX)
        })
    }

    pub(super) async fn trigger(&self, trigger: Trigger, machine: Address) -> Answer {
        let raft = self.raft();
        info!(%trigger, "passes a trigger on to openraft");
        let sent = match trigger {
            Trigger::Snapshot => raft.trigger().snapshot().await,
            Trigger::Purge => raft.trigger().purge_log(self.purgeable()).await,
            Trigger::Election => raft.trigger().elect(false).await,
            Trigger::PreVote => raft.trigger().elect(true).await,
            Trigger::Transfer => {
                let heir = self.view.borrow().member_at(machine);
                match heir.filter(|heir| self.view.borrow().voters.contains(heir)) {
                    None => return Answer::Refused("openraft: the heir is not a voter".into()),
                    Some(heir) if heir == self.id() => Ok(()),
                    Some(heir) => raft.trigger().transfer_leader(heir).await,
                }
            }
        };
        sent.map_or_else(|error| Answer::Unknown(error.to_string()), |()| Answer::Done)
    }
}

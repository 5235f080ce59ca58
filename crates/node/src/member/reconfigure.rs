//! Membership changes, one member at a time, answered as etcd answers them.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use openraft::entry::{RaftEntry, RaftPayload};
use openraft::storage::{RaftLogReader, RaftLogStorage};
use openraft::type_config::TypeConfigExt;
use openraft::{LogIdOptionExt, LogIndexOptionExt, Membership, RaftMetrics};
use quorumlab_model::event::{Peer, Report};
use quorumlab_model::settings::Defect;
use tracing::info;

use super::leading::matched;
use super::{Member, RaftOf, unless};
use crate::strict_check::{self, NOT_ENOUGH_STARTED, Voter};
use crate::wire::{Decision, Proposal, Reconfiguration};
use crate::{Address, CommittedId, MemberId, Service, Types, member_id};

const NOT_FOUND: &str = "etcdserver: member not found";
const ALREADY_THERE: &str = "etcdserver: Peer URLs already exists";
const NOT_A_LEARNER: &str = "etcdserver: can only promote a learner member";
const TOO_MANY_LEARNERS: &str = "etcdserver: too many learner members in cluster";
const NOT_IN_SYNC: &str =
    "etcdserver: can only promote a learner member which is in sync with leader";

pub(super) struct Configuration {
    voters: BTreeSet<MemberId>,
    learners: BTreeSet<MemberId>,
}

fn refused(why: &str) -> Decision {
    Decision::Refused(why.into())
}

impl<A: Service<Types = C>, C: Types> Member<A> {
    /// Runs on the member that was asked, leader or not.
    pub(super) fn strict_check(&self, change: Reconfiguration) -> Result<(), &'static str> {
        if !(self.rules.as_etcd && self.rules.strict_reconfig) {
            return Ok(());
        }
        let view = self.view.borrow();
        let voters: Vec<Voter> = view.voters.iter().map(|&id| self.opinion_of(id)).collect();
        let every_voter = self.rules.version.add_needs_every_voter;
        let verdict = match change {
            Reconfiguration::AddVoter(_) => strict_check::may_add(&voters, true, every_voter),
            Reconfiguration::AddLearner(_) => strict_check::may_add(&voters, false, every_voter),
            Reconfiguration::Promote(_) => strict_check::may_promote(&voters),
            Reconfiguration::Remove(machine) => match view.member_at(machine) {
                Some(id) if view.voters.contains(&id) => {
                    strict_check::may_remove(&voters, self.opinion_of(id))
                }
                _ => Ok(()),
            },
        };
        info!(
            change = self.describe(change),
            voters = voters.len(),
            started = strict_check::started(&voters),
            healthy = strict_check::healthy(&voters),
            reason = verdict.err(),
            "{} a change in its strict check",
            if verdict.is_ok() { "accepts" } else { "refuses" }
        );
        if verdict.is_err() {
            let others = view.voters.iter().zip(voters).filter(|(id, _)| **id != self.id());
            let peers = others.map(|(&id, Voter { started, connected_for })| Peer {
                name: self.name_of(id),
                started,
                connected_for,
            });
            self.reporter.report(Report::StrictCheckRefused { peers: peers.collect() });
        }
        verdict
    }

    fn describe(&self, change: Reconfiguration) -> String {
        // Every id that a machine has had goes by the machine's name.
        let (verb, id) = match change {
            Reconfiguration::AddVoter(id) => ("add voter", id),
            Reconfiguration::AddLearner(id) => ("add learner", id),
            Reconfiguration::Promote(machine) => ("promote", member_id(machine, 0)),
            Reconfiguration::Remove(machine) => ("remove", member_id(machine, 0)),
        };
        format!("{verb} {}", self.name_of(id))
    }

    fn opinion_of(&self, id: MemberId) -> Voter {
        if id == self.id() {
            return Voter::SELF;
        }
        Voter {
            started: self.roster.borrow().started.contains(&id),
            connected_for: self.presence.borrow().connected_for(id, self.uptime()),
        }
    }

    /// openraft uses a membership from the moment it is appended, and etcd once the old voters
    /// have committed it. Committing a blank entry first makes a change fail without the old
    /// quorum, and answering once that quorum holds it lets one succeed that costs the new quorum.
    pub(super) async fn reconfigure(
        self: &Rc<Self>,
        change: Reconfiguration,
    ) -> Result<(), Decision> {
        let _one_at_a_time = self.reconfiguring.lock().await;
        if self.rules.own_config.is_some() {
            return self.reconfigure_as_applications_do(change).await;
        }
        if let (Reconfiguration::Promote(machine), true) = (change, self.rules.as_etcd) {
            self.check_in_sync(machine).await?;
        }
        let (term, index) = self.metrics(|it| (it.current_term, it.last_log_index.next_index()));
        let barrier = self.commit(async |raft: RaftOf<A>| raft.write_blank().await).await;
        if self.rules.as_etcd && matches!(barrier, Err(Decision::Lost)) {
            self.spawn(self.clone().finish_if_committed(change, term, index));
        }
        let barrier = barrier?.log_id;
        self.check_is_member()?;

        let old_voters = self.view.borrow().voters.clone();
        let Configuration { voters, learners } =
            self.configuration_after(change).map_err(|reason| {
                info!(change = self.describe(change), reason, "refuses a change");
                refused(reason)
            })?;
        info!(
            change = self.describe(change),
            voters = voters.len(),
            learners = learners.len(),
            "proposes a change: the old voters have committed a blank entry"
        );
        let leaving: BTreeSet<MemberId> = self.metrics(|metrics| {
            let gone = old_voters.difference(&voters).copied();
            gone.filter(|&id| matched(metrics, id) >= Some(barrier.index)).collect()
        });
        let nodes: BTreeMap<_, _> =
            voters.union(&learners).map(|&id| (id, Default::default())).collect();
        let membership =
            Membership::new(vec![voters], nodes).map_err(|e| refused(&e.to_string()))?;
        let committed = self.commit(async move |raft: RaftOf<A>| {
            raft.append_membership(membership, C::Payload::blank(), []).await
        });
        if !self.rules.as_etcd {
            return committed.await.map(drop);
        }

        // A voter that is leaving gets no more entries, so its word on the barrier stands in.
        let held_by_old_quorum = |metrics: &RaftMetrics<C>| {
            let index = metrics.membership_config.log_id().index();
            let holds = |id: &&MemberId| leaving.contains(id) || matched(metrics, **id) >= index;
            metrics.current_term == barrier.leader_id.term()
                && index > Some(barrier.index)
                && old_voters.iter().filter(holds).count() > old_voters.len() / 2
        };
        let accepted = async {
            if self.until(held_by_old_quorum).await.is_none() {
                std::future::pending::<()>().await;
            }
        };
        unless(accepted, committed).await.transpose().map(drop)
    }

    /// A leader goes on leading for a moment after it has removed itself. openraft would take a
    /// further change from it, and then trip over an assertion of its own.
    pub(super) fn check_is_member(&self) -> Result<(), Decision> {
        let is_member = self.metrics(|it| it.membership_config.get_node(&self.id()).is_some());
        let is_barred = !is_member && self.rules.guards_against(Defect::ChangeAfterRemoval);
        if is_barred { Err(Decision::NotLeader) } else { Ok(()) }
    }

    /// etcd would have appended the change itself at `index`, so it takes effect if a later leader
    /// commits that entry, though the client was told that it timed out.
    async fn finish_if_committed(self: Rc<Self>, change: Reconfiguration, term: u64, index: u64) {
        self.machine.applied(index).await;
        let entries =
            self.log.share().get_log_reader().await.try_get_log_entries(index..=index).await;
        let entry = entries.ok().and_then(|mut entries| entries.pop());
        if entry.is_some_and(|entry| entry.log_id().leader_id.term() == term) {
            info!(change = self.describe(change), "finishes a change: a later leader committed it");
            let finish = self.through_leader(Proposal::Reconfigure(change));
            unless(C::sleep(self.rules.request_timeout), finish).await;
        }
    }

    /// A script can ask in the very instant that the learner catches up, which no operator can.
    /// So acknowledgements that are still on their way get two heartbeats to arrive: the first
    /// can be answered before the fsync that they wait for has begun.
    async fn check_in_sync(&self, machine: Address) -> Result<(), Decision> {
        if !self.view.borrow().leads() {
            return Err(Decision::NotLeader);
        }
        let member = self.view.borrow().member_at(machine);
        let Some(learner) = member.filter(|id| self.view.borrow().learners.contains(id)) else {
            return Ok(());
        };
        let mut before = None;
        loop {
            let (held, leader) = self.metrics(|m| (matched(m, learner), matched(m, self.id())));
            // etcd divides the indexes themselves, so a long log hides a learner that is far behind.
            let whole = |index: u64| u128::from(index) + u128::from(self.rules.log_index);
            if held.is_some() && held.map(|it| whole(it) * 10) >= leader.map(|it| whole(it) * 9) {
                let learner = self.name_of(learner);
                info!(%learner, held, leader, "accepts a promotion: it has 90% of the log");
                return Ok(());
            }
            let advancing = before.replace(held) != Some(held);
            if !advancing || self.opinion_of(learner).connected_for.is_none() {
                let learner = self.name_of(learner);
                info!(%learner, held, leader, "refuses a promotion: the learner is behind");
                return Err(refused(NOT_IN_SYNC));
            }
            let twice = async { self.hear_from(learner).await.and(self.hear_from(learner).await) };
            unless(C::sleep(self.rules.election), twice).await;
        }
    }

    pub(super) fn configuration_after(
        &self,
        change: Reconfiguration,
    ) -> Result<Configuration, &'static str> {
        let view = self.view.borrow();
        let mut next =
            Configuration { voters: view.voters.clone(), learners: view.learners.clone() };
        match change {
            Reconfiguration::AddVoter(id) | Reconfiguration::AddLearner(id)
                if view.member_at(Address::of(id)).is_some() =>
            {
                return Err(ALREADY_THERE);
            }
            Reconfiguration::AddLearner(_) if self.rules.as_etcd && !next.learners.is_empty() => {
                return Err(TOO_MANY_LEARNERS);
            }
            Reconfiguration::AddLearner(id) => next.learners.extend([id]),
            Reconfiguration::AddVoter(id) => next.voters.extend([id]),
            Reconfiguration::Promote(machine) => {
                let id = view.member_at(machine).ok_or(NOT_FOUND)?;
                next.voters.insert(next.learners.take(&id).ok_or(NOT_A_LEARNER)?);
            }
            Reconfiguration::Remove(machine) => {
                let id = view.member_at(machine).ok_or(NOT_FOUND)?;
                next.voters.remove(&id);
                next.learners.remove(&id);
            }
        }
        if next.voters.is_empty() { Err(NOT_ENOUGH_STARTED) } else { Ok(next) }
    }
}

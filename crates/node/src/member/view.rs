//! What the member believes about itself and its cluster, kept in step with openraft.

use std::collections::BTreeSet;
use std::rc::Rc;

use openraft::ServerState;
use openraft::async_runtime::WatchReceiver;
use openraft::errors::Fatal;
use openraft::type_config::TypeConfigExt;
use openraft::type_config::alias::StoredMembershipOf;
use quorumlab_model::Name;
use quorumlab_model::event::{DownCause, Report, Role};
use tracing::info;

use super::{Member, crash};
use crate::wire::Message;
use crate::{Address, MemberId, Service, Types};

#[derive(Default)]
pub(super) struct View {
    standing: Option<Standing>,
    pub voters: BTreeSet<MemberId>,
    pub learners: BTreeSet<MemberId>,
    /// `None` until it has reported its first membership.
    joint: Option<Vec<Vec<Name>>>,
    /// It has known a leader at some time since its process started.
    pub has_met_leader: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Standing {
    role: Role,
    term: u64,
    leader: Option<MemberId>,
}

impl View {
    pub fn leader(&self) -> Option<MemberId> {
        self.standing?.leader
    }

    pub fn term(&self) -> u64 {
        self.standing.map_or(0, |standing| standing.term)
    }

    pub fn leads(&self) -> bool {
        self.standing.is_some_and(|standing| standing.role == Role::Leader)
    }

    pub fn members(&self) -> impl Iterator<Item = MemberId> {
        self.voters.union(&self.learners).copied()
    }

    pub fn member_at(&self, machine: Address) -> Option<MemberId> {
        self.members().find(|&id| Address::of(id) == machine)
    }
}

impl<A: Service<Types = C>, C: Types> Member<A> {
    pub(super) fn others(&self) -> Vec<MemberId> {
        self.view.borrow().members().filter(|&id| id != self.id()).collect()
    }

    /// Follows the current `Raft` until it stops.
    pub(super) async fn watch_raft(self: &Rc<Self>) {
        let raft = self.raft();
        // Its metrics mean nothing until it has taken one request.
        drop(raft.is_initialized().await);
        let (mut server, metrics) = (raft.server_metrics(), raft.metrics());
        self.refresh_view();
        let member = self.clone();
        self.spawn(async move {
            while server.changed().await.is_ok() {
                member.refresh_view();
            }
            match &metrics.borrow_watched().running_state {
                Ok(()) | Err(Fatal::Stopped) => {}
                Err(fatal) => crash(member.environment(), &member.faults, fatal),
            }
        });
        if self.rules.initial_data > 0 {
            let member = self.clone();
            self.spawn(async move { _ = member.seal_initial_data().await });
        }
    }

    /// The data that a cluster starts with is in no log entry. Purging the first entry makes
    /// anyone who joins later fetch a snapshot, and so that data.
    async fn seal_initial_data(&self) -> Option<()> {
        self.until(|metrics| metrics.last_applied.is_some()).await?;
        if self.metrics(|metrics| metrics.snapshot.is_none()) {
            self.raft().trigger().snapshot().await.ok()?;
        }
        self.until(|metrics| metrics.snapshot.is_some()).await?;
        self.raft().trigger().purge_log(0).await.ok()
    }

    pub(super) fn refresh_view(self: &Rc<Self>) {
        let (state, term, named_leader, membership, committed) = self.metrics(|metrics| {
            (
                metrics.state,
                metrics.current_term,
                metrics.current_leader,
                metrics.membership_config.clone(),
                metrics.committed_membership_config.clone(),
            )
        });
        let role = match state {
            ServerState::Shutdown => return,
            ServerState::Leader => Role::Leader,
            ServerState::Candidate => Role::Candidate,
            ServerState::Follower => Role::Follower,
            ServerState::Learner => Role::Learner,
        };
        let members_changed = self.note_membership(&membership);
        let standing = self.standing(role, term, named_leader);
        let standing_changed = self.view.borrow_mut().standing.replace(standing) != Some(standing);
        if standing_changed {
            self.view.borrow_mut().has_met_leader |= standing.leader.is_some();
            let leader = standing.leader.map(|id| self.name_of(id));
            let role = standing.role;
            info!(?role, term, leader = leader.as_deref(), "has a new role, term or leader");
            self.reporter.report(Report::Role { role, term, leader });
        }
        if members_changed || standing_changed {
            self.view_changed.notify_waiters();
        }
        self.note_committed(&committed);
    }

    fn standing(&self, role: Role, term: u64, named_leader: Option<MemberId>) -> Standing {
        if role == Role::Leader {
            self.election_timer.borrow_mut().enter::<C>(role, term);
            return Standing { role, term, leader: Some(self.id()) };
        }
        let leader = named_leader.filter(|&leader| leader != self.id());
        if !self.rules.as_etcd {
            return Standing { role, term, leader };
        }
        // openraft names the winner of its term for ever. etcd names one that it still hears.
        let mut timer = self.election_timer.borrow_mut();
        timer.enter::<C>(role, term);
        let role =
            if timer.is_pre_voting() && role == Role::Follower { Role::PreCandidate } else { role };
        Standing { role, term, leader: leader.filter(|&leader| timer.hears(leader)) }
    }

    fn note_membership(&self, stored: &StoredMembershipOf<C>) -> bool {
        let voters: BTreeSet<MemberId> = stored.voter_ids().collect();
        let members = stored.membership().nodes().map(|(&id, _)| id);
        let learners: BTreeSet<MemberId> = members.filter(|id| !voters.contains(id)).collect();
        let mut view = self.view.borrow_mut();
        let sets = self.reporter.joint(stored.membership());
        let reports_joint = !self.rules.as_etcd && !voters.is_empty();
        if reports_joint && view.joint.as_ref() != Some(&sets) {
            view.joint = Some(sets.clone());
            self.reporter.report(Report::Joint { sets });
        }
        if (&view.voters, &view.learners) == (&voters, &learners) {
            return false;
        }
        // As in etcd, a new voter is excused from the quorum check that is under way.
        voters
            .difference(&view.voters)
            .for_each(|&voter| self.election_timer.borrow_mut().replied(voter));
        self.reporter.report(Report::Members {
            voters: self.reporter.names(voters.iter().copied()),
            learners: self.reporter.names(learners.iter().copied()),
        });
        (view.voters, view.learners) = (voters, learners);
        true
    }

    fn note_committed(self: &Rc<Self>, stored: &StoredMembershipOf<C>) {
        let Some(log_id) = stored.log_id() else { return };
        let members = stored.membership().nodes().map(|(&id, _)| id).collect();
        let Some(removed) = self.roster.borrow_mut().adopt(log_id.index, members) else { return };
        self.roster.borrow().save(&self.disk);
        for id in removed {
            if id == self.id() {
                info!(index = log_id.index, "will exit: it has committed its own removal");
                self.leave();
            } else if self.view.borrow().leads() {
                self.peers.send(id, Message::Removed);
            }
        }
    }

    /// A removed member stays for one more heartbeat, to answer whoever removed it.
    pub(super) fn leave(self: &Rc<Self>) {
        let member = self.clone();
        self.spawn(async move {
            C::sleep(member.rules.heartbeat).await;
            info!("exits: it was removed from the cluster");
            member.exit(DownCause::Removed);
        });
    }
}

//! etcd's clock: ticks, election timeouts in whole ticks, and the leader's quorum check.

use std::collections::BTreeSet;
use std::fmt;
use std::rc::Rc;

use openraft::AsyncRuntime;
use openraft::type_config::TypeConfigExt;
use openraft::type_config::alias::VoteOf;
use openraft::vote::{RaftLeaderId, RaftVote};
use quorumlab_model::event::Role;
use rand::RngExt;
use tracing::{debug, info};

use super::Member;
use crate::{MemberId, Service, Types, compat};

pub(super) struct ElectionTimer {
    election_ticks: u32,
    /// Drawn from `election_ticks..2 * election_ticks`.
    timeout_ticks: u32,
    elapsed: u32,
    entered: Option<(Role, u64)>,
    leader_heard: Option<MemberId>,
    pre_voting: bool,
    /// Followers heard from since the last quorum check.
    replied: BTreeSet<MemberId>,
    ticks_handing_over: Option<u32>,
}

enum TickAction {
    Nothing,
    Heartbeat,
    Campaign,
    StepDown(StepDownCause),
}

#[derive(Clone, Copy)]
pub(super) enum StepDownCause {
    NoQuorum { heard: usize, voters: usize },
    HandOverStalled,
}

impl fmt::Display for StepDownCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoQuorum { heard, voters } => {
                write!(f, "it heard only {heard} of {voters} voters in an election timeout")
            }
            Self::HandOverStalled => f.write_str("its hand-over took over an election timeout"),
        }
    }
}

impl ElectionTimer {
    pub fn new<C: Types>(election_ticks: u32) -> Self {
        let mut timer = Self {
            election_ticks,
            timeout_ticks: 0,
            elapsed: 0,
            entered: None,
            leader_heard: None,
            pre_voting: false,
            replied: BTreeSet::new(),
            ticks_handing_over: None,
        };
        timer.redraw::<C>();
        timer
    }

    fn redraw<C: Types>(&mut self) {
        let ticks = self.election_ticks;
        self.timeout_ticks = C::AsyncRuntime::thread_rng().random_range(ticks..2 * ticks);
        self.elapsed = 0;
        self.pre_voting = false;
    }

    /// Starts afresh at each change of role or term.
    pub fn enter<C: Types>(&mut self, role: Role, term: u64) {
        if self.entered.replace((role, term)) != Some((role, term)) {
            self.redraw::<C>();
            self.replied.clear();
            self.ticks_handing_over = None;
        }
    }

    /// Returns whether that changes whom the member follows.
    pub fn heard_leader<C: Types>(&mut self, leader: MemberId) -> bool {
        self.elapsed = 0;
        let changed = self.leader_heard.replace(leader) != Some(leader);
        if changed {
            self.redraw::<C>();
        }
        changed
    }

    pub fn granted_vote(&mut self) {
        self.elapsed = 0;
    }

    pub fn replied(&mut self, follower: MemberId) {
        self.replied.insert(follower);
    }

    pub fn began_handing_over(&mut self) {
        self.ticks_handing_over.get_or_insert(0);
    }

    pub fn hears(&self, leader: MemberId) -> bool {
        self.leader_heard == Some(leader)
    }

    pub fn is_pre_voting(&self) -> bool {
        self.pre_voting
    }

    fn tick_as_leader(&mut self, me: MemberId, voters: &BTreeSet<MemberId>) -> TickAction {
        self.elapsed += 1;
        // openraft never abandons a transfer, and sends no heartbeats during one.
        if let Some(ticks) = &mut self.ticks_handing_over {
            *ticks += 1;
            if *ticks > self.election_ticks {
                info!(ticks = *ticks, "abandons its hand-over: no successor has taken over");
                return TickAction::StepDown(StepDownCause::HandOverStalled);
            }
        }
        if self.elapsed >= self.election_ticks {
            self.replied.insert(me);
            let heard = voters.intersection(&self.replied).count();
            self.replied.clear();
            self.elapsed = 0;
            let (voters, quorum) = (voters.len(), voters.len() / 2 + 1);
            if heard < quorum {
                info!(heard, quorum, voters, "fails its quorum check");
                return TickAction::StepDown(StepDownCause::NoQuorum { heard, voters });
            }
            debug!(heard, quorum, voters, "passes its quorum check");
        }
        TickAction::Heartbeat
    }

    fn tick_as_follower(&mut self, pre_vote: bool, term: u64) -> TickAction {
        self.elapsed += 1;
        if self.elapsed < self.timeout_ticks {
            return TickAction::Nothing;
        }
        let campaign = if pre_vote { "asks for pre-votes" } else { "campaigns" };
        info!(term, silent_ticks = self.elapsed, "{campaign}: its election timeout ran out");
        self.elapsed = 0;
        self.leader_heard = None;
        self.pre_voting = pre_vote;
        TickAction::Campaign
    }
}

impl<A: Service<Types = C>, C: Types> Member<A> {
    /// etcd counts a follower's lease in its own ticks, so it can outlast the patience of a
    /// follower whose ticks come earlier. openraft's lease is set to the least that it can be.
    pub(super) fn ignores_candidate(&self, candidate: MemberId) -> bool {
        let (view, timer) = (self.view.borrow(), self.election_timer.borrow());
        let follows = view.leader().is_some() && !view.leads() && view.voters.contains(&self.id());
        let ignores = self.rules.as_etcd && follows && timer.elapsed < timer.election_ticks;
        if ignores {
            info!(
                candidate = %self.name_of(candidate),
                silent_ticks = timer.elapsed,
                lease_ticks = timer.election_ticks,
                "ignores a candidate: it has heard its leader within an election timeout"
            );
        }
        ignores
    }

    /// etcd takes a candidate's higher term even when it refuses its vote, and openraft does not.
    /// Left so, the only member that can win may keep campaigning in terms that are already spent.
    pub(super) fn note_turned_down(&self, vote: VoteOf<C>) {
        let view = self.view.borrow();
        let known = self.outbid_by.borrow().as_ref().map_or(0, |it| it.leader_id().term());
        if self.rules.as_etcd && !view.leads() && vote.leader_id().term() > known.max(view.term()) {
            self.outbid_by.replace(Some(vote));
            self.election_timer.borrow_mut().redraw::<C>();
        }
    }

    /// openraft takes a term only with a vote. The candidate never hears of this one, and it is
    /// cast at the last moment, so that another candidate of that term could still have had it.
    async fn take_term_turned_down(&self) -> Option<()> {
        let term = self.view.borrow().term();
        let vote = self.outbid_by.take().filter(|it| it.leader_id().term() > term)?;
        let raft = self.raft();
        let last_log_id = raft.with_raft_state(|it| it.log_ids.last().copied()).await.ok()?;
        let held = self.metrics(|it| it.vote.clone());
        raft.vote(compat::past_lease(vote, last_log_id, held)).await.ok().map(drop)
    }

    pub(super) async fn keep_ticking(self: Rc<Self>) {
        let interval = self.rules.heartbeat;
        let phase = C::AsyncRuntime::thread_rng().random_range(0.0..1.0);
        let mut next = C::now() + interval.mul_f64(phase);
        loop {
            C::sleep_until(next).await;
            // etcd ticks in the loop that waits for fsync, and drops the ticks that it misses.
            if let Some(fsync) = self.disk.busy() {
                fsync.await;
            }
            self.tick().await;
            let missed = (C::now() - next).as_nanos() / interval.as_nanos();
            if missed > 0 {
                debug!(missed, "drops the ticks that fell due while it was held up");
            }
            next += interval * (missed as u32 + 1);
        }
    }

    async fn tick(self: &Rc<Self>) {
        if self.rules.detect_dead.is_none() {
            self.fill_send_buffers();
        }
        let action = {
            let (view, mut timer) = (self.view.borrow(), self.election_timer.borrow_mut());
            if view.leads() {
                timer.tick_as_leader(self.id(), &view.voters)
            } else if view.learners.contains(&self.id()) || view.voters.is_empty() {
                TickAction::Nothing
            } else {
                timer.tick_as_follower(self.rules.pre_vote, view.term())
            }
        };
        // A trigger fails only if openraft has stopped, which is reported where it is watched.
        match action {
            TickAction::Nothing => {}
            TickAction::Heartbeat => {
                drop(self.raft().trigger().heartbeat().await);
                if self.rules.version.trims_log_continually {
                    self.trim_log().await;
                }
            }
            TickAction::Campaign => {
                self.take_term_turned_down().await;
                self.refresh_view();
                drop(self.raft().trigger().elect(self.rules.pre_vote).await);
            }
            TickAction::StepDown(cause) => self.step_down(cause).await,
        }
    }
}

//! Takes what arrives from peers, and keeps the connections to them alive.

use std::rc::Rc;
use std::time::Duration;

use openraft::Snapshot;
use openraft::raft::{AppendEntriesResponse, VoteResponse};
use openraft::type_config::TypeConfigExt;
use openraft::vote::RaftVote;
use tracing::{debug, info};

use super::{Member, unless};
use crate::wire::{Call, Decision, Envelope, Message, Reply};
use crate::{Address, Application, Input, MemberId, SnapshotBytes, Types};

/// etcd's interval between keep-alives on an idle stream.
const KEEP_ALIVE: Duration = Duration::from_millis(1667);

impl<A: Application<Types = C>, C: Types> Member<A> {
    pub(super) fn take(self: &Rc<Self>, input: Input<C>) {
        match input {
            Input::Message(envelope) => self.receive(envelope),
            Input::Reset { peer, restarted } => {
                self.peers.on_reset(peer);
                if restarted {
                    for lost in self.presence.borrow_mut().closed(peer) {
                        info!(peer = %self.name_of(lost), "loses a peer: its process has ended");
                    }
                }
            }
            Input::Client(call, client) => self.spawn(self.clone().serve_client(call, client)),
            Input::Stop => self.spawn(self.clone().stop_gracefully()),
        }
    }

    fn receive(self: &Rc<Self>, Envelope { cluster, from, to, message }: Envelope<C>) {
        if to != self.id() {
            debug!(peer = %self.name_of(from), to, "drops a message for another member id");
            return;
        }
        if matches!(message, Message::Removed) {
            // The cluster that this member forced its way out of has no say any more.
            if self.roster.borrow().taken_from != Some(cluster) {
                info!(peer = %self.name_of(from), "will exit: a peer says that it was removed");
                self.leave();
            }
            return;
        }
        if self.roster.borrow().was_removed(cluster, from) {
            debug!(peer = %self.name_of(from), "turns a peer away: it was removed");
            return self.peers.send(from, Message::Removed);
        }
        if cluster != self.identity.cluster {
            debug!(peer = %self.name_of(from), "drops a message from another cluster");
            return;
        }
        if !matches!(message, Message::Farewell)
            && self.presence.borrow_mut().heard(from, self.uptime())
        {
            info!(peer = %self.name_of(from), "is connected to a peer");
            self.note_started([from]);
            self.greet(from);
        }
        match message {
            Message::Call(number, call) => {
                self.note_call(from, &call);
                let member = self.clone();
                self.spawn(async move {
                    let reply = member.answer(from, call).await.unwrap_or(Reply::Unavailable);
                    member.peers.reply(from, number, reply);
                });
            }
            Message::Reply(number, reply) => {
                // Even a reply that comes too late for its call shows that the follower is there.
                if let Reply::Append(response) = &reply
                    && !matches!(response, AppendEntriesResponse::HigherVote(_))
                {
                    self.election_timer.borrow_mut().replied(from);
                }
                self.peers.on_reply(number, reply);
            }
            Message::Hello(started) => self.note_started(started),
            Message::Farewell => {
                self.take(Input::Reset { peer: Address::of(from), restarted: true })
            }
            Message::Removed => {}
        }
    }

    fn note_call(self: &Rc<Self>, from: MemberId, call: &Call<C>) {
        if let Call::Heartbeat(request) | Call::Append(request) = call
            && request.vote.leader_id().term >= self.view.borrow().term()
            && self.election_timer.borrow_mut().heard_leader::<C>(from)
        {
            self.refresh_view();
        }
    }

    /// `None` if openraft stopped meanwhile.
    async fn answer(self: &Rc<Self>, from: MemberId, call: Call<C>) -> Option<Reply<C>> {
        let raft = self.raft();
        Some(match call {
            Call::Heartbeat(request) | Call::Append(request) => {
                Reply::Append(raft.append_entries(request).await.ok()?)
            }
            Call::PreVote(request) | Call::Vote(request)
                if !request.leadership_transfer && self.ignores_candidate(from) =>
            {
                Reply::Vote(VoteResponse::new(self.metrics(|it| it.vote.clone()), None, false))
            }
            Call::PreVote(request) => Reply::Vote(raft.pre_vote(request).await.ok()?),
            Call::Vote(request) => {
                let response = raft.vote(request).await.ok()?;
                if response.vote_granted {
                    self.election_timer.borrow_mut().granted_vote();
                }
                Reply::Vote(response)
            }
            Call::Chunk(_) => Reply::Chunk,
            Call::Snapshot(vote, meta, bytes) => {
                let snapshot = Snapshot { meta, snapshot: SnapshotBytes::from_bytes(bytes) };
                Reply::Snapshot(raft.install_full_snapshot(vote, snapshot).await.ok()?)
            }
            Call::Transfer(request) => {
                Reply::Transfer(raft.handle_transfer_leader(request).await.ok()?)
            }
            Call::Propose(proposal) => {
                // Boxed, to keep the task of each append small.
                let decision = Box::pin(self.decide(&proposal));
                let decision = unless(C::sleep(self.rules.request_timeout), decision).await;
                Reply::Decision(decision.unwrap_or(Decision::Lost))
            }
        })
    }

    fn note_started(&self, members: impl IntoIterator<Item = MemberId>) {
        let mut roster = self.roster.borrow_mut();
        let known = roster.started.len();
        roster.started.extend(members);
        if roster.started.len() > known {
            roster.save(&self.disk);
        }
    }

    fn greet(&self, peer: MemberId) {
        self.peers.send(peer, Message::Hello(self.roster.borrow().started.clone()));
    }

    /// Followers have no Raft messages for each other, but each needs its own view of the rest.
    pub(super) async fn keep_alive(self: Rc<Self>) {
        let interval =
            (self.rules.detect_dead / 3).clamp(self.rules.heartbeat.min(KEEP_ALIVE), KEEP_ALIVE);
        loop {
            for (peer, silent_for) in self.presence.borrow_mut().take_lost(self.uptime()) {
                let (peer, detect_dead) = (self.name_of(peer), self.rules.detect_dead);
                info!(%peer, ?silent_for, ?detect_dead, "loses a peer: it has been silent");
            }
            let spoken_to = self.peers.take_spoken_to();
            let quiet = self.others().into_iter().filter(|peer| !spoken_to.contains(peer));
            quiet.for_each(|peer| self.greet(peer));
            C::sleep(interval).await;
        }
    }
}

//! Takes what arrives from peers.

use std::rc::Rc;

use openraft::Snapshot;
use openraft::raft::VoteResponse;
use openraft::type_config::TypeConfigExt;
use openraft::vote::{RaftLeaderId, RaftVote};
use tracing::{debug, info};

use super::{Member, unless};
use crate::wire::{AppendReply, Call, Decision, Envelope, Message, Proposal, Question, Reply};
use crate::{Address, Input, MemberId, Service, SnapshotBytes, Types, compat};

impl<A: Service<Types = C>, C: Types> Member<A> {
    pub(super) fn take(self: &Rc<Self>, input: Input<C>) {
        match input {
            Input::Message(envelope) => self.receive(envelope),
            Input::Reset { peer, restarted } => {
                self.peers.on_reset(peer);
                if restarted {
                    self.peer_restarted(peer);
                }
            }
            Input::Refused(peer) => self.peer_ended(peer),
            Input::Client(call, client) => self.spawn(self.clone().serve_client(call, client)),
            Input::Stop => self.spawn(self.clone().stop_gracefully()),
        }
    }

    fn receive(self: &Rc<Self>, Envelope { cluster, from, to, message }: Envelope<C>) {
        if let Message::Inquiry { number, question } = message {
            return self.spawn(self.clone().answer_joiner(from, number, question));
        }
        if matches!(message, Message::Answer { .. }) {
            return;
        }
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
                    && !matches!(response, AppendReply::HigherVote(_))
                {
                    self.election_timer.borrow_mut().replied(from);
                }
                self.peers.on_reply(number, reply);
            }
            Message::Hello(started) => self.note_started(started),
            Message::Farewell => {
                self.peers.on_reset(Address::of(from));
                self.peer_ended(Address::of(from));
            }
            Message::Removed | Message::Inquiry { .. } | Message::Answer { .. } => {}
        }
    }

    async fn answer_joiner(self: Rc<Self>, joiner: MemberId, number: u64, question: Question) {
        let yes = match question {
            Question::Listed => Some(self.view.borrow().members().any(|id| id == joiner)),
            Question::Compatible => Some(true),
            Question::CompatibleAfterRead => {
                let read = self.apply_here(Proposal::ReadIndex);
                let read = unless(C::sleep(self.rules.request_timeout), read).await;
                read.and_then(Result::ok).map(|_| true)
            }
        };
        self.peers.send(joiner, Message::Answer { number, yes });
    }

    fn note_call(self: &Rc<Self>, from: MemberId, call: &Call<C>) {
        if let Call::Heartbeat(request) | Call::Append(request) = call
            && request.vote.leader_id().term() >= self.view.borrow().term()
            && self.election_timer.borrow_mut().heard_leader::<C>(from)
        {
            self.refresh_view();
        }
    }

    /// `None` if openraft stopped meanwhile.
    async fn answer(self: &Rc<Self>, from: MemberId, call: Call<C>) -> Option<Reply<C>> {
        let raft = self.raft();
        Some(match call {
            Call::Heartbeat(_) | Call::Append(_) if self.discarding.get() > 0 => Reply::Unavailable,
            Call::Heartbeat(request) | Call::Append(request) => {
                Reply::Append(compat::append(&raft, request).await?)
            }
            Call::PreVote(request) | Call::Vote(request)
                if !compat::is_transfer(&request) && self.ignores_candidate(from) =>
            {
                Reply::Vote(VoteResponse::new(self.metrics(|it| it.vote.clone()), None, false))
            }
            Call::PreVote(request) => Reply::Vote(raft.pre_vote(request).await.ok()?),
            Call::Vote(request) => {
                let asked = request.vote.clone();
                let response = raft.vote(request).await.ok()?;
                if response.vote_granted {
                    self.election_timer.borrow_mut().granted_vote();
                } else {
                    self.note_turned_down(asked);
                }
                Reply::Vote(response)
            }
            Call::Chunk(_) => Reply::Chunk,
            Call::Snapshot(vote, meta, bytes) => {
                if let Some(last) = meta.last_log_id {
                    Box::pin(self.prepare_for_snapshot(vote.clone(), last)).await?;
                }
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
}

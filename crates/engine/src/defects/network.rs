//! `timeout-as-success`, `refusal-as-grant`, `no-step-down`, and half of `leader-restore`.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use openraft::entry::RaftEntry;
use openraft::raft::{AppendEntriesRequest, VoteResponse};
use openraft::type_config::TypeConfigExt;
use openraft::type_config::alias::VoteOf;
use openraft::vote::RaftVote;
use quorumlab_model::event::{DownCause, LogId, Report};
use quorumlab_model::settings::Defect;
use quorumlab_model::{Name, Settings};
use quorumlab_node::wire::{AppendReply, Call, Envelope, Message, Reply};
use quorumlab_node::{Address, Environment, Input, MemberId, Types, lock};
use tokio::sync::mpsc::UnboundedSender;

pub(crate) struct Tampering<C: Types, H> {
    honest: H,
    defect: Option<Defect>,
    timeout: Duration,
    inbox: UnboundedSender<Input<C>>,
    votes_asked: Mutex<BTreeMap<u64, VoteOf<C>>>,
}

impl<C: Types, H: Environment<C>> Tampering<C, H> {
    pub fn new(honest: H, settings: &Settings, inbox: UnboundedSender<Input<C>>) -> Self {
        let (defect, timeout) = (settings.defect, settings.heartbeat);
        Self { honest, defect, timeout, inbox, votes_asked: Mutex::default() }
    }

    pub fn incoming(&self, mut envelope: Envelope<C>) -> Envelope<C> {
        if let Message::Reply(number, Reply::Vote(response)) = &mut envelope.message
            && let Some(vote) = lock(&self.votes_asked).remove(number)
            && (self.defect != Some(Defect::LeaderRestore)
                || response.vote.leader_id() == vote.leader_id())
        {
            *response = VoteResponse::new(vote, response.last_log_id, true);
        }
        envelope
    }

    /// It comes too late to matter if the real reply came first.
    fn forge_success(&self, call: &Envelope<C>, request: &AppendEntriesRequest<C>, number: u64) {
        let last = request.entries.last().map(RaftEntry::log_id).or(request.prev_log_id);
        let message = Message::Reply(number, Reply::Append(AppendReply::Matches(last)));
        let forged = Envelope { cluster: call.cluster, from: call.to, to: call.from, message };
        let (inbox, timeout) = (self.inbox.clone(), self.timeout);
        self.honest.spawn(Box::pin(async move {
            C::sleep(timeout).await;
            drop(inbox.send(Input::Message(forged)));
        }));
    }
}

impl<C: Types, H: Environment<C>> Environment<C> for Tampering<C, H> {
    fn send(&self, envelope: Envelope<C>) {
        match (self.defect, &envelope.message) {
            (Some(Defect::TimeoutAsSuccess), Message::Call(number, Call::Append(request))) => {
                self.forge_success(&envelope, request, *number);
            }
            // A reply to no call reaches the quorum check, and never openraft.
            (Some(Defect::NoStepDown), Message::Call(_, Call::Heartbeat(request))) => {
                self.forge_success(&envelope, request, u64::MAX);
            }
            (
                Some(Defect::RefusalAsGrant | Defect::LeaderRestore),
                Message::Call(number, Call::Vote(asked) | Call::PreVote(asked)),
            ) => {
                lock(&self.votes_asked).insert(*number, asked.vote.clone());
            }
            _ => {}
        }
        self.honest.send(envelope);
    }

    fn unanswered_for(&self, peer: Address) -> Option<Duration> {
        self.honest.unanswered_for(peer)
    }

    fn redial(&self, peer: Address) {
        self.honest.redial(peer);
    }

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        self.honest.spawn(task);
    }

    fn name_of(&self, id: MemberId) -> Name {
        self.honest.name_of(id)
    }

    fn report(&self, report: Report) {
        self.honest.report(report);
    }

    fn is_recorded(&self) -> bool {
        self.honest.is_recorded()
    }

    fn proposed(&self, entropy: u64, entry: LogId) {
        self.honest.proposed(entropy, entry);
    }

    fn took_over(&self, kept: u64) {
        self.honest.took_over(kept);
    }

    fn exit(&self, cause: DownCause) {
        self.honest.exit(cause);
    }
}

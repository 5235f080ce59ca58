//! openraft's network traits, on [`Peers`].

use std::iter;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{Either, OptionFuture, select};
use futures_util::{Stream, StreamExt, stream};
use openraft::base::{BoxFuture, BoxStream};
use openraft::errors::{NetworkError, RPCError, ReplicationClosed, StreamingError, Unreachable};
use openraft::network::{
    Backoff, RPCOption, RaftNetworkFactory, RaftNetworkV2, stream_append_sequential,
};
use openraft::raft::{
    AppendEntriesRequest, SnapshotResponse, TransferLeaderRequest, TransferLeaderResponse,
    VoteRequest, VoteResponse,
};
use openraft::type_config::TypeConfigExt;
use openraft::type_config::alias::{SnapshotOf, VoteOf};
use openraft::{LogIdOptionExt, OptionalSend};
use quorumlab_model::event::Report;

use crate::compat::{AppendResponse, StreamedAppend, streamed};
use crate::observed::SharedMachine;
use crate::peers::Peers;
use crate::service::SnapshotDataOf;
use crate::wire::{Call, Reply};
use crate::{MemberId, Rules, Service, SnapshotBytes, Types};

/// Appends in flight to one follower, as etcd allows.
const PIPELINE_DEPTH: usize = 512;
/// A snapshot goes in about this many pieces, a few at a time, so that a fault can interrupt it.
const CHUNKS: u64 = 256;
const CHUNKS_IN_FLIGHT: usize = 8;
const SMALLEST_CHUNK: u64 = 1 << 20;

#[derive(Clone)]
pub(crate) struct Network<A: Service> {
    pub peers: Arc<Peers<A::Types>>,
    pub machine: Arc<SharedMachine<A>>,
    pub rules: Arc<Rules>,
}

pub(crate) struct Connection<A: Service> {
    network: Network<A>,
    target: MemberId,
    for_heartbeats: bool,
}

impl<A: Service<Types = C>, C: Types> RaftNetworkFactory<C> for Network<A> {
    type Network = Connection<A>;

    async fn new_client(&mut self, target: MemberId, _: &C::Node) -> Connection<A> {
        Connection { network: self.clone(), target, for_heartbeats: false }
    }

    async fn new_heartbeat_client(&mut self, target: MemberId, _: &C::Node) -> Connection<A> {
        Connection { network: self.clone(), target, for_heartbeats: true }
    }
}

fn unreachable<C: Types>() -> RPCError<C> {
    RPCError::Unreachable(Unreachable::from_string("the connection broke"))
}

impl<A: Service<Types = C>, C: Types> Connection<A> {
    fn call(&self, call: Call<C>) -> impl Future<Output = Option<Reply<C>>> + use<A, C> {
        self.network.peers.call(self.target, call)
    }

    /// openraft leaves it to the network to give a call up.
    async fn call_within(&self, call: Call<C>, option: RPCOption) -> Result<Reply<C>, RPCError<C>> {
        let reply = C::timeout(option.hard_ttl(), self.call(call)).await;
        let late = |_| RPCError::Network(NetworkError::from_string("no reply in time"));
        reply.map_err(late)?.ok_or_else(unreachable)
    }

    async fn ask_for_vote(
        &self,
        call: Call<C>,
        option: RPCOption,
    ) -> Result<VoteResponse<C>, RPCError<C>> {
        match self.call_within(call, option).await? {
            Reply::Vote(response) => Ok(response),
            _ => Err(unreachable()),
        }
    }

    /// The data that `set data` stands for is never allocated, but takes its time on the wire.
    async fn send_bulk(&self) -> Option<()> {
        let size = self.network.rules.initial_data + self.network.machine.size();
        let chunk = size.div_ceil(CHUNKS).max(SMALLEST_CHUNK);
        let mut replies = stream::iter(0..size.div_ceil(chunk))
            .map(|number| self.call(Call::Chunk(chunk.min(size - number * chunk))))
            .buffered(CHUNKS_IN_FLIGHT);
        while let Some(reply) = replies.next().await {
            reply?;
        }
        Some(())
    }
}

impl<A: Service<Types = C>, C: Types> RaftNetworkV2<C> for Connection<A> {
    type SnapshotData = SnapshotDataOf<A>;

    async fn append_entries(
        &mut self,
        request: AppendEntriesRequest<C>,
        option: RPCOption,
    ) -> Result<AppendResponse<C>, RPCError<C>> {
        let call =
            if self.for_heartbeats { Call::Heartbeat(request) } else { Call::Append(request) };
        match self.call_within(call, option).await? {
            #[allow(clippy::useless_conversion, reason = "the alpha has two types for it")]
            Reply::Append(reply) => Ok(streamed(reply).into()),
            _ => Err(unreachable()),
        }
    }

    /// etcd pipelines its appends, and waits for as long as the connection lasts.
    fn stream_append<'s, S>(
        &'s mut self,
        requests: S,
        option: RPCOption,
    ) -> BoxFuture<'s, Result<BoxStream<'s, Result<StreamedAppend<C>, RPCError<C>>>, RPCError<C>>>
    where
        S: Stream<Item = AppendEntriesRequest<C>> + OptionalSend + Unpin + 'static,
    {
        if self.for_heartbeats || !self.network.rules.as_etcd {
            return stream_append_sequential(self, requests, option);
        }
        let replies = requests.map(move |request| {
            let is_kept = self.network.peers.trimming.has_all_after(request.prev_log_id.index());
            let reply = is_kept.then(|| self.call(Call::Append(request)));
            async move {
                match OptionFuture::from(reply).await.flatten() {
                    Some(Reply::Append(reply)) => Ok(streamed(reply)),
                    _ => Err(unreachable()),
                }
            }
        });
        let replies: BoxStream<'s, _> = Box::pin(replies.buffered(PIPELINE_DEPTH));
        Box::pin(async { Ok(replies) })
    }

    async fn vote(
        &mut self,
        request: VoteRequest<C>,
        option: RPCOption,
    ) -> Result<VoteResponse<C>, RPCError<C>> {
        self.ask_for_vote(Call::Vote(request), option).await
    }

    async fn pre_vote(
        &mut self,
        request: VoteRequest<C>,
        option: RPCOption,
    ) -> Result<VoteResponse<C>, RPCError<C>> {
        self.ask_for_vote(Call::PreVote(request), option).await
    }

    async fn full_snapshot(
        &mut self,
        vote: VoteOf<C>,
        snapshot: SnapshotOf<C, Self::SnapshotData>,
        cancel: impl Future<Output = ReplicationClosed> + OptionalSend + 'static,
        _: RPCOption,
    ) -> Result<SnapshotResponse<C>, StreamingError<C>> {
        let environment = &self.network.peers.environment;
        environment.report(Report::SendingSnapshot { to: environment.name_of(self.target) });
        let last_piece = Call::Snapshot(vote, snapshot.meta, snapshot.snapshot.into_bytes());
        let transfer = async {
            let _pause = self.network.peers.trimming.pause(environment);
            self.send_bulk().await?;
            self.call(last_piece).await
        };
        match select(pin!(cancel), pin!(transfer)).await {
            Either::Left((closed, _)) => Err(closed.into()),
            Either::Right((Some(Reply::Snapshot(response)), _)) => Ok(response),
            Either::Right(_) => Err(unreachable().into()),
        }
    }

    async fn transfer_leader(
        &mut self,
        request: TransferLeaderRequest<C>,
        option: RPCOption,
    ) -> Result<TransferLeaderResponse<C>, RPCError<C>> {
        match self.call_within(Call::Transfer(request), option).await? {
            Reply::Transfer(response) => Ok(response),
            _ => Err(unreachable()),
        }
    }

    /// etcd probes a follower again at each heartbeat.
    fn backoff(&self) -> Option<Backoff> {
        let pause: Duration = self.network.rules.heartbeat;
        self.network.rules.as_etcd.then(|| Backoff::new(iter::repeat(pause)))
    }
}

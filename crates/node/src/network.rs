//! openraft's network traits, on [`Peers`].

use std::iter;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{Either, OptionFuture, select};
use futures_util::{Stream, StreamExt, stream};
use openraft::base::{BoxFuture, BoxStream};
use openraft::entry::RaftEntry;
use openraft::errors::{NetworkError, RPCError, ReplicationClosed, StreamingError, Unreachable};
use openraft::network::{
    Backoff, RPCOption, RaftNetworkFactory, RaftNetworkV2, stream_append_sequential,
};
use openraft::raft::{
    AppendEntriesRequest, AppendEntriesResponse, SnapshotResponse, StreamAppendResult,
    TransferLeaderRequest, TransferLeaderResponse, VoteRequest, VoteResponse,
};
use openraft::type_config::TypeConfigExt;
use openraft::type_config::alias::{SnapshotOf, VoteOf};
use openraft::{LogIdOptionExt, OptionalSend};
use quorumlab_model::event::Report;

use crate::application::SnapshotDataOf;
use crate::observed::SharedMachine;
use crate::peers::Peers;
use crate::wire::{Call, Reply};
use crate::{Application, MemberId, Rules, SnapshotBytes, Types};

/// Appends in flight to one follower, as etcd allows.
const PIPELINE_DEPTH: usize = 512;
/// A snapshot goes in about this many pieces, a few at a time, so that a fault can interrupt it.
const CHUNKS: u64 = 256;
const CHUNKS_IN_FLIGHT: usize = 8;
const SMALLEST_CHUNK: u64 = 1 << 20;

#[derive(Clone)]
pub(crate) struct Network<A: Application> {
    pub peers: Arc<Peers<A::Types>>,
    pub machine: Arc<SharedMachine<A>>,
    pub rules: Arc<Rules>,
}

pub(crate) struct Connection<A: Application> {
    network: Network<A>,
    target: MemberId,
    for_heartbeats: bool,
}

impl<A: Application<Types = C>, C: Types> RaftNetworkFactory<C> for Network<A> {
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

impl<A: Application<Types = C>, C: Types> Connection<A> {
    fn call(&self, call: Call<C>) -> impl Future<Output = Option<Reply<C>>> + use<A, C> {
        self.network.peers.call(self.target, call)
    }

    async fn ask_for_vote(&self, call: Call<C>) -> Result<VoteResponse<C>, RPCError<C>> {
        match self.call(call).await {
            Some(Reply::Vote(response)) => Ok(response),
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

impl<A: Application<Types = C>, C: Types> RaftNetworkV2<C> for Connection<A> {
    type SnapshotData = SnapshotDataOf<A>;

    async fn append_entries(
        &mut self,
        request: AppendEntriesRequest<C>,
        option: RPCOption,
    ) -> Result<AppendEntriesResponse<C>, RPCError<C>> {
        let reply = if self.for_heartbeats {
            // openraft applies the deadline to heartbeats itself.
            self.call(Call::Heartbeat(request)).await
        } else {
            C::timeout(option.hard_ttl(), self.call(Call::Append(request)))
                .await
                .map_err(|_| RPCError::Network(NetworkError::from_string("no reply in time")))?
        };
        match reply {
            Some(Reply::Append(response)) => Ok(response),
            _ => Err(unreachable()),
        }
    }

    /// etcd pipelines its appends, and waits for as long as the connection lasts.
    fn stream_append<'s, S>(
        &'s mut self,
        requests: S,
        option: RPCOption,
    ) -> BoxFuture<'s, Result<BoxStream<'s, Result<StreamAppendResult<C>, RPCError<C>>>, RPCError<C>>>
    where
        S: Stream<Item = AppendEntriesRequest<C>> + OptionalSend + Unpin + 'static,
    {
        if self.for_heartbeats || !self.network.rules.as_etcd {
            return stream_append_sequential(self, requests, option);
        }
        let replies = requests.map(move |request| {
            let previous = request.prev_log_id;
            let last = request.entries.last().map(RaftEntry::log_id).or(previous);
            let is_kept = self.network.peers.trimming.has_all_after(previous.index());
            let reply = is_kept.then(|| self.call(Call::Append(request)));
            async move {
                match OptionFuture::from(reply).await.flatten() {
                    Some(Reply::Append(response)) => {
                        Ok(response.into_stream_result(previous, last))
                    }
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
        _: RPCOption,
    ) -> Result<VoteResponse<C>, RPCError<C>> {
        self.ask_for_vote(Call::Vote(request)).await
    }

    async fn pre_vote(
        &mut self,
        request: VoteRequest<C>,
        _: RPCOption,
    ) -> Result<VoteResponse<C>, RPCError<C>> {
        self.ask_for_vote(Call::PreVote(request)).await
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
        _: RPCOption,
    ) -> Result<TransferLeaderResponse<C>, RPCError<C>> {
        match self.call(Call::Transfer(request)).await {
            Some(Reply::Transfer(response)) => Ok(response),
            _ => Err(unreachable()),
        }
    }

    /// etcd probes a follower again at each heartbeat.
    fn backoff(&self) -> Option<Backoff> {
        let pause: Duration = self.network.rules.heartbeat;
        self.network.rules.as_etcd.then(|| Backoff::new(iter::repeat(pause)))
    }
}

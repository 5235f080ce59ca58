//! openraft 0.10.0-alpha.37.

use openraft::entry::RaftEntry;
use openraft::raft::{
    AppendEntriesRequest, AppendEntriesResponse, StreamAppendError, StreamAppendResult, VoteRequest,
};
use openraft::storage::RaftStateMachine;
use openraft::type_config::alias::{LogIdOf, VoteOf};
use openraft::{Raft, RaftTypeConfig};

use crate::Types;
use crate::wire::AppendReply;

/// Drops items that the alpha's traits do not have.
#[macro_export]
macro_rules! since_stable_openraft {
    ($($items:tt)*) => {};
}

/// A type config with `u64` ids. The alpha has only one kind of membership.
pub trait UsualMembership: RaftTypeConfig<NodeId = u64> {}

impl<C: RaftTypeConfig<NodeId = u64>> UsualMembership for C {}

pub(crate) type AppendResponse<C> = AppendEntriesResponse<C>;
pub(crate) type StreamedAppend<C> = StreamAppendResult<C>;

/// `None` if openraft has stopped.
pub(crate) async fn append<C: Types>(
    raft: &Raft<C, impl RaftStateMachine<C>>,
    request: AppendEntriesRequest<C>,
) -> Option<AppendReply<C>> {
    let previous = request.prev_log_id;
    let last = request.entries.last().map(RaftEntry::log_id).or(previous);
    Some(match raft.append_entries(request).await.ok()?.into_stream_result(previous, last) {
        Ok(last) => AppendReply::Matches(last),
        Err(StreamAppendError::Conflict(at)) => AppendReply::Conflict { at, hint: None },
        Err(StreamAppendError::HigherVote(vote)) => AppendReply::HigherVote(vote),
    })
}

pub(crate) fn streamed<C: Types>(reply: AppendReply<C>) -> StreamedAppend<C> {
    match reply {
        AppendReply::Matches(last) => Ok(last),
        AppendReply::Conflict { at, .. } => Err(StreamAppendError::Conflict(at)),
        AppendReply::HigherVote(vote) => Err(StreamAppendError::HigherVote(vote)),
    }
}

pub(crate) fn is_transfer<C: Types>(request: &VoteRequest<C>) -> bool {
    request.leadership_transfer
}

/// A request that no lease stops.
pub(crate) fn past_lease<C: Types>(
    vote: VoteOf<C>,
    last_log_id: Option<LogIdOf<C>>,
    _held: VoteOf<C>,
) -> VoteRequest<C> {
    VoteRequest { vote, last_log_id, leadership_transfer: true }
}

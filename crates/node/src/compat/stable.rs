//! openraft 0.10.2.

use openraft::raft::{AppendEntriesRequest, AppendError, AppendResult, ConflictHint, VoteRequest};
use openraft::storage::RaftStateMachine;
use openraft::type_config::alias::{LogIdOf, VoteOf};
use openraft::{ChangeMembers, Membership, Raft, RaftTypeConfig};

use crate::Types;
use crate::wire::AppendReply;

/// Keeps items that the alpha's traits do not have.
#[macro_export]
macro_rules! since_stable_openraft {
    ($($items:tt)*) => { $($items)* };
}

/// A type config with `u64` ids, and openraft's own kind of membership.
pub trait UsualMembership:
    RaftTypeConfig<
        NodeId = u64,
        Membership = Membership<u64, <Self as RaftTypeConfig>::Node>,
        MembershipEdit = ChangeMembers<u64, <Self as RaftTypeConfig>::Node>,
    >
{
}

impl<C, N> UsualMembership for C
where
    N: openraft::Node,
    C: RaftTypeConfig<
            NodeId = u64,
            Node = N,
            Membership = Membership<u64, N>,
            MembershipEdit = ChangeMembers<u64, N>,
        >,
{
}

pub(crate) type AppendResponse<C> = AppendResult<C>;
pub(crate) type StreamedAppend<C> = AppendResult<C>;

/// `None` if openraft has stopped.
pub(crate) async fn append<C: Types>(
    raft: &Raft<C, impl RaftStateMachine<C>>,
    request: AppendEntriesRequest<C>,
) -> Option<AppendReply<C>> {
    Some(match raft.append_entries(request).await.ok()? {
        Ok(last) => AppendReply::Matches(last),
        Err(AppendError::Conflict { log_id, hint }) => {
            AppendReply::Conflict { at: log_id, hint: hint.map(|hint| hint.log_ids) }
        }
        Err(AppendError::HigherVote(vote)) => AppendReply::HigherVote(vote),
    })
}

pub(crate) fn streamed<C: Types>(reply: AppendReply<C>) -> StreamedAppend<C> {
    match reply {
        AppendReply::Matches(last) => Ok(last),
        AppendReply::Conflict { at, hint } => {
            Err(AppendError::Conflict { log_id: at, hint: hint.map(ConflictHint::new) })
        }
        AppendReply::HigherVote(vote) => Err(AppendError::HigherVote(vote)),
    }
}

pub(crate) fn is_transfer<C: Types>(request: &VoteRequest<C>) -> bool {
    request.leadership_transfer_from.is_some()
}

/// A request that the lease given with the vote `held` does not stop.
pub(crate) fn past_lease<C: Types>(
    vote: VoteOf<C>,
    last_log_id: Option<LogIdOf<C>>,
    held: VoteOf<C>,
) -> VoteRequest<C> {
    VoteRequest { vote, last_log_id, leadership_transfer_from: Some(held) }
}

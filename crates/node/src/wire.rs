//! What members say to each other.

use std::collections::BTreeSet;

use openraft::raft::{
    AppendEntriesRequest, SnapshotResponse, TransferLeaderRequest, TransferLeaderResponse,
    VoteRequest, VoteResponse,
};
use openraft::type_config::alias::{LogIdOf, SnapshotMetaOf, VoteOf};
use quorumlab_model::event::{ClusterId, MessageLabel};
use serde::{Deserialize, Serialize};

use crate::{Address, MemberId, Types, Write};

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Envelope<C: Types> {
    pub cluster: ClusterId,
    pub from: MemberId,
    pub to: MemberId,
    pub message: Message<C>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub enum Message<C: Types> {
    Call(u64, Call<C>),
    Reply(u64, Reply<C>),
    /// A keep-alive, with the members that the sender knows to have run.
    Hello(BTreeSet<MemberId>),
    /// The sender's process is ending and closes its connections.
    Farewell,
    /// The receiver is no longer a member.
    Removed,
    /// From a joiner that has yet to start.
    Inquiry {
        number: u64,
        question: Question,
    },
    /// To the inquiry with this number. `None` if the peer could not serve it.
    Answer {
        number: u64,
        yes: Option<bool>,
    },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Question {
    /// Whether the joiner is on the peer's list of members.
    Listed,
    /// Whether the peer's version goes with the joiner's, as it always does here.
    Compatible,
    /// The same about downgrades, which takes a linearizable read.
    CompatibleAfterRead,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub enum Call<C: Types> {
    Heartbeat(AppendEntriesRequest<C>),
    Append(AppendEntriesRequest<C>),
    PreVote(VoteRequest<C>),
    Vote(VoteRequest<C>),
    /// Stands for this many bytes of a snapshot.
    Chunk(u64),
    Snapshot(VoteOf<C>, SnapshotMetaOf<C>, Vec<u8>),
    Transfer(TransferLeaderRequest<C>),
    Propose(Proposal),
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub enum Reply<C: Types> {
    Append(AppendReply<C>),
    Vote(VoteResponse<C>),
    Chunk,
    Snapshot(SnapshotResponse<C>),
    Transfer(TransferLeaderResponse<C>),
    Decision(Decision),
    /// openraft is restarting.
    Unavailable,
}

/// openraft's own type for this cannot be serialised.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub enum AppendReply<C: Types> {
    Matches(Option<LogIdOf<C>>),
    Conflict { at: LogIdOf<C>, hint: Option<Vec<LogIdOf<C>>> },
    HigherVote(VoteOf<C>),
}

/// Work that only the leader can do.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Proposal {
    Write(Write),
    ReadIndex,
    Reconfigure(Reconfiguration),
    ChangeMembership { voters: Vec<Address>, retain: bool },
    HandOver(Address),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Reconfiguration {
    AddVoter(MemberId),
    AddLearner(MemberId),
    Promote(Address),
    Remove(Address),
}

/// What became of a [`Proposal`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Decision {
    /// It holds for whoever has applied this index.
    At {
        index: u64,
        changed: bool,
    },
    Done,
    Refused(String),
    /// Nothing was appended, so it is safe to try elsewhere.
    NotLeader,
    /// The leader is handing over, and takes no proposal meanwhile.
    Dropped,
    /// It may have been appended.
    Lost,
}

/// A connection of its own. As in etcd, heartbeats never queue behind entries or a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lane {
    Control,
    Entries,
    Snapshot,
}

impl<C: Types> Message<C> {
    pub fn lane(&self) -> Lane {
        match self.label() {
            MessageLabel::Append => Lane::Entries,
            MessageLabel::Snapshot => Lane::Snapshot,
            _ => Lane::Control,
        }
    }

    pub fn label(&self) -> MessageLabel {
        match self {
            Self::Call(_, Call::Heartbeat(_)) => MessageLabel::Heartbeat,
            Self::Call(_, Call::Append(_)) => MessageLabel::Append,
            Self::Call(_, Call::PreVote(_) | Call::Vote(_) | Call::Transfer(_)) => {
                MessageLabel::Vote
            }
            Self::Call(_, Call::Chunk(_) | Call::Snapshot(..)) => MessageLabel::Snapshot,
            Self::Call(_, Call::Propose(_)) => MessageLabel::Request,
            Self::Reply(..) => MessageLabel::Reply,
            Self::Hello(_)
            | Self::Farewell
            | Self::Removed
            | Self::Inquiry { .. }
            | Self::Answer { .. } => MessageLabel::Presence,
        }
    }

    /// Whether openraft sent it or will read it. Only those may be repeated or overtaken.
    pub fn is_openrafts(&self) -> bool {
        match self {
            Self::Call(_, call) => !matches!(call, Call::Propose(_)),
            Self::Reply(_, reply) => !matches!(reply, Reply::Decision(_)),
            _ => false,
        }
    }

    /// Bytes that take time on the wire but are never allocated.
    pub fn padding(&self) -> u64 {
        match self {
            Self::Call(_, Call::Chunk(bytes)) => *bytes,
            _ => 0,
        }
    }
}

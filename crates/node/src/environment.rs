//! The boundary between a member's process and its machine.

use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use openraft::{OptionalSend, OptionalSync};
use quorumlab_model::Name;
use quorumlab_model::event::{ClusterId, DownCause, LogId, Report};
use quorumlab_model::request::{Answer, Trigger};
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use crate::wire::{Envelope, Reconfiguration};
use crate::{Backup, Types, Write};

pub type MemberId = u64;

/// A machine on the network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Address(pub u16);

/// Decimal, so that ids in openraft's logs can be read: 1003 is the third machine's second member.
const IDS_PER_GENERATION: u64 = 1000;

impl Address {
    pub fn of(id: MemberId) -> Self {
        Self(((id % IDS_PER_GENERATION) as u16).saturating_sub(1))
    }
}

pub fn member_id(address: Address, generation: u64) -> MemberId {
    generation * IDS_PER_GENERATION + u64::from(address.0) + 1
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity {
    pub cluster: ClusterId,
    pub id: MemberId,
}

/// What a machine does for the member that runs on it.
pub trait Environment<C: Types>: OptionalSend + OptionalSync {
    /// Messages on one lane arrive in order, or else an [`Input::Reset`] says that some were lost.
    fn send(&self, envelope: Envelope<C>);
    /// For how long that machine has acknowledged nothing that was sent to it. A kernel knows this,
    /// and acknowledges for a process that is frozen.
    fn unanswered_for(&self, peer: Address) -> Option<Duration>;
    /// Gives up what that machine has not acknowledged, and dials it anew.
    fn redial(&self, peer: Address);
    fn spawn(&self, task: LocalBoxFuture<'static, ()>);
    fn name_of(&self, id: MemberId) -> Name;
    fn report(&self, report: Report);
    /// Whether anyone wants to be told of [`proposed`](Self::proposed) writes.
    fn is_recorded(&self) -> bool;
    /// As the leader, it has just appended the write that has this `entropy`.
    fn proposed(&self, entropy: u64, entry: LogId);
    /// It took its cluster over, keeping the history up to this index.
    fn took_over(&self, kept: u64);
    /// Ends the process once the calling task yields.
    fn exit(&self, cause: DownCause);
}

/// Whatever reaches a member's process, in the order it does.
pub enum Input<C: Types> {
    Message(Envelope<C>),
    /// The connection to that machine broke.
    Reset {
        peer: Address,
        restarted: bool,
    },
    /// That machine is up, and its member is not.
    Refused(Address),
    /// The member works on it until it has an answer or the receiver is dropped.
    Client(ClientCall, oneshot::Sender<Response>),
    Stop,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ClientCall {
    Write(Write),
    Read { key: String, stale: bool },
    Reconfigure(Reconfiguration),
    ChangeMembership { voters: Vec<Address>, retain: bool },
    Trigger(Trigger, Address),
    HandOver(Address),
    Backup,
}

pub enum Response {
    Answer(Answer),
    Backup(Backup),
}

impl Response {
    pub fn into_answer(self) -> Answer {
        match self {
            Self::Answer(answer) => answer,
            Self::Backup(_) => Answer::Done,
        }
    }
}

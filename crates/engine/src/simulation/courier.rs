//! Turns members' messages into the bytes that cross the network, and back.
//!
//! No format gives back every shape of value as it was, so a user's entries and nodes wait here
//! while a ticket travels in their place, padded to their size.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};

use openraft::raft::AppendEntriesRequest;
use quorumlab_node::codec::{decode, encode, encode_any};
use quorumlab_node::wire::{Call, Envelope, Message};
use quorumlab_node::{AnyShape, Types, lock};

use crate::net::Payload;

#[derive(Clone)]
pub(super) struct Courier<C: Types>(Option<Arc<Depot<C>>>);

struct Depot<C: Types> {
    shape: AnyShape<C>,
    /// The last ticket, and the messages on their way. One that is lost stays until the run ends.
    held: Mutex<(u64, BTreeMap<u64, Envelope<C>>)>,
}

impl<C: Types> Courier<C> {
    pub fn new(shape: Option<AnyShape<C>>) -> Self {
        Self(shape.map(|shape| Arc::new(Depot { shape, held: Mutex::default() })))
    }

    pub fn pack(&self, envelope: Envelope<C>) -> Payload {
        let message = &envelope.message;
        let (mut padding, lane, label) = (message.padding(), message.lane(), message.label());
        let Some(depot) = &self.0 else {
            return Payload { bytes: encode(&envelope), padding, lane, label };
        };
        padding += match message {
            Message::Call(_, Call::Append(request)) => encode_any(&request.entries).len(),
            Message::Call(_, Call::Snapshot(_, _, data)) => data.len(),
            other => encode(other).len(),
        } as u64;
        let (ticket, held) = &mut *lock(&depot.held);
        *ticket += 1;
        held.insert(*ticket, envelope);
        Payload { bytes: encode(ticket), padding, lane, label }
    }

    pub fn unpack(&self, bytes: &[u8]) -> io::Result<Envelope<C>> {
        let Some(depot) = &self.0 else { return decode(bytes) };
        Ok(lock(&depot.held)
            .1
            .remove(&decode(bytes)?)
            .expect("a connection delivers nothing twice"))
    }

    pub fn copy(&self, envelope: &Envelope<C>) -> io::Result<Envelope<C>> {
        let (number, call) = match (&self.0, &envelope.message) {
            (Some(depot), Message::Call(number, Call::Append(request))) => {
                let AppendEntriesRequest { prev_log_id, leader_commit, .. } = *request;
                let entries = request.entries.iter().map(depot.shape.copy).collect();
                let vote = request.vote.clone();
                (
                    number,
                    Call::Append(AppendEntriesRequest {
                        vote,
                        prev_log_id,
                        entries,
                        leader_commit,
                    }),
                )
            }
            (_, Message::Call(number, Call::Snapshot(vote, meta, data))) => {
                (number, Call::Snapshot(vote.clone(), meta.clone(), data.clone()))
            }
            _ => return decode(&encode(envelope)),
        };
        Ok(Envelope { message: Message::Call(*number, call), ..*envelope })
    }
}

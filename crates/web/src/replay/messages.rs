//! Messages between members, packed as three integers each, since they are most of a page.

use quorumlab_model::event::MessageLabel;
use serde::Serialize;

use super::clock::Time;

/// About 3 MB.
const MOST: usize = 300_000;
const KINDS: usize = 6;
const DROPPED: i64 = -1;

#[derive(Default, Serialize)]
pub struct Messages {
    /// For each: the time since the one before, its ends and kind, and its time in flight.
    packed: Vec<i64>,
    /// When the first message that did not fit was sent.
    complete_until: Option<Time>,
    #[serde(skip)]
    last: Time,
}

impl Messages {
    /// `pair` is the sender's number times the number of members, plus the receiver's.
    pub fn add(&mut self, sent: Time, pair: usize, label: MessageLabel, arrives: Option<Time>) {
        let kind = match label {
            MessageLabel::Heartbeat => 0,
            MessageLabel::Append => 1,
            MessageLabel::Vote => 2,
            MessageLabel::Snapshot => 3,
            MessageLabel::Request => 4,
            MessageLabel::Reply => 5,
            MessageLabel::Presence => return,
        };
        if self.packed.len() == 3 * MOST {
            self.complete_until.get_or_insert(sent);
            return;
        }
        let flight = arrives.map_or(DROPPED, |arrives| arrives.0 - sent.0);
        self.packed.extend([sent.0 - self.last.0, (pair * KINDS + kind) as i64, flight]);
        self.last = sent;
    }
}

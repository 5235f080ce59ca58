//! An ordered, retransmitting channel between two processes, standing in for etcd's TCP streams.
//!
//! Loss shows as delay. The channel resets when either end restarts, or after a long silence. Its
//! [`Retries`] say how long that is, and how the sender backs off meanwhile.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::retries::Retries;
use super::wire::Wire;
use super::{Delivery, Listener, Payload, Socket};
use crate::world::World;

pub(super) const LANES: usize = 3;

/// An acknowledgement waits this long for a message to ride on.
const ACK_DELAY: Duration = Duration::from_millis(150);
/// An acknowledgement that is later than this does not answer the last retransmission.
const LATEST_ACK: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    /// 0 from a machine on which no process has the port.
    from_boot: u64,
    /// 0 if the sender has yet to hear from the receiver.
    to_boot: u64,
    lanes: [LaneHeader; LANES],
    /// The lane and number of the payload, if there is one.
    data: Option<(u8, u64)>,
    ack_at_once: bool,
}

impl Header {
    /// What a machine answers if no process has the port.
    pub fn refusal(&self) -> Option<Self> {
        let (lanes, data) = Default::default();
        let refusal =
            Self { from_boot: 0, to_boot: self.from_boot, lanes, data, ack_at_once: false };
        (self.from_boot != 0).then_some(refusal)
    }

    pub fn without_data(self) -> Self {
        Self { data: None, ack_at_once: false, ..self }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct LaneHeader {
    /// Everything before this was received.
    ack: u64,
    /// This many are missing after that, and later ones did arrive.
    missing: u64,
    /// Nothing before this will be sent again.
    oldest: u64,
}

/// What a channel needs of its surroundings.
pub(super) struct Link<'a> {
    pub world: &'a World,
    pub wire: &'a mut Wire,
    pub here: Socket,
    pub there: Socket,
    pub boot: u64,
    pub retries: Retries,
    pub listener: &'a Listener,
}

impl Link<'_> {
    fn now(&self) -> Duration {
        self.world.clock.now()
    }

    fn deliver(&self, delivery: Delivery<'_>) {
        (self.listener)(self.there, delivery);
    }
}

struct Frame {
    payload: Payload,
    sends: u32,
    /// When an immediate acknowledgement of its last sending would be back.
    ack_expected: Duration,
    retry_at: Duration,
    give_up_at: Duration,
}

#[derive(Default)]
struct Stream {
    /// The number of the first frame in `unacked`.
    oldest: u64,
    unacked: VecDeque<Frame>,
    expected: u64,
    early: BTreeMap<u64, Vec<u8>>,
    /// How often the first frame has timed out since anything was acknowledged.
    timeouts: u32,
}

#[derive(Default)]
pub(super) struct Channel {
    peer_boot: u64,
    streams: [Stream; LANES],
    ack_due: Option<Duration>,
    /// The connection is gone, so each try is a new one, and nothing backs off for long.
    redialling: bool,
    /// When the oldest frame was sent that the peer's machine has not answered.
    unanswered_since: Option<Duration>,
}

impl Channel {
    pub fn send(&mut self, link: &mut Link<'_>, payload: Payload) {
        let (lane, never) = (payload.lane as usize, Duration::MAX);
        let unacked = &mut self.streams[lane].unacked;
        unacked.push_back(Frame {
            payload,
            sends: 0,
            ack_expected: never,
            retry_at: never,
            give_up_at: never,
        });
        let position = unacked.len() - 1;
        self.unanswered_since.get_or_insert(link.now());
        // After a timeout, TCP sends nothing new until the oldest segment is through.
        if self.streams[lane].timeouts == 0 || !self.retries(link).backs_off() {
            self.transmit(link, lane, position);
        }
    }

    pub fn unanswered_since(&self) -> Option<Duration> {
        self.unanswered_since
    }

    pub fn redial(&mut self, link: &mut Link<'_>) {
        self.streams.iter_mut().for_each(Stream::give_up);
        self.redialling = true;
        link.deliver(Delivery::Reset { restarted: false });
    }

    fn retries(&self, link: &Link<'_>) -> Retries {
        if self.redialling || self.peer_boot == 0 {
            link.retries.when_dialling()
        } else {
            link.retries
        }
    }

    pub fn receive(&mut self, link: &mut Link<'_>, header: &Header, bytes: &[u8]) {
        if header.from_boot == 0 {
            if link.retries.is_single {
                *self = Self::default();
            }
            self.redialling = true;
            return link.deliver(Delivery::Refused);
        }
        if header.from_boot < self.peer_boot {
            return;
        }
        if header.from_boot > self.peer_boot {
            self.meet_peer(link, header.from_boot);
        }
        if header.to_boot != link.boot {
            return self.acknowledge(link);
        }
        let mut ack_at_once = header.ack_at_once;
        for (stream, theirs) in self.streams.iter_mut().zip(header.lanes) {
            if theirs.oldest > stream.expected {
                stream.expected = theirs.oldest;
                stream.early = stream.early.split_off(&theirs.oldest);
                link.deliver(Delivery::Reset { restarted: false });
                stream.deliver_early(link);
            }
        }
        if let Some((lane, number)) = header.data {
            ack_at_once |= !self.streams[usize::from(lane)].accept(link, number, bytes);
            self.ack_due.get_or_insert(link.now() + ACK_DELAY);
        }
        for (lane, theirs) in header.lanes.into_iter().enumerate() {
            self.take_ack(link, lane, theirs);
        }
        if ack_at_once {
            self.acknowledge(link);
        }
    }

    pub fn next_deadline(&self) -> Option<Duration> {
        let retries =
            self.streams.iter().filter_map(|stream| Some(stream.unacked.front()?.retry_at));
        retries.chain(self.ack_due).min()
    }

    pub fn meet_deadlines(&mut self, link: &mut Link<'_>) {
        let now = link.now();
        for lane in 0..LANES {
            let stream = &mut self.streams[lane];
            match stream.unacked.front() {
                Some(frame) if frame.retry_at > now => {}
                Some(frame) if frame.give_up_at > now => {
                    stream.timeouts += 1;
                    self.transmit(link, lane, 0);
                }
                Some(_) => {
                    stream.give_up();
                    self.redialling = true;
                    link.deliver(Delivery::Reset { restarted: false });
                }
                None => {}
            }
        }
        if self.ack_due.is_some_and(|due| due <= now) {
            self.acknowledge(link);
        }
    }

    /// What was meant for an earlier process must not reach this one, or it could act twice.
    fn meet_peer(&mut self, link: &mut Link<'_>, peer_boot: u64) {
        if self.peer_boot != 0 {
            *self = Self::default();
            link.deliver(Delivery::Reset { restarted: true });
        }
        (self.peer_boot, self.redialling) = (peer_boot, false);
        for lane in 0..LANES {
            self.streams[lane].timeouts = 0;
            for position in 0..self.streams[lane].unacked.len() {
                self.streams[lane].unacked[position].sends = 0;
                self.transmit(link, lane, position);
            }
        }
    }

    fn take_ack(&mut self, link: &mut Link<'_>, lane: usize, theirs: LaneHeader) {
        let backs_off = self.retries(link).backs_off();
        let stream = &mut self.streams[lane];
        let had_stalled = backs_off && stream.timeouts > 0;
        // The peer's own messages go by another connection, and do not wake this one.
        let is_asleep = |frame: &Frame| link.now() > frame.ack_expected + LATEST_ACK;
        if had_stalled && stream.unacked.front().is_some_and(is_asleep) {
            return;
        }
        let acked = theirs.ack.saturating_sub(stream.oldest);
        stream.unacked.drain(..acked as usize);
        stream.oldest += acked;
        if acked > 0 {
            (stream.timeouts, self.redialling) = (0, false);
            let is_waiting = self.streams.iter().any(|stream| !stream.unacked.is_empty());
            self.unanswered_since = is_waiting.then(|| link.now());
        }
        let stream = &self.streams[lane];
        let missing = (theirs.ack + theirs.missing).saturating_sub(stream.oldest) as usize;
        // Progress shows that the path is back, so whatever is overdue goes again at once.
        let worth_a_look =
            if acked > 0 { stream.unacked.len() } else { missing.min(stream.unacked.len()) };
        for position in 0..worth_a_look {
            let frame = &self.streams[lane].unacked[position];
            let overdue_at =
                if position < missing || had_stalled { frame.ack_expected } else { frame.retry_at };
            if overdue_at < link.now() || frame.sends == 0 {
                self.transmit(link, lane, position);
            } else if position >= missing && !had_stalled {
                break;
            }
        }
    }

    fn header(&mut self, boot: u64, data: Option<(u8, u64)>, ack_at_once: bool) -> Header {
        self.ack_due = None;
        let lanes = self.streams.each_ref().map(|stream| LaneHeader {
            ack: stream.expected,
            missing: stream.early.first_key_value().map_or(0, |(first, _)| first - stream.expected),
            oldest: stream.oldest,
        });
        Header { from_boot: boot, to_boot: self.peer_boot, lanes, data, ack_at_once }
    }

    fn acknowledge(&mut self, link: &mut Link<'_>) {
        let header = self.header(link.boot, None, false);
        link.wire.transmit(link.world, link.here, link.there, header, None);
    }

    /// Until the peer has answered once, only a bare header goes out, as a handshake.
    fn transmit(&mut self, link: &mut Link<'_>, lane: usize, position: usize) {
        let connected = self.peer_boot != 0;
        let stream = &self.streams[lane];
        let data = connected.then_some((lane as u8, stream.oldest + position as u64));
        let header = self.header(link.boot, data, stream.unacked[position].sends > 0);
        let (retries, timeouts) = (self.retries(link), self.streams[lane].timeouts);
        let frame = &mut self.streams[lane].unacked[position];
        let payload = connected.then_some(&frame.payload);
        frame.ack_expected = link.wire.transmit(link.world, link.here, link.there, header, payload);
        if frame.sends == 0 {
            frame.give_up_at = frame.ack_expected + retries.give_up;
        }
        frame.retry_at = frame.ack_expected
            + if retries.backs_off() {
                let round_trip = link.wire.round_trip(link.here.machine, link.there.machine);
                let lateness = || link.world.draw(link.here.machine, |rng| rng.random());
                let pause = retries.after_timeouts(timeouts, round_trip, lateness);
                pause.min(frame.give_up_at.saturating_sub(frame.ack_expected))
            } else {
                retries.after_sends(frame.sends)
            };
        frame.sends += 1;
    }
}

impl Stream {
    fn give_up(&mut self) {
        self.oldest += self.unacked.drain(..).len() as u64;
        self.timeouts = 0;
    }

    /// Returns whether the frame was the one that was expected next.
    fn accept(&mut self, link: &Link<'_>, number: u64, bytes: &[u8]) -> bool {
        if number > self.expected {
            self.early.insert(number, bytes.to_vec());
        }
        if number != self.expected {
            return false;
        }
        link.deliver(Delivery::Bytes(bytes));
        self.expected += 1;
        self.deliver_early(link);
        true
    }

    fn deliver_early(&mut self, link: &Link<'_>) {
        while let Some(bytes) = self.early.remove(&self.expected) {
            link.deliver(Delivery::Bytes(&bytes));
            self.expected += 1;
        }
    }
}

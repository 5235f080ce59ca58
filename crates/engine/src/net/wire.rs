//! What a path does to a datagram: delay, jitter, bandwidth, loss and MTU. Cuts are turmoil's.

use std::collections::BTreeMap;
use std::time::Duration;

use quorumlab_model::event::EventKind;
use quorumlab_model::topology::Path;
use quorumlab_node::Address;
use quorumlab_node::codec::encode;
use quorumlab_node::wire::Lane;
use rand::RngExt;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::channel::{Header, LANES};
use super::{Payload, Socket};
use crate::runtime::Ring;
use crate::world::World;

/// IP and TCP headers.
const OVERHEAD: u64 = 52;
/// A larger message would be cut into packets of this size.
const FULL_PACKET: u64 = 1500;
const LOOPBACK: Path = Path { rtt: Duration::from_micros(100), ..Path::LOCAL };

/// The start of a datagram. The payload's bytes follow it.
#[derive(Serialize, Deserialize)]
pub(super) struct Packet {
    /// turmoil hands it over at once; the receiving machine holds it until then.
    pub arrives: Duration,
    pub from: Socket,
    pub to: Socket,
    pub header: Header,
}

struct Route {
    path: Path,
    cut: bool,
    /// When each lane has finished sending. Lanes do not compete for bandwidth.
    free_at: [Duration; LANES],
    last_arrival: [Duration; LANES],
}

pub(super) struct Wire {
    routes: BTreeMap<(Address, Address), Route>,
    /// For each machine, what its host has yet to hand to its socket.
    pub outboxes: Vec<Vec<(Address, Vec<u8>)>>,
    pub largest_datagram: usize,
    pub traffic_hash: u64,
    record_messages: bool,
}

impl Wire {
    pub fn new(record_messages: bool) -> Self {
        let (routes, outboxes) = Default::default();
        Self { routes, outboxes, largest_datagram: 0, traffic_hash: 0, record_messages }
    }

    pub fn add_machine(&mut self) {
        self.outboxes.push(Vec::new());
    }

    fn route(&mut self, from: Address, to: Address) -> &mut Route {
        self.routes.entry((from, to)).or_insert(Route {
            path: if from == to { LOOPBACK } else { Path::LOCAL },
            cut: from != to,
            free_at: Default::default(),
            last_arrival: Default::default(),
        })
    }

    pub fn set_path(&mut self, from: Address, to: Address, path: Option<Path>) {
        let route = self.route(from, to);
        route.cut = path.is_none();
        route.path = path.unwrap_or(route.path);
    }

    pub fn round_trip(&mut self, from: Address, to: Address) -> Duration {
        self.route(from, to).path.rtt
    }

    pub fn is_cut_both_ways(&mut self, one: Address, other: Address) -> bool {
        self.route(one, other).cut && self.route(other, one).cut
    }

    /// Returns the latest time by which an immediate acknowledgement would be back. A sender is
    /// taken to know its round trip, as TCP soon does.
    pub fn transmit(
        &mut self,
        world: &World,
        from: Socket,
        to: Socket,
        header: Header,
        payload: Option<&Payload>,
    ) -> Duration {
        let (bytes, padding) =
            payload.map_or((&[][..], 0), |payload| (&payload.bytes, payload.padding));
        let lane = payload.map_or(Lane::Control, |payload| payload.lane) as usize;
        let size = OVERHEAD + bytes.len() as u64 + padding;
        let route = self.route(from.machine, to.machine);
        let Path { rtt, jitter, loss, bandwidth, mtu } = route.path;

        let (wobble, unlucky) = world.draw(from.machine, |rng| {
            let wobble = if jitter.is_zero() { jitter } else { jitter.mul_f64(rng.random()) };
            (wobble, loss.per_million > 0 && rng.random_range(0..1_000_000) < loss.per_million)
        });
        let lost = unlucky || mtu.is_some_and(|mtu| size.min(FULL_PACKET) > u64::from(mtu));
        let sending = (size as f64 * 8.0 / bandwidth.bits_per_second.max(1) as f64).min(1e9);
        let sent = route.free_at[lane].max(world.clock.now()) + Duration::from_secs_f64(sending);
        let flight = (rtt / 2 + wobble).saturating_sub(jitter / 2).max(Duration::from_micros(1));
        let arrives = route.last_arrival[lane].max(sent + flight);
        (route.free_at[lane], route.last_arrival[lane]) = (sent, arrives);

        let gets_through = !(lost || route.cut);
        if let (true, Some(Payload { label, .. })) = (self.record_messages, payload) {
            let (from, to) = (world.name_of(from.machine), world.name_of(to.machine));
            let arrives = gets_through.then_some(arrives);
            world.emit(EventKind::Message { from, to, label: *label, arrives });
        }
        // TCP stalls both ways without acknowledgements, so a one-way cut lets those through.
        let is_half_cut =
            !gets_through && !lost && !self.is_cut_both_ways(from.machine, to.machine);
        let (header, bytes) =
            if is_half_cut { (header.without_data(), &[][..]) } else { (header, bytes) };
        let mut datagram = encode(&Packet { arrives, from, to, header });
        datagram.extend_from_slice(bytes);
        self.traffic_hash = xxh3_64_with_seed(&datagram, self.traffic_hash);
        if !lost {
            self.largest_datagram = self.largest_datagram.max(datagram.len());
            self.outboxes[usize::from(from.machine.0)].push((to.machine, datagram));
            world.executor.poke(from.machine);
            world.clock.set(arrives, to.machine, Ring::Poke);
        }
        arrives + (rtt + jitter) / 2
    }
}

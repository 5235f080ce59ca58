//! The network: ordered channels between processes, over datagrams that cross turmoil's sockets.

mod channel;
mod hosts;
mod nic;
mod retries;
mod wire;

use std::collections::BTreeMap;
use std::time::Duration;

use quorumlab_model::event::MessageLabel;
use quorumlab_model::topology::Path;
use quorumlab_node::Address;
use quorumlab_node::wire::Lane;
use serde::{Deserialize, Serialize};

use self::channel::{Channel, Link};
pub(crate) use self::hosts::Hosts;
pub(crate) use self::retries::Retries;
use self::wire::{Packet, Wire};
use crate::world::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Socket {
    pub machine: Address,
    pub port: Port,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Port {
    /// A member's port for its peers.
    Member,
    /// A member's port for API servers.
    Client,
    Api,
    Balancer,
    Worker,
    /// The near end of one connection of the API layer.
    Ephemeral(u16),
}

pub(crate) struct Payload {
    pub bytes: Vec<u8>,
    /// Further bytes that only take time.
    pub padding: u64,
    pub lane: Lane,
    pub label: MessageLabel,
}

pub(crate) enum Delivery<'a> {
    Bytes(&'a [u8]),
    /// Messages to or from that socket were lost.
    Reset {
        restarted: bool,
    },
    /// That machine is up, and no process has the port.
    Refused,
}

/// Must only queue what it is given: the network is busy while it runs.
type Listener = Box<dyn Fn(Socket, Delivery<'_>)>;

/// One process's end of all its channels. Like a kernel's TCP, it works on while that is frozen.
struct Endpoint {
    /// Higher for each later process on the socket.
    boot: u64,
    listener: Listener,
    retries: Retries,
    channels: BTreeMap<Socket, Channel>,
    alarm: Option<Duration>,
}

pub(crate) struct Net {
    wire: Wire,
    endpoints: BTreeMap<Socket, Endpoint>,
    boots: u64,
}

impl Net {
    pub fn new(record_messages: bool) -> Self {
        Self { wire: Wire::new(record_messages), endpoints: BTreeMap::new(), boots: 0 }
    }

    pub fn add_machine(&mut self) {
        self.wire.add_machine();
    }

    /// Says whether anything still passes between the two.
    pub fn set_path(&mut self, from: Address, to: Address, path: Option<Path>) -> bool {
        self.wire.set_path(from, to, path);
        !self.wire.is_cut_both_ways(from, to)
    }

    pub fn traffic_hash(&self) -> u64 {
        self.wire.traffic_hash
    }

    pub fn listen(
        &mut self,
        socket: Socket,
        retries: Retries,
        listener: impl Fn(Socket, Delivery<'_>) + 'static,
    ) {
        self.boots += 1;
        let (listener, channels) = (Box::new(listener), BTreeMap::new());
        self.endpoints.insert(
            socket,
            Endpoint { boot: self.boots, listener, retries, channels, alarm: None },
        );
    }

    pub fn free_socket(&self, machine: Address) -> Socket {
        let mut sockets = (0..).map(|number| Socket { machine, port: Port::Ephemeral(number) });
        sockets.find(|socket| !self.endpoints.contains_key(socket)).expect("timeouts free them")
    }

    pub fn round_trip(&mut self, from: Address, to: Address) -> Duration {
        self.wire.round_trip(from, to)
    }

    pub fn close(&mut self, socket: Socket) {
        self.endpoints.remove(&socket);
    }

    pub fn send(&mut self, world: &World, from: Socket, to: Socket, payload: Payload) {
        self.on_channel(world, from, to, |channel, link| channel.send(link, payload));
    }

    /// Since when the machine at `to` has acknowledged nothing of what `from` has sent.
    pub fn unanswered_since(&self, from: Socket, to: Socket) -> Option<Duration> {
        self.endpoints.get(&from)?.channels.get(&to)?.unanswered_since()
    }

    pub fn redial(&mut self, world: &World, from: Socket, to: Socket) {
        self.on_channel(world, from, to, Channel::redial);
    }

    fn receive(&mut self, world: &World, packet: &Packet, bytes: &[u8]) {
        if !self.endpoints.contains_key(&packet.to)
            && let Some(refusal) = packet.header.refusal()
        {
            self.wire.transmit(world, packet.to, packet.from, refusal, None);
        }
        self.on_channel(world, packet.to, packet.from, |channel, link| {
            channel.receive(link, &packet.header, bytes);
        });
    }

    fn on_channel(
        &mut self,
        world: &World,
        here: Socket,
        there: Socket,
        act: impl FnOnce(&mut Channel, &mut Link<'_>),
    ) {
        let Some(Endpoint { boot, listener, retries, channels, alarm }) =
            self.endpoints.get_mut(&here)
        else {
            return;
        };
        let channel = channels.entry(there).or_default();
        act(
            channel,
            &mut Link {
                world,
                wire: &mut self.wire,
                here,
                there,
                boot: *boot,
                retries: *retries,
                listener,
            },
        );
        if let Some(due) = channel.next_deadline()
            && alarm.is_none_or(|set| due < set)
        {
            *alarm = Some(due);
            world.clock.call_at(due, here.machine, move |world| {
                world.net.borrow_mut().ring(world, here, due);
            });
        }
    }

    fn ring(&mut self, world: &World, here: Socket, due: Duration) {
        let Some(endpoint) = self.endpoints.get_mut(&here) else { return };
        if endpoint.alarm.take_if(|set| *set == due).is_none() {
            return;
        }
        let mut waiting: Vec<(Duration, Socket)> = (endpoint.channels.iter())
            .filter_map(|(&there, channel)| Some((channel.next_deadline()?, there)))
            .collect();
        // The earliest sets the next alarm, and the rest then need none.
        waiting.sort_unstable();
        for (_, there) in waiting {
            self.on_channel(world, here, there, Channel::meet_deadlines);
        }
    }
}

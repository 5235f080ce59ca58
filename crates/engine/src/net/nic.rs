//! A machine's network card: its turmoil socket, and the datagrams that are not due yet.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;
use std::{io, mem};

use quorumlab_node::Address;
use quorumlab_node::codec::decode_start;
use turmoil::net::UdpSocket;

use super::wire::Packet;
use crate::world::World;

const PORT: u16 = 2380;

pub(super) fn ip(machine: Address) -> IpAddr {
    Ipv4Addr::from_bits(0xc0a8_0001 + u32::from(machine.0)).into()
}

pub(super) struct Nic {
    machine: Address,
    socket: UdpSocket,
    buffer: Vec<u8>,
    /// Datagrams that turmoil has handed over, by the time they are due.
    held: BTreeMap<(Duration, Address, u64), (Packet, Vec<u8>)>,
    received: u64,
}

impl Nic {
    pub async fn bind(machine: Address) -> io::Result<Self> {
        let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?;
        Ok(Self { machine, socket, buffer: Vec::new(), held: BTreeMap::new(), received: 0 })
    }

    /// Takes in what is due, runs the machine's tasks, and sends what they wrote.
    pub fn take_turn(&mut self, world: &World) -> io::Result<()> {
        if world.executor.take_poke(self.machine) {
            self.receive(world)?;
        }
        if !world.executor.is_suspended() {
            world.executor.run_turn(world, self.machine);
        }
        // Whatever poked the machine during its turn left something in the outbox.
        world.executor.take_poke(self.machine);
        let outbox =
            mem::take(&mut world.net.borrow_mut().wire.outboxes[usize::from(self.machine.0)]);
        for (to, datagram) in outbox {
            if to == self.machine {
                self.buffer.clone_from(&datagram);
                self.hold(datagram.len())?;
            } else {
                self.socket.try_send_to(&datagram, (ip(to), PORT))?;
            }
        }
        Ok(())
    }

    fn receive(&mut self, world: &World) -> io::Result<()> {
        let mut net = world.net.borrow_mut();
        self.buffer.resize(net.wire.largest_datagram, 0);
        while let Ok((length, _)) = self.socket.try_recv_from(&mut self.buffer) {
            self.hold(length)?;
        }
        while let Some(next) =
            self.held.first_entry().filter(|next| next.key().0 <= world.clock.now())
        {
            let (packet, bytes) = next.remove();
            net.receive(world, &packet, &bytes);
        }
        Ok(())
    }

    fn hold(&mut self, length: usize) -> io::Result<()> {
        let (packet, payload) = decode_start::<Packet>(&self.buffer[..length])?;
        self.received += 1;
        // turmoil's order between senders depends on where its steps happened to fall.
        let order = (packet.arrives, packet.from.machine, self.received);
        self.held.insert(order, (packet, payload.to_vec()));
        Ok(())
    }
}

//! Carries IP packets between machines, as late and as unreliably as their paths say.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::os::fd::AsFd;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, ppoll};
use quorumlab_model::topology::Path;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tun_rs::SyncDevice;

use super::network::MachineId;

/// How soon a machine that was plugged in is noticed.
const IDLE: Duration = Duration::from_millis(10);
/// What a slow link buffers before it drops packets.
const QUEUE: Duration = Duration::from_millis(200);
const LARGEST_PACKET: usize = 1500;

#[derive(Clone)]
pub struct Switch(Arc<Mutex<Board>>);

struct Board {
    ports: BTreeMap<MachineId, Arc<SyncDevice>>,
    wires: Wires,
}

impl Switch {
    pub fn start(seed: u64) -> Self {
        let board = Board { ports: BTreeMap::new(), wires: Wires::new(seed) };
        let switch = Self(Arc::new(Mutex::new(board)));
        let running = switch.clone();
        thread::spawn(move || running.carry());
        switch
    }

    pub fn plug(&self, host: MachineId, device: SyncDevice) {
        self.board().ports.insert(host, Arc::new(device));
    }

    pub fn unplug(&self, host: MachineId) {
        self.board().ports.remove(&host);
    }

    pub fn route(&self, from: MachineId, to: MachineId, path: Option<Path>) {
        self.board().wires.route(from, to, path);
    }

    fn board(&self) -> MutexGuard<'_, Board> {
        self.0.lock().expect("the switch does not panic")
    }

    fn carry(&self) {
        let mut buffer = [0; LARGEST_PACKET];
        loop {
            let mut board = self.board();
            let Board { ports, wires } = &mut *board;
            for (&from, port) in &*ports {
                while let Ok(length) = port.recv(&mut buffer) {
                    wires.send(from, &buffer[..length], Instant::now());
                }
            }
            while let Some((to, packet)) = wires.arrival(Instant::now()) {
                _ = ports.get(&to).map(|port| port.send(&packet));
            }
            let next = wires.in_flight.keys().next();
            let pause = next.map_or(IDLE, |&(due, _)| IDLE.min(due - Instant::now()));
            let ports: Vec<_> = ports.values().cloned().collect();
            drop(board);
            let mut watched: Vec<_> =
                ports.iter().map(|port| PollFd::new(port.as_fd(), PollFlags::POLLIN)).collect();
            _ = ppoll(&mut watched, Some(pause.into()), None);
        }
    }
}

/// One direction between two machines.
#[derive(Default)]
struct Wire {
    /// `None` while it is cut.
    path: Option<Path>,
    free_at: Option<Instant>,
    last_arrival: Option<Instant>,
}

struct Wires {
    wires: BTreeMap<(MachineId, MachineId), Wire>,
    in_flight: BTreeMap<(Instant, u64), (MachineId, Vec<u8>)>,
    sent: u64,
    random: Xoshiro256PlusPlus,
}

impl Wires {
    fn new(seed: u64) -> Self {
        let (wires, in_flight) = Default::default();
        Self { wires, in_flight, sent: 0, random: SeedableRng::seed_from_u64(seed) }
    }

    fn route(&mut self, from: MachineId, to: MachineId, path: Option<Path>) {
        self.wires.entry((from, to)).or_default().path = path;
    }

    fn send(&mut self, from: MachineId, packet: &[u8], now: Instant) -> Option<()> {
        let (to, has_payload) = read_tcp(packet)?;
        // TCP stalls both ways without acknowledgements, so a one-way cut lets those through.
        let back = self.wires.get(&(to, from)).and_then(|wire| wire.path).filter(|_| !has_payload);
        let wire = self.wires.entry((from, to)).or_default();
        let Path { rtt, jitter, loss, bandwidth, mtu } = wire.path.or(back)?;
        let starts = wire.free_at.unwrap_or(now).max(now);
        if self.random.random_range(0..1_000_000) < loss.per_million
            || mtu.is_some_and(|mtu| packet.len() > mtu as usize)
            || starts > now + QUEUE
        {
            return None;
        }
        let bits = packet.len() as f64 * 8.0;
        let sent = starts + Duration::from_secs_f64(bits / bandwidth.bits_per_second.max(1) as f64);
        let flight = (rtt / 2 + jitter.mul_f64(self.random.random())).saturating_sub(jitter / 2);
        let arrives = wire.last_arrival.unwrap_or(now).max(sent + flight);
        (wire.free_at, wire.last_arrival) = (Some(sent), Some(arrives));
        self.sent += 1;
        self.in_flight.insert((arrives, self.sent), (to, packet.to_vec()));
        Some(())
    }

    fn arrival(&mut self, now: Instant) -> Option<(MachineId, Vec<u8>)> {
        self.in_flight.first_entry().filter(|next| next.key().0 <= now).map(|next| next.remove())
    }
}

/// Where a TCP packet over IPv4 is going, and whether it carries data.
fn read_tcp(packet: &[u8]) -> Option<(MachineId, bool)> {
    let [first, _, _, _, _, _, _, _, _, protocol, .., a, b, c, d] = *packet.first_chunk::<20>()?;
    let ip_header = usize::from(first & 0xf) * 4;
    let tcp_header = usize::from(packet.get(ip_header + 12)? >> 4) * 4;
    let to = MachineId::at(Ipv4Addr::new(a, b, c, d));
    (first >> 4 == 4 && protocol == 6).then_some((to, packet.len() > ip_header + tcp_header))
}

#[cfg(test)]
mod tests {
    use quorumlab_model::units::{Bandwidth, Share};

    use super::*;

    const A: MachineId = MachineId(0);
    const B: MachineId = MachineId(1);

    fn packet(to: MachineId, payload: usize) -> Vec<u8> {
        let mut packet = vec![0; 40 + payload];
        (packet[0], packet[9], packet[32]) = (0x45, 6, 0x50);
        packet[16..20].copy_from_slice(&to.address().octets());
        packet
    }

    /// The milliseconds after which each of `count` packets, sent at once, arrives.
    fn arrivals(path: Path, count: usize, payload: usize) -> Vec<u128> {
        let (mut wires, now) = (Wires::new(0), Instant::now());
        wires.route(A, B, Some(path));
        (0..count).for_each(|_| _ = wires.send(A, &packet(B, payload), now));
        assert!(wires.in_flight.keys().is_sorted_by_key(|(_, number)| number));
        wires.in_flight.keys().map(|&(due, _)| (due - now).as_millis()).collect()
    }

    #[test]
    fn a_one_way_cut_passes_only_acknowledgements_and_a_full_cut_nothing() {
        let (mut wires, now) = (Wires::new(0), Instant::now());
        wires.route(B, A, Some(Path::LOCAL));
        assert!(wires.send(B, &packet(A, 10), now).is_some());
        assert!(wires.send(A, &packet(B, 0), now).is_some());
        assert!(wires.send(A, &packet(B, 10), now).is_none());
        wires.route(B, A, None);
        assert!(wires.send(A, &packet(B, 0), now).is_none());
    }

    #[test]
    fn a_path_delays_loses_and_limits_packets_without_reordering_them() {
        let far = Path { rtt: Duration::from_millis(80), ..Path::LOCAL };
        assert_eq!(arrivals(far, 1, 10), [40]);
        let shaky = arrivals(Path { jitter: Duration::from_millis(20), ..far }, 100, 10);
        assert!(shaky[0] >= 30 && (45..=50).contains(&shaky[99]), "{shaky:?}");
        let lossy = arrivals(Path { loss: Share { per_million: 250_000 }, ..far }, 1000, 10);
        assert!((700..800).contains(&lossy.len()));
        assert!(arrivals(Path { mtu: Some(1400), ..far }, 1, 1400).is_empty());
        let thin = Path { bandwidth: Bandwidth { bits_per_second: 100_000 }, ..far };
        assert_eq!(arrivals(thin, 9, 960), [120, 200, 280]);
    }
}

//! Which peers a member believes it is connected to.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::{Address, MemberId};

/// Times are since the member's process started.
pub(crate) struct Presence {
    detect_dead: Duration,
    connections: BTreeMap<MemberId, Connection>,
}

struct Connection {
    since: Duration,
    last_heard: Duration,
}

impl Presence {
    pub fn new(detect_dead: Duration) -> Self {
        Self { detect_dead, connections: BTreeMap::new() }
    }

    /// Returns whether this begins a new connection.
    pub fn heard(&mut self, peer: MemberId, now: Duration) -> bool {
        match self.connections.get_mut(&peer) {
            Some(connection) if now - connection.last_heard <= self.detect_dead => {
                connection.last_heard = now;
                false
            }
            _ => {
                self.connections.insert(peer, Connection { since: now, last_heard: now });
                true
            }
        }
    }

    /// Returns the peers that were connected there.
    pub fn closed(&mut self, machine: Address) -> Vec<MemberId> {
        let gone = self.connections.extract_if(.., |&peer, _| Address::of(peer) == machine);
        gone.map(|(peer, _)| peer).collect()
    }

    /// Forgets the peers that no longer count, and returns how long each has been silent.
    pub fn take_lost(&mut self, now: Duration) -> Vec<(MemberId, Duration)> {
        let lost = self.connections.extract_if(.., |_, it| now - it.last_heard > self.detect_dead);
        lost.map(|(peer, connection)| (peer, now - connection.last_heard)).collect()
    }

    /// `None` once the peer is known to be down. A silent one counts until `detect-dead` is over.
    pub fn connected_for(&self, peer: MemberId, now: Duration) -> Option<Duration> {
        let connection = self.connections.get(&peer)?;
        (now - connection.last_heard <= self.detect_dead).then(|| now - connection.since)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silent_peer_counts_until_its_death_is_noticed() {
        let seconds = Duration::from_secs;
        let mut presence = Presence::new(seconds(5));
        assert!(presence.heard(2, seconds(1)));
        assert!(!presence.heard(2, seconds(4)));
        assert_eq!(presence.connected_for(2, seconds(9)), Some(seconds(8)));
        assert_eq!(presence.connected_for(2, seconds(10)), None);
        assert!(presence.heard(2, seconds(11)));
        assert_eq!(presence.connected_for(2, seconds(12)), Some(seconds(1)));
    }
}

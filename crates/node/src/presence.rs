//! Which peers a member believes it is connected to.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use quorumlab_model::settings::EtcdRules;

use crate::{Address, MemberId};

/// Times are since the member's process started.
pub(crate) struct Presence {
    /// With none, a peer is lost only when TCP gives its connection up.
    detect_dead: Option<Duration>,
    connections: BTreeMap<MemberId, Connection>,
}

#[derive(Default)]
struct Connection {
    since: Duration,
    last_heard: Duration,
    backlog: Backlog,
    /// When a keep-alive will find that the peer has restarted, and the connection be made anew.
    found_stale_at: Option<Duration>,
}

/// What etcd would have written to a peer's two streams since that peer last acknowledged any.
#[derive(Default)]
struct Backlog {
    unanswered_for: Duration,
    queued: Queued,
    full_since: Option<Duration>,
}

/// Bytes for each of the streams.
#[derive(Clone, Copy, Default)]
pub(crate) struct Queued {
    pub heartbeats: u64,
    pub entries: u64,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Loss {
    Silent(Duration),
    KeepAlivesUnanswered,
    SendBufferFull,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Silent(time) => write!(f, "it has been silent for {time:?}"),
            Self::KeepAlivesUnanswered => f.write_str("TCP's keep-alives went unanswered"),
            Self::SendBufferFull => f.write_str("the send buffer filled up, and a write timed out"),
        }
    }
}

impl Connection {
    fn loss(&self, detect_dead: Option<Duration>, now: Duration) -> Option<Loss> {
        let silence = now - self.last_heard;
        if let Some(limit) = detect_dead {
            return (silence > limit).then_some(Loss::Silent(silence));
        }
        if self.backlog.full_since.is_some_and(|since| now - since >= EtcdRules::WRITE_TIMEOUT) {
            return Some(Loss::SendBufferFull);
        }
        // The machine of a frozen peer still answers.
        let is_unanswered = self.backlog.unanswered_for > EtcdRules::KEEP_ALIVE_INTERVAL;
        (is_unanswered && silence >= EtcdRules::KEEP_ALIVE_TIMEOUT)
            .then_some(Loss::KeepAlivesUnanswered)
    }
}

impl Presence {
    pub fn new(detect_dead: Option<Duration>) -> Self {
        Self { detect_dead, connections: BTreeMap::new() }
    }

    /// Returns whether this begins a new connection.
    pub fn heard(&mut self, peer: MemberId, now: Duration) -> bool {
        match self.connections.get_mut(&peer) {
            Some(connection) if connection.loss(self.detect_dead, now).is_none() => {
                (connection.last_heard, connection.backlog) = (now, Backlog::default());
                false
            }
            _ => {
                self.connections.insert(
                    peer,
                    Connection { since: now, last_heard: now, ..Connection::default() },
                );
                true
            }
        }
    }

    /// Notes what was written to every peer since the last call. `unanswered_for` asks the kernel.
    pub fn wrote(
        &mut self,
        bytes: Queued,
        now: Duration,
        unanswered_for: impl Fn(MemberId) -> Option<Duration>,
    ) {
        for (&peer, Connection { backlog, .. }) in &mut self.connections {
            let unanswered_for = unanswered_for(peer).unwrap_or_default();
            if unanswered_for <= backlog.unanswered_for {
                *backlog = Backlog::default();
            }
            backlog.unanswered_for = unanswered_for;
            backlog.queued.heartbeats += bytes.heartbeats;
            backlog.queued.entries += bytes.entries;
            if backlog.queued.heartbeats.max(backlog.queued.entries) > EtcdRules::SEND_BUFFER {
                backlog.full_since.get_or_insert(now);
            }
        }
    }

    /// Returns the peers that were connected there.
    pub fn closed(&mut self, machine: Address) -> Vec<MemberId> {
        let gone = self.connections.extract_if(.., |&peer, _| Address::of(peer) == machine);
        gone.map(|(peer, _)| peer).collect()
    }

    /// A machine has come back without having closed its connections. Where only TCP notices such
    /// things, the old ones seem sound until their next keep-alive. Returns the peers lost now.
    pub fn restarted(&mut self, machine: Address, now: Duration) -> Vec<MemberId> {
        if self.detect_dead.is_some() {
            return self.closed(machine);
        }
        let there = self.connections.iter_mut().filter(|(peer, _)| Address::of(**peer) == machine);
        for (_, connection) in there {
            let first = connection.last_heard + EtcdRules::KEEP_ALIVE_IDLE;
            let interval = EtcdRules::KEEP_ALIVE_INTERVAL;
            let missed = now.saturating_sub(first).as_nanos().div_ceil(interval.as_nanos());
            connection.found_stale_at = Some(first + interval * missed as u32);
        }
        Vec::new()
    }

    /// Forgets the peers that no longer count, and says why.
    pub fn take_lost(&mut self, now: Duration) -> Vec<(MemberId, Loss)> {
        let losses = self
            .connections
            .iter()
            .filter_map(|(peer, it)| Some((*peer, it.loss(self.detect_dead, now)?)));
        let losses: Vec<_> = losses.collect();
        losses.iter().for_each(|(peer, _)| _ = self.connections.remove(peer));
        losses
    }

    /// `None` once the peer is known to be down. A silent one counts until that is noticed.
    pub fn connected_for(&self, peer: MemberId, now: Duration) -> Option<Duration> {
        let connection =
            self.connections.get(&peer).filter(|it| it.loss(self.detect_dead, now).is_none())?;
        Some(now - connection.found_stale_at.filter(|at| *at <= now).unwrap_or(connection.since))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn seconds(seconds: u64) -> Duration {
        Duration::from_secs(seconds)
    }

    #[test]
    fn a_silent_peer_counts_until_its_death_is_noticed() {
        let mut presence = Presence::new(Some(seconds(5)));
        assert!(presence.heard(2, seconds(1)));
        assert!(!presence.heard(2, seconds(4)));
        assert_eq!(presence.connected_for(2, seconds(9)), Some(seconds(8)));
        assert_eq!(presence.connected_for(2, seconds(10)), None);
        assert!(presence.heard(2, seconds(11)));
        assert_eq!(presence.connected_for(2, seconds(12)), Some(seconds(1)));
    }

    /// When and why a peer that fell silent is lost, if this much is written to it each second.
    fn lost_after(heartbeats: u64, entries: u64, is_frozen: bool) -> Option<(u64, Loss)> {
        let mut presence = Presence::new(None);
        presence.heard(2, Duration::ZERO);
        let bytes = Queued {
            heartbeats: heartbeats * EtcdRules::HEARTBEAT_BYTES,
            entries: entries * EtcdRules::ENTRY_BYTES,
        };
        (1..600).find_map(|now| {
            presence.wrote(bytes, seconds(now), |_| (!is_frozen).then_some(seconds(now)));
            Some((now, presence.take_lost(seconds(now)).pop()?.1))
        })
    }

    #[test]
    fn left_to_tcp_a_death_is_noticed_the_sooner_the_more_is_sent() {
        assert_eq!(lost_after(0, 0, false), Some((165, Loss::KeepAlivesUnanswered)));
        assert_eq!(lost_after(10, 0, false), Some((69, Loss::SendBufferFull)));
        assert_eq!(lost_after(10, 100, false), Some((9, Loss::SendBufferFull)));
        assert_eq!(lost_after(10, 100, true), None);
    }

    #[test]
    fn left_to_tcp_a_restart_is_noticed_at_the_next_keep_alive() {
        let mut presence = Presence::new(None);
        presence.heard(2, seconds(10));
        assert_eq!(presence.restarted(Address::of(2), seconds(42)), [0; 0]);
        let connected = [54, 57].map(|now| presence.connected_for(2, seconds(now)));
        assert_eq!(connected, [Some(seconds(44)), Some(seconds(2))]);
    }
}

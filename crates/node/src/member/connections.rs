//! Keeps the connections to the peers alive, and notices when one is gone.

use std::rc::Rc;
use std::time::Duration;

use openraft::AsyncRuntime;
use openraft::type_config::TypeConfigExt;
use quorumlab_model::settings::EtcdRules;
use rand::RngExt;
use tracing::info;

use super::Member;
use crate::send_buffers::{Stream, Written};
use crate::wire::{Message, Proposal};
use crate::{Address, MemberId, Service, Types};

/// etcd's interval between keep-alives on an idle stream.
const KEEP_ALIVE: Duration = Duration::from_millis(1667);

impl<A: Service<Types = C>, C: Types> Member<A> {
    pub(super) fn note_started(&self, members: impl IntoIterator<Item = MemberId>) {
        let mut roster = self.roster.borrow_mut();
        let known = roster.started.len();
        roster.started.extend(members);
        if roster.started.len() > known {
            roster.save(&self.disk);
        }
    }

    pub(super) fn greet(&self, peer: MemberId) {
        self.peers.send(peer, Message::Hello(self.roster.borrow().started.clone()));
    }

    pub(super) fn peer_ended(&self, machine: Address) {
        self.lose(self.presence.borrow_mut().closed(machine));
    }

    pub(super) fn peer_restarted(&self, machine: Address) {
        let mut presence = self.presence.borrow_mut();
        if self.rules.detect_dead.is_some() {
            return self.lose(presence.closed(machine));
        }
        let late = EtcdRules::KEEP_ALIVE_SLACK.mul_f64(C::AsyncRuntime::thread_rng().random());
        presence.restarted(machine, self.uptime(), late);
    }

    fn lose(&self, peers: Vec<MemberId>) {
        for lost in peers {
            info!(peer = %self.name_of(lost), "loses a peer: its process has ended");
        }
    }

    /// Call it where a proposal is sent on: by a leader to every peer, or to the leader.
    pub(super) fn note_proposed(&self, proposal: &Proposal) {
        if let Proposal::Write(write) = proposal {
            self.proposed.update(|bytes| bytes + EtcdRules::ENTRY_BYTES + write.value.len() as u64);
        }
    }

    /// At each tick, where it is left to TCP to notice a death.
    pub(super) fn fill_send_buffers(&self) {
        let (view, proposed, now) = (self.view.borrow(), self.proposed.take(), self.uptime());
        for peer in view.members().filter(|&peer| peer != self.id()) {
            let bytes = if view.leads() {
                Written { messages: EtcdRules::HEARTBEAT_BYTES, entries: proposed }
            } else if view.leader() == Some(peer) {
                Written { messages: EtcdRules::HEARTBEAT_BYTES + proposed, entries: 0 }
            } else {
                Written::default()
            };
            let unanswered_for =
                self.environment().unanswered_for(Address::of(peer)).unwrap_or_default();
            self.presence.borrow_mut().note_unanswered(peer, unanswered_for);
            let closed = self.send_buffers.borrow_mut().write(peer, bytes, unanswered_for, now);
            if let Some(stream) = closed {
                self.close(peer, stream);
            }
        }
    }

    fn close(&self, peer: MemberId, stream: Stream) {
        let machine = Address::of(peer);
        if !self.presence.borrow_mut().write_failed(machine).is_empty() {
            let peer = self.name_of(peer);
            info!(%peer, "loses a peer: the send buffer filled up, and a write timed out");
            self.peers.on_reset(machine);
        }
        // With no stream left, etcd dials for each message, and so waits for no retransmission.
        if stream == Stream::Messages {
            self.environment().redial(machine);
        }
    }

    /// Followers have no Raft messages for each other, but each needs its own view of the rest.
    pub(super) async fn keep_alive(self: Rc<Self>) {
        let often_enough = self.rules.detect_dead.map_or(KEEP_ALIVE, |limit| limit / 3);
        let interval = often_enough.clamp(self.rules.heartbeat.min(KEEP_ALIVE), KEEP_ALIVE);
        loop {
            for (peer, loss) in self.presence.borrow_mut().take_lost(self.uptime()) {
                info!(peer = %self.name_of(peer), "loses a peer: {loss}");
            }
            let spoken_to = self.peers.take_spoken_to();
            let quiet = self.others().into_iter().filter(|peer| !spoken_to.contains(peer));
            quiet.for_each(|peer| self.greet(peer));
            C::sleep(interval).await;
        }
    }
}

//! Keeps the connections to the peers alive, and notices when one is gone.

use std::rc::Rc;
use std::time::Duration;

use openraft::type_config::TypeConfigExt;
use quorumlab_model::settings::EtcdRules;
use tracing::info;

use super::Member;
use crate::presence::{Loss, Queued};
use crate::wire::Message;
use crate::{Address, Application, MemberId, Types};

/// etcd's interval between keep-alives on an idle stream.
const KEEP_ALIVE: Duration = Duration::from_millis(1667);

impl<A: Application<Types = C>, C: Types> Member<A> {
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
        // A leader is for ever writing to the old connection, and so is told at once.
        self.lose(match self.view.borrow().leads() {
            true => presence.closed(machine),
            false => presence.restarted(machine, self.uptime()),
        });
    }

    fn lose(&self, peers: Vec<MemberId>) {
        for lost in peers {
            info!(peer = %self.name_of(lost), "loses a peer: its process has ended");
        }
    }

    /// At each tick, where it is left to TCP to notice a death.
    pub(super) fn fill_send_buffers(&self) {
        let heartbeats = if self.view.borrow().leads() { EtcdRules::HEARTBEAT_BYTES } else { 0 };
        let bytes = Queued { heartbeats, entries: self.proposed.take() };
        let unanswered_for = |peer| self.environment().unanswered_for(Address::of(peer));
        self.presence.borrow_mut().wrote(bytes, self.uptime(), unanswered_for);
    }

    /// Followers have no Raft messages for each other, but each needs its own view of the rest.
    pub(super) async fn keep_alive(self: Rc<Self>) {
        let often_enough = self.rules.detect_dead.map_or(KEEP_ALIVE, |limit| limit / 3);
        let interval = often_enough.clamp(self.rules.heartbeat.min(KEEP_ALIVE), KEEP_ALIVE);
        loop {
            for (peer, loss) in self.presence.borrow_mut().take_lost(self.uptime()) {
                info!(peer = %self.name_of(peer), "loses a peer: {loss}");
                if loss == Loss::SendBufferFull {
                    self.peers.on_reset(Address::of(peer));
                }
            }
            let spoken_to = self.peers.take_spoken_to();
            let quiet = self.others().into_iter().filter(|peer| !spoken_to.contains(peer));
            quiet.for_each(|peer| self.greet(peer));
            C::sleep(interval).await;
        }
    }
}

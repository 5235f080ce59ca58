//! Handing the leadership over, when asked to and before a graceful stop.

use std::future::pending;
use std::rc::Rc;

use openraft::type_config::TypeConfigExt;
use quorumlab_model::event::DownCause;
use tracing::info;

use super::leading::matched;
use super::{Member, unless};
use crate::wire::Decision;
use crate::{Address, MemberId, Service, Types};

impl<A: Service<Types = C>, C: Types> Member<A> {
    /// etcd takes no proposal from the start of a transfer until it ends or is abandoned.
    pub(super) fn is_transferring(&self) -> bool {
        self.rules.as_etcd && self.uptime() < self.transfer_ends.get() && self.view.borrow().leads()
    }

    pub(super) async fn hand_over_to(&self, machine: Address) -> Decision {
        let heir = self.view.borrow().member_at(machine);
        match heir.filter(|heir| self.view.borrow().voters.contains(heir)) {
            None => {
                info!("refuses a hand-over: the heir is not a voter");
                Decision::Refused("etcdserver: bad leader transferee".into())
            }
            Some(_) if !self.view.borrow().leads() => Decision::NotLeader,
            Some(heir) if heir == self.id() => Decision::Done,
            Some(heir) => self.hand_over(heir).await.map_or(Decision::Lost, |()| Decision::Done),
        }
    }

    async fn hand_over(&self, heir: MemberId) -> Option<()> {
        // etcd keeps leading if the heir is away, but openraft's transfer cannot be undone. So the
        // heir must first answer a heartbeat and hold the log.
        let last = self.metrics(|metrics| metrics.last_log_index);
        let name = self.name_of(heir);
        info!(heir = %name, index = last, "prepares a hand-over: the heir must hold the log");
        self.transfer_ends.set(self.uptime() + self.rules.election);
        let ready = async {
            self.hear_from(heir).await?;
            self.until(|metrics| !metrics.state.is_leader() || matched(metrics, heir) >= last).await
        };
        // etcd needs no such round trip, so this gets twice as long as its whole transfer.
        let gives_up = async {
            if self.rules.as_etcd {
                C::sleep(2 * self.rules.election).await
            } else {
                pending().await
            }
        };
        let Some(ready) = unless(gives_up, ready).await else {
            info!(heir = %name, "abandons its hand-over: the heir did not answer");
            return pending().await;
        };
        ready?;
        if self.view.borrow().leads() {
            info!(heir = %name, "begins a hand-over");
            self.election_timer.borrow_mut().began_handing_over();
            self.raft().trigger().transfer_leader(heir).await.ok()?;
        } else {
            info!(heir = %name, "abandons its hand-over: it no longer leads");
        }
        while self.view.borrow().leader().is_none_or(|leader| leader == self.id()) {
            self.view_changed.notified().await;
        }
        self.transfer_ends.take();
        Some(())
    }

    pub(super) async fn stop_gracefully(self: Rc<Self>) {
        if let Some(heir) = self.longest_connected_voter().filter(|_| self.view.borrow().leads()) {
            // etcd waits for a request timeout, by when its service manager has run out of patience.
            let rules = &self.rules;
            let limit = if rules.as_etcd {
                rules.request_timeout - 2 * rules.heartbeat
            } else {
                2 * rules.election
            };
            if unless(C::sleep(limit), self.hand_over(heir)).await.is_none() {
                info!(heir = %self.name_of(heir), ?limit, "abandons its hand-over: it must stop");
            }
        }
        self.disk.sync().await;
        info!("exits: it was told to stop");
        self.exit(DownCause::Stopped);
    }

    fn longest_connected_voter(&self) -> Option<MemberId> {
        let (view, presence, now) = (self.view.borrow(), self.presence.borrow(), self.uptime());
        let connected =
            view.voters.iter().filter_map(|&id| Some((presence.connected_for(id, now)?, id)));
        connected.max().map(|(_, id)| id)
    }
}

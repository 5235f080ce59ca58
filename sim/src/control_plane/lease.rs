//! Kubernetes' leader election: a record in etcd that its holder must keep rewriting.

use std::rc::Rc;
use std::time::Duration;

use openraft::{AsyncRuntime, Instant};
use quorumlab_model::request::Answer;
use quorumlab_node::{ClientCall, Write};

use super::upstreams::Upstreams;
use crate::SimRuntime;
use crate::runtime::within;

type Moment = <SimRuntime as AsyncRuntime>::Instant;

#[derive(Clone, Copy)]
pub(super) struct Lease {
    pub key: &'static str,
    /// Others take over once the record has stood unchanged for this long.
    pub duration: Duration,
    /// The holder gives up if renewing takes this long.
    pub give_up_after: Duration,
    pub retry: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tenure {
    Renewed,
    Lost,
}

struct Candidate {
    lease: Lease,
    etcd: Rc<Upstreams>,
    /// The record as last read, and since when it has been so.
    seen: (Option<String>, Moment),
}

impl Lease {
    pub async fn compete(self, etcd: Rc<Upstreams>, notify: impl Fn(Tenure)) {
        let mut candidate = Candidate { lease: self, etcd, seen: (None, Moment::now()) };
        loop {
            candidate.acquire().await;
            loop {
                notify(Tenure::Renewed);
                SimRuntime::sleep(self.retry).await;
                if within(self.give_up_after, candidate.acquire()).await.is_none() {
                    break notify(Tenure::Lost);
                }
            }
        }
    }
}

impl Candidate {
    async fn acquire(&mut self) {
        // A request gets half the deadline, so that one lost request is not the end.
        let (patience, retry) = (self.lease.give_up_after / 2, self.lease.retry);
        while !within(patience, self.try_to_acquire()).await.unwrap_or(false) {
            SimRuntime::sleep(retry).await;
        }
    }

    async fn try_to_acquire(&mut self) -> bool {
        let read = ClientCall::Read { key: self.lease.key.into(), stale: false };
        let Answer::Read { value: record, .. } = self.etcd.forward(read).await else {
            return false;
        };
        if record != self.seen.0 {
            self.seen = (record.clone(), Moment::now());
        }
        let me = format!("{} ", self.etcd.rpc.socket.machine.0);
        let held_by_another = record.as_ref().is_some_and(|record| !record.starts_with(&me));
        if held_by_another && self.seen.1.elapsed() < self.lease.duration {
            return false;
        }
        let mut write = Write::new(self.lease.key, format!("{me}{:?}", Moment::now()), 0);
        write.only_if = Some(record);
        matches!(
            self.etcd.forward(ClientCall::Write(write)).await,
            Answer::Written { changed: true, .. }
        )
    }
}

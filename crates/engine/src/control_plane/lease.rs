//! Kubernetes' leader election: a record in etcd that its holder must keep rewriting.

use std::rc::Rc;
use std::time::Duration;

use openraft::{AsyncRuntime, Instant};
use quorumlab_model::request::Answer;
use quorumlab_node::{ClientCall, Write};
use rand::RngExt;

use super::etcd_client::EtcdClient;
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
    /// How long it leaves a lease that nobody has ever held to another.
    pub defers_for: Duration,
    /// Whether a holder that lost it comes back under a new name, and so waits like any other.
    pub forgets_itself: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tenure {
    Won,
    Renewed,
    Lost,
}

struct Candidate {
    lease: Lease,
    etcd: Rc<EtcdClient>,
    /// The record as last read, and since when it has been so.
    seen: (Option<String>, Moment),
    lives: u64,
}

impl Lease {
    pub async fn compete(self, etcd: Rc<EtcdClient>, notify: impl Fn(Tenure)) {
        let mut candidate = Candidate { lease: self, etcd, seen: (None, Moment::now()), lives: 0 };
        // Or the machine of etcd's first leader would win every lease.
        SimRuntime::sleep(self.retry.mul_f64(SimRuntime::thread_rng().random())).await;
        loop {
            candidate.acquire().await;
            notify(Tenure::Won);
            loop {
                SimRuntime::sleep(self.retry).await;
                if within(self.give_up_after, candidate.acquire()).await.is_none() {
                    if self.forgets_itself {
                        (candidate.lives, candidate.seen.1) = (candidate.lives + 1, Moment::now());
                    }
                    break notify(Tenure::Lost);
                }
                notify(Tenure::Renewed);
            }
        }
    }
}

impl Candidate {
    async fn acquire(&mut self) {
        while !self.try_to_acquire().await {
            SimRuntime::sleep(self.lease.retry).await;
        }
    }

    async fn try_to_acquire(&mut self) -> bool {
        // The holder first takes the record to be as it left it.
        if self.is_holder() && self.write().await {
            return true;
        }
        let read = ClientCall::Read { key: self.lease.key.into(), stale: false };
        let Some(Answer::Read { value: record, .. }) = self.ask(read).await else {
            return false;
        };
        if record != self.seen.0 {
            self.seen = (record, Moment::now());
        }
        let patience = match self.seen.0 {
            _ if self.is_holder() => Duration::ZERO,
            Some(_) => self.lease.duration,
            None => self.lease.defers_for,
        };
        self.seen.1.elapsed() >= patience && self.write().await
    }

    fn signature(&self) -> String {
        format!("{}.{} ", self.etcd.process.machine.0, self.lives)
    }

    fn is_holder(&self) -> bool {
        self.seen.0.as_ref().is_some_and(|record| record.starts_with(&self.signature()))
    }

    async fn write(&mut self) -> bool {
        let record = format!("{}{:?}", self.signature(), Moment::now());
        let mut write = Write::new(self.lease.key, record.clone(), 0);
        write.only_if = Some(self.seen.0.clone());
        let answer = self.ask(ClientCall::Write(write)).await;
        let is_written = matches!(answer, Some(Answer::Written { changed: true, .. }));
        if is_written {
            self.seen = (Some(record), Moment::now());
        }
        is_written
    }

    /// A request gets half the deadline, so that one lost request is not the end.
    async fn ask(&self, call: ClientCall) -> Option<Answer> {
        within(self.lease.give_up_after / 2, self.etcd.call(call)).await
    }
}

//! kube-controller-manager: its lease, and the controller that marks silent nodes NotReady.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::join_all;
use quorumlab_model::event::EventKind;
use quorumlab_model::kubernetes::{ApiClient, ApiReport};
use quorumlab_model::request::Answer;
use quorumlab_node::{Address, ClientCall, Write};

use super::connection::{now, sleep};
use super::etcd_client::EtcdClient;
use super::lease::{Lease, Tenure};
use crate::runtime::within;
use crate::world::World;

pub(super) const LEASE: Lease = Lease {
    key: "/leases/controllers",
    duration: Duration::from_secs(15),
    give_up_after: Duration::from_secs(10),
    retry: Duration::from_secs(2),
    defers_for: Duration::ZERO,
    forgets_itself: true,
};
const MONITOR_PERIOD: Duration = Duration::from_secs(5);

/// Stands for the Node objects, by the key of each one's lease.
pub(super) type Nodes = Rc<RefCell<BTreeMap<String, Rc<Node>>>>;

pub(super) struct Node {
    pub workers: Address,
    pub kubelet: ApiClient,
    pub is_ready: Cell<bool>,
}

pub(super) fn start(lease: Lease, etcd: Rc<EtcdClient>, nodes: Nodes, grace: Duration) {
    let process = etcd.process.clone();
    // The monitor lasts for as long as somebody holds this.
    let term = RefCell::new(None);
    process.clone().spawn(lease.compete(etcd.clone(), move |tenure| match tenure {
        Tenure::Won => {
            process.report(ApiReport::ControllersElected);
            let (alive, etcd, nodes) = (Rc::new(()), etcd.clone(), nodes.clone());
            let (is_alive, mut monitor) = (Rc::downgrade(&alive), Monitor::default());
            term.replace(Some(alive));
            process.spawn(async move {
                while is_alive.strong_count() > 0 {
                    monitor.look(&etcd, &nodes, grace).await;
                    sleep(MONITOR_PERIOD).await;
                }
            });
        }
        Tenure::Renewed => {}
        Tenure::Lost => {
            term.take();
            World::with(|world| {
                world.emit(EventKind::ControllersRestarted { node: world.name_of(process.machine) })
            });
        }
    }));
}

/// Each node's lease as last read, and since when it has been so. New controllers begin with none,
/// which gives every node the whole grace period again.
#[derive(Default)]
struct Monitor(BTreeMap<String, (String, Duration)>);

impl Monitor {
    async fn look(&mut self, etcd: &Rc<EtcdClient>, nodes: &Nodes, grace: Duration) {
        let nodes = nodes.borrow().clone();
        // The real one reads from a cache, which needs no quorum.
        let read = |key: &String| etcd.call(ClientCall::Read { key: key.clone(), stale: true });
        let leases = join_all(nodes.keys().map(|key| within(MONITOR_PERIOD, read(key)))).await;
        for ((key, node), lease) in nodes.into_iter().zip(leases) {
            let Some(Answer::Read { value: Some(lease), .. }) = lease else { continue };
            let seen = self.0.entry(key.clone()).or_insert_with(|| (lease.clone(), now()));
            let is_renewed = seen.0 != lease;
            if is_renewed {
                *seen = (lease, now());
            }
            let is_silent = now() >= seen.1 + grace;
            if (is_silent && node.is_ready.get()) || (is_renewed && !node.is_ready.get()) {
                etcd.process.spawn(mark(etcd.clone(), key, node, is_renewed));
            }
        }
    }
}

async fn mark(etcd: Rc<EtcdClient>, key: String, node: Rc<Node>, ready: bool) {
    let write = ClientCall::Write(Write::new(format!("{key}/ready"), ready.to_string(), 0));
    let answer = within(MONITOR_PERIOD, etcd.call(write)).await;
    if matches!(answer, Some(Answer::Written { .. })) && node.is_ready.replace(ready) != ready {
        let report = ApiReport::NodeMarked { kubelet: node.kubelet, ready };
        World::with(|world| {
            world.emit(EventKind::Api { node: world.name_of(node.workers), report })
        });
    }
}

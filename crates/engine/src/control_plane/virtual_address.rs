//! An address that belongs to whichever API server holds a lease.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use super::Listed;
use super::connection::{Connection, now};
use super::etcd_client::EtcdClient;
use super::lease::{Lease, Tenure};
use super::process::Question;
use crate::net::Socket;
use crate::runtime::within;

/// How often kube-vip sends a gratuitous ARP.
const ANNOUNCE_EVERY: Duration = Duration::from_secs(3);

/// The other two times follow the duration, as in kubespray's 5, 3, 1 and kube-vip's 15, 10, 2.
pub(super) fn lease(duration: Duration) -> Lease {
    let retry = (duration / 5).min(Duration::from_secs(2));
    let share = if duration > Duration::from_secs(5) { 2.0 / 3.0 } else { 0.6 };
    let give_up_after = duration.mul_f64(share);
    Lease {
        key: "/leases/vip",
        duration,
        give_up_after,
        retry,
        defers_for: Duration::ZERO,
        forgets_itself: false,
    }
}

/// It tells the workers when it wins the address, and again at some renewals.
pub(super) fn compete(lease: Lease, etcd: Rc<EtcdClient>, workers: Listed) -> Rc<Cell<bool>> {
    let (holds, process) = (Rc::new(Cell::new(false)), etcd.process.clone());
    let idle = Rc::<RefCell<BTreeMap<Socket, Rc<Connection>>>>::default();
    let has_address = holds.clone();
    let announced = Cell::new(Duration::ZERO);
    etcd.process.clone().spawn(lease.compete(etcd, move |tenure| {
        holds.set(tenure != Tenure::Lost);
        match tenure {
            Tenure::Lost => return,
            Tenure::Renewed if now() < announced.get() + ANNOUNCE_EVERY => return,
            Tenure::Won | Tenure::Renewed => announced.set(now()),
        }
        for &worker in workers.borrow().iter() {
            let connection = idle.borrow_mut().remove(&worker);
            let connection = connection.unwrap_or_else(|| Connection::new(&process, worker));
            let idle = idle.clone();
            process.spawn(async move {
                let patience = lease.give_up_after;
                if within(patience, connection.ask(Question::Announce)).await.flatten().is_some() {
                    idle.borrow_mut().insert(worker, connection);
                }
            });
        }
    }));
    has_address
}

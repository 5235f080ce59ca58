//! Every step, by what it works on. Commands follow etcd's source and each installer's.

mod alarms;
mod inspect;
mod joining;
mod membership;
mod new_machine;
mod planned;
mod refound;
mod service;
mod snapshots;

pub(super) const REACHABLE: &str = "each member that you can reach";
const REPEAT: &str = "If etcd refuses, wait ten seconds and paste it again.";

fn listed(names: &[quorumlab_model::Name]) -> String {
    names.iter().map(|name| &**name).collect::<Vec<_>>().join(", ")
}

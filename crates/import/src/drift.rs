//! Where two accounts of a cluster's membership differ.

use quorumlab_model::Topology;
use quorumlab_model::topology::NodeRole;

use crate::Warning;
use crate::address::Address;
use crate::reading::{Kind, Machine, Reading, Seat};

/// A topology's nodes in name order, as a file would give them.
pub fn machines_of(topology: &Topology) -> Vec<Machine> {
    let seats = [(NodeRole::Voter, Seat::Voter), (NodeRole::Learner, Seat::Learner)];
    let machines = topology.nodes.iter().map(|(name, node)| Machine {
        name: name.to_string(),
        addresses: node.address.as_deref().and_then(Address::parse).into_iter().collect(),
        seat: seats.iter().find(|(role, _)| node.roles.contains(role)).map(|&(_, seat)| seat),
        unstarted: !node.started,
        site: node.site.as_deref().map(String::from),
        ..Machine::default()
    });
    machines.collect()
}

/// Compares a reading with the account that is used. `twins` comes from `identify`.
pub fn between(
    used: &[Machine],
    used_file: &str,
    other: &Reading,
    twins: &[Option<usize>],
) -> Vec<Warning> {
    let other_file = &other.file;
    let mut differences = Vec::new();
    let mut theirs = vec![None; used.len()];
    for (machine, twin) in other.machines.iter().zip(twins) {
        match (twin, machine.seat) {
            (Some(twin), _) => theirs[*twin] = Some(machine),
            (None, Some(seat)) => {
                let (name, seat) = (&machine.name, seat.word());
                differences
                    .push(format!("{name} is a {seat} in {other_file}, but not in {used_file}"));
            }
            (None, None) => {}
        }
    }
    let knows_learners = matches!(other.kind, Kind::Members | Kind::Status);
    for (ours, theirs) in used.iter().zip(theirs) {
        let name = &ours.name;
        match (ours.seat, theirs.and_then(|machine| machine.seat)) {
            (Some(a), Some(b)) if a != b && (knows_learners || other.kind == Kind::Inventory) => {
                let (a, b) = (a.word(), b.word());
                differences
                    .push(format!("{name} is a {a} in {used_file}, but a {b} in {other_file}"));
            }
            // A status shows only who was asked, and a node list has no external etcd.
            (Some(seat), None) if !matches!(other.kind, Kind::Status | Kind::Nodes) => {
                let seat = seat.word();
                differences
                    .push(format!("{name} is a {seat} in {used_file}, but not in {other_file}"));
            }
            (None, Some(seat)) => {
                let seat = seat.word();
                differences
                    .push(format!("{name} is a {seat} in {other_file}, but not in {used_file}"));
            }
            _ => {}
        }
        if other.kind == Kind::Members && theirs.is_some_and(|m| m.unstarted) && !ours.unstarted {
            differences.push(format!(
                "{name} never started, says {other_file}; {used_file} has it running"
            ));
        }
        if let Some((a, b)) = ours.site.as_ref().zip(theirs.and_then(|m| m.site.as_ref()))
            && a != b
            && ours.seat.is_some()
        {
            differences
                .push(format!("{name} is in {a} in {used_file}, but in {b} in {other_file}"));
        }
    }
    differences.into_iter().map(|message| Warning::new("drift", message)).collect()
}

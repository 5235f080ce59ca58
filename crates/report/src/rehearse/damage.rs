//! What the map shows for a step.

use quorumlab_model::quorum::Failure;
use quorumlab_model::{Name, Topology};
use quorumlab_study::rehearse::Row;

use super::words::kind_and_name;
use crate::document::{Damage, Standing};

/// The membership after a step, less what one more failure takes.
pub fn damage(topology: &Topology, row: &Row, failure: Option<&Failure>) -> Damage {
    let mut damage = Damage::default();
    let mut dark: Vec<Name> = Vec::new();
    match failure {
        Some(Failure::Member(name)) => dark.push(name.clone()),
        Some(Failure::Link(name)) => damage.links.push(name.clone()),
        Some(Failure::Site(name)) => {
            dark = topology.nodes_in(name);
            damage.sites.push(name.clone());
        }
        Some(Failure::Domain(name)) => dark = topology.nodes_in(name),
        None => {}
    }
    for name in topology.members() {
        let (standing, words) = match (row.voters.contains(&name), row.learners.contains(&name)) {
            (false, false) => (Standing::Absent, "not a member"),
            _ if dark.contains(&name) => (Standing::Down, "lost next"),
            (true, _) => (Standing::Voter, "voter"),
            (false, true) => (Standing::Learner, "learner"),
        };
        damage.members.push((name, standing, words));
    }
    damage.caption = match failure.map(kind_and_name) {
        Some((kind, name)) => {
            format!("Losing {kind} {name} right after line {} stops writes", row.line)
        }
        None => format!("The membership after line {}", row.line),
    };
    damage
}

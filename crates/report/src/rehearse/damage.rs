//! What the map shows before the first step, and after each.

use quorumlab_model::quorum::Failure;
use quorumlab_model::{Name, Topology};
use quorumlab_study::rehearse::Row;

use super::words::kind_and_name;
use crate::document::{Damage, Standing};

/// `all` also has the machines that join later.
pub fn opening(first: &Topology, all: &Topology) -> Damage {
    let members = all.members().into_iter().map(|name| {
        let (standing, words) = match first.nodes.get(&name).filter(|node| node.is_member()) {
            None => (Standing::Absent, "not a member"),
            Some(node) if !node.started => (Standing::Down, "never started"),
            Some(_) if first.learners().contains(&name) => (Standing::Learner, "learner"),
            Some(_) => (Standing::Voter, "voter"),
        };
        (name, standing, words)
    });
    let caption = "The cluster before the first step".into();
    Damage { caption, members: members.collect(), ..Damage::default() }
}

/// The cluster as a step and those before it leave it, less what one more failure takes.
pub fn damage(topology: &Topology, row: &Row, failure: Option<&Failure>) -> Damage {
    let faults = &row.faults;
    let mut damage = Damage {
        sites: faults.dark_sites.clone(),
        links: faults.down.clone(),
        severed: faults.severed.clone(),
        ..Damage::default()
    };
    damage.sites.retain(|site| !topology.nodes_in(site).iter().any(|it| row.running.contains(it)));
    let mut lost: Vec<Name> = Vec::new();
    match failure {
        Some(Failure::Member(name)) => lost.push(name.clone()),
        Some(Failure::Link(name)) => damage.links.push(name.clone()),
        Some(Failure::Site(name)) => {
            lost = topology.nodes_in(name);
            damage.sites.push(name.clone());
        }
        Some(Failure::Domain(name)) => {
            lost = topology.nodes_in(name);
            let failing = topology.failing_with(name);
            let links = topology.links.iter();
            let taken =
                links.filter(|(_, link)| link.domains.iter().any(|it| failing.contains(it)));
            damage.links.extend(taken.map(|(name, _)| name.clone()));
        }
        None => {}
    }
    for name in topology.members() {
        let (standing, words) = match (row.voters.contains(&name), row.learners.contains(&name)) {
            (false, false) => (Standing::Absent, "not a member"),
            _ if faults.unpowered.contains(&name) => (Standing::Down, "no power"),
            _ if !row.running.contains(&name) => (Standing::Down, "not running"),
            _ if lost.contains(&name) => (Standing::Down, "lost next"),
            _ if faults.stalled.contains(&name) => (Standing::Down, "disk hung"),
            (true, _) => (Standing::Voter, "voter"),
            (false, true) => (Standing::Learner, "learner"),
        };
        damage.members.push((name, standing, words));
    }
    damage.caption = match failure.map(kind_and_name) {
        Some((kind, name)) => {
            format!("Losing {kind} {name} right after line {} stops writes", row.line)
        }
        None => format!("The cluster after line {}", row.line),
    };
    damage
}

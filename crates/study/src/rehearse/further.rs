//! Which one further failure, right after a step, would stop writes.

use std::collections::BTreeSet;

use quorumlab_judge::outcome::RunError;
use quorumlab_model::quorum::{Failure, possible_leaders};
use quorumlab_model::scenario::{Located, Step};
use quorumlab_model::{Name, Topology};
use rayon::prelude::*;

use super::trial::{Aftermath, Trials};
use super::{Hazard, Row, with_newcomers};
use crate::check::{Effect, Fault, Kind, failures};

/// Failures that do the same harm share a trial.
pub fn fatal(trials: &Trials<'_>, aftermath: &Aftermath) -> Result<Vec<Failure>, RunError> {
    let plan = trials.plan;
    let topology = with_newcomers(&plan.topology, &plan.scenario.steps[..=trials.index]);
    let members = [&aftermath.voters[..], &aftermath.learners].concat();
    let mut groups: Vec<(Effect, Vec<Fault>)> = Vec::new();
    for fault in candidates(&topology, &members) {
        let effect = harm(&topology, &members, &fault);
        match groups.iter_mut().find(|(known, _)| *known == effect) {
            Some((_, alike)) => alike.push(fault),
            None => groups.push((effect, vec![fault])),
        }
    }
    let stops: Vec<_> = groups.par_iter().map(|(_, it)| trials.stops_writes(&it[0])).collect();
    let mut fatal = Vec::new();
    for ((_, faults), stops) in groups.iter().zip(stops) {
        fatal.extend(if stops? { failures(faults) } else { Vec::new() });
    }
    Ok(fatal)
}

/// Each member, site and link, and each domain that one of those depends on.
fn candidates(topology: &Topology, members: &[Name]) -> Vec<Fault> {
    let of = |kind| move |name| Fault { kind, name };
    let of_members = members.iter().filter_map(|it| topology.nodes.get(it)).map(|it| &it.domains);
    let own = of_members.chain(topology.links.values().map(|link| &link.domains));
    let domains = BTreeSet::from_iter(own.flat_map(|own| topology.with_enclosing(own)));
    let domain = |name: Name| Fault { kind: Kind::Domain(topology.domains[&name].kind), name };
    (members.iter().cloned().map(of(Kind::Member)))
        .chain(topology.sites().into_iter().map(of(Kind::Site)))
        .chain(topology.effective_links().into_keys().map(of(Kind::Link)))
        .chain(domains.into_iter().map(domain))
        .collect()
}

/// What it does to the members, and to the routes between them.
fn harm(topology: &Topology, members: &[Name], fault: &Fault) -> Effect {
    let mut effect = Effect::of(topology, std::slice::from_ref(fault));
    let Effect { dark, isolated, confined, stalled, sites, links } = &mut effect;
    for nodes in [dark, isolated, confined, stalled] {
        nodes.retain(|node| members.contains(node));
    }
    let homes = members.iter().filter_map(|it| topology.nodes.get(it)?.site.as_ref());
    let homes = BTreeSet::from_iter(homes);
    let pairs = homes.iter().flat_map(|from| homes.iter().map(move |to| (from, to)));
    let routes = Vec::from_iter(pairs.filter_map(|(from, to)| topology.route(from, to)));
    sites.retain(|site| routes.iter().any(|route| route.through_sites.contains(site)));
    links.retain(|link| routes.iter().any(|route| route.links.contains(link)));
    effect
}

/// Whether the new members share a site or a domain as none of the old ones did.
pub fn weaker_layout(before: &Topology, steps: &[Located<Step>], last: &Row) -> Option<Hazard> {
    let is_whole = last.voters.iter().all(|it| last.running.contains(it)) && !last.writes_stop;
    if !is_whole || last.voters == before.voters() {
        return None;
    }
    let was_fatal =
        |fault: &Fault| possible_leaders(before, &failures(std::slice::from_ref(fault))).is_empty();
    let old = candidates(before, &before.members()).into_iter().filter(was_fatal);
    let old_kinds = BTreeSet::from_iter(old.map(|fault| fault.kind).chain([Kind::Member]));
    let mut faults = candidates(&with_newcomers(before, steps), &last.voters);
    faults.retain(|fault| {
        !old_kinds.contains(&fault.kind)
            && last.fatal.contains_key(&failures(std::slice::from_ref(fault))[0])
    });
    (!faults.is_empty()).then_some(Hazard::WeakerLayout { faults })
}

//! The cluster as it was understood, a line for each site, domain, link and disk.

use std::collections::BTreeSet;

use quorumlab_model::Name;
use quorumlab_model::topology::NodeRole;
use quorumlab_model::units::format_duration;
use quorumlab_study::subject::Subject;

use crate::document::{Block, Figure, Section};
use crate::names::ShortNames;
use crate::text::{count, list, some_of};

/// `lead` introduces the lines.
pub fn section(lead: String, subject: &Subject) -> Section {
    let map = Block::Figure(Figure::Map { topology: subject.topology.clone(), opening: None });
    let names = ShortNames::of(subject.topology.members());
    let lines = lines(subject).into_iter().map(|line| names.within(&line)).chain(names.note());
    Section::titled("Layout", [map, Block::paragraph(lead), Block::list(lines)])
}

fn lines(subject: &Subject) -> Vec<String> {
    let topology = &subject.topology;
    let placed = topology.sites().into_iter().map(Some);
    let has_unplaced =
        subject.workers.contains_key(&None) || topology.nodes.values().any(|it| it.site.is_none());
    let mut lines: Vec<_> =
        placed.chain(has_unplaced.then_some(None)).map(|it| site(subject, it)).collect();

    for (name, domain) in &topology.domains {
        let failing: BTreeSet<_> = topology.failing_with(name);
        let links = topology
            .links
            .iter()
            .filter(|(_, it)| it.domains.iter().any(|it| failing.contains(it)));
        let nodes = topology.nodes_in(name).into_iter().map(|it| it.to_string());
        let within = if domain.within.is_empty() {
            String::new()
        } else {
            format!(" (within {})", list(&domain.within))
        };
        let held = some_of(nodes.chain(links.map(|(name, _)| format!("link {name}"))));
        lines.push(format!("{} {name}{within}: {held}", domain.kind));
    }
    for (name, link) in topology.effective_links() {
        let [one, other] = &link.between;
        let mut parts = vec![format!(
            "{} round trip",
            format_duration(link.rtt.unwrap_or(subject.settings.rtt))
        )];
        parts.extend(link.jitter.map(|it| format!("{} jitter", format_duration(it))));
        parts.extend(link.loss.map(|it| format!("{it} loss")));
        parts.extend(link.bandwidth.map(|it| it.to_string()));
        lines.push(format!("link {name}: {one} to {other}, {}", list(parts)));
    }
    for (name, node) in topology.nodes.iter().filter(|(_, node)| node.is_member()) {
        let fsync = node.fsync.map(|it| format!("{} fsync", format_duration(it)));
        let spikes = node.spikes.map(|it| format!("spikes of {it}"));
        let parts: Vec<_> = fsync.into_iter().chain(spikes).collect();
        lines.extend((!parts.is_empty()).then(|| format!("disk of {name}: {}", list(parts))));
    }
    lines.extend(topology.balancer.iter().map(|balancer| {
        let site = balancer.site.iter().map(|site| format!(" in {site}")).collect::<String>();
        let check =
            balancer.check.iter().map(|it| format!(", health check {it}")).collect::<String>();
        let closes = if balancer.close_sessions { ", closes sessions" } else { "" };
        format!("balancer: {}{site}{check}{closes}", balancer.kind)
    }));
    lines
}

fn site(subject: &Subject, site: Option<Name>) -> String {
    let with = |role, label: &str| {
        let here = subject
            .topology
            .nodes
            .iter()
            .filter(|(_, it)| it.site == site && it.roles.contains(&role));
        let names: Vec<_> = here
            .map(|(name, node)| match node.started || role == NodeRole::Api {
                true => name.to_string(),
                false => format!("{name} (never started)"),
            })
            .collect();
        let plural = if names.len() == 1 { "" } else { "s" };
        (!names.is_empty()).then(|| format!("{label}{plural} {}", list(names)))
    };
    let workers = subject.workers.get(&site).map(|workers| count(workers, "worker"));
    let parts = [
        with(NodeRole::Voter, "voter"),
        with(NodeRole::Learner, "learner"),
        with(NodeRole::Api, "API server"),
        workers,
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    let held =
        if parts.is_empty() { "no member, API server or worker".into() } else { parts.join("; ") };
    format!("{}: {held}", site.map_or("unknown site".into(), |site| format!("site {site}")))
}

//! One topology that holds the machines of both the cluster and its target.

use std::slice;

use quorumlab_model::quorum::possible_leaders;
use quorumlab_model::topology::{Link, Node, NodeRole};
use quorumlab_model::{InputError, Name, Setting, Topology};

use super::check_size;
use crate::check::{Fault, Warning, failures};
use crate::subject::Subject;

pub struct Merged {
    pub start: Subject,
    /// Every machine that is a member of either is a running voter here.
    pub all: Subject,
    pub voters: Vec<Name>,
    pub learners: Vec<Name>,
    pub assumptions: Vec<String>,
    pub warnings: Vec<Warning>,
}

pub fn merge(
    cluster: &Topology,
    target: &Topology,
    flags: &[Setting],
) -> Result<Merged, InputError> {
    target.validate()?;
    check_size(target)?;
    let mut whole = cluster.clone();
    for (name, domain) in &target.domains {
        if whole.domains.entry(name.clone()).or_insert_with(|| domain.clone()) != domain {
            let message = format!("the two topologies describe the domain `{name}` differently");
            return Err(
                InputError::new(message).with_help("give it the same `kind` and `within` in both")
            );
        }
    }
    let mut assumptions = Vec::new();
    for (name, node) in
        target.nodes.iter().filter(|(it, node)| node.is_member() || cluster.nodes.contains_key(*it))
    {
        let old = whole.nodes.get(name);
        let merged = old.map_or(Ok(node.clone()), |old| one_machine(name, old, node, target))?;
        if node.is_member() && merged.domains.len() > node.domains.len() {
            let domains = merged.domains.join(", ");
            assumptions
                .push(format!("{name} stays in {domains}, though the target does not say so"));
        }
        whole.nodes.insert(name.clone(), merged);
    }
    merge_links(&mut whole, cluster, target);
    for node in whole.nodes.values_mut() {
        node.holds.clear();
        if node.is_member() {
            node.roles.retain(|role| matches!(role, NodeRole::Api | NodeRole::Worker));
            node.roles.insert(NodeRole::Voter);
            node.started = true;
        }
    }
    let mut all = Subject::new(&whole, flags)?;
    assumptions.extend(place_joiners(&mut all, cluster, target)?);
    if target.settings.iter().any(|setting| !cluster.settings.contains(setting)) {
        assumptions
            .push("the settings stay the cluster's, and the target's are not applied".into());
    }

    let mut start = all.clone();
    for (name, node) in &mut start.topology.nodes {
        let old = cluster.nodes.get(name);
        node.roles = old.map_or([NodeRole::Spare].into(), |old| old.roles.clone());
        node.started = old.is_none_or(|old| old.started);
    }
    let warnings = Vec::from_iter(kept_links(&whole, &Subject::new(target, flags)?));
    let (voters, learners) = (target.voters(), target.learners());
    Ok(Merged { start, all, voters, learners, assumptions, warnings })
}

/// Each may know something that the other does not, but they must not disagree.
fn one_machine(name: &Name, old: &Node, new: &Node, target: &Topology) -> Result<Node, InputError> {
    let differs = |what: &str| {
        let message =
            format!("`{name}` is one machine, but the two topologies give it different {what}");
        Err(InputError::new(message)
            .with_help("a machine that takes its place needs a name of its own"))
    };
    if old.site.is_some() && new.site.is_some() && old.site != new.site {
        return differs("sites");
    }
    let is_within = |some: &[Name], all: &[Name]| some.iter().all(|it| all.contains(it));
    let has_left = |it: &Name| {
        target.domains.contains_key(it)
            && !target.with_enclosing(&new.domains).any(|own| own == *it)
    };
    let domains = match (&old.domains, &new.domains) {
        (old, _) if old.iter().any(has_left) => return differs("domains"),
        (old, new) if is_within(new, old) => old,
        (old, new) if is_within(old, new) => new,
        _ => return differs("domains"),
    };
    let mut roles = &old.roles | &new.roles;
    roles.retain(|role| *role != NodeRole::Spare || old.roles == new.roles);
    Ok(Node {
        site: old.site.clone().or(new.site.clone()),
        domains: domains.clone(),
        address: old.address.clone().or(new.address.clone()),
        fsync: old.fsync.or(new.fsync),
        spikes: old.spikes.or(new.spikes),
        roles,
        ..old.clone()
    })
}

/// A link that is written down beats a default one. One that both have gets the worse of each.
fn merge_links(whole: &mut Topology, cluster: &Topology, target: &Topology) {
    if cluster.links.is_empty() && target.links.is_empty() {
        return;
    }
    let more = target
        .links
        .clone()
        .into_iter()
        .chain(cluster.effective_links())
        .chain(target.effective_links());
    for (name, link) in more {
        if let Some(known) = whole.links.values_mut().find(|known| has_same_ends(known, &link)) {
            worsen(known, link);
        } else {
            let numbered = (2..).map(|number| Name::from(format!("{name}-{number}")));
            let mut names = [name.clone()].into_iter().chain(numbered);
            let free =
                names.find(|it| !whole.links.contains_key(it)).expect("there is no end of numbers");
            whole.links.insert(free, link);
        }
    }
    // The target's workers are left out, and one may have been all that stood in its site.
    for (name, node) in &target.nodes {
        let is_empty = |site: &Name| whole.nodes.values().all(|it| it.site.as_ref() != Some(site));
        if !node.is_member() && node.site.as_ref().is_some_and(is_empty) {
            whole.nodes.insert(name.clone(), node.clone());
        }
    }
}

fn has_same_ends(one: &Link, other: &Link) -> bool {
    one.between.iter().all(|site| other.between.contains(site))
}

fn worsen(link: &mut Link, other: Link) {
    link.rtt = link.rtt.max(other.rtt);
    link.jitter = link.jitter.max(other.jitter);
    link.loss = link.loss.max(other.loss);
    link.bandwidth = link.bandwidth.into_iter().chain(other.bandwidth).min();
    let more = Vec::from_iter(other.domains.into_iter().filter(|it| !link.domains.contains(it)));
    link.domains.extend(more);
}

/// The last step is rehearsed with the links of both, so it may survive what the target does not.
fn kept_links(whole: &Topology, target: &Subject) -> Option<Warning> {
    let (wanted, sites) = (target.topology.effective_links(), target.topology.sites());
    let mut kept = whole.effective_links();
    kept.retain(|_, link| !wanted.values().any(|it| has_same_ends(it, link)));
    let mut fatal = Fault::all(target);
    fatal
        .retain(|it| possible_leaders(&target.topology, &failures(slice::from_ref(it))).is_empty());
    let touches = |link: &Link| link.between.iter().filter(|it| sites.contains(it)).count();
    // A site that hangs on one link alone gives the others no further way to each other.
    let is_a_way = kept.values().map(touches).sum::<usize>() > 1;
    (is_a_way && !fatal.is_empty()).then(|| Warning {
        code: "kept-links",
        message: format!(
            "the table counts on {} to the end, which the target does not have. By arithmetic, \
             the target itself stops with the loss of {}",
            Vec::from_iter(kept.into_keys()).join(", "),
            Vec::from_iter(fatal.iter().map(Fault::to_string)).join(" or ")
        ),
    })
}

/// A member joins in a site, so machines of unknown site need one to stand in.
fn place_joiners(
    all: &mut Subject,
    cluster: &Topology,
    target: &Topology,
) -> Result<Option<String>, InputError> {
    let stays = |name: &Name| {
        cluster
            .nodes
            .get(name)
            .is_some_and(|old| old.roles == target.nodes[name].roles && old.started)
    };
    let Some(joiner) =
        target.members().into_iter().find(|it| !stays(it) && all.site_of(it).is_none())
    else {
        return Ok(None);
    };
    if !all.topology.sites().is_empty() {
        let error =
            InputError::new(format!("the site of `{joiner}`, which is to join, is unknown"));
        return Err(error.with_help("give it in the target, or with --site NAME=PATTERN"));
    }
    let site = all.unused_name("unknown");
    all.topology.nodes.values_mut().for_each(|node| node.site = Some(site.clone()));
    Ok(Some(format!("no site is given, so all machines are taken to stand in one, named {site}")))
}

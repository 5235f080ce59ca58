//! Quorum arithmetic: what ought to survive a failure. Nodes never see it, and no verdict of a run
//! rests on it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::topology::{DomainKind, Node};
use crate::{Name, Topology};

/// The smallest majority of the voters.
pub fn quorum(voters: usize) -> usize {
    voters / 2 + 1
}

/// How many voters can be lost with a quorum left.
pub fn tolerated_failures(voters: usize) -> usize {
    voters.saturating_sub(quorum(voters))
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failure {
    Member(Name),
    Site(Name),
    Link(Name),
    Domain(Name),
}

/// The working voters, grouped by who reaches whom, directly or through other voters. The largest
/// group comes first. A voter that never started or whose disk is stalled is in none.
pub fn voter_groups(topology: &Topology, failures: &[Failure]) -> Vec<Vec<Name>> {
    let damage = Damage::new(topology, failures);
    let mut groups: Vec<Vec<Name>> = Vec::new();
    for voter in damage.working_voters() {
        let (joined, apart): (Vec<_>, _) = groups
            .into_iter()
            .partition(|group| group.iter().any(|other| damage.reaches(&voter, other)));
        let mut merged = joined.concat();
        merged.push(voter);
        merged.sort();
        groups = apart;
        groups.push(merged);
    }
    groups.sort_by_key(|group| (Reverse(group.len()), group[0].clone()));
    groups
}

/// The size of the largest of the [`voter_groups`].
pub fn voters_left(topology: &Topology, failures: &[Failure]) -> usize {
    voter_groups(topology, failures).first().map_or(0, Vec::len)
}

/// The voters that reach a quorum themselves. Members relay nothing for each other, so a large
/// enough group may still have none.
pub fn possible_leaders(topology: &Topology, failures: &[Failure]) -> Vec<Name> {
    let damage = Damage::new(topology, failures);
    let working = damage.working_voters();
    let needed = quorum(topology.voters().len());
    let reached = |voter: &Name| working.iter().filter(|it| damage.reaches(voter, it)).count();
    working.iter().filter(|voter| reached(voter) >= needed).cloned().collect()
}

/// Who reaches whom among up to 64 nodes, with a bit for each. One that does not work reaches
/// nobody. It answers for any set of voters among them, quickly enough for a search.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Contacts(Vec<u64>);

impl Contacts {
    pub fn of(topology: &Topology, nodes: &[Name], failures: &[Failure]) -> Self {
        let damage = Damage::new(topology, failures);
        let reached = |from| {
            let is_reached =
                |to| damage.works(from) && damage.works(to) && damage.reaches(from, to);
            nodes.iter().rev().fold(0, |bits, to| bits << 1 | u64::from(is_reached(to)))
        };
        Self(nodes.iter().map(reached).collect())
    }

    /// With the failures of both. Routes never change, so harm only adds up.
    pub fn and(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(one, other)| one & other).collect())
    }

    /// As [`possible_leaders`], if these were the voters.
    pub fn leaders(&self, voters: u64) -> u64 {
        let needed = quorum(voters.count_ones() as usize);
        let can_lead = |reached: &u64| (reached & voters).count_ones() as usize >= needed;
        voters & self.0.iter().rev().fold(0, |bits, it| bits << 1 | u64::from(can_lead(it)))
    }
}

struct Damage<'a> {
    topology: &'a Topology,
    failures: &'a [Failure],
    /// The failed domains, with those within them.
    domains: BTreeSet<Name>,
}

impl<'a> Damage<'a> {
    fn new(topology: &'a Topology, failures: &'a [Failure]) -> Self {
        let domains = failures.iter().flat_map(|failure| match failure {
            Failure::Domain(name) => topology.failing_with(name),
            _ => BTreeSet::new(),
        });
        Self { topology, failures, domains: domains.collect() }
    }

    fn working_voters(&self) -> Vec<Name> {
        self.topology.voters().into_iter().filter(|name| self.works(name)).collect()
    }

    fn works(&self, name: &Name) -> bool {
        use DomainKind::{Host, Power, Rack, Storage};
        let node = &self.topology.nodes[name];
        node.started
            && !self.failures.contains(&Failure::Member(name.clone()))
            && !node.site.as_ref().is_some_and(|site| self.site_is_down(site))
            && !self.suffers(node, &[Host, Rack, Power, Storage])
    }

    fn reaches(&self, from: &Name, to: &Name) -> bool {
        use DomainKind::{Carrier, Nat, Switch, Vpn};
        if from == to {
            return true;
        }
        let [a, b] = [from, to].map(|name| &self.topology.nodes[name]);
        let cut_by: &[_] = if a.site == b.site { &[Switch] } else { &[Switch, Nat, Vpn, Carrier] };
        if self.suffers(a, cut_by) || self.suffers(b, cut_by) {
            return false;
        }
        let (Some(a), Some(b)) = (&a.site, &b.site) else {
            return true;
        };
        self.topology.route(a, b).is_some_and(|route| {
            !route.links.iter().any(|link| self.link_is_down(link))
                && !route.through_sites.iter().any(|site| self.site_is_down(site))
        })
    }

    fn suffers(&self, node: &Node, kinds: &[DomainKind]) -> bool {
        let mut failed = node.domains.iter().filter(|name| self.domains.contains(*name));
        failed.any(|name| kinds.contains(&self.topology.domains[name].kind))
    }

    fn site_is_down(&self, site: &Name) -> bool {
        self.failures.contains(&Failure::Site(site.clone()))
    }

    fn link_is_down(&self, name: &Name) -> bool {
        let mut domains = self.topology.links.get(name).into_iter().flat_map(|link| &link.domains);
        self.failures.contains(&Failure::Link(name.clone()))
            || domains.any(|domain| self.domains.contains(domain))
    }
}

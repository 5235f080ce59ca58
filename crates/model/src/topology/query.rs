//! Who is where. Every list is sorted by name.

use std::collections::BTreeSet;

use super::{Node, NodeRole, Topology};
use crate::Name;

impl Topology {
    /// Every site that is named, including one that only routes or holds the balancer.
    pub fn sites(&self) -> Vec<Name> {
        let of_nodes = self.nodes.values().filter_map(|node| node.site.as_ref());
        let sites: BTreeSet<_> = of_nodes.chain(self.sites_of_network()).collect();
        sites.into_iter().cloned().collect()
    }

    /// Whether there is a virtual address, and it is not confined to another site.
    pub fn may_hold_address(&self, node: &super::Node) -> bool {
        let is_vip = |it: &&super::Balancer| it.kind == super::BalancerKind::Vip;
        self.balancer.iter().filter(is_vip).any(|it| it.site.is_none() || it.site == node.site)
    }

    /// The ends of each link and the balancer's site, as often as they are named.
    pub(super) fn sites_of_network(&self) -> impl Iterator<Item = &Name> {
        let ends = self.links.values().flat_map(|link| &link.between);
        ends.chain(self.balancer.iter().flat_map(|balancer| &balancer.site))
    }

    pub fn voters(&self) -> Vec<Name> {
        self.nodes_where(|node| node.roles.contains(&NodeRole::Voter))
    }

    pub fn learners(&self) -> Vec<Name> {
        self.nodes_where(|node| node.roles.contains(&NodeRole::Learner))
    }

    /// Voters and learners.
    pub fn members(&self) -> Vec<Name> {
        self.nodes_where(Node::is_member)
    }

    /// The domain and all that are within it, however deeply. Empty if there is no such domain.
    pub fn failing_with(&self, domain: &str) -> BTreeSet<Name> {
        let mut failing: BTreeSet<Name> =
            self.domains.get_key_value(domain).map(|(name, _)| name.clone()).into_iter().collect();
        let mut settled = 0;
        while settled < failing.len() {
            settled = failing.len();
            for (name, domain) in &self.domains {
                if domain.within.iter().any(|outer| failing.contains(outer)) {
                    failing.insert(name.clone());
                }
            }
        }
        failing
    }

    /// The nodes of a site, or of a domain and the domains within it.
    pub fn nodes_in(&self, site_or_domain: &str) -> Vec<Name> {
        let domains = self.failing_with(site_or_domain);
        self.nodes_where(|node| {
            node.site.as_deref() == Some(site_or_domain)
                || node.domains.iter().any(|domain| domains.contains(domain))
        })
    }

    /// The domains, then those that they are within, however deeply.
    pub fn with_enclosing(&self, own: &[Name]) -> impl Iterator<Item = Name> + use<> {
        let (mut all, mut seen) = (own.to_vec(), own.iter().collect::<BTreeSet<_>>());
        let mut next = 0;
        while let Some(domain) = all.get(next).and_then(|name| self.domains.get(name)) {
            all.extend(domain.within.iter().filter(|outer| seen.insert(outer)).cloned());
            next += 1;
        }
        all.into_iter()
    }

    pub(super) fn nodes_where(&self, wanted: impl Fn(&Node) -> bool) -> Vec<Name> {
        self.nodes.iter().filter(|(_, node)| wanted(node)).map(|(name, _)| name.clone()).collect()
    }
}

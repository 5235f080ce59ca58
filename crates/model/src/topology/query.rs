//! Who is where. Every list is sorted by name.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{Node, NodeRole, Path, Topology};
use crate::units::format_duration;
use crate::{Name, Settings};

impl Topology {
    /// `[2, 1]` gives `a1` and `a2` in site `a`, and `b1` in site `b`.
    pub fn shorthand(voters_by_site: &[usize]) -> Self {
        let mut topology = Self::default();
        for (index, &voters) in voters_by_site.iter().enumerate() {
            let site = Name::from(site_letters(index));
            for number in 1..=voters {
                let node = Node { site: Some(site.clone()), ..Node::default() };
                topology.nodes.insert(format!("{site}{number}").into(), node);
            }
        }
        topology
    }

    /// Every site that is named, including one that only routes or holds the balancer.
    pub fn sites(&self) -> Vec<Name> {
        let of_nodes = self.nodes.values().filter_map(|node| node.site.as_ref());
        let sites: BTreeSet<_> = of_nodes.chain(self.sites_of_network()).collect();
        sites.into_iter().cloned().collect()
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

    /// What a run takes for granted because the topology does not say.
    pub fn assumptions(&self, settings: &Settings) -> Vec<String> {
        let mut assumptions = Vec::new();
        let mut assume = |time: Duration, what: &str| {
            let time = format_duration(time);
            let (number, unit) = time.split_at(time.find(char::is_alphabetic).unwrap_or(0));
            assumptions.push(format!("{number} {unit} {what}"));
        };
        let places: BTreeSet<_> = self.nodes.values().map(|node| &node.site).collect();
        if places.len() < self.nodes.len() {
            assume(Path::LOCAL.rtt, "round trip inside a site");
        }
        let unplaced = self.nodes_where(|node| node.site.is_none());
        let links = self.effective_links();
        if links.values().any(|link| link.rtt.is_none())
            || (!unplaced.is_empty() && places.len() > 1)
        {
            assume(settings.rtt, "round trip between sites");
        }
        if self.nodes.values().any(|node| node.is_member() && node.fsync.is_none()) {
            assume(settings.fsync, "fsync");
        }
        if settings.data.bytes > 0 && links.values().any(|link| link.bandwidth.is_none()) {
            assumptions.push(format!("{} between sites", Path::LOCAL.bandwidth));
        }
        if !unplaced.is_empty() {
            let count = unplaced.len();
            let nodes = if count > 5 { format!("{count} nodes") } else { unplaced.join(", ") };
            assumptions.push(format!("the site of {nodes} is unknown, and taken to be one place"));
        }
        assumptions
    }

    fn nodes_where(&self, wanted: impl Fn(&Node) -> bool) -> Vec<Name> {
        self.nodes.iter().filter(|(_, node)| wanted(node)).map(|(name, _)| name.clone()).collect()
    }
}

/// `a` to `z`, then `aa`, `ab` and so on.
fn site_letters(index: usize) -> String {
    let mut letters = if index < 26 { String::new() } else { site_letters(index / 26 - 1) };
    letters.push(char::from(b'a' + (index % 26) as u8));
    letters
}

//! How packets get from one site to another.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::{Link, Path, Topology};
use crate::{Name, Settings};

/// A chain of links. It is lost with any of them, and with any site on the way.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Route {
    /// In the order in which they are crossed.
    pub links: Vec<Name>,
    /// The sites between the two ends.
    pub through_sites: Vec<Name>,
}

pub(crate) fn default_link_name(a: &str, b: &str) -> Name {
    format!("{}-{}", a.min(b), a.max(b)).into()
}

impl Link {
    /// A link about which nothing but its ends is known.
    pub fn between(a: Name, b: Name) -> Self {
        Self {
            between: [a, b],
            rtt: None,
            jitter: None,
            loss: None,
            bandwidth: None,
            domains: Vec::new(),
        }
    }
}

impl Topology {
    /// The links that were written down or, with none, one named `a-b` for each pair of sites.
    pub fn effective_links(&self) -> BTreeMap<Name, Link> {
        if !self.links.is_empty() {
            return self.links.clone();
        }
        let sites = self.sites();
        let mut links = BTreeMap::new();
        for (index, a) in sites.iter().enumerate() {
            for b in &sites[index + 1..] {
                links.insert(default_link_name(a, b), Link::between(a.clone(), b.clone()));
            }
        }
        links
    }

    /// The chain with the fewest links; among those the quickest, then the first by name. It is
    /// the same chain in both directions, and empty within a site. With no written links, even a
    /// site that the topology does not name has its default link.
    pub fn route(&self, from: &str, to: &str) -> Option<Route> {
        if from == to {
            return Some(Route::default());
        }
        if self.links.is_empty() {
            return Some(Route { links: vec![default_link_name(from, to)], ..Route::default() });
        }
        let mut route = self.shortest_chain(from.min(to), from.max(to))?;
        if from > to {
            route.links.reverse();
            route.through_sites.reverse();
        }
        Some(route)
    }

    fn shortest_chain(&self, from: &str, to: &str) -> Option<Route> {
        let default_rtt = Settings::default().rtt;
        let mut visited = BTreeSet::new();
        let mut frontier = BTreeSet::from([(0, Duration::ZERO, Route::default(), from)]);
        while let Some((hops, rtt, mut route, site)) = frontier.pop_first() {
            if site == to {
                return Some(route);
            }
            if !visited.insert(site) {
                continue;
            }
            if site != from {
                route.through_sites.push(site.into());
            }
            for (name, link) in &self.links {
                let Some(near) = link.between.iter().position(|end| **end == *site) else {
                    continue;
                };
                let far = &*link.between[1 - near];
                if !visited.contains(far) {
                    let mut longer = route.clone();
                    longer.links.push(name.clone());
                    frontier.insert((hops + 1, rtt + link.rtt.unwrap_or(default_rtt), longer, far));
                }
            }
        }
        None
    }

    /// What packets meet between two sites, or `None` where no chain joins them. Nodes of unknown
    /// site stand together, a default link away from every other.
    pub fn site_path(
        &self,
        settings: &Settings,
        from: Option<&Name>,
        to: Option<&Name>,
    ) -> Option<Path> {
        if from == to {
            return Some(Path { rtt: settings.local_rtt, ..Path::LOCAL });
        }
        let default = Path { rtt: settings.rtt, ..Path::LOCAL };
        let (Some(from), Some(to)) = (from, to) else {
            return Some(default);
        };
        let hop = |name: &Name| {
            self.links.get(name).map_or(default, |link| Path {
                rtt: link.rtt.unwrap_or(default.rtt),
                jitter: link.jitter.unwrap_or(default.jitter),
                loss: link.loss.unwrap_or(default.loss),
                bandwidth: link.bandwidth.unwrap_or(default.bandwidth),
                ..default
            })
        };
        self.route(from, to)?.links.iter().map(hop).reduce(followed_by)
    }
}

fn followed_by(first: Path, second: Path) -> Path {
    let mut loss = first.loss;
    let surviving = u64::from(1_000_000_u32.saturating_sub(loss.per_million));
    loss.per_million += (surviving * u64::from(second.loss.per_million) / 1_000_000) as u32;
    Path {
        rtt: first.rtt + second.rtt,
        jitter: first.jitter + second.jitter,
        loss,
        bandwidth: first.bandwidth.min(second.bandwidth),
        ..first
    }
}

//! A topology, as the map draws it.

use quorumlab_model::scenario::Target;
use quorumlab_model::topology::Node;
use quorumlab_model::{Name, Settings, Topology};
use quorumlab_report::document::millis;
use serde::Serialize;

#[derive(Serialize)]
pub struct Layout {
    sites: Vec<Site>,
    pub links: Vec<Link>,
    pub members: Vec<PlacedMember>,
    /// The links crossed from each site to each other, where a chain joins them.
    routes: Vec<Vec<Option<Vec<usize>>>>,
}

#[derive(Serialize)]
struct Site {
    name: Option<Name>,
    word: String,
    other_machines: usize,
}

#[derive(Serialize)]
pub struct Link {
    pub name: Name,
    word: Option<String>,
    between: [usize; 2],
    rtt: f64,
    pub domains: Vec<Name>,
}

#[derive(Serialize)]
pub struct PlacedMember {
    pub name: Name,
    site: usize,
    domains: Vec<Name>,
}

/// A name as a script must spell it.
pub fn word(name: &Name) -> String {
    Target::Named(name.clone()).to_string()
}

impl Layout {
    pub fn new(topology: &Topology, settings: &Settings) -> Self {
        let unplaced = |node: &Node| node.is_member() && node.site.is_none();
        let unknown = topology.nodes.values().any(unplaced).then_some(None);
        let places: Vec<_> = topology.sites().into_iter().map(Some).chain(unknown).collect();
        let place = |site: Option<&Name>| {
            places.iter().position(|it| it.as_ref() == site).expect("every site is listed")
        };

        let sites = places.iter().map(|name| {
            let here = topology.nodes.iter().filter(|(_, node)| node.site == *name);
            let (members, others): (Vec<_>, Vec<_>) = here.partition(|(_, node)| node.is_member());
            let listed =
                || members.iter().map(|(name, _)| word(name)).collect::<Vec<_>>().join(",");
            let word = name.as_ref().map_or_else(listed, word);
            Site { name: name.clone(), word, other_machines: others.len() }
        });
        let links: Vec<_> = (topology.effective_links().into_iter())
            .map(|(name, link)| Link {
                word: topology.links.contains_key(&name).then(|| word(&name)),
                name,
                between: link.between.each_ref().map(|site| place(Some(site))),
                rtt: millis(link.rtt.unwrap_or(settings.rtt)),
                domains: link.domains,
            })
            .collect();
        let members = topology.nodes.iter().filter(|(_, node)| node.is_member());
        let members = members.map(|(name, node)| PlacedMember {
            name: name.clone(),
            site: place(node.site.as_ref()),
            domains: topology.with_enclosing(&node.domains).collect(),
        });
        let route = |from: &Option<Name>, to: &Option<Name>| {
            let Some((from, to)) = from.as_ref().zip(to.as_ref()) else { return Some(Vec::new()) };
            let crossed = topology.route(from, to)?.links;
            crossed.iter().map(|name| links.iter().position(|link| link.name == *name)).collect()
        };
        let routes = places.iter().map(|from| places.iter().map(|to| route(from, to)).collect());
        Self { sites: sites.collect(), members: members.collect(), routes: routes.collect(), links }
    }
}

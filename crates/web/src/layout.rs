//! A topology, as the map draws it.

use std::collections::BTreeSet;

use quorumlab_model::scenario::Target;
use quorumlab_model::topology::Node;
use quorumlab_model::units::Share;
use quorumlab_model::{Name, Settings, Topology};
use quorumlab_report::document::millis;
use quorumlab_report::names::ShortNames;
use serde::Serialize;

#[derive(Serialize)]
pub struct Layout {
    sites: Vec<Site>,
    links: Vec<Link>,
    pub members: Vec<PlacedMember>,
    /// Those that a member or a link depends on.
    domains: Vec<Domain>,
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
struct Link {
    name: Name,
    word: String,
    /// Whether the topology writes it down.
    declared: bool,
    between: [usize; 2],
    rtt: f64,
    /// In percent.
    loss: f64,
    domains: Vec<Name>,
}

#[derive(Serialize)]
pub struct PlacedMember {
    pub name: Name,
    word: String,
    /// Short enough for its card, and no other member's.
    label: String,
    site: usize,
    domains: Vec<Name>,
}

#[derive(Serialize)]
struct Domain {
    name: Name,
    word: String,
    kind: &'static str,
}

/// The most characters that a card has room for.
const LABEL: usize = 20;

pub fn percent(share: Share) -> f64 {
    f64::from(share.per_million) / 1e4
}

/// One that is still too long loses its middle, and ends in its number if that makes two alike.
fn labels(members: &[Name]) -> Vec<String> {
    let names = ShortNames::of(members.iter().cloned());
    let clipped = members.iter().map(|name| match Vec::from_iter(names.get(name).chars()) {
        all if all.len() <= LABEL => String::from_iter(all),
        all => all[..8].iter().chain(&['…']).chain(&all[all.len() - 8..]).collect(),
    });
    let clipped = Vec::from_iter(clipped);
    let distinct = clipped.iter().zip(1..).map(|(label, number)| {
        let is_alone = clipped.iter().filter(|other| *other == label).count() == 1;
        if is_alone { label.clone() } else { format!("{label}#{number}") }
    });
    distinct.collect()
}

/// A name as a script must spell it.
fn word(name: &Name) -> String {
    Target::Named(name.clone()).to_string()
}

impl Layout {
    /// A member's place in `members`.
    pub fn number(&self, name: &Name) -> Option<usize> {
        self.members.binary_search_by(|member| member.name.cmp(name)).ok()
    }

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
                word: word(&name),
                declared: topology.links.contains_key(&name),
                name,
                between: link.between.each_ref().map(|site| place(Some(site))),
                rtt: millis(link.rtt.unwrap_or(settings.rtt)),
                loss: link.loss.map_or(0.0, percent),
                domains: topology.with_enclosing(&link.domains).collect(),
            })
            .collect();
        let members = topology.nodes.iter().filter(|(_, node)| node.is_member());
        let members =
            members.zip(labels(&topology.members())).map(|((name, node), label)| PlacedMember {
                name: name.clone(),
                word: word(name),
                label,
                site: place(node.site.as_ref()),
                domains: topology.with_enclosing(&node.domains).collect(),
            });
        let members = Vec::from_iter(members);
        let used = members
            .iter()
            .flat_map(|it| &it.domains)
            .chain(links.iter().flat_map(|it| &it.domains));
        let domains = BTreeSet::from_iter(used).into_iter().map(|name| Domain {
            name: name.clone(),
            word: word(name),
            kind: topology.domains[name].kind.as_str(),
        });
        let domains = domains.collect();
        let route = |from: &Option<Name>, to: &Option<Name>| {
            let Some((from, to)) = from.as_ref().zip(to.as_ref()) else { return Some(Vec::new()) };
            let crossed = topology.route(from, to)?.links;
            crossed.iter().map(|name| links.iter().position(|link| link.name == *name)).collect()
        };
        let routes = places.iter().map(|from| places.iter().map(|to| route(from, to)).collect());
        Self { sites: sites.collect(), routes: routes.collect(), members, domains, links }
    }
}

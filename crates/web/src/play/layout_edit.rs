//! The changes to a topology that a click can make.

use std::time::Duration;

use quorumlab_model::topology::{Domain, Link, Node};
use quorumlab_model::{InputError, Name, Topology};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LayoutEdit {
    /// With one voter, and a link to each other site.
    AddSite,
    RemoveSite(Name),
    AddVoter(Name),
    RemoveMember(Name),
    AddLink(Name, Name),
    RemoveLink(Name),
    /// In milliseconds.
    SetRoundTrip(Name, u64),
    /// Puts a member or a link in a new domain of this kind.
    AddDomain(Part, String),
    Join(Part, Name),
    Leave(Part, Name),
    RemoveDomain(Name),
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    Member(Name),
    Link(Name),
}

impl LayoutEdit {
    pub fn apply(self, topology: &mut Topology) -> Result<(), InputError> {
        match self {
            Self::AddSite => {
                let letters = ('a'..='z').map(String::from);
                let site = fresh(topology, letters.chain(numbered("site")));
                if !topology.links.is_empty() {
                    topology
                        .sites()
                        .into_iter()
                        .for_each(|other| link(topology, other, site.clone()));
                }
                add_voter(topology, site);
            }
            Self::RemoveSite(site) => remove_site(topology, &site),
            Self::AddVoter(site) => add_voter(topology, site),
            Self::RemoveMember(name) => {
                let site = topology.nodes.remove(&name).and_then(|node| node.site);
                if let Some(site) = site.filter(|site| topology.nodes_in(site).is_empty()) {
                    remove_site(topology, &site);
                }
            }
            Self::AddLink(one, other) => {
                topology.links = topology.effective_links();
                link(topology, one, other);
            }
            Self::RemoveLink(name) => {
                topology.links = topology.effective_links();
                topology.links.remove(&name);
                if topology.links.is_empty() {
                    let error = InputError::new("the last link cannot be removed");
                    return Err(
                        error.with_help("with no link written down, every pair of sites has one")
                    );
                }
            }
            Self::SetRoundTrip(name, millis) => {
                declared(topology, &name)?.rtt = Some(Duration::from_millis(millis));
            }
            Self::AddDomain(part, kind) => {
                let name = fresh(topology, numbered(&format!("{kind}-")));
                let domain = Domain { kind: kind.parse()?, within: Vec::new() };
                topology.domains.insert(name.clone(), domain);
                domains_of(topology, &part)?.push(name);
            }
            Self::Join(part, domain) => domains_of(topology, &part)?.push(domain),
            Self::Leave(part, domain) => domains_of(topology, &part)?.retain(|it| *it != domain),
            Self::RemoveDomain(name) => {
                topology.domains.remove(&name);
                let of_nodes = topology.nodes.values_mut().map(|it| &mut it.domains);
                let of_links = topology.links.values_mut().map(|it| &mut it.domains);
                let of_domains = topology.domains.values_mut().map(|it| &mut it.within);
                of_nodes
                    .chain(of_links)
                    .chain(of_domains)
                    .for_each(|it| it.retain(|it| *it != name));
            }
        }
        topology.validate()
    }
}

fn numbered(stem: &str) -> impl Iterator<Item = String> + use<> {
    let stem = stem.to_owned();
    (1..).map(move |number| format!("{stem}{number}"))
}

/// The first of these that names nothing yet.
fn fresh(topology: &Topology, candidates: impl Iterator<Item = String>) -> Name {
    let sites = topology.sites();
    let names = topology.nodes.keys().chain(topology.domains.keys()).chain(topology.links.keys());
    let taken = Vec::from_iter(names.chain(&sites));
    let mut free = candidates.filter(|it| !taken.iter().any(|name| name.eq_ignore_ascii_case(it)));
    free.next().expect("the candidates never end").into()
}

fn add_voter(topology: &mut Topology, site: Name) {
    let stem = if site.ends_with(|it: char| it.is_ascii_digit()) {
        format!("{site}-")
    } else {
        site.to_string()
    };
    let name = fresh(topology, numbered(&stem));
    topology.nodes.insert(name, Node { site: Some(site), ..Node::default() });
}

fn remove_site(topology: &mut Topology, site: &Name) {
    topology.nodes.retain(|_, node| node.site.as_ref() != Some(site));
    topology.links.retain(|_, link| !link.between.contains(site));
    topology.balancer.take_if(|balancer| balancer.site.as_ref() == Some(site));
}

fn link(topology: &mut Topology, one: Name, other: Name) {
    let stem = format!("{}-{}", (&one).min(&other), (&one).max(&other));
    let name = fresh(topology, [stem.clone()].into_iter().chain(numbered(&format!("{stem}-"))));
    topology.links.insert(name, Link::between(one, other));
}

/// A default link must be written down before it can differ, and then all of them must.
fn declared<'a>(topology: &'a mut Topology, name: &Name) -> Result<&'a mut Link, InputError> {
    topology.links = topology.effective_links();
    topology.links.get_mut(name).ok_or_else(|| InputError::unknown("link", name, [""; 0]))
}

fn domains_of<'a>(
    topology: &'a mut Topology,
    part: &Part,
) -> Result<&'a mut Vec<Name>, InputError> {
    match part {
        Part::Link(name) => declared(topology, name).map(|link| &mut link.domains),
        Part::Member(name) => (topology.nodes.get_mut(name).map(|node| &mut node.domains))
            .ok_or_else(|| InputError::unknown("member", name, [""; 0])),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(sizes: &[usize], edits: &str) -> Result<Topology, InputError> {
        let mut topology = Topology::shorthand(sizes);
        let edits: Vec<LayoutEdit> = serde_json::from_str(edits).unwrap();
        edits.into_iter().try_for_each(|edit| edit.apply(&mut topology)).map(|()| topology)
    }

    #[test]
    fn sites_and_voters_keep_to_a_shorthand() {
        let edits =
            r#"[{"remove-member": "a3"}, "add-site", {"add-voter": "c"}, {"remove-member": "c2"}]"#;
        assert_eq!(edited(&[3, 2], edits), Ok(Topology::shorthand(&[2, 2, 1])));
    }

    #[test]
    fn a_new_site_is_linked_and_a_lost_one_takes_its_links() {
        let edits =
            r#"[{"add-domain": [{"link": "a-b"}, "vpn"]}, "add-site", {"remove-member": "b1"}]"#;
        let topology = edited(&[2, 1], edits).unwrap();
        assert_eq!(Vec::from_iter(topology.links.keys().map(|it| &**it)), ["a-c"]);
    }

    #[test]
    fn a_removed_domain_leaves_no_trace() {
        let edits = r#"[{"add-domain": [{"member": "a1"}, "host"]}, {"join": [{"member": "a2"}, "host-1"]}"#;
        assert_eq!(edited(&[3], &format!("{edits}]")).unwrap().nodes_in("host-1").len(), 2);
        let removed = edited(&[3], &format!(r#"{edits}, {{"remove-domain": "host-1"}}]"#));
        assert_eq!(removed, Ok(Topology::shorthand(&[3])));
    }

    #[test]
    fn an_edit_that_leaves_no_cluster_is_refused() {
        assert!(edited(&[1], r#"[{"remove-member": "a1"}]"#).is_err());
        assert!(edited(&[2, 1], r#"[{"remove-link": "a-b"}]"#).is_err());
    }
}

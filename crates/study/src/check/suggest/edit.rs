//! One change to a topology. A draft changes only by these, so they say all that it changed.

use std::collections::BTreeSet;
use std::time::Duration;

use quorumlab_model::topology::{Link, Node, NodeRole};
use quorumlab_model::{Name, Topology};

use crate::check::fault::{Fault, Kind};
use crate::subject::Subject;

/// A new link has only its ends and its round trip: no domain, jitter or loss.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    Start {
        voter: Name,
    },
    /// A site with a link of its own to each of `linked_to`. A later edit puts a voter there.
    NewSite {
        site: Name,
        linked_to: Vec<Name>,
        rtt: Duration,
    },
    /// A machine that only votes, is in no domain, and has the default fsync.
    Add {
        voter: Name,
        site: Option<Name>,
    },
    /// The whole machine moves. It `leaves` every domain that it depended on, and joins none.
    Move {
        voter: Name,
        site: Name,
        leaves: Vec<Fault>,
    },
    /// A voter or a link no longer depends on what it `leaves`, directly or through another domain.
    Detach {
        dependent: Fault,
        leaves: Vec<Fault>,
        /// The other domains that those are within, on which it now depends directly.
        stays_on: Vec<Fault>,
    },
    Link {
        between: [Name; 2],
        rtt: Duration,
    },
}

impl Edit {
    pub(super) fn moving(topology: &Topology, voter: Name, site: Name) -> Self {
        let leaves =
            faults(topology, topology.with_enclosing(&topology.nodes[&voter].domains).collect());
        Self::Move { voter, site, leaves }
    }

    /// Out of those of the `unwanted` domains that it depends on, if there are any, and no others.
    pub(super) fn detaching(
        topology: &Topology,
        dependent: Fault,
        unwanted: &BTreeSet<Name>,
    ) -> Option<Self> {
        let own = match dependent.kind {
            Kind::Link => &topology.links.get(&dependent.name)?.domains,
            _ => &topology.nodes.get(&dependent.name)?.domains,
        };
        let leaves = &topology.with_enclosing(own).collect::<BTreeSet<_>>() & unwanted;
        let around = leaves.iter().flat_map(|name| &topology.domains[name].within);
        let stays_on = around.filter(|name| !leaves.contains(*name)).cloned().collect();
        (!leaves.is_empty()).then(|| Self::Detach {
            dependent,
            leaves: faults(topology, leaves),
            stays_on: faults(topology, stays_on),
        })
    }

    /// Takes in a `later` edit if both detach the same thing, and says whether it did.
    pub(super) fn absorb(&mut self, later: &Self) -> bool {
        match (self, later) {
            (
                Self::Detach { dependent, leaves, stays_on },
                Self::Detach { dependent: same, leaves: more, stays_on: remaining },
            ) if dependent == same => {
                leaves.extend_from_slice(more);
                stays_on.retain(|it| !more.contains(it) && !remaining.contains(it));
                stays_on.extend_from_slice(remaining);
                true
            }
            _ => false,
        }
    }

    pub(super) fn apply(&self, subject: &mut Subject) {
        let Topology { nodes, links, .. } = &mut subject.topology;
        match self {
            Self::Start { voter } => nodes.entry(voter.clone()).or_default().started = true,
            Self::NewSite { site, linked_to, rtt } => {
                linked_to.iter().for_each(|other| join(subject, other, site, *rtt));
            }
            Self::Add { voter, site } => {
                let roles = [NodeRole::Voter].into();
                nodes.insert(voter.clone(), Node { site: site.clone(), roles, ..Node::default() });
            }
            Self::Move { voter, site, leaves } => {
                let node = nodes.entry(voter.clone()).or_default();
                node.site = Some(site.clone());
                leave(&mut node.domains, leaves, &[]);
            }
            Self::Detach { dependent, leaves, stays_on } => {
                let domains = match dependent.kind {
                    Kind::Link => links.get_mut(&dependent.name).map(|it| &mut it.domains),
                    _ => nodes.get_mut(&dependent.name).map(|it| &mut it.domains),
                };
                leave(domains.expect("it was found in this topology"), leaves, stays_on);
            }
            Self::Link { between: [one, other], rtt } => join(subject, one, other, *rtt),
        }
    }
}

fn leave(domains: &mut Vec<Name>, leaves: &[Fault], stays_on: &[Fault]) {
    domains.retain(|name| leaves.iter().chain(stays_on).all(|it| it.name != *name));
    domains.extend(stays_on.iter().map(|it| it.name.clone()));
}

/// Where no link is written down, each pair of sites has a default one already.
fn join(subject: &mut Subject, one: &Name, other: &Name, rtt: Duration) {
    if !subject.topology.links.is_empty() {
        let link = Link { rtt: Some(rtt), ..Link::between(one.clone(), other.clone()) };
        let name = subject.unused_name("new-link");
        subject.topology.links.insert(name, link);
    }
}

/// The domains, and those that they are within, however deeply.
/// In the order of their kinds, so that a host comes before its power feed.
fn faults(topology: &Topology, domains: BTreeSet<Name>) -> Vec<Fault> {
    let fault = |name| Fault { kind: Kind::Domain(topology.domains[&name].kind), name };
    Vec::from_iter(domains.into_iter().map(fault).collect::<BTreeSet<_>>())
}

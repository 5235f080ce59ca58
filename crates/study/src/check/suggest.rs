//! The smallest changes that would survive more. Arithmetic drafts them, and runs confirm them.

use std::collections::BTreeSet;

use quorumlab_judge::outcome::RunError;
use quorumlab_model::quorum::tolerated_failures;
use quorumlab_model::topology::{Link, Node, NodeRole};
use quorumlab_model::{Name, Topology};

use super::fault::{Fault, Kind, leaves_a_quorum};
use super::result::Row;
use super::survey::Survey;
use crate::bench::Bench;
use crate::subject::Subject;

const MOST_OFFERED: usize = 3;
const SITES_TO_SURVIVE_ONE: usize = 3;

#[derive(Clone, Debug)]
pub struct Suggestion {
    pub edits: Vec<Edit>,
    /// What stopped writes before, and no longer does in the runs.
    pub survives: Vec<Fault>,
    pub still_fatal: Vec<Fault>,
}

/// A machine that is added or moved to another site shares no domain with the others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    Start {
        voter: Name,
    },
    /// A site with a link of its own to each other site that has voters.
    NewSite {
        site: Name,
    },
    Add {
        voter: Name,
        site: Option<Name>,
    },
    Move {
        voter: Name,
        site: Name,
    },
    /// A voter or a link no longer depends on the domain.
    Detach {
        name: Name,
        domain: Fault,
    },
    Link {
        between: [Name; 2],
    },
}

#[derive(Clone)]
struct Draft {
    subject: Subject,
    edits: Vec<Edit>,
}

pub(super) fn suggestions(
    bench: &Bench<'_>,
    subject: &Subject,
    rows: &[Row],
) -> Result<Vec<Suggestion>, RunError> {
    let before = fatal_in_runs(rows);
    let mut offered: Vec<Suggestion> = Vec::new();
    for (index, draft) in drafts(subject).into_iter().enumerate() {
        let is_news = |fatal: &BTreeSet<Fault>| {
            let is_no_better =
                |known: &Suggestion| known.still_fatal.iter().all(|it| fatal.contains(it));
            fatal.is_subset(&before) && *fatal != before && !offered.iter().any(is_no_better)
        };
        if offered.len() == MOST_OFFERED || !is_news(&draft.fatal()) {
            continue;
        }
        let (subject, prefix) = (&draft.subject, &format!("suggestion {} ", index + 1));
        let survey =
            Survey { bench, subject, seeds: bench.few_seeds(), with_service: false, prefix };
        let list = Fault::all(subject).into_iter().map(|fault| vec![fault]).collect();
        let after = fatal_in_runs(&survey.rows(list)?);
        if is_news(&after) {
            offered.push(Suggestion {
                edits: draft.edits,
                survives: before.difference(&after).cloned().collect(),
                still_fatal: after.into_iter().collect(),
            });
        }
    }
    Ok(offered)
}

fn fatal_in_runs(rows: &[Row]) -> BTreeSet<Fault> {
    rows.iter().filter(|row| !row.survives()).filter_map(Row::lone_fault).cloned().collect()
}

/// Fewest edits first.
fn drafts(subject: &Subject) -> Vec<Draft> {
    let unchanged = Draft { subject: subject.clone(), edits: Vec::new() };
    if unchanged.fatal().is_empty() {
        return Vec::new();
    }
    let started = unchanged.clone().start_voters();
    let mut drafts =
        vec![started.clone(), unchanged.clone().leave_domains(), started.clone().grow()];
    if subject.unplaced_voters().is_empty() {
        let spread = started.spread().link_sites();
        drafts.extend([unchanged.link_sites(), spread.clone(), spread.leave_domains()]);
    }
    drafts.retain(|draft| !draft.edits.is_empty() && draft.subject.topology.validate().is_ok());
    drafts.sort_by_key(|draft| draft.edits.len());
    drafts
}

impl Draft {
    fn topology(&mut self) -> &mut Topology {
        &mut self.subject.topology
    }

    fn is_fatal(&self, fault: &Fault) -> bool {
        !leaves_a_quorum(&self.subject.topology, std::slice::from_ref(fault))
    }

    fn fatal(&self) -> BTreeSet<Fault> {
        Fault::all(&self.subject).into_iter().filter(|fault| self.is_fatal(fault)).collect()
    }

    fn voters(&self) -> Vec<Name> {
        self.subject.topology.voters()
    }

    fn start_voters(mut self) -> Self {
        for (name, node) in &mut self.subject.topology.nodes {
            if node.roles.contains(&NodeRole::Voter) && !std::mem::replace(&mut node.started, true)
            {
                self.edits.push(Edit::Start { voter: name.clone() });
            }
        }
        self
    }

    fn add_voter(&mut self, site: Option<Name>) {
        let voter = self.subject.unused_name("new-voter");
        let node = Node { site: site.clone(), roles: [NodeRole::Voter].into(), ..Node::default() };
        self.topology().nodes.insert(voter.clone(), node);
        self.edits.push(Edit::Add { voter, site });
    }

    fn lacks_a_voter(&self) -> bool {
        let voters = self.voters().len();
        voters == 1 || voters.is_multiple_of(2)
    }

    /// To an odd number, beside the first voter.
    fn grow(mut self) -> Self {
        while self.lacks_a_voter() {
            self.add_voter(self.subject.site_of(&self.voters()[0]).cloned());
        }
        self
    }

    /// Until no site holds more voters than can be lost.
    fn spread(mut self) -> Self {
        loop {
            let tolerated = tolerated_failures(self.voters().len());
            let sites = self.subject.voters_by_site();
            let crowded =
                sites.values().filter(|it| it.len() > tolerated).max_by_key(|it| it.len());
            let Some(voter) = crowded.and_then(|voters| voters.last()).cloned() else {
                return self;
            };
            let site = self.emptiest_site();
            if self.lacks_a_voter() {
                self.add_voter(Some(site));
            } else {
                let node = self.topology().nodes.entry(voter.clone()).or_default();
                (node.site, node.domains) = (Some(site.clone()), Vec::new());
                self.edits.push(Edit::Move { voter, site });
            }
        }
    }

    /// A site that exists already, even a hub, is a smaller change than a new one.
    fn emptiest_site(&mut self) -> Name {
        let voters = self.subject.voters_by_site();
        let held = |site: &Name| voters.get(site).map_or(0, Vec::len);
        let mut sites = self.subject.topology.sites();
        if voters.len() >= SITES_TO_SURVIVE_ONE {
            sites.retain(|site| held(site) > 0);
        } else {
            sites.retain(|site| held(site) == 0);
        }
        sites.into_iter().min_by_key(held).unwrap_or_else(|| {
            let site = self.subject.unused_name("new-site");
            voters.keys().for_each(|other| self.join(other, &site));
            self.edits.push(Edit::NewSite { site: site.clone() });
            site
        })
    }

    /// The new link is as slow as the slowest so far. Default links need no writing down.
    fn join(&mut self, one: &Name, other: &Name) {
        let links = &self.subject.topology.links;
        if !links.is_empty() {
            let rtt = links.values().filter_map(|link| link.rtt).max();
            let link = Link { rtt, ..Link::between(one.clone(), other.clone()) };
            let name = self.subject.unused_name("new-link");
            self.topology().links.insert(name, link);
        }
    }

    /// Joins sites whose voters talk through another site, while a site or a link is fatal.
    fn link_sites(mut self) -> Self {
        let sites: Vec<_> = self.subject.voters_by_site().into_keys().collect();
        for (index, one) in sites.iter().enumerate() {
            for other in &sites[index + 1..] {
                let route = self.subject.topology.route(one, other);
                let is_direct = route.is_some_and(|route| route.through_sites.is_empty());
                if !is_direct && self.fatal().iter().any(|fault| fault.kind.needs_sites()) {
                    self.join(one, other);
                    self.edits.push(Edit::Link { between: [one.clone(), other.clone()] });
                }
            }
        }
        self
    }

    /// Takes voters, then links, out of each fatal domain until it no longer is.
    fn leave_domains(mut self) -> Self {
        for domain in self.fatal().into_iter().filter(|it| matches!(it.kind, Kind::Domain(_))) {
            let failing = self.subject.topology.failing_with(&domain.name);
            let leave = |domains: &mut Vec<Name>| {
                domains.extract_if(.., |it| failing.contains(it)).count() > 0
            };
            for name in self.voters().into_iter().rev() {
                if self.is_fatal(&domain)
                    && self.topology().nodes.get_mut(&name).is_some_and(|it| leave(&mut it.domains))
                {
                    self.edits.push(Edit::Detach { name, domain: domain.clone() });
                }
            }
            for name in self.subject.topology.links.clone().into_keys() {
                if self.is_fatal(&domain)
                    && self.topology().links.get_mut(&name).is_some_and(|it| leave(&mut it.domains))
                {
                    self.edits.push(Edit::Detach { name, domain: domain.clone() });
                }
            }
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_layout_can_be_spread_until_no_single_failure_is_fatal() {
        for layout in
            [&[1][..], &[2], &[3], &[5], &[1, 1], &[2, 1], &[2, 2], &[4, 3], &[2, 1, 1], &[5, 1, 1]]
        {
            let subject = Subject::new(&Topology::shorthand(layout), &[]).unwrap();
            assert!(drafts(&subject).iter().any(|draft| draft.fatal().is_empty()), "{layout:?}");
        }
    }
}

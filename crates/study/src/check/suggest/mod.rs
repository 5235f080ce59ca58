//! The smallest changes that would survive more. Arithmetic drafts them, and runs confirm them.

mod edit;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::time::Duration;

use quorumlab_judge::outcome::RunError;
use quorumlab_model::Name;
use quorumlab_model::quorum::tolerated_failures;

pub use self::edit::Edit;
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
        let survey = Survey { bench, subject, seeds: bench.few_seeds(), service: None, prefix };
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
    let fatal = rows.iter().filter(|row| !row.survives()).filter_map(Row::lone_fault);
    fatal.filter(|fault| fault.kind != Kind::ApiServer).cloned().collect()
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
    fn edit(&mut self, edit: Edit) {
        edit.apply(&mut self.subject);
        self.edits.push(edit);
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
        for voter in self.voters() {
            if !self.subject.topology.nodes[&voter].started {
                self.edit(Edit::Start { voter });
            }
        }
        self
    }

    fn add_voter(&mut self, site: Option<Name>) {
        self.edit(Edit::Add { voter: self.subject.unused_name("new-voter"), site });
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
                self.edit(Edit::moving(&self.subject.topology, voter, site));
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
            let topology = &self.subject.topology;
            // Default links join every pair of sites, whether they hold voters or not.
            let linked_to = if topology.links.is_empty() {
                topology.sites()
            } else {
                voters.into_keys().collect()
            };
            self.edit(Edit::NewSite { site: site.clone(), linked_to, rtt: self.slowest_link() });
            site
        })
    }

    /// The round trip that a new link is given.
    fn slowest_link(&self) -> Duration {
        let default = self.subject.settings.rtt;
        let links = self.subject.topology.links.values();
        links.map(|link| link.rtt.unwrap_or(default)).max().unwrap_or(default)
    }

    /// Joins sites whose voters talk through another site, while a site or a link is fatal.
    fn link_sites(mut self) -> Self {
        let sites: Vec<_> = self.subject.voters_by_site().into_keys().collect();
        for (index, one) in sites.iter().enumerate() {
            for other in &sites[index + 1..] {
                let route = self.subject.topology.route(one, other);
                let is_direct = route.is_some_and(|route| route.through_sites.is_empty());
                if !is_direct && self.fatal().iter().any(|fault| fault.kind.needs_sites()) {
                    let between = [one.clone(), other.clone()];
                    self.edit(Edit::Link { between, rtt: self.slowest_link() });
                }
            }
        }
        self
    }

    /// Takes voters, then links, out of each fatal domain until it no longer is.
    fn leave_domains(mut self) -> Self {
        let of = |kind| move |name| Fault { kind, name };
        let voters = self.voters().into_iter().rev().map(of(Kind::Member));
        let links = self.subject.topology.links.keys().cloned().map(of(Kind::Link));
        let dependents: Vec<_> = voters.chain(links).collect();
        for domain in self.fatal().into_iter().filter(|it| matches!(it.kind, Kind::Domain(_))) {
            let failing = self.subject.topology.failing_with(&domain.name);
            for dependent in &dependents {
                if self.is_fatal(&domain) {
                    self.detach(dependent.clone(), &failing);
                }
            }
        }
        self
    }

    /// A voter or a link has one such edit, however many domains it leaves.
    fn detach(&mut self, dependent: Fault, unwanted: &BTreeSet<Name>) {
        let Some(edit) = Edit::detaching(&self.subject.topology, dependent, unwanted) else {
            return;
        };
        edit.apply(&mut self.subject);
        if !self.edits.iter_mut().any(|earlier| earlier.absorb(&edit)) {
            self.edits.push(edit);
        }
    }
}

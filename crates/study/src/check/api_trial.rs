//! What one failure does to the API's standing clients and to the nodes, site by site.

use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::kubernetes::POD_TOLERATION;
use quorumlab_model::scenario::{Comparison, Expectation};
use quorumlab_model::topology::{Holding, NodeRole};
use quorumlab_model::units::{Share, Span};

use super::result::{NotReady, Reach, SiteService};
use super::trial::Trial;
use crate::script::{Mark, Readings, Script};
use crate::subject::Subject;

/// Twice the longest that a client was seen to hold on to a dead connection.
const RECONNECTING: Duration = Duration::from_secs(90);
/// Controllers can take 12 s to lose their lease, 20 s to be replaced, and 5 s to look at a node.
const MARKING: Duration = Duration::from_secs(40);

/// Where the controllers run when the failure comes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Controllers {
    /// They lose their lease.
    Hit,
    /// They mark nodes soonest, since new controllers would begin each grace period again.
    Spared,
}

pub(super) struct SiteMarks {
    site: Name,
    steady: Option<Mark>,
    not_ready: Mark,
    ready_at_end: Mark,
}

impl Subject {
    /// The API is never steady if it is not by then.
    pub fn api_patience(&self) -> Duration {
        self.lease() + self.patience().max(RECONNECTING)
    }

    /// Of the virtual address, if there is one.
    pub(super) fn lease(&self) -> Duration {
        let preset = self.settings.preset;
        let vip = self.topology.balancer.iter().find(|it| it.proxy(preset).is_none());
        vip.map_or(Duration::ZERO, |it| it.lease(preset))
    }

    /// Where no worker is listed, or some have no site, any site with a node may have them.
    pub fn has_workers_in(&self, site: &Name) -> bool {
        let is_unknown = self.workers.is_empty() || self.workers.contains_key(&None);
        self.workers.contains_key(&Some(site.clone()))
            || is_unknown && self.topology.nodes.values().any(|it| it.site.as_ref() == Some(site))
    }
}

impl Trial<'_> {
    /// Whether a path still leads from the site to this node.
    fn reaches(&self, site: &Name, node: &Name) -> bool {
        let (topology, effect) = (&self.subject.topology, self.effect);
        let Some(there) = self.subject.site_of(node).filter(|it| *it != site) else { return true };
        !effect.confined.contains(node)
            && topology.route(site, there).is_some_and(|route| {
                route.links.iter().all(|link| !effect.links.contains(link))
                    && route.through_sites.iter().all(|site| !effect.sites.contains(site))
            })
    }

    fn reaches_quorum(&self, site: &Name, writes: &Reach) -> bool {
        writes.always.iter().chain(&writes.sometimes).any(|voter| self.reaches(site, voter))
    }

    fn sites_with_workers(&self) -> Vec<Name> {
        let mut sites = self.subject.topology.sites();
        sites.retain(|site| self.subject.has_workers_in(site) && !self.effect.sites.contains(site));
        sites
    }

    /// The cluster, with the virtual address where the failure does the most harm.
    pub fn staged(&self, writes: &Reach, controllers: Controllers) -> Subject {
        let (mut staged, topology) = (self.subject.clone(), &self.subject.topology);
        let servers =
            topology.nodes.iter().filter(|(_, it)| it.roles.contains(&NodeRole::Api) && it.started);
        let (mut hit, spared): (Vec<_>, Vec<_>) = servers.partition(|(name, node)| {
            self.effect.strikes(name)
                || writes.never.contains(name)
                || node.site.as_ref().is_some_and(|site| !self.reaches_quorum(site, writes))
        });
        // Only controllers that keep their power can be seen to restart.
        hit.sort_by_key(|(name, _)| self.effect.dark.contains(*name));
        // A holder that keeps its lease is the worst for the workers that cannot reach it.
        let mut served = self.sites_with_workers();
        served.retain(|site| self.reaches_quorum(site, writes));
        let remote = spared.iter().filter(|it| served.iter().any(|site| !self.reaches(site, it.0)));
        let mut holders = remote.chain(&hit).chain(&spared);
        let address = holders.find(|(_, node)| topology.may_hold_address(node));
        let controllers =
            if controllers == Controllers::Hit { hit.first() } else { spared.first() };
        for (name, node) in &mut staged.topology.nodes {
            let holders = [(Holding::Address, address), (Holding::Controllers, controllers)];
            let held = holders.into_iter().filter(|(_, it)| it.is_some_and(|(it, _)| *it == name));
            node.holds = held.map(|(holding, _)| holding).collect();
        }
        staged
    }

    fn steady(&self, from: &Name) -> Expectation {
        let within = Span::Fixed(self.subject.api_patience());
        Expectation::ApiSteady { from: from.clone(), within }
    }

    fn not_ready(&self, site: &Name) -> Expectation {
        let within = Span::Fixed(self.subject.settings.node_grace() + MARKING);
        Expectation::NodesNotReady { site: site.clone(), within }
    }

    pub fn ask_about_clients(&self, writes: &Reach, script: &mut Script) -> Vec<SiteMarks> {
        let sites = self.sites_with_workers();
        let mut steady =
            |site| self.reaches_quorum(site, writes).then(|| script.expect(self.steady(site)));
        let steady = Vec::from_iter(sites.iter().map(&mut steady));
        let not_ready =
            Vec::from_iter(sites.iter().map(|site| script.expect(self.not_ready(site))));
        let marks =
            sites.into_iter().zip(steady).zip(not_ready).map(|((site, steady), not_ready)| {
                let during = Span::Fixed(Duration::from_millis(1));
                let ready_at_end =
                    script.expect(Expectation::NodesReady { site: site.clone(), during });
                SiteMarks { site, steady, not_ready, ready_at_end }
            });
        marks.collect()
    }

    /// The lines of a saved scenario that state what was found in these sites.
    pub fn state_findings(&self, sites: &[SiteService], script: &mut Script) {
        for found in sites {
            if found.outages.is_some() {
                script.expect(self.steady(&found.site));
            }
            // Elsewhere it depends on the moment whether a node is marked, and when.
            if found.not_ready.is_some() && !found.reaches_quorum {
                script.expect(self.not_ready(&found.site));
            }
            if found.is_never_steady() {
                script.wait(RECONNECTING);
                let (comparison, limit) = (Comparison::Less, Share { per_million: 1_000_000 });
                script.expect(Expectation::ApiSuccess {
                    from: found.site.clone(),
                    comparison,
                    limit,
                });
            }
        }
    }
}

impl SiteMarks {
    pub fn read(&self, runs: &[Readings]) -> SiteService {
        let marked = runs.iter().filter_map(|run| self.not_ready.time(run)).min();
        let outages = self.steady.and_then(|mark| mark.times(runs));
        let outlasts_pods =
            |after| outages.iter().flatten().any(|it| *it >= after + POD_TOLERATION);
        let stays = runs.iter().any(|run| !self.ready_at_end.held(run));
        let not_ready =
            marked.map(|after| NotReady { after, lasts: stays || outlasts_pods(after) });
        SiteService {
            site: self.site.clone(),
            reaches_quorum: self.steady.is_some(),
            outages,
            not_ready,
        }
    }
}

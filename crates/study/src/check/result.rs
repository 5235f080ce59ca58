//! What a check came to, as plain data.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use quorumlab_health::Assessment;
use quorumlab_judge::Spread;
use quorumlab_model::{Name, Scenario};

use super::fault::{Effect, Fault, LeaderPlace};
use super::remedy::Remedy;
use super::suggest::Suggestion;
use crate::subject::Subject;

#[derive(Clone, Debug)]
pub struct Check {
    pub subject: Subject,
    pub quorum: usize,
    /// A voter that commits nothing at rest has failed already.
    pub tolerated_failures: usize,
    /// The voters that started, by whether writes through them commit with nothing failing.
    pub at_rest: Reach,
    /// The state of the live cluster, if the files show it. The rows are of the whole one.
    pub health: Option<Assessment>,
    pub assumptions: Vec<String>,
    pub warnings: Vec<Warning>,
    /// Members, domains, sites and links, and then their combinations.
    pub rows: Vec<Row>,
    /// The smallest first.
    pub suggestions: Vec<Suggestion>,
    pub remedy: Option<Remedy>,
    pub seeds: Range<u64>,
    /// The seeds on which reads, the API and suggestions were tried.
    pub few_seeds: Range<u64>,
    /// Those of the API's standing clients and the nodes, whose runs are long.
    pub client_seeds: Range<u64>,
}

impl Check {
    /// Takes in what etcd's own outputs show. A member list that fits shows nothing.
    pub fn observe(&mut self, health: Assessment) {
        if !health.was_probed && health.is_whole() && health.drift.is_empty() {
            return;
        }
        if !health.is_whole() {
            let spare = health.spare_voters().filter(|_| health.state.commits());
            self.tolerated_failures = self.tolerated_failures.min(spare.unwrap_or(0));
        }
        let is_new = |code| self.warnings.iter().all(|warning| warning.code != code);
        let findings = health.findings.iter().filter(|finding| is_new(finding.code));
        let findings = findings.map(|it| Warning { code: it.code, message: it.message.clone() });
        self.warnings.extend(findings.collect::<Vec<_>>());
        self.health = Some(health);
    }

    /// Whether the rows describe a better cluster than the files show.
    pub fn is_hypothetical(&self) -> bool {
        self.health.as_ref().is_some_and(|health| !health.is_whole())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub code: &'static str,
    pub message: String,
}

/// One failure, or several at once.
#[derive(Clone, Debug)]
pub struct Row {
    pub faults: Vec<Fault>,
    pub effect: Effect,
    /// The largest connected group of working voters.
    pub voters_left: usize,
    /// What the arithmetic says. The verdict is `survives`.
    pub quorum_left: bool,
    /// A domain that holds no member, API server or link. All such rows share one case.
    pub is_bystander: bool,
    /// One for each place of the leader; never empty.
    pub cases: Arc<[Case]>,
}

impl Row {
    /// What fails, unless it is a combination or a bystander.
    pub fn lone_fault(&self) -> Option<&Fault> {
        let [fault] = &self.faults[..] else { return None };
        (!self.is_bystander).then_some(fault)
    }

    /// Whether writes resume somewhere, on every seed and wherever the leader was.
    pub fn survives(&self) -> bool {
        self.cases.iter().all(Case::survives)
    }

    /// Whether writes resume, and yet with the leader somewhere no worker reaches the API.
    pub fn loses_only_the_api(&self) -> bool {
        let mut apis = self.cases.iter().filter_map(Case::api);
        self.survives() && apis.any(|api| api.from.always.is_empty())
    }

    /// Whether the runs and the arithmetic differ on any seed.
    pub fn disagrees(&self) -> bool {
        if self.quorum_left {
            !self.survives()
        } else {
            self.cases.iter().any(|it| !it.outages.is_empty())
        }
    }

    /// The voters through which writes resume on every seed, wherever the leader was.
    pub fn writable(&self) -> Vec<Name> {
        let mut writable = self.cases[0].writes.always.clone();
        writable.retain(|name| self.cases.iter().all(|case| case.writes.always.contains(name)));
        writable
    }

    /// With the leader where the outage is longest.
    pub fn outage(&self) -> Option<Spread> {
        let spreads: Option<Vec<_>> = self.cases.iter().map(Case::outage).collect();
        spreads?.into_iter().max_by_key(|spread| (spread.median, spread.max))
    }

    /// How long the API is unsteady in the worst site that reaches the quorum, with the leader where
    /// that is longest. `None` if it is never steady there, or there is no such site.
    pub fn api_outage(&self) -> Option<Spread> {
        let spreads: Option<Vec<_>> = self.cases.iter().map(Case::api_outage).collect();
        spreads?.into_iter().max_by_key(|spread| (spread.median, spread.max))
    }

    /// The sites that reach the quorum, and where the API is never steady with the leader somewhere.
    pub fn never_steady(&self) -> BTreeSet<&Name> {
        self.cases.iter().flat_map(Case::never_steady).collect()
    }

    /// The sites whose workers have power and lose the API altogether, although writes resume.
    pub fn cut_off_from_api(&self, subject: &Subject) -> BTreeSet<&Name> {
        let sites = self.cases.iter().filter(|it| it.survives()).flat_map(|case| {
            let lacking = case
                .api()
                .into_iter()
                .flat_map(|it| it.from.never.iter().chain(&it.from.sometimes));
            let steady = case.sites.iter().flatten().filter(|it| it.outages.is_some());
            let steady = Vec::from_iter(steady.map(|it| &it.site));
            lacking.filter(move |site| !steady.contains(site))
        });
        let is_stand_in = subject.topology.sites().is_empty();
        sites.filter(|site| is_stand_in || subject.has_workers_in(site)).collect()
    }

    /// The sites whose workers reach the API wherever the leader was. `None` if it was not judged.
    pub fn api_from(&self) -> Option<Vec<Name>> {
        let apis: Vec<_> = self.cases.iter().map(Case::api).collect::<Option<_>>()?;
        let everywhere = |site: &&Name| apis.iter().all(|api| api.from.always.contains(site));
        Some(apis[0].from.always.iter().filter(everywhere).cloned().collect())
    }
}

/// A failure with the leader in one place, over all the seeds.
#[derive(Clone, Debug)]
pub struct Case {
    pub leader: LeaderPlace,
    /// False if on some seed the leadership would not move there.
    pub leader_placed: bool,
    /// The voters that still run, by whether writes through them commit.
    pub writes: Reach,
    pub seeds: u64,
    /// For each seed on which writes resume: the time until they have through all of
    /// `writes.always`, or through anyone if that is empty.
    pub outages: Vec<Duration>,
    /// How long a leader that is cut off from its quorum goes on, if it steps down on every seed.
    pub step_down: Option<Spread>,
    /// `None` in the trials of a suggestion.
    pub service: Option<Service>,
    /// Each site whose workers have power. `None` if the API is not judged, or no write commits.
    pub sites: Option<Vec<SiteService>>,
    /// The failure, and expectations that state what was found. Its name is safe for a file.
    pub scenario: Scenario,
}

impl Case {
    pub fn survives(&self) -> bool {
        self.seeds > 0 && self.outages.len() as u64 == self.seeds
    }

    pub fn outage(&self) -> Option<Spread> {
        Spread::of(self.outages.iter().copied()).filter(|_| self.survives())
    }

    pub fn api(&self) -> Option<&Api> {
        self.service.as_ref()?.api.as_ref()
    }

    pub fn api_outage(&self) -> Option<Spread> {
        let in_reach = self.sites.as_ref()?.iter().filter(|site| site.reaches_quorum);
        let each = in_reach.map(|site| Spread::of(site.outages.clone()?));
        each.collect::<Option<Vec<_>>>()?.into_iter().max_by_key(|it| (it.median, it.max))
    }

    pub fn never_steady(&self) -> impl Iterator<Item = &Name> {
        self.sites.iter().flatten().filter(|it| it.is_never_steady()).map(|it| &it.site)
    }
}

/// What the standing clients and the nodes of one site went through.
#[derive(Clone, Debug)]
pub struct SiteService {
    pub site: Name,
    /// By its links. Only then is it asked whether the API becomes steady.
    pub reaches_quorum: bool,
    /// The time until the API is steady on each seed, if it becomes so on all.
    pub outages: Option<Vec<Duration>>,
    pub not_ready: Option<NotReady>,
}

impl SiteService {
    pub fn is_never_steady(&self) -> bool {
        self.reaches_quorum && self.outages.is_none()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct NotReady {
    /// When the first node was marked.
    pub after: Duration,
    /// Whether one was still so at the end of the run, or the outage outlasted its pods.
    pub lasts: bool,
}

/// Who was asked, by the seeds on which they answered.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reach {
    pub always: Vec<Name>,
    pub sometimes: Vec<Name>,
    pub never: Vec<Name>,
}

impl Reach {
    /// Whether anyone answered on any seed.
    pub fn is_any(&self) -> bool {
        !self.always.is_empty() || !self.sometimes.is_empty()
    }

    /// Whether someone was asked, and all of them answered on every seed.
    pub fn is_full(&self) -> bool {
        !self.always.is_empty() && self.sometimes.is_empty() && self.never.is_empty()
    }
}

/// What else still works.
#[derive(Clone, Debug)]
pub struct Service {
    pub reads: Reach,
    pub stale_reads: Reach,
    /// `None` if there is no API server, or the answer depends on a site that is unknown.
    pub api: Option<Api>,
}

#[derive(Clone, Debug)]
pub struct Api {
    /// The sites that have power, by whether a worker there can write through the API. With no
    /// site in the topology, one stands in for wherever the workers are.
    pub from: Reach,
    /// The most on one seed.
    pub controller_restarts: u64,
}

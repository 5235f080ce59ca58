//! The gate: whether writes resume, or the API becomes steady, after the failures that it names.

use std::fmt;
use std::str::FromStr;

use quorumlab_health::State;
use quorumlab_model::{InputError, Name, Topology};

use super::fault::{Fault, Kind};
use super::result::{Check, Row};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Requirement {
    Each(Kind),
    One(Fault),
    Api,
}

impl FromStr for Requirement {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let (word, name) =
            text.split_once(':').map_or((text, None), |it| (it.0, Some(it.1.trim())));
        let kind = Kind::all().find(|kind| kind.as_str().eq_ignore_ascii_case(word.trim()));
        match (kind, name) {
            (Some(kind), None) => Ok(Self::Each(kind)),
            (Some(kind), Some(name)) => Ok(Self::One(Fault { kind, name: name.into() })),
            (None, None) if word.trim().eq_ignore_ascii_case("api") => Ok(Self::Api),
            (None, _) => {
                let words = Kind::all().map(Kind::as_str).chain(name.is_none().then_some("api"));
                Err(InputError::unknown("kind of failure", word, words))
            }
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Each(kind) => kind.fmt(f),
            Self::One(Fault { kind, name }) => write!(f, "{kind}:{name}"),
            Self::Api => f.write_str("api"),
        }
    }
}

impl Requirement {
    /// Refuses a name that the topology lacks, and takes on the letter case of one that it has.
    pub fn resolve(&mut self, topology: &Topology) -> Result<(), InputError> {
        let Self::One(Fault { kind, name }) = self else { return Ok(()) };
        let names = match *kind {
            Kind::Member | Kind::ApiServer => topology.members(),
            Kind::Site => topology.sites(),
            Kind::Link => topology.effective_links().into_keys().collect(),
            Kind::Domain(kind) => {
                let domains = topology.domains.iter().filter(|(_, it)| it.kind == kind);
                domains.map(|(name, _)| name.clone()).collect()
            }
        };
        let alike = Vec::from_iter(names.iter().filter(|it| it.eq_ignore_ascii_case(name)));
        match alike[..] {
            _ if names.contains(name) => {}
            [only] => name.clone_from(only),
            _ => {
                return Err(InputError::unknown(kind.as_str(), name, names.iter().map(|it| &**it)));
            }
        }
        Ok(())
    }
}

/// Why a requirement is not met.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shortfall {
    /// The live cluster is sick, or the files cannot show that every voter serves.
    NotWhole(State),
    /// The live members are not the topology's, in these ways.
    Drift(Vec<String>),
    /// These voters are too far behind to stand in for one that fails.
    Lagging(Vec<Name>),
    /// Kubernetes has a voter as not ready, and no output of etcd says otherwise.
    NotReady,
    /// No write commits even with nothing failing.
    NeverCommits,
    /// Writes stop after each of these.
    Fatal(Vec<Vec<Fault>>),
    /// The site of these voters is unknown.
    UnknownSite(Vec<Name>),
    /// These voters name no domain of the kind, and so may share one.
    UnknownDomain(Kind, Vec<Name>),
    /// The topology has no domain of the kind around a member or a link.
    Undeclared(Kind),
    /// There is no API server, or the site of one or of the balancer is unknown.
    ApiNotJudged,
    /// No single failure leaves a quorum that workers reach.
    ApiNeverTried,
    /// After each of these, the API is never steady in those sites.
    NeverSteady(Vec<(Vec<Fault>, Vec<Name>)>),
}

impl Check {
    /// `None` if it is met.
    pub fn shortfall(&self, requirement: &Requirement) -> Option<Shortfall> {
        self.unfitness().or_else(|| match requirement {
            Requirement::Each(kind) => self.shortfall_of_each(*kind),
            Requirement::One(fault) => self.shortfall_of_one(fault),
            Requirement::Api => self.shortfall_of_api(),
        })
    }

    fn unfitness(&self) -> Option<Shortfall> {
        match &self.health {
            Some(health) if !health.is_whole() => return Some(Shortfall::NotWhole(health.state)),
            Some(health) if !health.drift.is_empty() => {
                return Some(Shortfall::Drift(health.drift.clone()));
            }
            Some(health) if health.voters().any(|voter| voter.lags) => {
                let lagging = health.voters().filter(|voter| voter.lags);
                return Some(Shortfall::Lagging(lagging.map(|it| it.name.clone()).collect()));
            }
            _ => {}
        }
        let was_probed = self.health.as_ref().is_some_and(|health| health.was_probed);
        if !was_probed && self.warnings.iter().any(|warning| warning.code == "not-ready") {
            return Some(Shortfall::NotReady);
        }
        (!self.at_rest.is_any()).then_some(Shortfall::NeverCommits)
    }

    fn shortfall_of_one(&self, fault: &Fault) -> Option<Shortfall> {
        // A failure has no row only if its effect depends on a site that is unknown.
        match self.rows.iter().find(|row| row.faults == std::slice::from_ref(fault)) {
            Some(row) => (!row.survives()).then(|| Shortfall::Fatal(vec![row.faults.clone()])),
            None => Some(Shortfall::UnknownSite(self.subject.unplaced_voters())),
        }
    }

    fn shortfall_of_api(&self) -> Option<Shortfall> {
        let rows = self.rows.iter().filter(|row| row.faults.len() == 1 && row.quorum_left);
        let fatal =
            Vec::from_iter(rows.clone().filter(|it| !it.survives()).map(|it| it.faults.clone()));
        let unsteady = rows.clone().map(|row| {
            (row.faults.clone(), Vec::from_iter(row.never_steady().into_iter().cloned()))
        });
        let unsteady = Vec::from_iter(unsteady.filter(|(_, sites)| !sites.is_empty()));
        let unplaced = self.subject.unplaced_voters();
        let mut cases =
            self.rows.iter().filter(|row| !row.is_bystander).flat_map(|row| &*row.cases);
        if !fatal.is_empty() {
            Some(Shortfall::Fatal(fatal))
        } else if !unsteady.is_empty() {
            Some(Shortfall::NeverSteady(unsteady))
        } else if !unplaced.is_empty() {
            Some(Shortfall::UnknownSite(unplaced))
        } else if cases.any(|case| case.api().is_none()) {
            Some(Shortfall::ApiNotJudged)
        } else {
            let mut judged = rows.filter(|row| !row.is_bystander).filter_map(Row::api_outage);
            judged.next().is_none().then_some(Shortfall::ApiNeverTried)
        }
    }

    /// A combination counts if all that fails in it is of the kind.
    fn shortfall_of_each(&self, kind: Kind) -> Option<Shortfall> {
        let rows = self.rows.iter().filter(|row| row.faults.iter().all(|it| it.kind == kind));
        let fatal: Vec<_> =
            rows.clone().filter(|it| !it.survives()).map(|it| it.faults.clone()).collect();
        if !fatal.is_empty() {
            return Some(Shortfall::Fatal(fatal));
        }
        let (subject, topology) = (&self.subject, &self.subject.topology);
        let domains = topology.domains.iter().filter(|(_, it)| Kind::Domain(it.kind) == kind);
        let unplaced = subject.unplaced_voters();
        let was_left_out = domains.clone().count() > rows.filter_map(Row::lone_fault).count();
        if !unplaced.is_empty() && (kind.needs_sites() || was_left_out) {
            return Some(Shortfall::UnknownSite(unplaced));
        }
        if !matches!(kind, Kind::Domain(_)) {
            return None;
        }
        if domains.clone().next().is_none() {
            return Some(Shortfall::Undeclared(kind));
        }
        // A voter alone in its site shares no host, rack, feed, switch or array with another.
        let covered: Vec<_> = domains.flat_map(|(name, _)| topology.nodes_in(name)).collect();
        let sites = subject.voters_by_site();
        let is_alone = |voter| {
            unplaced.is_empty() && subject.site_of(voter).is_some_and(|it| sites[it].len() == 1)
        };
        let voters = topology.voters();
        let open = voters.iter().filter(|voter| !covered.contains(voter) && !is_alone(voter));
        let open: Vec<_> = open.cloned().collect();
        (!kind.needs_sites() && !open.is_empty()).then_some(Shortfall::UnknownDomain(kind, open))
    }
}

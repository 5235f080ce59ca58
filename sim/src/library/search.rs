//! The fault search, and what it found.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use proptest::strategy::Strategy;
use quorumlab_model::Setting;
use quorumlab_model::scenario::Cluster;

use super::{Error, Scenario};
use crate::Simulator;

/// What a fault search may try. By default each case draws its own cluster and settings, and
/// stays within Raft's guarantees.
///
/// ```
/// use quorumlab_sim::{Search, Simulator};
///
/// let search = Search::default().cluster("3")?.set("defect", "vote-not-persisted")?;
/// let exploration = Simulator::default().explore(&search, 0..200)?;
/// let finding = exploration.finding.expect("a planted bug is found");
/// assert!(!Simulator::default().run(&finding.scenario, 0..1)?.passed());
/// # Ok::<(), quorumlab_sim::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Search(quorumlab_search::Search);

/// What a search came to. It prints as a summary, or as the scenario that it found.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "a finding is a result, not an error"]
pub struct Exploration {
    /// Cases run, up to and including one that failed.
    pub cases: u64,
    /// Summed over the cases.
    pub simulated: Duration,
    /// Writes acknowledged in all cases. With none, the search has shown nothing.
    pub writes_acknowledged: u64,
    /// The first failure, shrunk.
    pub finding: Option<Finding>,
}

/// A broken invariant or liveness property, and a short way to break it again.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// A fixed name, such as `log-matching`.
    pub invariant: String,
    /// What was seen.
    pub detail: String,
    /// It carries its own cluster, settings and seed.
    pub scenario: Scenario,
    /// The actions and waits left in it.
    pub steps: usize,
}

impl Search {
    /// Keeps to one cluster: what would follow `cluster` in a scenario.
    pub fn cluster(mut self, cluster: &str) -> Result<Self, Error> {
        let cluster: Cluster = Scenario::on(cluster).build()?.0.scenario.cluster.value;
        self.0.space.cluster = Some(cluster);
        Ok(self)
    }

    /// Fixes a setting for every case.
    pub fn set(mut self, key: &str, value: impl fmt::Display) -> Result<Self, Error> {
        self.0.space.settings.push(Setting::parse(key, &value.to_string()).map_err(Error::input)?);
        Ok(self)
    }

    /// Also draws `wipe`, `restore` and `force-new-cluster`.
    pub fn beyond_raft(mut self) -> Self {
        self.0.space.beyond_raft = true;
        self
    }

    /// Ends after this much wall time. A case that is cut off counts for nothing, and a finding
    /// is left as far as it has shrunk.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.0.time = Some(limit);
        self
    }

    /// The same cases as a proptest strategy, for properties of your own. Each has its own seed,
    /// and ends with expectations of liveness. [`Simulator::explore`] shrinks further.
    ///
    /// ```
    /// use quorumlab_sim::proptest::prelude::*;
    /// use quorumlab_sim::{Search, Simulator};
    ///
    /// proptest!(ProptestConfig::with_cases(3), |(scenario in Search::default().scenarios())| {
    ///     let [first, again] = [(); 2].map(|()| Simulator::default().run(&scenario, 0..1).unwrap());
    ///     prop_assert_eq!(first.trace_hash(), again.trace_hash());
    /// });
    /// ```
    pub fn scenarios(&self) -> impl Strategy<Value = Scenario> + use<> {
        let conflict = "the settings given conflict with those drawn";
        self.0.space.strategy().prop_filter_map(conflict, |case| case.plan().ok().map(Scenario))
    }
}

impl Simulator {
    /// Runs one case for each seed, on all cores, until one fails. The seeds decide the cases.
    pub fn explore(&self, search: &Search, seeds: Range<u64>) -> Result<Exploration, Error> {
        let found =
            quorumlab_search::Search { seeds, ..search.0.clone() }.run(self).map_err(Error)?;
        let finding = found.finding.map(|finding| {
            Ok(Finding {
                invariant: finding.failure.property.into(),
                detail: finding.failure.detail,
                scenario: Scenario::parse(&finding.scenario.to_string())?,
                steps: finding.steps,
            })
        });
        Ok(Exploration {
            cases: found.cases,
            simulated: found.simulated,
            writes_acknowledged: found.reached.writes_acknowledged,
            finding: finding.transpose()?,
        })
    }
}

impl Exploration {
    /// # Panics
    /// With the shrunk scenario if there is a finding, and if no write was ever acknowledged.
    #[track_caller]
    pub fn assert_nothing_found(&self) {
        assert!(self.finding.is_none() && self.writes_acknowledged > 0, "{self}");
    }
}

impl fmt::Display for Exploration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cases, writes_acknowledged, .. } = self;
        match &self.finding {
            None => write!(
                f,
                "nothing found in {cases} cases, with {writes_acknowledged} writes acknowledged"
            ),
            Some(Finding { invariant, detail, scenario, .. }) => {
                write!(f, "{invariant} broke in case {cases}: {detail}\n\n{scenario}")
            }
        }
    }
}

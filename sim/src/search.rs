//! The fault search, and what it found.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use proptest::strategy::Strategy;
use quorumlab_model::Setting;
use quorumlab_model::scenario::{Cluster, Step};

use crate::reach::Aim;
use crate::{Error, Reach, Replay, Scenario, Simulator, replay, saved};

/// An adapter's `Config` decides these. A case may still take snapshots sooner, and keep less log.
const OWN_CONFIG: [&str; 5] =
    ["pre-vote", "lease-reads", "max-payload-entries", "max-append-entries", "purge-batch-size"];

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
pub struct Search {
    inner: quorumlab_search::Search,
    findings: Option<PathBuf>,
}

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
    /// What the cases got to.
    pub reach: Reach,
    /// What a pass does not show. [`assert_nothing_found`](Self::assert_nothing_found) prints them.
    pub warnings: Vec<String>,
    /// How many saved findings were run before the search, and passed.
    pub saved_passed: u64,
    /// For an adapter, how many cases changed nothing of its `Config`. The others set how often a
    /// snapshot is taken, or how much log is kept.
    pub cases_with_own_config: u64,
    simulator: Simulator,
    /// Where a finding is to be saved.
    folder: Option<PathBuf>,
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
    /// The file that it came from, if an earlier search saved it.
    pub file: Option<PathBuf>,
    simulator: Simulator,
}

impl Finding {
    /// Runs it again, for its timeline, its page, its trace and its log.
    pub fn replay(&self) -> Result<Replay, Error> {
        self.simulator.replay(&self.scenario, 0)
    }
}

impl Search {
    /// Keeps to one cluster: what would follow `cluster` in a scenario.
    pub fn cluster(mut self, cluster: &str) -> Result<Self, Error> {
        let cluster: Cluster = Scenario::on(cluster).build()?.0.scenario.cluster.value;
        self.inner.space.cluster = Some(cluster);
        Ok(self)
    }

    /// Fixes a setting for every case.
    pub fn set(mut self, key: &str, value: impl fmt::Display) -> Result<Self, Error> {
        self.inner
            .space
            .settings
            .push(Setting::parse(key, &value.to_string()).map_err(Error::input)?);
        Ok(self)
    }

    /// Also draws `wipe`, `restore` and `force-new-cluster`.
    pub fn beyond_raft(mut self) -> Self {
        self.inner.space.beyond_raft = true;
        self
    }

    /// Ends after this much wall time. A case that is cut off counts for nothing, and a finding
    /// is left as far as it has shrunk.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.inner.time = Some(limit);
        self
    }

    /// The folder in which your application's findings are saved, and looked for. The default is
    /// `quorumlab-findings/NAME` beside your `Cargo.toml`.
    pub fn findings_in(mut self, folder: impl Into<PathBuf>) -> Self {
        self.findings = Some(folder.into());
        self
    }

    /// The same cases as a proptest strategy, for properties of your own. Each has its own seed,
    /// and ends with expectations of liveness. [`Simulator::explore`] shrinks further. For an
    /// [`Adapter`](crate::Adapter), first set `behaviour` to `openraft`.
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
        self.inner.space.strategy().prop_filter_map(conflict, |case| case.plan().ok().map(Scenario))
    }
}

impl Simulator {
    /// Runs one case for each seed, on all cores, until one fails. The seeds decide the cases.
    ///
    /// On stores of your own, it first runs the findings that were saved for them. It also has a
    /// finding if two runs of a case differ, or if snapshots or restarts were asked for and none
    /// ever completed.
    pub fn explore(&self, search: &Search, seeds: Range<u64>) -> Result<Exploration, Error> {
        let usual = |name| search.findings.clone().unwrap_or_else(|| saved::usual_folder(name));
        let mut exploration = Exploration {
            cases: 0,
            simulated: Duration::ZERO,
            writes_acknowledged: 0,
            finding: None,
            reach: Reach::default(),
            warnings: Vec::new(),
            saved_passed: 0,
            cases_with_own_config: 0,
            simulator: self.clone(),
            folder: self.subject.as_ref().map(|subject| usual(&subject.name)),
        };
        for (file, scenario) in
            exploration.folder.as_deref().map(saved::load).transpose()?.unwrap_or_default()
        {
            exploration.finding = self.retry(file, scenario)?;
            if exploration.finding.is_some() {
                return Ok(exploration);
            }
            exploration.saved_passed += 1;
        }

        let mut search = quorumlab_search::Search { seeds, ..search.inner.clone() };
        let space = &mut search.space;
        let of_cluster = match &space.cluster {
            Some(Cluster::Inline(topology)) => &topology.settings[..],
            _ => &[],
        };
        let own = self.settings(space.settings.iter().chain(of_cluster))?;
        let keeps_config = self.config().is_some() && !space.settings.iter().any(is_in_config);
        space.settings.splice(..0, own.clone());
        space.undrawn.extend(self.config().map(|_| OWN_CONFIG).into_iter().flatten());
        let found = self.host(|| search.run(self)).map_err(Error)?;
        let finding = found.finding.map(|finding| {
            Ok(Finding {
                invariant: finding.failure.property.into(),
                detail: finding.failure.detail,
                scenario: without_config(&finding.scenario.to_string(), &own)?,
                steps: finding.steps,
                file: None,
                simulator: self.clone(),
            })
        });
        Ok(Exploration {
            cases: found.cases,
            simulated: found.simulated,
            writes_acknowledged: found.coverage.reached.writes_acknowledged,
            finding: finding.transpose()?,
            reach: Reach::of(&found.coverage, found.repeated),
            warnings: self.warnings(&found.coverage, Aim::Search),
            cases_with_own_config: if keeps_config { found.cases - found.tuned } else { 0 },
            ..exploration
        })
    }

    /// A saved finding, if it still fails.
    fn retry(&self, file: PathBuf, scenario: Scenario) -> Result<Option<Finding>, Error> {
        let failed = self.run(&scenario, 0..1)?.summary.first_failure;
        let failure = failed.and_then(|outcome| quorumlab_search::failure(&scenario.0, &outcome));
        let steps =
            scenario.0.scenario.steps.iter().filter(|it| !matches!(it.value, Step::Expect(_)));
        let steps = steps.count();
        Ok(failure.map(|failure| Finding {
            invariant: failure.property.into(),
            detail: failure.detail,
            scenario,
            steps,
            file: Some(file),
            simulator: self.clone(),
        }))
    }
}

/// A saved finding is to be run with the `Config` of its day, so it does not repeat this one.
fn without_config(text: &str, own: &[Setting]) -> Result<Scenario, Error> {
    let repeats = |line: &str| own.iter().any(|it| is_in_config(it) && line == format!("set {it}"));
    let kept: String =
        text.lines().filter(|line| !repeats(line)).map(|line| format!("{line}\n")).collect();
    // A timeout that the search was given may not go with the default for the other.
    Scenario::parse(&kept).or_else(|_| Scenario::parse(text))
}

fn is_in_config(setting: &Setting) -> bool {
    use Setting::{Election, Heartbeat, PreVote, SnapshotEvery, Tuning};
    matches!(setting, Heartbeat(_) | Election(_) | PreVote(_) | SnapshotEvery(_) | Tuning(..))
}

impl Exploration {
    /// A finding in stores of your own is saved as a file, which later searches run first.
    ///
    /// # Panics
    /// With the shrunk scenario and its timeline if there is a finding, and if no write was ever
    /// acknowledged.
    #[track_caller]
    pub fn assert_nothing_found(&self) {
        if let Some(finding) = &self.finding {
            panic!("{self}\n{}{}", self.save(finding), replay::for_a_panic(finding.replay()));
        }
        assert!(self.writes_acknowledged > 0, "{self}");
        self.simulator.announce(self, &self.warnings);
    }

    /// Says where it went. A planted defect is ours, and no bug of the application's.
    fn save(&self, finding: &Finding) -> String {
        let is_new = finding.file.is_none() && finding.scenario.0.settings.defect.is_none();
        let Some(folder) = self.folder.as_ref().filter(|_| is_new) else { return String::new() };
        match saved::save(finding, folder) {
            Ok(path) => {
                format!("The next search runs it first. It is saved as {}\n\n", path.display())
            }
            Err(error) => format!("It could not be saved in {}: {error}\n\n", folder.display()),
        }
    }
}

impl fmt::Display for Exploration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cases, writes_acknowledged, simulator, .. } = self;
        if let Some(Finding { invariant, detail, scenario, file, .. }) = &self.finding {
            let place =
                file.as_ref().map_or(format!("case {cases}"), |it| it.display().to_string());
            return write!(f, "{invariant} broke in {place}: {detail}\n\n{scenario}");
        }
        write!(
            f,
            "nothing found in {cases} cases, with {writes_acknowledged} writes acknowledged"
        )?;
        if self.saved_passed > 0 {
            write!(f, "\nsaved findings that now pass: {}", self.saved_passed)?;
        }
        if simulator.config().is_some() {
            write!(f, "\ncases with your Config unchanged: {}", self.cases_with_own_config)?;
        }
        f.write_str(&simulator.fine_print(&self.reach, &self.warnings))
    }
}

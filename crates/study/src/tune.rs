//! Sweeps the heartbeat and the election timeout: needless elections against failover time.

use std::collections::BTreeSet;
use std::time::Duration;

use quorumlab_judge::Spread;
use quorumlab_judge::outcome::RunError;
use quorumlab_model::scenario::{Comparison, Counter, Expectation, Target};
use quorumlab_model::units::Share;
use quorumlab_model::{InputError, Scenario, Setting, Settings, Topology, limits};

use crate::bench::Bench;
use crate::script::{Mark, Script};
use crate::subject::Subject;

/// Heartbeats and election timeouts, in milliseconds.
const USUAL: [(u64, u64); 7] =
    [(50, 500), (100, 1000), (200, 1000), (200, 2000), (300, 3000), (250, 5000), (500, 5000)];
/// Tried one at a time, while nothing shorter suits.
const LONGER: [(u64, u64); 3] = [(1000, 10_000), (2000, 20_000), (5000, 50_000)];
const USUAL_WATCH: Duration = Duration::from_secs(30);
/// Only the user makes a watch longer than this.
const LONGEST_WATCH: Duration = Duration::from_secs(5 * 60);
/// A watch that is due this many spikes meets none about one time in twenty.
const SPIKES_TO_MEET: u32 = 3;
/// The share of writes that a steady cluster commits, on its worst seed.
pub const STEADY_SUCCESS: Share = Share { per_million: 990_000 };

#[derive(Clone, Debug)]
pub struct Tuning {
    pub subject: Subject,
    pub assumptions: Vec<String>,
    pub seeds: u64,
    /// How long each seed was watched with nothing failing.
    pub watched: Duration,
    /// By election timeout, then heartbeat. The cluster's own are among them.
    pub candidates: Vec<Candidate>,
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub heartbeat: Duration,
    pub election: Duration,
    /// While nothing failed, summed over the seeds.
    pub needless_elections: u64,
    /// While nothing failed, on the worst seed.
    pub write_success: Share,
    pub write_latency: Option<Spread>,
    /// From the leader's power cut until writes commit through every other voter. `None` unless
    /// they do on every seed.
    pub failover: Option<Spread>,
    /// The time on each seed, where there is a `failover`.
    pub failovers: Vec<Duration>,
    /// With expectations that state what was found.
    pub scenario: Scenario,
}

/// How a candidate fares, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    Suits,
    /// Steady in the runs, but shorter than etcd's default. CPU and scheduling pauses are not
    /// modelled, so the runs cannot vouch for that.
    BelowDefault,
    /// Steady in the runs, but under ten round trips or fsyncs.
    LittleMargin,
    /// Steady in the runs, but a spike on the leader's disk can outlast it.
    OutlastedBySpike,
    NoFailover,
    Unsteady,
}

impl Candidate {
    fn is_steady(&self) -> bool {
        self.needless_elections == 0 && self.write_success >= STEADY_SUCCESS
    }
}

impl Tuning {
    pub fn fit(&self, candidate: &Candidate) -> Fit {
        if !candidate.is_steady() {
            Fit::Unsteady
        } else if candidate.failover.is_none() && self.can_fail_over() {
            Fit::NoFailover
        } else if self.subject.deposing_spike(candidate.heartbeat, candidate.election).is_some() {
            Fit::OutlastedBySpike
        } else if candidate.election < self.subject.advised_election().min(limits::ELECTION) {
            Fit::LittleMargin
        } else if candidate.election < Settings::default().election {
            Fit::BelowDefault
        } else {
            Fit::Suits
        }
    }

    /// Whether there is a voter to spare. If not, no timeout brings a failover.
    fn can_fail_over(&self) -> bool {
        let voters = self.subject.topology.voters().len();
        self.subject.started_voters().len() > quorumlab_model::quorum::quorum(voters)
    }

    /// How long each seed would have to be watched, if the seeds together may have met no spike.
    pub fn watch_needed(&self) -> Option<Duration> {
        let each = time_to_meet_spikes(&self.subject).div_f64(self.seeds.max(1) as f64);
        (each > self.watched).then(|| Duration::from_secs(each.as_secs_f64().ceil() as u64))
    }

    /// The shortest election timeout that suits.
    pub fn recommended(&self) -> Option<&Candidate> {
        self.candidates.iter().find(|candidate| self.fit(candidate) == Fit::Suits)
    }

    pub fn is_current(&self, candidate: &Candidate) -> bool {
        let settings = &self.subject.settings;
        (candidate.heartbeat, candidate.election) == (settings.heartbeat, settings.election)
    }
}

/// How long it takes to meet a few spikes on whichever disk has the rarest. A spike that is shorter
/// than the pause between two writes may meet no fsync.
fn time_to_meet_spikes(subject: &Subject) -> Duration {
    let pause = subject.settings.writes.interval().unwrap_or_default();
    let spikes = subject.spikes().into_iter();
    let intervals = spikes.map(|it| it.every.mul_f64(pause.div_duration_f64(it.length).max(1.0)));
    SPIKES_TO_MEET * intervals.max().unwrap_or_default()
}

/// Long enough for each seed to meet spikes, as far as time and the memory for values allow.
fn default_watch(subject: &Subject) -> Duration {
    let Settings { writes, value_size, .. } = subject.settings;
    let each_write = value_size.bytes * subject.topology.members().len() as u64;
    // The other half is for the failover.
    let affordable = (limits::STORED_VALUES.bytes / 2).checked_div(each_write);
    let longest = affordable.zip(writes.interval()).map_or(LONGEST_WATCH, |(count, interval)| {
        interval.saturating_mul(count.max(1) as u32).min(LONGEST_WATCH)
    });
    time_to_meet_spikes(subject).max(USUAL_WATCH).min(longest)
}

pub fn tune(
    bench: &Bench<'_>,
    topology: &Topology,
    flags: &[Setting],
    watch: Option<Duration>,
) -> Result<Tuning, RunError> {
    let subject = Subject::new(topology, flags)?;
    let watched = watch.unwrap_or_else(|| default_watch(&subject));
    if subject.settings.writes.interval().is_none_or(|interval| interval > watched) {
        let error =
            InputError::new("no background write would be sent while the cluster is watched");
        return Err(error.with_help("raise `writes` or --watch").into());
    }
    // The writes take turns, and a voter that gets none would not be tested.
    let interval = subject.settings.writes.interval().unwrap_or_default();
    let watched = watched.max(interval * subject.started_voters().len() as u32);
    // The election timeout comes first, so that the pairs sort by it.
    let timeouts =
        |(heartbeat, election)| (Duration::from_millis(election), Duration::from_millis(heartbeat));
    let current = (subject.settings.election, subject.settings.heartbeat);
    let first: BTreeSet<_> = USUAL.map(timeouts).into_iter().chain([current]).collect();
    let mut tuning = Tuning {
        assumptions: topology.assumptions(&subject.settings),
        subject,
        seeds: bench.seeds.end - bench.seeds.start,
        watched,
        candidates: Vec::new(),
    };
    for &pair in &first {
        tuning.try_out(bench, pair)?;
    }
    for pair in LONGER.map(timeouts).into_iter().filter(|pair| !first.contains(pair)) {
        if tuning.recommended().is_none_or(|best| best.election > pair.0) {
            tuning.try_out(bench, pair)?;
        }
    }
    Ok(tuning)
}

impl Tuning {
    fn try_out(
        &mut self,
        bench: &Bench<'_>,
        (election, heartbeat): (Duration, Duration),
    ) -> Result<(), RunError> {
        let subject =
            self.subject.with(&[Setting::Heartbeat(heartbeat), Setting::Election(election)])?;
        let name = format!("heartbeat-{}-election-{}", heartbeat.as_millis(), election.as_millis());
        let mut script = Script::default();
        script.wait(self.watched);
        let mut found = script.clone();
        let elections = script.none_of(Counter::Elections);
        let success = steady_writes(&mut script);
        let latency = script.write_latency(Target::All, limits::DELAY);
        let failover = self.can_fail_over().then(|| script.fail_over(subject.patience()));
        let runs = bench.run_all(&[subject.plan(&name, script)?], bench.seeds.clone())?.remove(0);

        let spread = |mark: Mark| Spread::of(mark.times(&runs)?);
        let counts = runs.iter().filter_map(|run| elections.count(run));
        let shares = runs.iter().map(|run| success.share(run).unwrap_or_default());
        let write_success = shares.min().unwrap_or_default();
        let failovers: Vec<_> =
            failover.and_then(|mark| mark.times(&runs)).into_iter().flatten().collect();
        let failover = Spread::of(failovers.iter().copied());
        let limit = counts.clone().max().unwrap_or(0);
        found.expect(Expectation::Count {
            counter: Counter::Elections,
            comparison: Comparison::AtMost,
            limit,
        });
        if write_success >= STEADY_SUCCESS {
            steady_writes(&mut found);
        }
        if failover.is_some() {
            found.fail_over(subject.patience());
        }
        self.candidates.push(Candidate {
            heartbeat,
            election,
            needless_elections: counts.sum(),
            write_success,
            write_latency: spread(latency),
            failover,
            failovers,
            scenario: subject.plan(&name, found)?.scenario,
        });
        self.candidates.sort_by_key(|candidate| (candidate.election, candidate.heartbeat));
        Ok(())
    }
}

fn steady_writes(script: &mut Script) -> Mark {
    let (via, limit) = (Target::All.into(), STEADY_SUCCESS);
    script.expect(Expectation::WriteSuccess { via, comparison: Comparison::AtLeast, limit })
}

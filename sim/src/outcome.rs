//! Running a scenario, and what came of it.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use quorumlab_judge::attempts::{self, COMPLETES};
use quorumlab_judge::outcome::{RunError, Verdict};
use quorumlab_judge::{RunOptions, Summary, run_seeds};
use quorumlab_model::{InputError, Plan};
use quorumlab_search::{DETERMINISTIC, NOT_DETERMINISTIC};

use crate::reach::Aim;
use crate::{Error, Reach, Replay, Scenario, Simulator, replay};

/// Of a user's application, so many seeds are run twice.
const SEEDS_REPEATED: usize = 2;

/// What a scenario came to over its seeds. It prints as the verdict and the first failure.
#[derive(Clone, Debug)]
#[must_use = "a scenario that fails is an outcome, not an error"]
pub struct Outcome {
    simulator: Simulator,
    scenario: Scenario,
    pub(crate) summary: Summary,
    seeds_repeated: u64,
}

/// How one `expect` line fared.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Expectation {
    /// Counted from 1.
    pub line: usize,
    /// Whether it held on every seed.
    pub passed: bool,
    /// For a `within`, how long it took on the seeds where it held.
    pub elapsed: Option<Spread>,
}

/// A time, as measured over many seeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields' names say it all")]
pub struct Spread {
    pub min: Duration,
    pub median: Duration,
    pub p99: Duration,
    pub max: Duration,
}

/// A broken invariant.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// A fixed name, such as `one-leader-per-term`.
    pub invariant: String,
    /// The seed that replays it.
    pub seed: u64,
    /// What was seen.
    pub detail: String,
}

impl Simulator {
    /// Runs the scenario once for each seed, on all cores. If it has `set seed`, that seed alone
    /// is run. It is an error to give no seed, or a scenario that expects nothing.
    ///
    /// On stores of your own, it also fails if two runs of a seed differ, or if snapshots or restarts
    /// were asked for and none ever completed.
    pub fn run(&self, scenario: &Scenario, seeds: Range<u64>) -> Result<Outcome, Error> {
        let plan = &self.fit(&scenario.0)?;
        if !plan.scenario.has_expectation() {
            return Err(Error::input(InputError::new("the scenario has no `expect` line")));
        }
        if seeds.is_empty() && plan.settings.seed.is_none() {
            return Err(Error::input(InputError::new("the range of seeds is empty")));
        }
        let run = || {
            let summary = run_seeds(self, plan, seeds.clone(), RunOptions::default(), &|| ())?;
            let (simulator, scenario) = (self.clone(), scenario.clone());
            let mut outcome = Outcome { simulator, scenario, summary, seeds_repeated: 0 };
            if self.subject.is_some() && outcome.passed() {
                outcome.look_again(plan, plan.settings.seeds(seeds.clone()))?;
            }
            Ok(outcome)
        };
        self.host(run).map_err(Error)
    }
}

impl Outcome {
    /// Checks what no single run can show.
    fn look_again(
        &mut self,
        plan: &Plan,
        seeds: impl Iterator<Item = u64>,
    ) -> Result<(), RunError> {
        let stalled = self.summary.coverage.attempts.never_completed().next();
        for seed in seeds.take(if stalled.is_some() { usize::MAX } else { SEEDS_REPEATED }) {
            let run = || quorumlab_judge::run(&self.simulator, plan, seed, RunOptions::default());
            let mut first = run()?;
            let (invariant, detail) = match stalled {
                Some(task) if first.attempts.never_completed().any(|it| it == task) => {
                    (COMPLETES, attempts::describe(task))
                }
                Some(_) => continue,
                None if first.passed() && first.trace_hash == run()?.trace_hash => {
                    self.seeds_repeated += 1;
                    continue;
                }
                None => (DETERMINISTIC, NOT_DETERMINISTIC.into()),
            };
            let (at, exhibits) = (first.simulated, Vec::new());
            let violation = quorumlab_judge::outcome::Violation { invariant, at, detail, exhibits };
            first.violations.insert(0, violation.clone());
            self.summary.violations.push((seed, violation));
            self.summary.failed_seeds.push(seed);
            self.summary.first_failure = Some(first);
            break;
        }
        Ok(())
    }

    /// Whether every expectation held on every seed, and no invariant broke.
    pub fn passed(&self) -> bool {
        self.summary.passed()
    }

    /// # Panics
    /// Unless it passed, with the seed, the line, what was seen and the timeline.
    #[track_caller]
    pub fn assert_passed(&self) {
        if let Some(replay) = self.replay() {
            panic!("{self}\n\n{}", replay::for_a_panic(replay));
        }
        self.simulator.announce(self, &self.warnings());
    }

    /// Records the first seed that failed, if any did.
    pub fn replay(&self) -> Option<Result<Replay, Error>> {
        Some(self.simulator.replay(&self.scenario, *self.failed_seeds().first()?))
    }

    /// What the runs got to.
    pub fn reach(&self) -> Reach {
        Reach::of(&self.summary.coverage, self.seeds_repeated)
    }

    /// What a pass does not show. [`assert_passed`](Self::assert_passed) prints them.
    pub fn warnings(&self) -> Vec<String> {
        self.simulator.warnings(&self.summary.coverage, Aim::Scenario)
    }

    /// In ascending order.
    pub fn failed_seeds(&self) -> &[u64] {
        &self.summary.failed_seeds
    }

    /// In the order of their lines.
    ///
    /// ```
    /// use std::time::Duration;
    /// use quorumlab_sim::Simulator;
    ///
    /// let scenario = "cluster 3 \n power-off leader \n expect leader in all within 5s".parse()?;
    /// let outcome = Simulator::default().run(&scenario, 0..10)?;
    /// let election = outcome.expectations()[0].elapsed.unwrap();
    /// assert!(election.min > Duration::from_millis(800));
    /// # Ok::<(), quorumlab_sim::Error>(())
    /// ```
    pub fn expectations(&self) -> Vec<Expectation> {
        let spread =
            |quorumlab_judge::Spread { min, median, p99, max }| Spread { min, median, p99, max };
        let steps = self.summary.steps.iter().filter(|step| step.is_expectation);
        steps
            .map(|step| Expectation {
                line: step.line,
                passed: step.passed(self.summary.seeds),
                elapsed: step.elapsed().map(spread),
            })
            .collect()
    }

    /// In the order of their seeds.
    pub fn violations(&self) -> Vec<Violation> {
        (self.summary.violations.iter())
            .map(|(seed, violation)| Violation {
                invariant: violation.invariant.into(),
                seed: *seed,
                detail: violation.detail.clone(),
            })
            .collect()
    }

    /// Summed over the seeds.
    pub fn simulated(&self) -> Duration {
        self.summary.simulated
    }

    /// A hash of every message and event. The same build, scenario and seeds give the same one, so
    /// if two runs differ, your stores use a real clock, real randomness or hash order.
    pub fn trace_hash(&self) -> u64 {
        self.summary.trace_hash
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary { seeds, failed_seeds, first_failure, .. } = &self.summary;
        let Some(first) = first_failure else {
            let more = self.simulator.fine_print(&self.reach(), &self.warnings());
            return write!(f, "passed on {seeds} seeds{more}");
        };
        write!(f, "failed on {} of {seeds} seeds. On seed {}:", failed_seeds.len(), first.seed)?;
        for violation in &first.violations {
            write!(f, "\n  {} broke: {}", violation.invariant, violation.detail)?;
        }
        for (step, outcome) in self.scenario.0.scenario.steps.iter().zip(&first.steps) {
            if let Verdict::Failed { seen } | Verdict::Refused { error: seen, expected: false } =
                &outcome.verdict
            {
                write!(f, "\n  line {}: {}\n    {seen}", step.line, step.value)?;
            }
        }
        Ok(())
    }
}

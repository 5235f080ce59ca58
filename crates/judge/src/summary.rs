//! Many seeds of one plan, folded into one result.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::time::Duration;

use quorumlab_model::Plan;
use quorumlab_model::scenario::Step;
use rayon::prelude::*;
use rustc_hash::FxHasher;

use crate::attempts::Attempts;
use crate::outcome::{Measure, Outcome, Reached, RunError, RunOptions, Violation};
use crate::reach::HardState;
use crate::{Lab, Spread, run};

/// Enough to keep each thread busy while the slowest seed of a chunk finishes.
const SEEDS_PER_THREAD: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// How many seeds ran.
    pub seeds: u64,
    /// In ascending order.
    pub failed_seeds: Vec<u64>,
    /// Summed over the seeds.
    pub simulated: Duration,
    /// Over every seed's hash, in the order of the seeds.
    pub trace_hash: u64,
    /// Each with its seed.
    pub violations: Vec<(u64, Violation)>,
    pub coverage: Coverage,
    /// The run of the lowest seed that failed.
    pub first_failure: Option<Outcome>,
    /// One for each step of the scenario.
    pub steps: Vec<StepSummary>,
}

/// What many runs got to between them.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub reached: Reached,
    /// How many runs got to each hard state. One that none got to is missing.
    pub hard_states: BTreeMap<HardState, u64>,
    pub attempts: Attempts,
    pub unjudged_keys: usize,
}

impl Coverage {
    /// Every hard state by its name, with how many runs got to it.
    pub fn runs_by_hard_state(&self) -> impl Iterator<Item = (&'static str, u64)> {
        let runs = |(state, name)| (name, self.hard_states.get(&state).copied().unwrap_or(0));
        HardState::ALL.into_iter().map(runs)
    }

    pub fn add(&mut self, outcome: &Outcome) {
        self.reached += outcome.reached;
        for state in &outcome.reach.hard {
            *self.hard_states.entry(*state).or_default() += 1;
        }
        self.attempts += &outcome.attempts;
        self.unjudged_keys += outcome.unjudged_keys;
    }
}

#[derive(Clone, Debug, Default)]
pub struct StepSummary {
    pub line: usize,
    pub is_expectation: bool,
    /// On how many seeds the run got through this step.
    pub ran: u64,
    /// On how many seeds it held, was done, or was refused as expected.
    pub held: u64,
    /// In the order of the seeds; a seed that measured nothing has no entry.
    pub measures: Vec<Measure>,
    /// For an expectation, from the first seed on which it failed, or else the first that ran it.
    pub evidence: Option<Evidence>,
}

/// What one seed's verdict on an expectation rests on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evidence {
    pub seed: u64,
    pub text: String,
}

impl StepSummary {
    /// Whether it held on every one of a summary's `seeds`. Not having run is not holding.
    pub fn passed(&self, seeds: u64) -> bool {
        seeds > 0 && self.held == seeds
    }

    /// How long a `within` took, over the seeds on which it held.
    pub fn elapsed(&self) -> Option<Spread> {
        Spread::of(self.measures.iter().filter_map(|measure| match measure {
            Measure::Elapsed(elapsed) => Some(*elapsed),
            _ => None,
        }))
    }
}

impl Summary {
    /// A summary of no seeds yet.
    pub fn new(plan: &Plan) -> Self {
        let steps = plan.scenario.steps.iter().map(|step| StepSummary {
            line: step.line,
            is_expectation: matches!(step.value, Step::Expect(_)),
            ..StepSummary::default()
        });
        Self { steps: steps.collect(), ..Self::default() }
    }

    pub fn passed(&self) -> bool {
        self.seeds > 0 && self.failed_seeds.is_empty()
    }

    /// Folds in the next seed.
    pub fn add(&mut self, outcome: Outcome) {
        self.seeds += 1;
        self.simulated += outcome.simulated;
        self.coverage.add(&outcome);
        let mut hasher = FxHasher::default();
        (self.trace_hash, outcome.trace_hash).hash(&mut hasher);
        self.trace_hash = hasher.finish();
        for (total, step) in self.steps.iter_mut().zip(&outcome.steps) {
            let is_first_failure = total.held == total.ran && !step.verdict.passed();
            if total.ran == 0 || is_first_failure {
                let evidence = |text: &str| Evidence { seed: outcome.seed, text: text.into() };
                total.evidence = step.verdict.evidence().map(evidence);
            }
            total.ran += 1;
            total.held += u64::from(step.verdict.passed());
            total.measures.extend(step.measured);
        }
        self.violations.extend(outcome.violations.iter().map(|each| (outcome.seed, each.clone())));
        if !outcome.passed() {
            self.failed_seeds.push(outcome.seed);
            self.first_failure.get_or_insert(outcome);
        }
    }
}

/// Runs the seeds, or the one that the plan sets, on rayon's current pool. Neither the summary
/// nor the error, which is the lowest seed's, depends on the number of threads.
pub fn run_seeds(
    lab: &dyn Lab,
    plan: &Plan,
    seeds: Range<u64>,
    options: RunOptions,
    on_seed_done: &(dyn Fn() + Sync),
) -> Result<Summary, RunError> {
    let mut seeds = plan.settings.seeds(seeds);
    // A recorded run holds all its events until it is folded.
    let per_thread = if options.record { 1 } else { SEEDS_PER_THREAD };
    let mut summary = Summary::new(plan);
    loop {
        let chunk: Vec<_> =
            seeds.by_ref().take(per_thread * rayon::current_num_threads()).collect();
        if chunk.is_empty() {
            return Ok(summary);
        }
        let outcomes: Vec<_> = chunk
            .into_par_iter()
            .with_max_len(1)
            .map(|seed| run(lab, plan, seed, options).inspect(|_| on_seed_done()))
            .collect();
        for outcome in outcomes {
            summary.add(outcome?);
        }
    }
}

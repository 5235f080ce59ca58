//! Runs one plan, and names what went wrong in it.

use quorumlab_judge::outcome::{RunError, RunOptions, StepOutcome, Verdict};
use quorumlab_judge::{Lab, Outcome};
use quorumlab_model::Plan;
use quorumlab_model::scenario::{Expectation, Step};

/// The property that two runs of one seed are the same.
pub const DETERMINISTIC: &str = "deterministic";
pub const NOT_DETERMINISTIC: &str = "two runs of one seed went differently, so the stores or the \
    workload use a real clock, real randomness, hash order, or state that runs share";

/// A broken invariant or liveness property.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// A fixed kebab-case name.
    pub property: &'static str,
    pub detail: String,
    /// For a liveness property, the place of the failing step among the scenario's steps.
    pub(crate) step: Option<usize>,
}

#[derive(Clone)]
pub(crate) struct Trial {
    pub steps: Vec<Step>,
    pub outcome: Outcome,
    pub failure: Option<Failure>,
}

impl Trial {
    pub fn run(lab: &dyn Lab, plan: &Plan, seed: u64) -> Result<Self, RunError> {
        let outcome = quorumlab_judge::run(lab, plan, seed, RunOptions::default())?;
        let steps = plan.scenario.steps.iter().map(|step| step.value.clone()).collect();
        Ok(Self { steps, failure: failure(plan, &outcome), outcome })
    }

    /// It fails if a second run of the same seed went another way.
    pub fn held_against(self, second: &Self) -> Self {
        if self.outcome.trace_hash == second.outcome.trace_hash {
            return self;
        }
        self.failing(DETERMINISTIC, NOT_DETERMINISTIC.into())
    }

    /// For a failure that no single run shows.
    pub fn failing(self, property: &'static str, detail: String) -> Self {
        Self { failure: Some(Failure { property, detail, step: None }), ..self }
    }
}

/// The first thing that went wrong in a run, by the name that a search gives it.
pub fn failure(plan: &Plan, outcome: &Outcome) -> Option<Failure> {
    if let Some(violation) = outcome.violations.first() {
        let detail = violation.detail.clone();
        return Some(Failure { property: violation.invariant, detail, step: None });
    }
    outcome.steps.iter().enumerate().find_map(|(index, StepOutcome { verdict, .. })| {
        let (Verdict::Failed { seen } | Verdict::Refused { error: seen, expected: false }) =
            verdict
        else {
            return None;
        };
        let step = &plan.scenario.steps[index].value;
        let detail = format!("`{step}` failed: {seen}");
        Some(Failure { property: property(step), detail, step: Some(index) })
    })
}

fn property(step: &Step) -> &'static str {
    match step {
        Step::Expect(Expectation::SucceedWithin { .. }) => "majority-commits",
        Step::Expect(Expectation::FailFor { .. }) => "minority-acknowledges-nothing",
        Step::Expect(Expectation::StepsDown { .. }) => "leader-steps-down",
        Step::Expect(Expectation::Converged { .. }) => "converges",
        Step::Expect(Expectation::Answered { .. }) => "requests-are-answered",
        Step::Expect(Expectation::Replicated { .. }) => "members-catch-up",
        Step::Expect(_) => "no-lost-write",
        _ => "step-completes",
    }
}

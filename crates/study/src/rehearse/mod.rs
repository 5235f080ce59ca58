//! Runs a runbook, then again up to each step, to see what that step leaves and what it risks.

mod blind_window;
mod dead_learner;
mod expected;
mod further;
mod not_back;
mod result;
mod shared_runs;
mod staging;
mod trial;
mod versions;

use std::ops::Range;

use quorumlab_judge::outcome::{RunError, RunOptions, Verdict};
use quorumlab_judge::{Lab, Outcome, Summary, run};
use quorumlab_model::quorum::Failure;
use quorumlab_model::scenario::{Action, Located, Step};
use quorumlab_model::topology::NodeRole;
use quorumlab_model::{InputError, Plan, Topology};
use rayon::prelude::*;

pub use self::result::*;
use self::shared_runs::SharedRuns;
pub(crate) use self::trial::changes_membership;
use self::trial::{Aftermath, Trials};
pub(crate) use self::versions::VERSIONS;

/// Where the cluster is never whole, the work grows with the square of their number.
const MAX_STEPS: usize = 200;

/// The places, among a runbook's steps, of those that get a row: its actions and waits.
pub fn rehearsed_steps(plan: &Plan) -> Result<Vec<usize>, InputError> {
    let scenario = &plan.scenario;
    let gets_row = |index: &usize| {
        !matches!(scenario.steps[*index].value, Step::Say(_) | Step::Let { .. } | Step::Expect(_))
    };
    let indices: Vec<_> = (0..scenario.steps.len()).filter(gets_row).collect();
    if indices.is_empty() {
        return Err(InputError::new("the runbook has no step to rehearse")
            .at(&scenario.source, scenario.cluster.bytes.clone())
            .with_help(
                "add one, such as `remove a3`; `quorumlab check` examines a cluster at rest",
            ));
    }
    if let Some(&index) = indices.get(MAX_STEPS) {
        return Err(InputError::new(format!(
            "a runbook is limited to {MAX_STEPS} actions and waits"
        ))
        .at(&scenario.source, scenario.steps[index].bytes.clone())
        .with_help("split it, or give it to `quorumlab run`"));
    }
    Ok(indices)
}

/// How often [`rehearse`] reports progress on each seed: for the runbook as written, for each row,
/// and once the rows are explained.
pub fn phases(plan: &Plan) -> Result<u64, InputError> {
    Ok(rehearsed_steps(plan)?.len() as u64 + 2)
}

pub fn rehearse(
    lab: &dyn Lab,
    plan: &Plan,
    seeds: Range<u64>,
    on_progress: &(dyn Fn() + Sync),
) -> Result<Rehearsal, RunError> {
    let indices = rehearsed_steps(plan)?;
    let mut rehearsal = Rehearsal {
        seeds: seeds.clone(),
        steps: Vec::new(),
        warnings: Vec::new(),
        violations: Vec::new(),
        failed_expectations: Vec::new(),
        as_written: Summary::new(plan),
        patience: trial::patience(plan),
        has_shorter_waits: false,
        trials: 0,
        simulated: Default::default(),
    };
    let options = RunOptions { keep_going: true, ..Default::default() };
    let mut shortened = None;
    for seed in seeds.clone() {
        let plan = shortened.as_ref().unwrap_or(plan);
        let written = run(lab, plan, seed, options)?;
        on_progress();
        let runs = SharedRuns::new(lab, seed);
        // A broken invariant ends a run, and leaves later steps with nothing to rehearse.
        let reached = indices.par_iter().filter(|&&index| index < written.steps.len());
        let probed = reached.map(|&index| probe(&runs, plan, &written, index));
        let probed: Vec<_> = probed.inspect(|_| on_progress()).collect();
        let is_first_of_many = seed == seeds.start && seed + 1 < seeds.end;
        let shorter =
            is_first_of_many.then(|| staging::with_shorter_waits(plan, &written)).flatten();
        rehearsal.add_seed(plan, written, probed.into_iter().collect::<Result<_, _>>()?)?;
        let (trials, simulated) = runs.effort();
        rehearsal.trials += trials;
        rehearsal.simulated += simulated;
        on_progress();
        shortened = shortened.or(shorter);
    }
    rehearsal.has_shorter_waits = shortened.is_some();
    if let Some(last) = rehearsal.steps.last()
        && let Some(hazard) = further::weaker_layout(&plan.topology, &plan.scenario.steps, last)
    {
        rehearsal.warn(last.line, hazard);
    }
    rehearsal.warnings.retain(|warning| !versions::is_unanimous(&warning.hazard));
    rehearsal.warnings.sort_by_key(|warning| warning.line);
    Ok(rehearsal)
}

/// What the trials of one step came to, on one seed.
struct Probed<'a> {
    trials: Trials<'a>,
    /// `None` if an invariant broke first.
    aftermath: Option<Aftermath>,
    fatal: Vec<Failure>,
    hazards: Vec<Hazard>,
}

fn probe<'a>(
    runs: &'a SharedRuns<'a>,
    plan: &'a Plan,
    written: &Outcome,
    index: usize,
) -> Result<Probed<'a>, RunError> {
    let (trials, aftermath) = Trials::stage(runs, plan, written, index)?;
    let Some(aftermath) = aftermath else {
        return Ok(Probed { trials, aftermath: None, fatal: Vec::new(), hazards: Vec::new() });
    };
    let fatal = further::fatal(&trials, &aftermath)?;
    let hazards = [
        blind_window::hazard(&trials, written, &aftermath, &fatal)?,
        dead_learner::hazard(&trials, written, &aftermath)?,
        not_back::hazard(written, index),
        versions::outcomes(&trials)?,
    ];
    let hazards = hazards.into_iter().flatten().collect();
    Ok(Probed { trials, aftermath: Some(aftermath), fatal, hazards })
}

/// The topology with the machines that these steps add, or try to.
pub fn with_newcomers(topology: &Topology, steps: &[Located<Step>]) -> Topology {
    let mut topology = topology.clone();
    for step in steps {
        if let Step::Act(action) | Step::Try(action) = &step.value
            && let Action::Add { name, site, .. } = action
        {
            let node = topology.nodes.entry(name.clone()).or_default();
            node.site = Some(site.clone());
            node.roles.remove(&NodeRole::Spare);
            node.roles.insert(NodeRole::Voter);
        }
    }
    topology
}

impl Rehearsal {
    fn add_seed(
        &mut self,
        plan: &Plan,
        written: Outcome,
        probed: Vec<Probed<'_>>,
    ) -> Result<(), RunError> {
        let seed = written.seed;
        let aftermaths = probed.iter().map_while(|it| Some((&it.trials, it.aftermath.as_ref()?)));
        let assessments = expected::assess(plan, &written, &aftermaths.collect::<Vec<_>>())?;
        let mut split = false;
        for (place, (probed, assessment)) in probed.iter().zip(assessments).enumerate() {
            let Some(aftermath) = &probed.aftermath else { break };
            let step = &plan.scenario.steps[probed.trials.index];
            if place == self.steps.len() {
                self.steps.push(Row::new(step, aftermath));
            }
            let refusal = written.steps[probed.trials.index].verdict.refusal();
            self.steps[place].add_seed(seed, assessment, refusal, aftermath, &probed.fatal);
            let splits = aftermath.split_brain && !std::mem::replace(&mut split, true);
            for hazard in probed.hazards.iter().cloned().chain(splits.then_some(Hazard::SplitBrain))
            {
                self.warn(step.line, hazard);
            }
        }

        let rows = self.steps.par_iter_mut().zip(&probed);
        let graver =
            rows.filter(|(row, _)| row.outcome != StepResult::Ok && row.gravest_seed == seed);
        graver.for_each(|(row, probed)| row.why = probed.trials.why(row.outcome));

        for (index, step) in written.steps.iter().enumerate() {
            if let Verdict::Failed { seen } = &step.verdict
                && self.failed_expectations.iter().all(|known| known.index != index)
            {
                self.failed_expectations.push(FailedExpectation {
                    index,
                    seed,
                    seen: seen.clone(),
                });
            }
        }
        let violations = written.violations.iter().cloned();
        let trial = "the runbook as written";
        self.violations.extend(violations.map(|violation| Breach {
            seed,
            trial: trial.into(),
            violation,
        }));
        self.trials += 1;
        self.simulated += written.simulated;
        self.violations.extend(probed.into_iter().flat_map(|it| it.trials.into_breaches()));
        self.as_written.add(written);
        Ok(())
    }

    fn warn(&mut self, line: usize, hazard: Hazard) {
        let mut same_line = self.warnings.iter_mut().filter(|warning| warning.line == line);
        if !same_line.any(|warning| warning.hazard.absorb(&hazard)) {
            self.warnings.push(Warning { line, hazard });
        }
    }
}

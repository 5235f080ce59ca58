//! Runs a runbook, then again up to each step, to see what that step leaves and what it risks.

mod blind_window;
mod dead_learner;
mod expected;
mod result;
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
pub(crate) use self::trial::changes_membership;
use self::trial::{Aftermath, Trials};
pub(crate) use self::versions::VERSIONS;

/// Every trial replays the steps before it, so the work grows with the square of their number.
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

/// `on_progress` is called once for each seed and each of the [`rehearsed_steps`].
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
        trials: 0,
        simulated: Default::default(),
    };
    for seed in seeds {
        let written = run(lab, plan, seed, RunOptions { keep_going: true, ..Default::default() })?;
        // A broken invariant ends a run, and leaves later steps with nothing to rehearse.
        let reached = indices.par_iter().filter(|&&index| index < written.steps.len());
        let probed: Vec<_> = reached
            .map(|&index| probe(Trials::new(lab, plan, seed, index), &written))
            .inspect(|_| on_progress())
            .collect();
        let probed = probed.into_iter().collect::<Result<Vec<_>, _>>()?;
        rehearsal.add_seed(plan, written, probed)?;
    }
    for (row, index) in rehearsal.steps.iter_mut().zip(indices) {
        if row.outcome != StepResult::Ok {
            row.why = Trials::new(lab, plan, row.gravest_seed, index).why(row.outcome);
        }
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

fn probe<'a>(trials: Trials<'a>, written: &Outcome) -> Result<Probed<'a>, RunError> {
    let Some(aftermath) = trials.aftermath()? else {
        return Ok(Probed { trials, aftermath: None, fatal: Vec::new(), hazards: Vec::new() });
    };
    let failures = further_failures(trials.plan, trials.index, &aftermath);
    let stops: Vec<_> = failures.par_iter().map(|failure| trials.stops_writes(failure)).collect();
    let mut fatal = Vec::new();
    for (failure, stops) in failures.into_iter().zip(stops) {
        fatal.extend(stops?.then_some(failure));
    }
    let hazards = [
        blind_window::hazard(&trials, written, &aftermath, &fatal)?,
        dead_learner::hazard(&trials, written, &aftermath)?,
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
            node.roles.insert(NodeRole::Voter);
        }
    }
    topology
}

/// Each member, site and link that there is after the step at `index`.
fn further_failures(plan: &Plan, index: usize, aftermath: &Aftermath) -> Vec<Failure> {
    let topology = with_newcomers(&plan.topology, &plan.scenario.steps[..=index]);
    let members = aftermath.voters.iter().chain(&aftermath.learners).cloned().map(Failure::Member);
    let sites = topology.sites().into_iter().map(Failure::Site);
    members.chain(sites).chain(topology.effective_links().into_keys().map(Failure::Link)).collect()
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
        for log in probed.into_iter().map(|probed| probed.trials.into_log()) {
            self.trials += log.runs;
            self.simulated += log.simulated;
            self.violations.extend(log.breaches);
        }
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

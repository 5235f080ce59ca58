//! Brings a simulated cluster into a situation, and carries a procedure out on it.

use std::time::Duration;

use quorumlab_judge::outcome::{RunError, RunOptions};
use quorumlab_judge::run;
use quorumlab_model::scenario::{Action, Target, Traffic};
use quorumlab_model::units::Rate;
use quorumlab_model::{Name, Plan, Scenario, Setting};
use rayon::prelude::*;

use super::Situation;
use super::cases::is_original;
use super::installation::Installation;
use super::outline::Outline;
use crate::bench::{Bench, Breach, Effort, Progress};
use crate::check::FileNames;
use crate::script::{Script, who};
use crate::subject::Subject;

/// Written before the trouble begins, and read back through each voter at the end.
pub(super) const KEY: &str = "before";
pub(super) const VALUE: &str = "kept";
pub(super) const BACKUP: &str = "latest";
/// A case's work grows with the cube of the members, so a larger cluster rehearses only the first.
const MAX_CASES: usize = 7;

#[derive(Clone, Debug)]
pub struct Rehearsal {
    /// The member or the failure that it was rehearsed for. Empty if there was only one case.
    pub case: String,
    pub scenario: Scenario,
    pub seeds: u64,
    /// What went wrong, on the first seed on which anything did.
    pub failure: Option<String>,
}

/// How long a step may take. It covers TCP's longest pause after a cut.
pub(crate) fn allowance(subject: &Subject) -> Duration {
    2 * subject.patience() + subject.settings.start_up() + Duration::from_secs(130)
}

/// A split brain is made by restoring a snapshot onto one side, behind a cut.
pub(super) fn stage(it: &Installation<'_>, situation: &Situation) -> Script {
    let mut script = Script::default();
    let subject = it.subject;
    let running = |names: &mut dyn Iterator<Item = &Name>| -> Vec<Name> {
        names.filter(|name| subject.topology.nodes[*name].started).cloned().collect()
    };
    script.act(Action::Put { key: KEY.into(), value: VALUE.into(), via: Target::Leader.into() });
    script.succeed(Traffic::Reads, Target::All, allowance(subject));
    if situation.down.len() == it.members.len() || !situation.sides.is_empty() {
        script.act(Action::Backup { name: BACKUP.into(), from: Target::Leader.into() });
    }
    let down = running(&mut situation.down.iter());
    if !down.is_empty() {
        script.act(Action::PowerOff(who(&down)));
    }
    let cut_off = running(&mut situation.cut_off.iter().chain(&situation.stuck_learners));
    if !cut_off.is_empty() {
        script.act(Action::Isolate(who(&cut_off)));
    }
    for side in situation.sides.iter().filter(|side| !is_original(it, situation, side)) {
        let others = it.others(side);
        if side.is_empty() || others.is_empty() {
            continue;
        }
        script.act(Action::Cut { from: who(side), to: who(&others), one_way: false });
        script.act(Action::Stop(who(side)));
        script.act(Action::Wipe(who(side)));
        script.act(Action::Restore { name: BACKUP.into(), onto: who(side) });
    }
    script.wait(subject.patience().max(Duration::from_secs(10)));
    script
}

/// The rehearsals of each outline.
pub(super) fn rehearse(
    bench: &Bench<'_>,
    subject: &Subject,
    outlines: &[Outline],
) -> Result<Vec<Vec<Rehearsal>>, RunError> {
    // The steps send the writes that they are judged by, and an idle cluster is cheaper.
    let subject = subject.by_default(Setting::Writes(Rate::default()))?;
    let (mut names, mut plans) = (FileNames::default(), Vec::new());
    for outline in outlines {
        let mut own = Vec::new();
        for case in outline.cases.iter().take(MAX_CASES).chain(&outline.further) {
            let Some(mut script) = case.staging.clone() else { continue };
            for step in case.steps.iter().filter(|step| !step.actions.is_empty()) {
                script.say(step.title.clone());
                script.steps.extend(step.actions.iter().cloned());
            }
            let name = names.of(&format!("runbook {} {}", outline.purpose.as_str(), case.label));
            own.push((case.label.clone(), subject.plan(&name, script)?));
        }
        plans.push(own);
    }
    bench.tell(Progress::Planned { runs: plans.iter().flatten().count() as u64 });
    let each = |own: Vec<(String, Plan)>| -> Vec<_> {
        let runs = own.into_par_iter().map(|(case, plan)| on_few_seeds(bench, case, plan));
        runs.inspect(|_| bench.tell(Progress::Ran)).collect()
    };
    // Gathered first, so that an error does not depend on which thread was quicker.
    let gathered: Vec<_> = plans.into_par_iter().map(each).collect();
    gathered.into_iter().map(|own| own.into_iter().collect()).collect()
}

fn on_few_seeds(bench: &Bench<'_>, case: String, plan: Plan) -> Result<Rehearsal, RunError> {
    let (mut effort, mut failure) = (Effort::default(), None);
    for seed in bench.few_seeds() {
        effort.runs += 1;
        let outcome = match run(bench.lab, &plan, seed, RunOptions::default()) {
            // An earlier step failed in a way that leaves this one without a meaning.
            Err(RunError::Input(error)) => {
                failure = Some(error.message);
                break;
            }
            other => other?,
        };
        effort.simulated += outcome.simulated;
        let mut steps = plan.scenario.steps.iter().zip(&outcome.steps);
        failure = steps.find(|(_, ran)| !ran.verdict.passed()).map(|(step, ran)| {
            let why = ran.verdict.refusal().or(ran.verdict.evidence()).unwrap_or_default();
            format!("\"{}\" gave: {why}", step.value)
        });
        if let Some(violation) = outcome.violations.into_iter().next() {
            failure = Some(format!("the invariant {} broke", violation.invariant));
            effort.breaches.push(Breach { scenario: plan.scenario.clone(), seed, violation });
        }
        if failure.is_some() {
            break;
        }
    }
    let seeds = effort.runs;
    bench.add(effort);
    Ok(Rehearsal { case, scenario: plan.scenario, seeds, failure })
}

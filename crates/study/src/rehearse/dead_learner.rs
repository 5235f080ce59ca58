//! Finds the promotions that would seat a dead learner. etcd asks only that a learner's index be 90%
//! of the leader's, so in a long log one that caught up and then died still passes.

use std::time::Duration;

use quorumlab_judge::Outcome;
use quorumlab_judge::outcome::{RunError, Verdict};
use quorumlab_model::Name;
use quorumlab_model::quorum::quorum;
use quorumlab_model::scenario::{Action, Joining, Step};
use quorumlab_model::settings::Behaviour;
use quorumlab_model::units::Span;

use super::trial::{Aftermath, Consequence, Trials};
use super::{Hazard, Promotion};

/// Long enough to fall a tenth behind in a new cluster's log, at the usual load.
const DEAD_FOR: Duration = Duration::from_secs(10);

pub fn hazard(
    trials: &Trials<'_>,
    written: &Outcome,
    aftermath: &Aftermath,
) -> Result<Option<Hazard>, RunError> {
    let settings = &trials.plan.settings;
    if settings.behaviour != Behaviour::Etcd || written.steps[trials.index].verdict != Verdict::Done
    {
        return Ok(None);
    }
    let Some((learner, promotion)) = promotion(trials, written, aftermath) else { return Ok(None) };
    let writes_stop = if promotion == Promotion::OfTheDead {
        aftermath.writes_stop
    } else if !aftermath.writes_stop
        && let Some(Consequence { accepted: true, writes_stop }) =
            after_its_death(trials, &learner)?
    {
        writes_stop
    } else {
        return Ok(None);
    };
    let others = aftermath.voters.iter().filter(|voter| **voter != learner).count();
    let harms = writes_stop || uses_up_tolerance(trials.writers_before(written)?.len(), others);
    Ok(harms.then_some(Hazard::DeadLearner { learner, promotion, writes_stop }))
}

/// Whom the step promotes, if anyone.
fn promotion(
    trials: &Trials<'_>,
    written: &Outcome,
    aftermath: &Aftermath,
) -> Option<(Name, Promotion)> {
    match trials.step() {
        Step::Act(Action::Promote { name, .. }) => {
            let learners = match trials.index.checked_sub(1) {
                Some(before) => written.steps[before].learners.clone(),
                None => trials.plan.topology.learners(),
            };
            // The name may be one from `let`.
            let learner = learners.iter().find(|it| *it == name).or(learners.first())?;
            let runs = aftermath.running.contains(learner);
            Some((learner.clone(), if runs { Promotion::ByHand } else { Promotion::OfTheDead }))
        }
        Step::Act(Action::Add { joining: Joining::AsPreset, name, broken: false, .. }) => {
            let as_learner = trials.plan.settings.preset.joins_as_learner();
            as_learner.then(|| (name.clone(), Promotion::ByInstaller))
        }
        _ => None,
    }
}

fn after_its_death(trials: &Trials<'_>, learner: &Name) -> Result<Option<Consequence>, RunError> {
    let wait = Step::Wait(Span::Fixed(DEAD_FOR));
    let death = Step::Act(Action::PowerOff(learner.clone().into()));
    let what = format!("{} after `{death}`", Span::Fixed(DEAD_FOR));
    let mut step = trials.step().clone();
    let steps = if let Step::Act(Action::Add { joining, .. }) = &mut step {
        // Its two halves, with time to catch up and then to die between them.
        *joining = Joining::Learner;
        let promote = Step::Act(Action::Promote { name: learner.clone(), via: None });
        vec![step, wait.clone(), death, wait, promote]
    } else {
        vec![death, wait, step]
    };
    trials.hypothetically(&what, trials.script(steps), &trials.plan.settings)
}

/// Whether the `working` ones among the `voters` had one to spare, and have none beside a dead one.
fn uses_up_tolerance(working: usize, voters: usize) -> bool {
    working > quorum(voters) && working == quorum(voters + 1)
}

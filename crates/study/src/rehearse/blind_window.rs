//! Finds the membership steps from which only etcd's strict check protects the operator. The check
//! goes by who is connected, so it is blind until a silent death has been noticed.

use std::collections::BTreeSet;

use quorumlab_judge::Outcome;
use quorumlab_judge::outcome::{RunError, Verdict};
use quorumlab_model::quorum::Failure;
use quorumlab_model::scenario::{Action, Step};
use quorumlab_model::units::Span;
use quorumlab_model::{Name, Settings};

use super::Hazard;
use super::trial::{Consequence, Trials};

const FATAL: Consequence = Consequence { accepted: true, writes_stop: true };
const PREVENTED: Consequence = Consequence { accepted: false, writes_stop: false };

/// For a step after which writes go on. `fatal` are the failures that would stop them.
pub fn hazards(
    trials: &Trials<'_>,
    written: &Outcome,
    fatal: &[Failure],
) -> Result<Option<Hazard>, RunError> {
    if !changes_membership(trials.step()) || !trials.plan.settings.strict_reconfig {
        return Ok(None);
    }
    if written.steps[trials.index].verdict != Verdict::Done {
        return behind_the_refusal(trials, written);
    }
    let mut members = BTreeSet::new();
    // A death just before the step can be fatal only if the same death just after it is.
    for failure in fatal {
        if let Failure::Member(member) = failure
            && fools_the_check(trials, member)?
        {
            members.insert(member.clone());
        }
    }
    Ok((!members.is_empty()).then_some(Hazard::UnnoticedDeath { members }))
}

fn changes_membership(step: &Step) -> bool {
    matches!(step, Step::Act(Action::Add { .. } | Action::Promote { .. } | Action::Remove { .. }))
}

/// Whether the step is fatal right after this member's death, and refused once that is known.
fn fools_the_check(trials: &Trials<'_>, member: &Name) -> Result<bool, RunError> {
    let settings = &trials.plan.settings;
    let after = |delay| {
        let death = Step::Act(Action::PowerOff(member.clone().into()));
        let what = format!("{} after `{death}`", Span::Fixed(delay));
        let script = trials.script([death, Step::Wait(Span::Fixed(delay)), trials.step().clone()]);
        hypothetically(trials, &what, script, settings)
    };
    Ok(after(Default::default())? == Some(FATAL)
        && after(settings.blind_window() + 4 * settings.election)? == Some(PREVENTED))
}

/// What the refused step would have done, had the check been blind or off.
fn behind_the_refusal(trials: &Trials<'_>, written: &Outcome) -> Result<Option<Hazard>, RunError> {
    // Earlier refused changes would go through as well, and be to blame instead.
    let mut earlier = trials.script([]);
    for (step, outcome) in earlier.iter_mut().zip(&written.steps) {
        if changes_membership(step) && outcome.verdict != Verdict::Done {
            *step = Step::Wait(Span::Fixed(outcome.ended.saturating_sub(outcome.started)));
        }
    }
    let mut attempts = vec![(trials.step().clone(), false)];
    let mut misconfigured = trials.step().clone();
    if let Step::Act(Action::Add { broken: broken @ false, .. }) = &mut misconfigured {
        *broken = true;
        attempts.push((misconfigured, true));
    }

    let settings = &trials.plan.settings;
    let detect_dead = Some(settings.blind_window().max(2 * written.simulated));
    let blind = Settings { detect_dead, ..settings.clone() };
    let unchecked = Settings { strict_reconfig: false, ..settings.clone() };
    for (step, if_broken) in attempts {
        let script = || [earlier.as_slice(), std::slice::from_ref(&step)].concat();
        if hypothetically(trials, "in the blind window", script(), &blind)? == Some(FATAL) {
            return Ok(Some(Hazard::BlindWindow { if_broken }));
        }
        if hypothetically(trials, "without the strict check", script(), &unchecked)? == Some(FATAL)
        {
            return Ok(Some(Hazard::StrictCheckOnly { if_broken }));
        }
    }
    Ok(None)
}

/// A script that stops making sense under a variation shows no hazard, and is not the user's fault.
fn hypothetically(
    trials: &Trials<'_>,
    what: &str,
    script: Vec<Step>,
    settings: &Settings,
) -> Result<Option<Consequence>, RunError> {
    match trials.consequence(what, script, settings) {
        Err(RunError::Input(_)) => Ok(None),
        other => other,
    }
}

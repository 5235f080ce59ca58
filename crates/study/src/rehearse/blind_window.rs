//! Finds the membership steps from which only etcd's strict check protects the operator. The check
//! goes by who is connected, so it is blind until a silent death has been noticed.

use std::collections::BTreeSet;
use std::time::Duration;

use quorumlab_judge::Outcome;
use quorumlab_judge::outcome::{RunError, Verdict};
use quorumlab_model::quorum::Failure;
use quorumlab_model::scenario::{Action, Step};
use quorumlab_model::units::Span;
use quorumlab_model::{Name, Settings};

use super::Hazard;
use super::trial::{Aftermath, Consequence, Trials, changes_membership};

const FATAL: Consequence = Consequence { accepted: true, writes_stop: true };
const PREVENTED: Consequence = Consequence { accepted: false, writes_stop: false };
/// The true window can be minutes long, so a trial shortens it and does not wait it out.
const SHORT_WINDOW: Duration = Duration::from_secs(5);

/// `fatal` are the failures that would stop writes after the step.
pub fn hazard(
    trials: &Trials<'_>,
    written: &Outcome,
    aftermath: &Aftermath,
    fatal: &[Failure],
) -> Result<Option<Hazard>, RunError> {
    if !changes_membership(trials.step()) || !trials.plan.settings.strict_reconfig {
        return Ok(None);
    }
    let accepted = written.steps[trials.index].verdict == Verdict::Done;
    if aftermath.writes_stop {
        // A promotion is not checked against who is connected.
        let checked = accepted && !matches!(trials.step(), Step::Act(Action::Promote { .. }));
        let blind = checked && is_prevented_once_noticed(trials, None)?;
        return Ok(blind.then_some(Hazard::AcceptedBlindly));
    }
    if !accepted {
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

/// Whether the step is fatal right after this member's death, and refused once that is known.
fn fools_the_check(trials: &Trials<'_>, member: &Name) -> Result<bool, RunError> {
    let death = Step::Act(Action::PowerOff(member.clone().into()));
    let script = trials.script([death.clone(), trials.step().clone()]);
    let at_once = format!("just after `{death}`");
    Ok(trials.hypothetically(&at_once, script, &trials.plan.settings)? == Some(FATAL)
        && is_prevented_once_noticed(trials, Some(death))?)
}

/// Whether the step is refused when every death so far, and this one, has been noticed.
fn is_prevented_once_noticed(trials: &Trials<'_>, death: Option<Step>) -> Result<bool, RunError> {
    let settings = &trials.plan.settings;
    let window = settings.blind_window().min(SHORT_WINDOW);
    let watchful = Settings { detect_dead: Some(window), ..settings.clone() };
    let cause = death.as_ref().map_or("every death".into(), |death| format!("`{death}`"));
    let wait = Step::Wait(Span::Fixed(window + 4 * settings.election));
    let script = trials.script(death.into_iter().chain([wait, trials.step().clone()]));
    let what = format!("once {cause} has been noticed");
    Ok(trials.hypothetically(&what, script, &watchful)? == Some(PREVENTED))
}

/// What the refused step would have done, had the check been blind or off.
fn behind_the_refusal(trials: &Trials<'_>, written: &Outcome) -> Result<Option<Hazard>, RunError> {
    // Earlier refused changes would go through as well, and be to blame instead.
    let mut earlier = trials.script([]);
    for (step, outcome) in earlier
        .iter_mut()
        .rev()
        .zip(written.steps[..trials.index].iter().rev())
        .take(trials.replayed())
    {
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
        if trials.hypothetically("in the blind window", script(), &blind)? == Some(FATAL) {
            return Ok(Some(Hazard::BlindWindow { if_broken }));
        }
        if trials.hypothetically("without the strict check", script(), &unchecked)? == Some(FATAL) {
            return Ok(Some(Hazard::StrictCheckOnly { if_broken }));
        }
    }
    Ok(None)
}

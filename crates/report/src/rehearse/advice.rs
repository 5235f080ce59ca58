//! What each warning of a rehearsal says: the hazard, and what to do about it.

use std::collections::BTreeMap;

use quorumlab_model::settings::EtcdVersion;
use quorumlab_model::units::format_duration;
use quorumlab_model::{Name, Settings};
use quorumlab_study::rehearse::{Hazard, Promotion, StepResult};

use crate::text::{all_of, duration, list};

pub fn advice(hazard: &Hazard, settings: &Settings) -> String {
    let window = blind_window(settings);
    let harm = |if_broken: &bool| match if_broken {
        true => "writes stop if the new member fails to start",
        false => "writes stop",
    };
    match hazard {
        Hazard::BlindWindow { if_broken } => format!(
            "only the strict check refuses this step. In the blind window before a death is noticed \
             ({window}) it is accepted, and {}. Remove or revive the dead member first.",
            harm(if_broken)
        ),
        Hazard::AcceptedBlindly => format!(
            "this step is accepted only because a silent member still counts as connected: the \
             strict check is in its blind window ({window}). Later it would be refused. Remove or \
             revive the silent member first."
        ),
        Hazard::StrictCheckOnly { if_broken } => format!(
            "only the strict check refuses this step. Without it the step is accepted, and {}. \
             Remove or revive the missing member first, and leave the check on.",
            harm(if_broken)
        ),
        Hazard::UnnoticedDeath { members } => format!(
            "if {} dies just before this step, the strict check is in its blind window ({window}): \
             the step is accepted, and writes stop. Check each member's health right before it.",
            members.iter().map(|member| &**member).collect::<Vec<_>>().join(" or ")
        ),
        Hazard::SplitBrain => "split brain: two clusters accept writes at once after this step. \
                               Stop or wipe the old members before they can run again."
            .into(),
        Hazard::DeadLearner { learner, promotion, writes_stop } => {
            dead_learner(learner, *promotion, *writes_stop)
        }
        Hazard::NotBackYet { members } => format!(
            "this step does not wait for {} to be back. No write commits until then, however long \
             that restart takes (here `start-up` is {}). Wait until it is healthy, and say so with \
             `expect caught-up`.",
            all_of(members),
            duration(settings.start_up())
        ),
        Hazard::WeakerLayout { faults } => format!(
            "the runbook ends with a cluster that stops with the loss of {}. No failure of that \
             kind was fatal before it. Look at where the new voters stand.",
            faults.iter().map(ToString::to_string).collect::<Vec<_>>().join(" or ")
        ),
        Hazard::DependsOnVersion { outcomes } => depends_on_version(outcomes, settings),
    }
}

/// How long it lasts.
fn blind_window(settings: &Settings) -> String {
    let (longest, version) = (format_duration(settings.blind_window()), settings.etcd_version);
    match (settings.detect_dead, settings.silence_limit()) {
        (Some(_), _) => format!("detect-dead, here {longest}"),
        (None, Some(_)) => format!("here {longest}"),
        (None, None) => format!("on etcd {version} up to {longest}, or less for a busy leader"),
    }
}

fn dead_learner(learner: &Name, promotion: Promotion, writes_stop: bool) -> String {
    let harm = if writes_stop { "writes stop" } else { "the loss of any other voter stops writes" };
    let what = match promotion {
        Promotion::OfTheDead => format!("{learner} is down, but it is promoted"),
        Promotion::ByHand | Promotion::ByInstaller => {
            format!("if {learner} catches up and then dies, it can still be promoted")
        }
    };
    let remedy = match (promotion, writes_stop) {
        (Promotion::OfTheDead, _) => "Revive it before this step, or remove it instead.",
        (Promotion::ByHand, _) => "Check that it answers `etcdctl endpoint status` right before.",
        (Promotion::ByInstaller, true) => {
            "Be ready to start it again, since it cannot be removed without a quorum."
        }
        (Promotion::ByInstaller, false) => {
            "Check that it is healthy once it has joined, and revive or remove it if it is not."
        }
    };
    format!(
        "{what}, and then {harm}. etcd asks only that a learner has 90% of the leader's log, which \
         in a long log stays true well after its death. {remedy}"
    )
}

fn depends_on_version(outcomes: &BTreeMap<EtcdVersion, StepResult>, settings: &Settings) -> String {
    let mut versions: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (version, outcome) in outcomes {
        versions.entry(outcome).or_default().push(version);
    }
    let each = versions.into_iter().map(|(outcome, versions)| {
        let what = match outcome {
            StepResult::Ok => "is ok",
            StepResult::Refused => "is refused",
            StepResult::Outage => "stops writes",
            StepResult::DataLoss => "loses writes",
        };
        format!("{what} on {}", list(versions))
    });
    format!(
        "etcd {} is only assumed. This step {}. Give your version with `set etcd-version` or \
         `--set etcd-version=VERSION`.",
        settings.etcd_version,
        each.collect::<Vec<_>>().join("; it ")
    )
}

//! The reports of `quorumlab rehearse`.

mod json;
mod junit;
mod sheet;
mod terminal;

use quorumlab_model::quorum::Failure;
use quorumlab_model::units::format_duration;
use quorumlab_model::{Name, Settings};
use quorumlab_study::rehearse::{Hazard, Row, StepResult};

pub use self::json::json;
pub use self::junit::junit;
pub use self::sheet::sheet;
pub use self::terminal::terminal;
use crate::text::count;

/// What went wrong in a step, in a sentence.
pub fn trouble(row: &Row) -> Option<String> {
    let refused = row.refusal.as_ref().map(|error| format!("refused with \"{error}\""));
    let stopped = (row.outcome >= StepResult::Outage && row.writes_stop)
        .then(|| "no write commits until more is done".into());
    let lost = (row.lost_writes > 0)
        .then(|| format!("loses up to {}", count(row.lost_writes, "acknowledged write")));
    let parts: Vec<String> = [refused, stopped, lost].into_iter().flatten().collect();
    (!parts.is_empty()).then(|| parts.join("; "))
}

/// The hazard, and what to do about it.
pub fn advice(hazard: &Hazard, settings: &Settings) -> String {
    let window = format!("detect-dead, here {}", format_duration(settings.detect_dead));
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
    }
}

pub(crate) fn kind_and_name(failure: &Failure) -> (&'static str, &Name) {
    match failure {
        Failure::Member(name) => ("member", name),
        Failure::Site(name) => ("site", name),
        Failure::Link(name) => ("link", name),
        Failure::Domain(name) => ("domain", name),
    }
}

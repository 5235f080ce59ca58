//! The sentences that the reports of `plan` share.

use std::collections::BTreeSet;

use quorumlab_model::quorum::Failure;
use quorumlab_study::check::Fault;
use quorumlab_study::plan::{Obstacle, Planned};

use crate::rehearse::words::{kind_and_name, verdict};
use crate::text::{all_of, count, duration, list, some_of};

pub const LEFT_OUT: &str = "writes are judged at the members. Workloads are not modelled, and \
                            `quorumlab check` says what a lost API server does to its clients";

/// What the plan comes to, or why there is none.
pub fn summary(planned: &Planned) -> String {
    let every = "Every order stops writes";
    match &planned.obstacle {
        Some(Obstacle::NoQuorum(dead)) => {
            format!("{every}: {} never started, and the other voters are no quorum.", all_of(dead))
        }
        Some(Obstacle::Indispensable(faults)) => {
            let each = Vec::from_iter(faults.iter().map(Fault::to_string));
            format!("{every}: no quorum is left while {} is down.", each.join(" or "))
        }
        Some(Obstacle::Unlinked([one, other])) => {
            format!("{every}: no chain of links joins site {one} to site {other}.")
        }
        None if let Some(seen) = sickness(planned) => {
            format!("The cluster fails its health check before any step: {seen}.")
        }
        None if !planned.rehearsal.passed() => {
            format!("The safest order fails in rehearsal: {}.", verdict(&planned.rehearsal).1)
        }
        None => outcome(planned),
    }
}

/// What the first check saw, if that already failed.
fn sickness(planned: &Planned) -> Option<&str> {
    let first_action = planned.plan.scenario.steps.iter().position(|it| it.value.is_action())?;
    let mut failed = planned.rehearsal.failed_expectations.iter();
    failed.rfind(|it| it.index < first_action).map(|it| it.seen.trim_end_matches('.'))
}

fn outcome(planned: &Planned) -> String {
    let rows = &planned.rehearsal.steps;
    let Some(gap) = rows.iter().flat_map(|row| &row.write_gaps).max() else {
        return "There is nothing to do: the cluster has these members already.".into();
    };
    let exposure = match &exposure(planned)[..] {
        [] => "No one further failure would stop them at any step.".into(),
        fatal => {
            let each = fatal
                .iter()
                .map(|it| kind_and_name(it))
                .map(|(kind, name)| format!("{kind} {name}"));
            format!("At some step, they would stop with the loss of: {}.", some_of(each))
        }
    };
    format!(
        "{}, with no outage and no lost write. Writes pause for {} at most. {exposure}",
        count(rows.len(), "step"),
        duration(*gap)
    )
}

/// The further failures that would be fatal somewhere on the way.
pub fn exposure(planned: &Planned) -> Vec<&Failure> {
    let rows = planned.rehearsal.steps.iter().filter(|row| !row.writes_stop);
    Vec::from_iter(BTreeSet::from_iter(rows.flat_map(|row| row.fatal.keys())))
}

/// Where no simulated suggestion applies.
pub fn remedy(planned: &Planned) -> Option<String> {
    let Some(obstacle) = &planned.obstacle else {
        let advice = "Mend that first, since no order of steps does. The settings and the links \
                      are the place to look.";
        return sickness(planned).map(|_| advice.into());
    };
    Some(match obstacle {
        Obstacle::NoQuorum(dead) => format!(
            "Start {}. If that cannot be done, `quorumlab diagnose` gives the way out.",
            all_of(dead)
        ),
        Obstacle::Unlinked([one, other]) => {
            format!("Link {one} to {other} for as long as the move takes, and add that link to either topology.")
        }
        Obstacle::Indispensable(_) if planned.suggestions.is_empty() => {
            "No small change that was tried avoids it. Move voters until a majority does not depend on it.".into()
        }
        Obstacle::Indispensable(_) => return None,
    })
}

pub fn together(planned: &Planned) -> Vec<String> {
    if planned.together.iter().all(|(_, others)| others.is_empty()) {
        return vec!["Nothing. Wait for each step's check before you begin the next.".into()];
    }
    let each = planned.together.iter().map(|(fault, others)| match &others[..] {
        [] => format!("With {}: nothing else.", fault.name),
        _ => format!("With {}: any one of {}.", fault.name, list(others.iter().map(|it| &it.name))),
    });
    each.chain([
        "The plan takes one at a time all the same, which leaves the most room for a failure."
            .into(),
    ])
    .collect()
}

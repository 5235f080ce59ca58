//! Finds the step that takes a voter away while one that was restarted is not yet back.

use quorumlab_judge::Outcome;
use quorumlab_judge::outcome::StepOutcome;
use quorumlab_model::Name;
use quorumlab_model::quorum::quorum;

use super::Hazard;

/// The gap may be short here, but on a real machine it lasts for as long as the restart does.
pub fn hazard(written: &Outcome, index: usize) -> Option<Hazard> {
    let (before, after) = (written.steps[..index].last()?, &written.steps[index]);
    let is_away = |state: &StepOutcome, voter: &Name| {
        !state.running.contains(voter) || state.faults.unpowered.contains(voter)
    };
    let is_returning = |voter: &&Name| {
        let mut earlier = written.steps[..index].iter().rev();
        let when_not_behind = earlier.find(|state| !state.behind.contains(voter));
        before.behind.contains(voter) && when_not_behind.is_some_and(|it| is_away(it, voter))
    };
    let members = Vec::from_iter(after.voters.iter().filter(is_returning).cloned());
    let has_quorum = |state: &StepOutcome| {
        let ready = state.voters.iter().filter(|it| !is_away(state, it) && !members.contains(it));
        let is_cut = |one: &Name, other: &Name| {
            state
                .faults
                .severed
                .iter()
                .any(|(from, to)| [[from, to], [to, from]].contains(&[one, other]))
        };
        let in_reach = |one| ready.clone().filter(|other| !is_cut(one, other)).count();
        ready.clone().any(|one| in_reach(one) >= quorum(state.voters.len()))
    };
    (!members.is_empty() && has_quorum(before) && !has_quorum(after))
        .then_some(Hazard::NotBackYet { members })
}

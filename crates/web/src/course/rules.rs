//! Whether an attempt at a challenge kept its rules, and whether its run reached the goal.

use quorumlab_judge::Outcome;
use quorumlab_model::scenario::{Action, Step, Target};
use quorumlab_model::{Plan, Settings};
use quorumlab_report::text::count;
use serde::Serialize;

use super::Challenge;

#[derive(Debug, Serialize)]
pub struct Ruling {
    pub solved: bool,
    pub text: String,
}

impl Challenge {
    /// `own` is the player's script alone, and `whole` has the goal too.
    pub(crate) fn rule(&self, own: &Plan, whole: &Plan, outcome: &Outcome) -> Ruling {
        let mut steps = whole.scenario.steps.iter().zip(&outcome.steps);
        let failed = steps.find(|(_, done)| !done.verdict.passed()).map(|(step, done)| {
            let seen = done.verdict.evidence().or(done.verdict.refusal()).unwrap_or_default();
            format!("Line {} failed, `{}`: {seen}.", step.line, step.value)
        });
        let broken = outcome.violations.first().map(|it| format!("{} broke.", it.invariant));
        let moves = self.same_cluster(own).and_then(|()| self.count_moves(own));
        let (solved, text) = match (moves, broken.or(failed)) {
            (Err(broken_rule), _) => (false, broken_rule),
            (Ok(_), Some(missed)) => (false, missed),
            (Ok(moves), None) => match self.most_moves.filter(|most| moves > *most) {
                Some(most) => (
                    false,
                    format!("The goal holds, but that took {moves} moves, and {most} will do."),
                ),
                None if moves == 0 => (true, format!("The goal held on seed {}.", outcome.seed)),
                None => (
                    true,
                    format!(
                        "The goal held on seed {}, after {}.",
                        outcome.seed,
                        count(moves, "move")
                    ),
                ),
            },
        };
        Ruling { solved, text }
    }

    fn same_cluster(&self, own: &Plan) -> Result<(), String> {
        let unseeded = |plan: &Plan| Settings { seed: None, ..plan.settings.clone() };
        if unseeded(own) != unseeded(&self.setup) {
            return Err("The settings are no longer the challenge's.".into());
        }
        let (topology, wanted) = (&own.topology, self.setup.topology.voters().len());
        let voters = topology.voters();
        if !self.builds_layout && *topology != self.setup.topology {
            Err("The cluster is no longer the challenge's.".into())
        } else if voters.len() != wanted {
            Err(format!("The layout has {}, and must have {wanted}.", count(voters.len(), "voter")))
        } else if self.builds_layout && voters.iter().any(|it| topology.nodes[it].site.is_none()) {
            Err("Every voter needs a site.".into())
        } else {
            Ok(())
        }
    }

    /// A step counts once for each name in its lists, so that a list saves nothing. A site or a
    /// domain is one move only where it fails as a whole.
    fn count_moves(&self, own: &Plan) -> Result<usize, String> {
        let steps = self.moves_in(&own.scenario);
        let mut moves = 0;
        for step in steps.ok_or("The script no longer begins with the challenge's steps.")? {
            let action = match step {
                Step::Act(Action::Put { .. } | Action::Get { .. })
                | Step::Try(Action::Put { .. } | Action::Get { .. })
                | Step::Wait(_)
                | Step::WaitUntil { .. }
                | Step::Say(_)
                | Step::Expect(_) => continue,
                Step::Act(action) | Step::Try(action) => action,
                Step::Let { .. } if self.moves.is_none() && self.most_moves.is_none() => continue,
                Step::Let { .. } => return Err("`let` is not among this challenge's moves.".into()),
            };
            let text = action.to_string();
            let mut words = text.split([' ', ',']);
            let verb = words.next().unwrap_or_default();
            if self.moves.as_ref().is_some_and(|allowed| !allowed.iter().any(|it| it == verb)) {
                return Err(format!("`{verb}` is not among this challenge's moves."));
            }
            if self.most_moves.is_some() && words.any(|word| word == "all") {
                return Err("`all` is more than one move.".into());
            }
            moves += 1 + text.matches(',').count();
            if let Action::Wipe(who)
            | Action::Freeze(who)
            | Action::Stop(who)
            | Action::Remove { who, .. } = action
            {
                let inside = |target: &Target| own.topology.nodes_in(&target.to_string()).len();
                moves += who.0.iter().map(|it| inside(it).saturating_sub(1)).sum::<usize>();
            }
        }
        Ok(moves)
    }
}

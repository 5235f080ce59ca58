//! A candidate wins only with the durable votes of a quorum, none of whom had a newer log.

use quorumlab_model::Name;
use quorumlab_model::event::{LogId, Report, Vote};

use super::Check;
use super::window::Window;
use crate::outcome::Exhibit;
use crate::storage::Context;

/// Who voted, and where its log ended then.
type Ballot = (Name, Option<LogId>);

/// By term and candidate.
#[derive(Default)]
pub(super) struct ElectedByQuorum(Window<(u64, Name), Vec<Ballot>>);

impl ElectedByQuorum {
    pub fn check(&mut self, Context { node, member, .. }: Context, report: &Report) -> Check {
        let Report::Voted(vote @ Vote { term, candidate, won, .. }) = report else { return Ok(()) };
        let ballots = self.0.first((*term, candidate.clone()), Vec::new);
        if !won {
            ballots.push((node.clone(), member.last()));
            return Ok(());
        }
        if candidate != node || member.term_won(node) == Some(vote.leader_id()) {
            return Ok(());
        }
        let backs = |voter: &Name| {
            voter == node || ballots.iter().any(|(by, last)| by == voter && *last <= member.last())
        };
        let Some((backers, all)) = member.memberships.last().and_then(|it| it.shortfall(backs))
        else {
            return Ok(());
        };
        let detail = format!(
            "{node} won term {term}, though only {backers} of {all} voters had voted for it with \
             a log no newer than its own"
        );
        Err(("elected-by-quorum", detail, vec![Exhibit::Member(node.clone())]))
    }
}

#[cfg(test)]
mod tests {
    use super::super::script::Script;

    const BROKEN: [&str; 1] = ["elected-by-quorum"];

    #[test]
    fn only_votes_of_that_term_for_that_candidate_count() {
        Script::three().vote("a b", 2, "a").win("a", 2).assert_clean();
        let mut run = Script::three();
        assert_eq!(run.vote("a b", 1, "a").vote("c", 2, "c").win("a", 2).broken(), BROKEN);
    }

    #[test]
    fn a_shorter_log_with_a_later_term_is_the_newer() {
        let winner = |candidate| {
            let mut run = Script::three();
            run.store("a", 1, 1).store("a", 1, 2).store("b", 2, 1);
            run.vote("a b", 3, candidate).win(candidate, 3).broken()
        };
        assert_eq!((winner("a"), winner("b")), (BROKEN.to_vec(), Vec::new()));
    }

    #[test]
    fn a_joint_configuration_needs_both_majorities() {
        let mut run = Script::three();
        run.store_joint("a b", 1, 1, ["a b c", "c"]).vote("a b", 2, "a");
        assert_eq!(run.win("a", 2).broken(), BROKEN);
    }

    #[test]
    fn the_harm_that_follows_is_listed_first() {
        let mut run = Script::three();
        run.win("a", 2).lead("a", 2).lead("b", 2);
        assert_eq!(run.broken(), ["one-leader-per-term", BROKEN[0]]);
    }
}

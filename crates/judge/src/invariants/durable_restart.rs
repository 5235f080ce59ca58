//! What a member's store called durable is still there after a restart.

use quorumlab_model::Name;
use quorumlab_model::event::{Report, Vote};

use super::Check;
use crate::outcome::Exhibit;
use crate::storage::Context;
use crate::storage::StoredLog;
use crate::storage::show;

pub(super) fn check(Context { node, member, .. }: Context, report: &Report) -> Check {
    match report {
        Report::Voted(vote) => keeps_vote(node, member, Some(vote)),
        Report::Recovered { vote, base, log, .. } => {
            keeps_vote(node, member, vote.as_ref())?;
            let found = StoredLog::recovered(None, base.as_ref(), log);
            let mut promised = [member.last_flushed(), member.snapshot].into_iter().flatten();
            promised.find(|id| !found.holds(*id)).map_or(Ok(()), |id| {
                let detail = format!("{node} restarted without {}, which it had flushed", show(id));
                Err(("durable-log", detail, vec![Exhibit::Entry(node.clone(), id.index)]))
            })
        }
        _ => Ok(()),
    }
}

fn keeps_vote(node: &Name, member: &StoredLog, new: Option<&Vote>) -> Check {
    let Some(old) = member.vote.as_ref().filter(|old| old.term > 0) else { return Ok(()) };
    let follows = |new: &Vote| {
        new.leader_id() > old.leader_id()
            || (new.leader_id() == old.leader_id()
                && (new.candidate == old.candidate || (new.won && !old.won)))
    };
    if new.is_some_and(follows) {
        return Ok(());
    }
    let show = |vote: &Vote| format!("a vote for {} in term {}", vote.candidate, vote.term);
    let new = new.map_or("no vote".to_owned(), show);
    let detail = format!("{node} had flushed {}, and went back to {new}", show(old));
    Err(("durable-vote", detail, vec![Exhibit::Member(node.clone())]))
}

#[cfg(test)]
mod tests {
    use quorumlab_model::event::ClusterId;

    use super::super::script::{Script, entry};
    use super::*;

    fn vote(term: u64, candidate: &str, won: bool) -> Vote {
        Vote { node_id: 0, term, candidate: candidate.into(), won }
    }

    fn after_restart(flushed: Vote, vote: Option<Vote>) -> Vec<&'static str> {
        let found =
            Report::Recovered { cluster: ClusterId(0), vote, base: None, log: vec![entry(0, 0)] };
        Script::three()
            .vote("b", 2, "a")
            .report("a", Report::Voted(flushed))
            .report("a", found)
            .broken()
    }

    #[test]
    fn a_vote_that_went_back_is_found() {
        for found in [None, Some(vote(1, "b", true)), Some(vote(2, "c", false))] {
            assert_eq!(after_restart(vote(2, "b", false), found), ["durable-vote"]);
        }
    }

    #[test]
    fn a_vote_may_yield_to_the_winner_or_forget_that_it_won() {
        assert!(after_restart(vote(2, "b", false), Some(vote(2, "c", true))).is_empty());
        assert!(after_restart(vote(2, "a", true), Some(vote(2, "a", false))).is_empty());
        assert!(after_restart(vote(0, "a", false), None).is_empty());
    }

    #[test]
    fn a_flushed_entry_that_is_gone_or_replaced_is_found() {
        for log in [&[(0, 0)][..], &[(0, 0), (1, 1)]] {
            assert_eq!(
                Script::three().store("a", 2, 1).restart("a", log).broken(),
                ["durable-log"]
            );
        }
    }

    #[test]
    fn unflushed_truncated_and_erased_entries_may_be_gone() {
        let mut run = Script::three();
        run.append("a", 1, 1).store("b c", 1, 1).report("b", Report::Truncated { from: 1 });
        run.restart("a b", &[(0, 0)]).report("c", Report::Erased).restart("c", &[]).assert_clean();
    }
}

//! When an entry is first reported committed, a quorum of voters has made it durable.

use quorumlab_model::Name;
use quorumlab_model::event::Report;

use super::Check;
use super::cluster::Context;
use crate::storage::show;

pub(super) fn check(context: Context, report: &Report) -> Check {
    let Context { node, member, members, commits } = context;
    let Report::Committed { upto, .. } = *report else { return Ok(()) };
    if commits.covers(upto.index) {
        return Ok(());
    }
    let holds = |voter: &&Name| members.get(*voter).is_some_and(|it| it.made_durable(upto));
    let memberships = &member.memberships;
    // Until a membership is committed, the one before it may still have decided.
    for (index, voters) in memberships.iter().rev().take(2) {
        if voters.iter().filter(holds).count() > voters.len() / 2 {
            return Ok(());
        }
        if commits.covers(*index) {
            break;
        }
    }
    let voters = memberships.last().map_or(&[][..], |(_, voters)| voters);
    let (id, holders, all) = (show(upto), voters.iter().filter(holds).count(), voters.len());
    let detail = format!("{node} committed {id} while it was durable on {holders} of {all} voters");
    Err(("durable-commit", detail))
}

#[cfg(test)]
mod tests {
    use super::super::script::{Script, id};
    use super::*;

    const BROKEN: [&str; 1] = ["durable-commit"];

    #[test]
    fn an_unflushed_copy_and_a_learners_copy_do_not_count() {
        let mut run = Script::three();
        run.restart("d", &[(0, 0)]).store("a d", 1, 1).append("b", 1, 1);
        assert_eq!(run.commit("a", 1, 1).broken(), BROKEN);
    }

    #[test]
    fn the_leader_need_not_be_in_the_quorum() {
        Script::three().append("a", 1, 1).store("b c", 1, 1).commit("a", 1, 1).assert_clean();
    }

    #[test]
    fn a_late_flush_covers_only_what_survived_the_truncation() {
        let truncated = || {
            let mut run = Script::three();
            run.store("a", 1, 1).store("a", 2, 2).append("b", 1, 1).append("b", 1, 2);
            run.report("b", Report::Truncated { from: 2 }).append("b", 2, 2);
            run.report("b", Report::Flushed(id(1, 2)));
            run
        };
        truncated().commit("a", 1, 1).assert_clean();
        assert_eq!(truncated().commit("a", 2, 2).broken(), BROKEN);
    }

    #[test]
    fn the_old_voters_decide_only_until_the_new_ones_are_committed() {
        let grown = || {
            let mut run = Script::three();
            run.store_voters("a b", 1, 1, "a b c d").commit("a", 1, 1);
            run
        };
        grown().assert_clean();
        assert_eq!(grown().store("a b", 1, 2).commit("a", 1, 2).broken(), BROKEN);
    }

    #[test]
    fn what_a_member_held_before_it_was_wiped_still_counts() {
        let mut run = Script::three();
        run.store("a b", 1, 1).report("b", Report::Erased).restart("b", &[]);
        run.report("b", Report::Erased).commit("a", 1, 1).assert_clean();
    }

    #[test]
    fn a_founded_cluster_answers_only_for_its_own_entries() {
        let mut run = Script::three();
        run.store("a b", 1, 1).commit("a", 1, 1).found("a", 1, &[(0, 0), (1, 1)]).commit("a", 1, 1);
        run.store_voters("a", 2, 2, "a").commit("a", 2, 2).assert_clean();
        assert_eq!(run.append("a", 2, 3).commit("a", 2, 3).broken(), BROKEN);
    }
}

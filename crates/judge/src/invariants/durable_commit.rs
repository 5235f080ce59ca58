//! When an entry is first reported committed, a quorum of voters has made it durable. If it is of an
//! earlier term than its leader's, they have also made an entry of that leader's term durable.

use quorumlab_model::Name;
use quorumlab_model::event::{LeaderId, LogId, Report};

use super::Check;
use crate::outcome::Exhibit;
use crate::storage::{Context, show, show_term};

pub(super) fn check(context: Context, report: &Report) -> Check {
    let Context { node, member, commits, .. } = context;
    let Report::Committed { upto, .. } = *report else { return Ok(()) };
    if commits.covers(upto.index) {
        return Ok(());
    }
    if let Some((holders, all)) = shortfall(context, upto) {
        let id = show(upto);
        let detail =
            format!("{node} committed {id} while it was durable on {holders} of {all} voters");
        return Err(("durable-commit", detail, vec![Exhibit::Index(upto.index)]));
    }
    let Some(term) = member.term_won(node).filter(|term| *term > upto.leader_id()) else {
        return Ok(());
    };
    if member.log.first_of(term).is_some_and(|own| shortfall(context, own).is_none()) {
        return Ok(());
    }
    // openraft saves a commit late if it is deposed just then. One that comes before a quorum has
    // answered the new leader was therefore decided in an earlier term.
    if !is_followed(context, term) {
        return Ok(());
    }
    let detail = format!(
        "{node} committed {} before any entry of its own {} was durable on a quorum",
        show(upto),
        show_term(term)
    );
    Err(("commit-in-own-term", detail, vec![Exhibit::Index(upto.index)]))
}

/// Whether a quorum may have taken the member for the leader of that term.
fn is_followed(Context { member, members, .. }: Context, term: LeaderId) -> bool {
    let vote_of = |voter: &Name| members.get(voter)?.vote.as_ref();
    let follows =
        |voter: &Name| vote_of(voter).is_some_and(|it| (it.leader_id(), it.won) >= (term, true));
    member.memberships.last().is_none_or(|it| it.shortfall(follows).is_none())
}

/// How many of how many voters hold the entry, unless they are a quorum.
fn shortfall(
    Context { member, members, commits, .. }: Context,
    id: LogId,
) -> Option<(usize, usize)> {
    let holds = |voter: &Name| members.get(voter).is_some_and(|it| it.made_durable(id));
    let mut memberships = member.memberships.iter().rev();
    let Some(last) = memberships.next() else { return Some((0, 0)) };
    let short = last.shortfall(holds)?;
    // The commit may have been decided just before the last membership was appended.
    let before =
        memberships.next().filter(|_| last.index > id.index && !commits.covers(last.index));
    before.is_none_or(|it| it.shortfall(holds).is_some()).then_some(short)
}

#[cfg(test)]
mod tests {
    use quorumlab_model::event::Vote;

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
    fn the_old_voters_decide_only_on_what_comes_before_the_new_ones() {
        let grown = || {
            let mut run = Script::three();
            run.store("a b", 1, 1).store_voters("a b", 1, 2, "a b c d");
            run
        };
        grown().commit("a", 1, 1).assert_clean();
        assert_eq!(grown().commit("a", 1, 2).broken(), BROKEN);
    }

    #[test]
    fn a_joint_configuration_needs_a_majority_of_each_set() {
        let committed_by = |nodes| {
            let mut run = Script::three();
            run.restart("d e", &[(0, 0)]).store_joint(nodes, 1, 1, ["a b c", "c d e"]);
            run.commit("a", 1, 1).broken()
        };
        assert_eq!([committed_by("a b c"), committed_by("a d e")], [BROKEN; 2]);
        assert_eq!(committed_by("a c d"), [""; 0]);
    }

    #[test]
    fn an_earlier_terms_entry_is_not_committed_by_counting() {
        let inherited = || {
            let mut run = Script::three();
            run.store("a", 1, 1).vote("a b", 3, "a").win("a", 3).store("a", 3, 2).store("b", 1, 1);
            run
        };
        let followed = || {
            let mut run = inherited();
            run.report(
                "b",
                Report::Voted(Vote { node_id: 0, term: 3, candidate: "a".into(), won: true }),
            );
            run
        };
        assert_eq!(followed().commit("a", 1, 1).broken(), ["commit-in-own-term"]);
        followed().store("b", 3, 2).commit("a", 1, 1).assert_clean();
        inherited().commit("a", 1, 1).assert_clean();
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

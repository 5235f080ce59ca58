//! A leader holds every entry that was committed in a term before its own.

use quorumlab_model::event::{LeaderId, LogId, Report, Role};

use super::Check;
use super::window::Window;
use crate::outcome::Exhibit;
use crate::storage::Context;
use crate::storage::{show, show_term};

/// The last entry first committed under each leader.
#[derive(Default)]
pub(super) struct LeaderCompleteness(Window<LeaderId, LogId>);

impl LeaderCompleteness {
    pub fn check(&mut self, context: Context, report: &Report) -> Check {
        let Context { node, member, commits, .. } = context;
        match *report {
            Report::Committed { upto, term } if !commits.covers(upto.index) => {
                *self.0.first(member.leader_in(term), || upto) = upto;
            }
            Report::Role { role: Role::Leader, term, .. } => {
                if let Some((earlier, id)) = self.0.before(member.leader_in(term))
                    && !member.holds(*id)
                {
                    let exhibits = vec![Exhibit::Member(node.clone()), Exhibit::Index(id.index)];
                    let (id, earlier) = (show(*id), show_term(*earlier));
                    let detail =
                        format!("{node} leads term {term} without {id}, committed in {earlier}");
                    return Err(("leader-completeness", detail, exhibits));
                }
            }
            _ => {}
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::script::Script;

    #[test]
    fn a_leader_without_a_committed_entry_is_found() {
        let mut run = Script::three();
        run.store("a b", 1, 1).commit("a", 1, 1).lead("c", 2);
        assert_eq!(run.broken(), ["leader-completeness"]);
    }

    #[test]
    fn a_thawed_candidate_may_win_a_stale_term() {
        let mut run = Script::three();
        run.store("a b", 1, 1).store("a b", 3, 2).commit("a", 3, 2).lead("c", 2).assert_clean();
    }

    #[test]
    fn a_snapshot_counts_as_holding() {
        let mut run = Script::three();
        run.store("a b", 1, 1)
            .commit("a", 1, 1)
            .install("c", 1, 1, None)
            .lead("c", 2)
            .assert_clean();
    }
}

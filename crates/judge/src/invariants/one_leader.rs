//! A leader id has at most one leader. In standard Raft, that id is the term.

use quorumlab_model::Name;
use quorumlab_model::event::{LeaderId, Report, Role};

use super::Check;
use super::window::Window;
use crate::outcome::Exhibit;
use crate::storage::Context;

#[derive(Default)]
pub(super) struct OneLeader(Window<LeaderId, Name>);

impl OneLeader {
    pub fn check(&mut self, Context { node, member, .. }: Context, report: &Report) -> Check {
        let Report::Role { role: Role::Leader, term, .. } = report else { return Ok(()) };
        let first = self.0.first(member.leader_in(*term), || node.clone());
        if first == node {
            return Ok(());
        }
        let detail = format!("{first} and {node} both led term {term}");
        Err((
            "one-leader-per-term",
            detail,
            [first, node].map(|it| Exhibit::Member(it.clone())).into(),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::super::script::Script;

    #[test]
    fn a_second_leader_of_a_term_is_found() {
        assert_eq!(Script::three().lead("a", 2).lead("b", 2).broken(), ["one-leader-per-term"]);
    }

    #[test]
    fn leaders_may_overlap_in_different_terms_or_clusters() {
        let mut run = Script::three();
        run.lead("a", 2).lead("b", 3).lead("a", 2);
        run.found("c", 0, &[(0, 0)]).lead("c", 3).assert_clean();
    }
}

//! The voters that a member goes by are those of the last membership entry in its log.

use std::collections::BTreeMap;

use quorumlab_model::Name;
use quorumlab_model::event::Report;

use super::Check;
use crate::outcome::Exhibit;
use crate::storage::{Configuration, Context, StoredLog};
use crate::words::voter_sets;

/// A member's belief runs ahead of its log while a write is on its way to the store. So the two are
/// compared only when it has applied its whole log, and must differ this many times running.
const STRIKES: u8 = 3;

#[derive(Default)]
pub(super) struct MembershipInEffect {
    beliefs: BTreeMap<Name, Belief>,
    /// To be looked at when this instant ends.
    due: Vec<Name>,
}

#[derive(Default)]
struct Belief {
    voters: Vec<Name>,
    joint: Vec<Vec<Name>>,
    strikes: u8,
}

impl Belief {
    /// The log's membership, if it is another.
    fn contradicted<'a>(&self, member: &'a StoredLog) -> Option<&'a Configuration> {
        let logged = member.memberships.last();
        logged.filter(|it| (&it.voters, &it.joint) != (&self.voters, &self.joint))
    }
}

impl MembershipInEffect {
    pub fn observe(&mut self, Context { node, member, .. }: Context, report: &Report) {
        match report {
            Report::Members { voters, .. } => {
                let belief = self.beliefs.entry(node.clone()).or_default();
                (belief.voters, belief.strikes) = (voters.clone(), 0);
            }
            Report::Joint { sets } => {
                let belief = self.beliefs.entry(node.clone()).or_default();
                (belief.joint, belief.strikes) = (sets.clone(), 0);
            }
            Report::Down(_) => drop(self.beliefs.remove(node)),
            Report::Applied { id, .. } if member.last() == Some(*id) => {
                let Some(belief) = self.beliefs.get_mut(node) else { return };
                if belief.contradicted(member).is_none() {
                    belief.strikes = 0;
                } else if !self.due.contains(node) {
                    self.due.push(node.clone());
                }
            }
            _ => {}
        }
    }

    pub fn settle(&mut self, members: &BTreeMap<Name, StoredLog>) -> Check {
        while let Some(node) = self.due.pop() {
            let Some(belief) = self.beliefs.get_mut(&node) else { continue };
            let Some(logged) = belief.contradicted(&members[&node]) else { continue };
            belief.strikes = belief.strikes.saturating_add(1);
            if belief.strikes >= STRIKES {
                let believed = voter_sets(&belief.voters, &belief.joint);
                let exhibits = vec![Exhibit::Entry(node.clone(), logged.index)];
                let logged = voter_sets(&logged.voters, &logged.joint);
                let detail =
                    format!("{node} takes {believed} for the voters, but its log has {logged}");
                return Err(("membership-in-effect", detail, exhibits));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use quorumlab_model::event::Report;

    use super::super::script::Script;

    fn after_a_lost_change(voters: &str, entries: u64) -> Vec<&'static str> {
        let mut run = Script::three();
        run.store_voters("a", 1, 1, "a b").go_by("a", "a b");
        run.report("a", Report::Truncated { from: 1 }).go_by("a", voters).apply("a", 0, 0);
        for index in 1..=entries {
            run.store("a b", 2, index).commit("b", 2, index).apply("a", 2, index).tick();
        }
        run.broken()
    }

    #[test]
    fn a_membership_that_was_truncated_must_stop_counting() {
        assert_eq!(after_a_lost_change("a b c", 4), [""; 0]);
        assert_eq!(after_a_lost_change("a b", 4), ["membership-in-effect"]);
    }

    #[test]
    fn so_must_a_joint_configuration_of_the_same_voters() {
        let mut run = Script::three();
        let sets = vec![vec!["a".into(), "b".into(), "c".into()], vec!["a".into()]];
        run.go_by("a", "a b c").report("a", Report::Joint { sets }).apply("a", 0, 0);
        for index in 1..=4 {
            run.store("a b", 2, index).commit("b", 2, index).apply("a", 2, index).tick();
        }
        assert_eq!(run.broken(), ["membership-in-effect"]);
    }

    #[test]
    fn a_moment_of_difference_is_no_finding() {
        assert_eq!(after_a_lost_change("a b", 1), [""; 0]);
    }
}

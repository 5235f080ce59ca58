//! All members commit and apply the same entry at an index, skip none, and reach the same state.

use quorumlab_model::Name;
use quorumlab_model::event::{LogId, Report};

use super::Check;
use super::window::Window;
use crate::outcome::Exhibit;
use crate::storage::Commits;
use crate::storage::Context;
use crate::storage::show;

const NAME: &str = "state-machine-safety";

#[derive(Default)]
pub(super) struct SameEntries {
    applied: Window<u64, Applied>,
    /// How often a state was held against an earlier one at the same index.
    pub states_compared: u64,
}

struct Applied {
    node: Name,
    id: LogId,
    digest: Option<u64>,
    state: Option<u64>,
}

impl SameEntries {
    pub fn check(&mut self, context: Context, report: &Report) -> Check {
        let Context { node, member, commits, .. } = context;
        match report {
            Report::Committed { upto, .. } => {
                // Where it commits further than anyone, its log must lead through the last commit.
                let joint = commits.ids.last().filter(|last| last.index < upto.index);
                let own = joint.filter(|_| member.log.holds(*upto));
                let own = own.and_then(|last| member.log.id_at(last.index));
                agrees(node, own.unwrap_or(*upto), commits)
            }
            Report::Applied { id, digest, state } => {
                if id.index > member.applied_end && Some(id.index - 1) > commits.inherited {
                    let (id, skipped) = (show(*id), member.applied_end);
                    let detail = format!("{node} applied {id} but not entry {skipped}");
                    return Err((NAME, detail, vec![Exhibit::Entry(node.clone(), skipped)]));
                }
                agrees(node, *id, commits)?;
                self.reach(node, *id, Some(*digest), *state, "reached another state")
            }
            Report::SnapshotInstalled { base, state } => {
                agrees(node, base.id, commits)?;
                self.reach(node, base.id, None, *state, "installed a snapshot with another state")
            }
            Report::Reopened { id, state } => {
                self.reach(node, *id, None, Some(*state), "restarted with another state")
            }
            _ => Ok(()),
        }
    }

    fn reach(
        &mut self,
        node: &Name,
        id: LogId,
        digest: Option<u64>,
        state: Option<u64>,
        fault: &str,
    ) -> Check {
        let first = self.applied.first(id.index, || Applied {
            node: node.clone(),
            id,
            digest,
            state: None,
        });
        self.states_compared += u64::from(first.state.is_some() && state.is_some());
        if first.state.is_none() && state.is_some() && first.id == id {
            first.node = node.clone();
        }
        let differs = |known: &mut Option<u64>, new: Option<u64>| {
            new.is_some_and(|new| *known.get_or_insert(new) != new)
        };
        let what = if first.id != id || differs(&mut first.digest, digest) {
            "applied another entry"
        } else if !differs(&mut first.state, state) {
            return Ok(());
        } else {
            fault
        };
        let detail = format!("at index {}, {node} {what} than {} had", id.index, first.node);
        Err((
            NAME,
            detail,
            [node, &first.node].map(|it| Exhibit::Entry(it.clone(), id.index)).into(),
        ))
    }
}

fn agrees(node: &Name, id: LogId, commits: &Commits) -> Check {
    match commits.ids.id_at(id.index) {
        Some(committed) if committed != id => Err((
            NAME,
            format!("{node} took {} as committed, in place of {}", show(id), show(committed)),
            vec![Exhibit::Index(id.index)],
        )),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::super::script::{Script, id};
    use super::*;

    fn applied() -> Script {
        let mut run = Script::three();
        run.store("a b c", 1, 1).store("a b c", 1, 2).commit("a", 1, 2);
        run.apply("a b", 0, 0).apply("a", 1, 1).apply("a", 1, 2);
        run
    }

    #[test]
    fn another_entry_or_state_at_an_index_is_found() {
        for (term, digest, state) in [(2, 1001, 1), (1, 7, 1), (1, 1001, 7)] {
            let report = Report::Applied { id: id(term, 1), digest, state: Some(state) };
            assert_eq!(applied().report("b", report).broken(), [NAME]);
        }
    }

    #[test]
    fn a_skipped_entry_is_found() {
        assert_eq!(applied().apply("b", 1, 2).broken(), [NAME]);
    }

    #[test]
    fn a_snapshot_under_the_wrong_index_is_found() {
        assert_eq!(applied().install("c", 1, 2, Some(1)).broken(), [NAME]);
    }

    #[test]
    fn a_restart_with_another_state_is_found() {
        applied().report("a", Report::Reopened { id: id(1, 2), state: 2 }).assert_clean();
        assert_eq!(
            applied().report("a", Report::Reopened { id: id(1, 2), state: 1 }).broken(),
            [NAME]
        );
    }

    #[test]
    fn a_commit_that_bypasses_an_earlier_one_is_found() {
        let mut run = applied();
        run.report("b c", Report::Truncated { from: 2 }).store("b c", 2, 2).store("b c", 2, 3);
        assert_eq!(run.commit("b", 2, 3).broken(), [NAME]);
    }

    #[test]
    fn replay_after_a_restart_and_a_jump_by_snapshot_are_fine() {
        let mut run = applied();
        run.restart("a", &[(0, 0), (1, 1), (1, 2)]).apply("a", 0, 0).apply("a", 1, 1);
        run.install("c", 1, 1, Some(1)).apply("c", 1, 2).assert_clean();
    }
}

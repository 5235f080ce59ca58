//! A state machine and its snapshots name the last entry that they hold, and the membership there.
//! Every member's account is held against the same committed entries, and so against the others'.

use std::collections::BTreeMap;

use quorumlab_model::Name;
use quorumlab_model::event::{LogId, Report, Standing, Subject};

use super::Check;
use crate::outcome::Exhibit;
use crate::storage::{Context, show};
use crate::words::voter_sets;

#[derive(Default)]
pub(super) struct AppliedState {
    /// The committed membership entries, by index.
    memberships: BTreeMap<u64, Standing>,
    processes: BTreeMap<Name, Process>,
}

/// What a member has done since it last started.
#[derive(Default)]
struct Process {
    applied: Option<LogId>,
    snapshot: Option<LogId>,
}

fn named(id: Option<LogId>) -> String {
    id.map_or("no entry".into(), show)
}

impl AppliedState {
    pub fn check(&mut self, context: Context, report: &Report) -> Check {
        if let Report::Recovered { .. } = report {
            self.processes.insert(context.node.clone(), Process::default());
        }
        let Some(process) = self.processes.get_mut(context.node) else { return Ok(()) };
        match report {
            Report::Applied { id, .. } => process.applied = Some(*id),
            Report::SnapshotBuilt(id) => process.snapshot = process.snapshot.max(Some(*id)),
            Report::SnapshotInstalled { base, .. } => {
                process.applied = Some(base.id);
                process.snapshot = process.snapshot.max(process.applied);
            }
            Report::Stands(standing) => {
                let fault = self.fault_in(standing, context).map(|fault| {
                    let subject = match standing.of {
                        Subject::Entry => "a membership entry",
                        Subject::StateMachine => "`applied_state`",
                        Subject::NewSnapshot => "the snapshot from `build_snapshot`",
                        Subject::CurrentSnapshot => "`get_current_snapshot`",
                    };
                    format!(
                        "on {}, {subject} names {}, {fault}",
                        context.node,
                        named(standing.applied)
                    )
                });
                let exhibits = || vec![Exhibit::Member(context.node.clone())];
                return fault.map_or(Ok(()), |detail| Err(("applied-state", detail, exhibits())));
            }
            _ => {}
        }
        Ok(())
    }

    fn fault_in(
        &mut self,
        said: &Standing,
        Context { node, commits, .. }: Context,
    ) -> Option<String> {
        let Process { applied, snapshot } = self.processes[node];
        match (said.of, said.applied) {
            (Subject::Entry, Some(id)) => {
                _ = self.memberships.entry(id.index).or_insert(said.clone())
            }
            (Subject::StateMachine, id) if applied.is_some() && id != applied => {
                return Some(format!("but the last one applied is {}", named(applied)));
            }
            (Subject::CurrentSnapshot, id) if id < snapshot => {
                return Some(format!("but a snapshot up to {} was made", named(snapshot)));
            }
            _ => {}
        }
        let id = said.applied?;
        if !commits.covers(id.index) || commits.ids.id_at(id.index).is_some_and(|it| it != id) {
            return Some("which was not committed".into());
        }
        let (_, logged) = self.memberships.range(..=id.index).next_back()?;
        let describe = |it: &Standing| {
            let voters =
                if it.voters.is_empty() { "no voters".into() } else { voter_sets(&it.voters, &[]) };
            format!("{voters}, from {}", named(it.membership))
        };
        let (claimed, held) = (describe(said), describe(logged));
        if claimed != held {
            return Some(format!(
                "with another membership ({claimed}) than the log has there ({held})"
            ));
        }
        let rest =
            "with the voters that the log has there, but other learners, joint sets or nodes";
        (logged.digest != said.digest).then(|| rest.into())
    }
}

#[cfg(test)]
mod tests {
    use super::super::script::{Script, id};
    use super::*;

    fn stands(of: Subject, applied: Option<LogId>, membership: LogId, digest: u64) -> Report {
        let membership = Some(membership);
        Report::Stands(Standing { of, applied, membership, voters: Vec::new(), digest })
    }

    /// a has applied a membership at 0 and at 2, and has a snapshot up to 1.
    fn applied() -> Script {
        let mut run = Script::three();
        run.store("a b c", 1, 1).store("a b c", 1, 2).commit("a", 1, 2);
        for entry in [id(0, 0), id(1, 2)] {
            run.report("a", stands(Subject::Entry, Some(entry), entry, entry.index));
        }
        run.apply("a", 0, 0).apply("a", 1, 1).apply("a", 1, 2);
        run.report("a", Report::SnapshotBuilt(id(1, 1)));
        run
    }

    #[test]
    fn true_accounts_pass_and_a_restart_may_forget() {
        applied()
            .report("a", stands(Subject::StateMachine, Some(id(1, 2)), id(1, 2), 2))
            .report("a", stands(Subject::CurrentSnapshot, Some(id(1, 1)), id(0, 0), 0))
            .restart("a", &[(0, 0), (1, 1), (1, 2)])
            .report("a", stands(Subject::StateMachine, None, id(0, 0), 9))
            .assert_clean();
    }

    #[test]
    fn each_false_account_is_found() {
        for (node, report) in [
            ("a", stands(Subject::StateMachine, Some(id(1, 1)), id(0, 0), 0)),
            ("b", stands(Subject::StateMachine, Some(id(1, 2)), id(0, 0), 0)),
            ("b", stands(Subject::StateMachine, Some(id(1, 2)), id(1, 2), 7)),
            ("a", stands(Subject::NewSnapshot, Some(id(1, 1)), id(1, 2), 2)),
            ("a", stands(Subject::NewSnapshot, Some(id(1, 3)), id(1, 2), 2)),
            ("a", stands(Subject::NewSnapshot, Some(id(2, 2)), id(1, 2), 2)),
            ("a", stands(Subject::CurrentSnapshot, Some(id(0, 0)), id(0, 0), 0)),
            ("a", stands(Subject::CurrentSnapshot, None, id(0, 0), 0)),
        ] {
            assert_eq!(
                applied().report(node, report.clone()).broken(),
                ["applied-state"],
                "{report:?}"
            );
        }
    }
}

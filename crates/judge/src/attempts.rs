//! Whether a user's stores finish what they are asked for. A cluster goes on well enough if no
//! snapshot is ever built, and a run would then pass with none of that code tested.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::AddAssign;
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::change::Change;
use quorumlab_model::event::{Event, EventKind, Report, StorageTask};

/// The name under which it is reported that one kind of task never completed.
pub const COMPLETES: &str = "storage-completes";
/// A task that a crash or the end of the run cuts off sooner than this says nothing of the store.
const OVERDUE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attempts {
    completed: BTreeSet<StorageTask>,
    overdue: BTreeSet<StorageTask>,
}

impl Attempts {
    /// A kind of task that was overdue at least once, and never completed.
    pub fn never_completed(&self) -> impl Iterator<Item = StorageTask> {
        self.overdue.difference(&self.completed).copied()
    }
}

impl AddAssign<&Self> for Attempts {
    fn add_assign(&mut self, other: &Self) {
        self.completed.extend(&other.completed);
        self.overdue.extend(&other.overdue);
    }
}

/// What it means that this kind of task never completed.
pub fn describe(task: StorageTask) -> String {
    let what = match task {
        StorageTask::Reopen => "members were restarted, and none ever opened its stores again",
        StorageTask::BuildSnapshot => "openraft asked for snapshots, and none was ever built",
        StorageTask::InstallSnapshot => "snapshots were sent, and none was ever installed",
    };
    format!("{what}: the store declines the call, or waits for something that never comes")
}

#[derive(Default)]
pub(crate) struct AttemptLog {
    attempts: Attempts,
    open: BTreeMap<(Name, StorageTask), Duration>,
    /// The script has frozen these or changed their disks, which excuses any wait.
    hindered: BTreeSet<Name>,
}

impl AttemptLog {
    pub fn observe(&mut self, Event { at, kind }: &Event) {
        let (node, report) = match kind {
            EventKind::Member { node, report } => (node, report),
            EventKind::Changed(Change::Freeze(node) | Change::Disk { node, .. }) => {
                self.hindered.insert(node.clone());
                return;
            }
            _ => return,
        };
        let done = match report {
            Report::Began(task) => {
                self.open.entry((node.clone(), *task)).or_insert(*at);
                return;
            }
            Report::Down(_) => return self.cut_off(*at, |it| it == node),
            Report::Recovered { .. } => StorageTask::Reopen,
            Report::SnapshotBuilt(_) => StorageTask::BuildSnapshot,
            Report::SnapshotInstalled { .. } => StorageTask::InstallSnapshot,
            _ => return,
        };
        self.attempts.completed.extend(self.open.remove(&(node.clone(), done)).map(|_| done));
    }

    pub fn finish(mut self, now: Duration) -> Attempts {
        self.cut_off(now, |_| true);
        self.attempts
    }

    fn cut_off(&mut self, now: Duration, on: impl Fn(&Name) -> bool) {
        for ((node, task), began) in self.open.extract_if(.., |(node, _), _| on(node)) {
            if now >= began + OVERDUE && !self.hindered.contains(&node) {
                self.attempts.overdue.insert(task);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use quorumlab_model::event::{DownCause, LogId};

    use super::*;

    /// A build begins at 0 s, this happens at 1 s, and the run ends at 9 s.
    fn is_failed_after(kind: EventKind) -> bool {
        let mut log = AttemptLog::default();
        log.observe(&Event {
            at: Duration::ZERO,
            kind: of_a(Report::Began(StorageTask::BuildSnapshot)),
        });
        log.observe(&Event { at: Duration::from_secs(1), kind });
        log.finish(Duration::from_secs(9)).never_completed().count() > 0
    }

    fn of_a(report: Report) -> EventKind {
        EventKind::Member { node: "a".into(), report }
    }

    #[test]
    fn only_a_task_that_had_its_time_counts_against_the_store() {
        assert!(is_failed_after(of_a(Report::Started)));
        assert!(is_failed_after(EventKind::Changed(Change::Freeze("b".into()))));
        assert!(!is_failed_after(EventKind::Changed(Change::Freeze("a".into()))));
        assert!(!is_failed_after(of_a(Report::Down(DownCause::PowerCut))));
        assert!(!is_failed_after(of_a(Report::SnapshotBuilt(LogId::new(1, 1)))));
    }
}

//! What each disk holds, for an engine that reports every append, flush and truncation.

use std::collections::BTreeMap;

use quorumlab_model::Name;
use quorumlab_model::event::{ClusterId, DownCause, EventKind, Report};

use crate::storage::{Commits, StoredLog};

#[derive(Default)]
pub struct Disks {
    disks: BTreeMap<Name, Disk>,
    commits: BTreeMap<ClusterId, Commits>,
}

struct Disk {
    cluster: ClusterId,
    stored: StoredLog,
    /// What it had not flushed may be gone. Its next start will tell.
    lost_power: bool,
}

impl Disks {
    pub fn observe(&mut self, event: &EventKind) {
        match event {
            EventKind::Member { node, report } => self.reported(node, report),
            EventKind::Founded { cluster, kept, .. } => {
                self.commits.entry(*cluster).or_default().inherited = Some(*kept);
            }
            _ => {}
        }
    }

    fn reported(&mut self, node: &Name, report: &Report) {
        if let Report::Recovered { cluster, vote, base, log } = report {
            let stored = StoredLog::recovered(vote.as_ref(), base.as_ref(), log);
            self.disks.insert(node.clone(), Disk { cluster: *cluster, stored, lost_power: false });
        }
        let Some(disk) = self.disks.get_mut(node) else { return };
        match report {
            Report::Recovered { .. } => {}
            Report::Erased => drop(self.disks.remove(node)),
            Report::Down(cause) => disk.lost_power |= *cause == DownCause::PowerCut,
            Report::Committed { upto, .. } => {
                self.commits.entry(disk.cluster).or_default().add(*upto, &disk.stored.log);
            }
            _ => disk.stored.update(report),
        }
    }

    /// Each disk's member and cluster, and how far it holds that cluster's committed history.
    pub fn prefixes(&self) -> impl Iterator<Item = (&Name, ClusterId, u64)> {
        self.disks.iter().filter_map(|(name, disk)| {
            let commits = self.commits.get(&disk.cluster)?;
            Some((name, disk.cluster, disk.stored.committed_prefix(commits, disk.lost_power)?))
        })
    }
}

//! What a member remembers of its peers, outside the log.

use std::collections::BTreeSet;
use std::io;

use quorumlab_model::event::ClusterId;
use serde::{Deserialize, Serialize};

use crate::codec::{decode, encode};
use crate::{Disk, MemberId};

const FILE: &str = "quorumlab-roster";

/// Its presence on a disk also marks that the member's first boot is complete.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Roster {
    pub cluster: ClusterId,
    /// The cluster that this one was forced out of, all of whose members count as removed.
    pub taken_from: Option<ClusterId>,
    /// Members that are known to have run at some time.
    pub started: BTreeSet<MemberId>,
    /// The log index of the membership that `members` comes from.
    index: Option<u64>,
    members: BTreeSet<MemberId>,
    removed: BTreeSet<MemberId>,
}

impl Roster {
    pub fn new(cluster: ClusterId) -> Self {
        Self { cluster, ..Self::default() }
    }

    pub fn load(disk: &Disk) -> io::Result<Option<Self>> {
        disk.read(FILE).first().map(|bytes| decode(bytes)).transpose()
    }

    pub fn save(&self, disk: &Disk) {
        disk.replace(FILE, vec![encode(self)]);
    }

    /// Takes a committed membership and returns whom it removed. An older one, met again while
    /// the log is replayed, is `None`.
    pub fn adopt(&mut self, index: u64, members: BTreeSet<MemberId>) -> Option<Vec<MemberId>> {
        if Some(index) <= self.index {
            return None;
        }
        let gone: Vec<MemberId> = self.members.difference(&members).copied().collect();
        self.removed.extend(&gone);
        (self.index, self.members) = (Some(index), members);
        Some(gone)
    }

    pub fn was_removed(&self, cluster: ClusterId, id: MemberId) -> bool {
        self.taken_from == Some(cluster) || (cluster == self.cluster && self.removed.contains(&id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replaying_an_old_membership_removes_nobody() {
        let mut roster = Roster::new(ClusterId(0));
        assert_eq!(roster.adopt(0, [1, 2, 3].into()), Some(vec![]));
        assert_eq!(roster.adopt(9, [1, 2, 4].into()), Some(vec![3]));
        assert_eq!(roster.adopt(0, [1, 2, 3].into()), None);
        assert!(roster.was_removed(ClusterId(0), 3));
        assert!(!roster.was_removed(ClusterId(0), 4));
    }
}

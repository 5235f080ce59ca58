//! How much of one cluster's history another has inherited.

use std::collections::BTreeMap;

use quorumlab_model::event::{ClusterId, EventKind};

/// Each later cluster's parent, and the last position that it kept.
#[derive(Default)]
pub struct Lineage(BTreeMap<ClusterId, (ClusterId, u64)>);

impl Lineage {
    pub fn observe(&mut self, event: &EventKind) {
        if let EventKind::Founded { cluster, parent, kept } = *event {
            self.0.insert(cluster, (parent, kept));
        }
    }

    /// Up to which position `heir` shares what `origin` wrote, if it descends from it.
    pub fn kept(&self, origin: ClusterId, mut heir: ClusterId) -> Option<u64> {
        let mut kept = u64::MAX;
        while heir != origin {
            let &(parent, inherited) = self.0.get(&heir).filter(|(parent, _)| *parent < heir)?;
            (heir, kept) = (parent, kept.min(inherited));
        }
        Some(kept)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grandchild_keeps_no_more_than_its_parent() {
        let [first, child, grandchild] = [0, 1, 2].map(ClusterId);
        let mut lineage = Lineage::default();
        lineage.observe(&EventKind::Founded { cluster: child, parent: first, kept: 127 });
        lineage.observe(&EventKind::Founded { cluster: grandchild, parent: child, kept: 130 });
        assert_eq!(lineage.kept(first, grandchild), Some(127));
        assert_eq!(lineage.kept(child, grandchild), Some(130));
        assert_eq!(lineage.kept(child, first), None);
    }
}

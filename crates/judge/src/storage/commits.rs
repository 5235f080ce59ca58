//! The entries that any member of a cluster has reported committed.

use quorumlab_model::event::LogId;

use super::terms::Terms;

#[derive(Default)]
pub struct Commits {
    pub ids: Terms,
    /// A founded cluster's parent committed the entries up to this index.
    pub inherited: Option<u64>,
}

impl Commits {
    pub fn covers(&self, index: u64) -> bool {
        self.ids.last().map(|id| id.index).max(self.inherited) >= Some(index)
    }

    pub fn add(&mut self, upto: LogId, log: &Terms) {
        let next = self.ids.last().map(|id| id.index + 1);
        if log.holds(upto) {
            let first = next.max(log.first_index()).unwrap_or_default();
            for id in (first..=upto.index).filter_map(|index| log.id_at(index)) {
                self.ids.push(id);
            }
        } else if next <= Some(upto.index) {
            self.ids.push(upto);
        }
    }
}

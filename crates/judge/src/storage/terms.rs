//! The ids of a stretch of log, in space that grows with its terms and not its entries.

use quorumlab_model::event::{LeaderId, LogId};

#[derive(Clone, Debug, Default)]
pub struct Terms {
    /// The first entry of each leader.
    starts: Vec<LogId>,
    /// One past the last index.
    end: u64,
}

impl Terms {
    pub fn first_index(&self) -> Option<u64> {
        self.starts.first().map(|id| id.index)
    }

    pub fn last(&self) -> Option<LogId> {
        self.starts.last().map(|start| LogId { index: self.end - 1, ..*start })
    }

    pub fn id_at(&self, index: u64) -> Option<LogId> {
        let run = self.starts.partition_point(|start| start.index <= index).checked_sub(1)?;
        (index < self.end).then(|| LogId { index, ..self.starts[run] })
    }

    pub fn first_of(&self, leader: LeaderId) -> Option<LogId> {
        self.starts.iter().rfind(|start| start.leader_id() == leader).copied()
    }

    pub fn holds(&self, id: LogId) -> bool {
        self.id_at(id.index) == Some(id)
    }

    /// Makes `id` the last entry. After a gap, what came before is forgotten.
    pub fn push(&mut self, id: LogId) {
        self.truncate(if id.index > self.end { 0 } else { id.index });
        if self.starts.last().is_none_or(|start| start.leader_id() != id.leader_id()) {
            self.starts.push(id);
        }
        self.end = id.index + 1;
    }

    pub fn truncate(&mut self, from: u64) {
        self.starts.truncate(self.starts.partition_point(|start| start.index < from));
        self.end = self.end.min(from);
    }
}

/// An entry, as a finding names it.
pub fn show(id: LogId) -> String {
    format!("entry {} of {}", id.index, show_term(id.leader_id()))
}

pub fn show_term(LeaderId { term, node_id }: LeaderId) -> String {
    if node_id == 0 { format!("term {term}") } else { format!("term {term} (node {node_id})") }
}

//! One member's storage, as its own reports describe it.

use std::collections::VecDeque;

use quorumlab_model::Name;
use quorumlab_model::event::{Base, Entry, LeaderId, LogId, Report, Vote};

use super::commits::Commits;
use super::configuration::Configuration;
use super::terms::Terms;

#[derive(Default)]
pub struct StoredLog {
    pub log: Terms,
    pub snapshot: Option<LogId>,
    /// Its newest durable vote.
    pub vote: Option<Vote>,
    /// One past the highest index it has ever applied.
    pub applied_end: u64,
    /// Oldest first.
    pub memberships: Vec<Configuration>,
    /// One past the last durable index.
    durable_end: u64,
    /// Appends that await their flush, each with how much of today's log that flush will cover.
    unflushed: VecDeque<(LogId, u64)>,
    /// Its disk before it was erased. A leader may still count what it acknowledged then.
    erased: Option<Box<StoredLog>>,
}

impl StoredLog {
    pub fn recovered(vote: Option<&Vote>, base: Option<&Base>, log: &[Entry]) -> Self {
        let mut member = Self { vote: vote.cloned(), ..Self::default() };
        log.iter().for_each(|entry| member.append(entry));
        member.unflushed.clear();
        member.durable_end = log.last().map_or(0, |entry| entry.id.index + 1);
        base.into_iter().for_each(|base| member.install(base));
        member
    }

    pub fn holds(&self, id: LogId) -> bool {
        self.snapshot_covers(id) || self.log.holds(id)
    }

    pub fn made_durable(&self, id: LogId) -> bool {
        self.snapshot_covers(id)
            || (id.index < self.durable_end && self.log.holds(id))
            || self.erased.as_ref().is_some_and(|former| former.made_durable(id))
    }

    /// The last entry of its log, or else of its snapshot.
    pub fn last(&self) -> Option<LogId> {
        [self.log.last(), self.snapshot].into_iter().flatten().max_by_key(|id| id.index)
    }

    /// The term that `node`, whose storage this is, knows itself to have won.
    pub fn term_won(&self, node: &Name) -> Option<LeaderId> {
        self.vote.as_ref().filter(|vote| vote.won && vote.candidate == *node).map(Vote::leader_id)
    }

    /// Which leader of that term it goes by, where a term can have several.
    pub fn leader_in(&self, term: u64) -> LeaderId {
        let vote = self.vote.as_ref().filter(|vote| vote.term == term);
        vote.map_or(LeaderId { term, node_id: 0 }, Vote::leader_id)
    }

    pub fn last_flushed(&self) -> Option<LogId> {
        self.log.id_at(self.durable_end.checked_sub(1)?)
    }

    /// The last committed index up to which it holds its cluster's history. After a power cut, only
    /// what it had flushed counts.
    pub fn committed_prefix(&self, commits: &Commits, flushed_only: bool) -> Option<u64> {
        let snapshot = self.snapshot.map(|id| id.index);
        let Some((first, last)) = self.log.first_index().zip(self.log.last()) else {
            return snapshot;
        };
        let is_committed =
            |index| commits.ids.id_at(index).map_or(commits.covers(index), |id| self.log.holds(id));
        // Logs that match at an entry match before it, so this is a binary search.
        let (mut low, mut high) =
            (first, if flushed_only { self.durable_end } else { last.index + 1 });
        while low < high {
            let middle = low.midpoint(high);
            if is_committed(middle) { low = middle + 1 } else { high = middle }
        }
        snapshot.max((low > first).then(|| low - 1))
    }

    pub fn update(&mut self, report: &Report) {
        match report {
            Report::Recovered { vote, base, log, .. } => {
                let found = Self::recovered(vote.as_ref(), base.as_ref(), log);
                // A state machine that is itself durable resumes past its snapshot.
                let applied_end = self.applied_end.max(found.applied_end);
                *self = Self { applied_end, erased: self.erased.take(), ..found };
            }
            Report::Erased => {
                let mut former = std::mem::take(self);
                let earlier = former.erased.take();
                let was_empty = former.last_flushed().or(former.snapshot).is_none();
                self.erased = if was_empty { earlier } else { Some(Box::new(former)) };
            }
            Report::Voted(vote) => self.vote = Some(vote.clone()),
            Report::Appended(entry) => self.append(entry),
            Report::Flushed(id) => self.flush(*id),
            Report::Truncated { from } => self.truncate(*from),
            Report::Purged(id) => self.cover(*id),
            Report::Applied { id, .. } => self.applied_end = self.applied_end.max(id.index + 1),
            Report::SnapshotInstalled { base, .. } => self.install(base),
            _ => {}
        }
    }

    fn snapshot_covers(&self, id: LogId) -> bool {
        self.snapshot.is_some_and(|last| last.index > id.index || last == id)
    }

    fn append(&mut self, entry: &Entry) {
        if self.log.id_at(entry.id.index).is_some() {
            self.truncate(entry.id.index);
        }
        self.log.push(entry.id);
        self.unflushed.push_back((entry.id, entry.id.index + 1));
        if let Some(voters) = entry.voters.clone() {
            let (index, joint) = (entry.id.index, entry.joint.clone());
            self.memberships.push(Configuration { index, voters, joint });
        }
    }

    fn flush(&mut self, id: LogId) {
        if let Some(place) = self.unflushed.iter().position(|(appended, _)| *appended == id) {
            self.durable_end = self.durable_end.max(self.unflushed[place].1);
            self.unflushed.drain(..=place);
        }
    }

    fn truncate(&mut self, from: u64) {
        self.log.truncate(from);
        self.durable_end = self.durable_end.min(from);
        self.unflushed.iter_mut().for_each(|(_, end)| *end = from.min(*end));
        let covered = self.snapshot.map(|id| id.index);
        self.memberships.retain(|it| it.index < from || Some(it.index) <= covered);
    }

    /// A snapshot stands for the log up to `id`, and voids a log that does not lead through it.
    fn cover(&mut self, id: LogId) {
        if self.log.first_index().is_some_and(|first| first <= id.index) && !self.log.holds(id) {
            self.truncate(0);
        }
        if self.snapshot.is_none_or(|last| last.index <= id.index) {
            self.snapshot = Some(id);
        }
    }

    fn install(&mut self, base: &Base) {
        self.cover(base.id);
        self.applied_end = self.applied_end.max(base.id.index + 1);
        self.memberships.retain(|it| it.index > base.id.index);
        let Base { id, voters, joint } = base.clone();
        self.memberships.insert(0, Configuration { index: id.index, voters, joint });
    }
}

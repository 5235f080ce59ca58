//! Which writes were acknowledged, by which cluster, and whether they still exist.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorumlab_model::event::ClusterId;

/// A disk that holds a cluster's history.
#[derive(Clone, Copy)]
pub struct Replica {
    pub cluster: ClusterId,
    pub running: bool,
}

#[derive(Default)]
pub struct Ledger {
    election: Duration,
    books: BTreeMap<ClusterId, Book>,
    /// Each later cluster's parent, and the last position that it kept.
    lineage: BTreeMap<ClusterId, (ClusterId, u64)>,
    most_writable: u64,
    quiet_since: Duration,
    longest_quiet: Duration,
}

/// One cluster's acknowledged writes, at a bit each.
#[derive(Default)]
struct Book {
    /// Keyed by position / 64.
    positions: BTreeMap<u64, u64>,
    count: u64,
    /// Its last acknowledgement, unless all its members have gone down since.
    latest: Option<Duration>,
}

impl Book {
    fn count_after(&self, kept: u64) -> u64 {
        let later = |(&word, &bits): (&u64, &u64)| {
            if word == kept / 64 { bits >> (kept % 64) >> 1 } else { bits }
        };
        self.positions.range(kept / 64..).map(|word| u64::from(later(word).count_ones())).sum()
    }
}

impl Ledger {
    pub fn new(election: Duration) -> Self {
        Self { election, ..Self::default() }
    }

    pub fn found(&mut self, cluster: ClusterId, parent: ClusterId, kept: u64) {
        self.lineage.insert(cluster, (parent, kept));
    }

    pub fn acknowledge(&mut self, cluster: ClusterId, position: u64, at: Duration) {
        let book = self.books.entry(cluster).or_default();
        *book.positions.entry(position / 64).or_default() |= 1 << (position % 64);
        book.count += 1;
        book.latest = Some(at);
        let writable = self.books.values().filter_map(|book| book.latest);
        let writable = writable.filter(|&latest| latest + self.election > at).count();
        self.most_writable = self.most_writable.max(writable as u64);
        self.end_quiet(at);
    }

    /// A cluster with no member left running is not writable beside its successor.
    pub fn went_dark(&mut self, cluster: ClusterId) {
        self.books.entry(cluster).and_modify(|book| book.latest = None);
    }

    pub fn acknowledged(&self) -> u64 {
        self.books.values().map(|book| book.count).sum()
    }

    /// The most clusters that each acknowledged a write within one election timeout.
    pub fn writable_clusters(&self) -> u64 {
        self.most_writable
    }

    /// The longest time without a write since the last call.
    pub fn take_outage(&mut self, now: Duration) -> Duration {
        self.end_quiet(now);
        std::mem::take(&mut self.longest_quiet)
    }

    fn end_quiet(&mut self, at: Duration) {
        self.longest_quiet = self.longest_quiet.max(at.saturating_sub(self.quiet_since));
        self.quiet_since = at;
    }

    /// Writes that a running cluster lacks or, with none running, that no disk holds.
    pub fn lost(&self, replicas: impl Iterator<Item = Replica>) -> u64 {
        let (running, resting): (Vec<_>, Vec<_>) = replicas.partition(|replica| replica.running);
        let lost_of = |(&origin, book): (&ClusterId, &Book)| {
            let lacks = |replica: &Replica| {
                self.kept(origin, replica.cluster).map_or(book.count, |kept| book.count_after(kept))
            };
            let from_running = running.iter().map(lacks).max();
            from_running.or_else(|| resting.iter().map(lacks).min()).unwrap_or(book.count)
        };
        self.books.iter().map(lost_of).sum()
    }

    /// Up to which position `heir` shares the history of `origin`, if it descends from it.
    fn kept(&self, origin: ClusterId, mut heir: ClusterId) -> Option<u64> {
        let mut kept = u64::MAX;
        let mut seen = BTreeSet::new();
        while heir != origin {
            let &(parent, inherited) = self.lineage.get(&heir).filter(|_| seen.insert(heir))?;
            (heir, kept) = (parent, kept.min(inherited));
        }
        Some(kept)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    /// Cluster 0 wrote 1 to 200, cluster 1 kept 127 of them and wrote 128 to 137.
    fn forked() -> Ledger {
        let mut ledger = Ledger::new(SECOND);
        (1..=200).for_each(|position| ledger.acknowledge(ClusterId(0), position, SECOND));
        ledger.found(ClusterId(1), ClusterId(0), 127);
        (128..138).for_each(|position| ledger.acknowledge(ClusterId(1), position, 3 * SECOND));
        ledger
    }

    fn lost(ledger: &Ledger, replicas: &[(u32, bool)]) -> u64 {
        ledger
            .lost(replicas.iter().map(|&(id, running)| Replica { cluster: ClusterId(id), running }))
    }

    #[test]
    fn a_write_is_lost_when_a_running_cluster_lacks_it() {
        let ledger = forked();
        assert_eq!(lost(&ledger, &[(0, false), (1, true)]), 73);
        assert_eq!(lost(&ledger, &[(0, true), (1, false)]), 10);
        assert_eq!(lost(&ledger, &[(0, true), (1, true)]), 83);
    }

    #[test]
    fn with_nothing_running_any_disk_keeps_a_write() {
        let ledger = forked();
        assert_eq!(lost(&ledger, &[(0, false), (1, false)]), 0);
        assert_eq!(lost(&ledger, &[(1, false)]), 73);
        assert_eq!(lost(&ledger, &[]), 210);
    }

    #[test]
    fn a_grandchild_keeps_no_more_than_its_parent() {
        let mut ledger = forked();
        ledger.found(ClusterId(2), ClusterId(1), 130);
        assert_eq!(lost(&ledger, &[(2, true)]), 73 + 7);
    }

    #[test]
    fn clusters_are_writable_together_only_within_an_election_timeout() {
        let mut ledger = forked();
        assert_eq!(ledger.writable_clusters(), 1);
        ledger.acknowledge(ClusterId(0), 201, 7 * SECOND / 2);
        assert_eq!(ledger.writable_clusters(), 2);
    }

    #[test]
    fn an_outage_runs_to_the_end_of_its_stretch() {
        let mut ledger = forked();
        assert_eq!(ledger.take_outage(4 * SECOND), 2 * SECOND);
        assert_eq!(ledger.take_outage(9 * SECOND), 5 * SECOND);
    }
}

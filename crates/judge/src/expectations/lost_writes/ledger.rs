//! The positions of the writes that each cluster acknowledged, at a bit each.

use std::collections::BTreeMap;

use quorumlab_model::event::ClusterId;

#[derive(Clone, Default)]
pub struct Ledger {
    /// Keyed by cluster and position / 64.
    words: BTreeMap<(ClusterId, u64), u64>,
}

impl Ledger {
    pub fn acknowledge(&mut self, cluster: ClusterId, position: u64) {
        *self.words.entry((cluster, position / 64)).or_default() |= 1 << (position % 64);
    }

    pub fn clusters(&self) -> impl Iterator<Item = ClusterId> {
        let from = |first: ClusterId| self.words.range((first, 0)..).next().map(|(key, _)| key.0);
        std::iter::successors(from(ClusterId(0)), move |cluster| from(ClusterId(cluster.0 + 1)))
    }

    /// How many of the cluster's writes lie beyond a history that ends at `held`.
    pub fn count_after(&self, cluster: ClusterId, held: Option<u64>) -> u64 {
        let first = held.map_or(0, |held| held.saturating_add(1));
        let later = |(&(_, word), &bits): (&(ClusterId, u64), &u64)| {
            if word == first / 64 { bits >> (first % 64) } else { bits }
        };
        let words = self.words.range((cluster, first / 64)..=(cluster, u64::MAX));
        words.map(|word| u64::from(later(word).count_ones())).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_across_the_edges_of_its_words() {
        let mut ledger = Ledger::default();
        (1..=200).for_each(|position| ledger.acknowledge(ClusterId(0), position));
        ledger.acknowledge(ClusterId(2), 150);
        let after = |held| ledger.count_after(ClusterId(0), held);
        let counts = [None, Some(63), Some(127), Some(128), Some(u64::MAX)].map(after);
        assert_eq!(counts, [200, 137, 73, 72, 0]);
        assert_eq!(Vec::from_iter(ledger.clusters()), [ClusterId(0), ClusterId(2)]);
    }
}

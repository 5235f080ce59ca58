//! A map that forgets its lowest keys, which keeps a long run's memory flat.

use std::collections::BTreeMap;

/// More than three times the default `snapshot-every`, so a member that replays or catches up from
/// the log is inside it. Further back, entries are compared by their ids alone.
const CAPACITY: usize = 1 << 15;

pub(super) struct Window<K, V>(BTreeMap<K, V>);

impl<K, V> Default for Window<K, V> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Ord, V> Window<K, V> {
    /// The value first given for this key.
    pub fn first(&mut self, key: K, value: impl FnOnce() -> V) -> &mut V {
        if self.0.len() > CAPACITY {
            self.0.pop_first();
        }
        self.0.entry(key).or_insert_with(value)
    }

    pub fn before(&self, key: K) -> Option<(&K, &V)> {
        self.0.range(..key).next_back()
    }

    pub fn at_or_before(&self, key: K) -> Option<(&K, &V)> {
        self.0.range(..=key).next_back()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_newest_keys_are_kept() {
        let mut window = Window::default();
        (0..3 * CAPACITY).for_each(|key| *window.first(key, || 0) += 1);
        assert_eq!(window.0.len(), CAPACITY + 1);
        assert_eq!(window.at_or_before(CAPACITY), None);
        assert_eq!(*window.first(3 * CAPACITY - 1, || 0), 1);
    }
}

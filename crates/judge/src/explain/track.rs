//! A value that changes over a run.

use std::time::Duration;

/// Each value with the time from which it holds, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Track<T>(Vec<(Duration, T)>);

impl<T> Default for Track<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: PartialEq> Track<T> {
    /// Only the last value of any one instant is kept.
    pub(super) fn set(&mut self, at: Duration, value: T) {
        self.0.pop_if(|(since, _)| *since == at);
        if self.0.last().is_none_or(|(_, last)| *last != value) {
            self.0.push((at, value));
        }
    }

    /// `None` before its first value.
    pub fn at(&self, time: Duration) -> Option<&T> {
        let begun = self.0.partition_point(|(since, _)| *since <= time);
        Some(&self.0[begun.checked_sub(1)?].1)
    }

    pub fn changes(&self) -> &[(Duration, T)] {
        &self.0
    }
}

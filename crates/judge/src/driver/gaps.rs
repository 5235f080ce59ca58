//! The times without an acknowledged write.

use std::ops::Range;
use std::time::Duration;

use crate::outcome::WriteGap;

#[derive(Default)]
pub struct WriteGaps {
    last_write: Duration,
    /// Oldest and longest first. A gap is dropped once a later one is as long.
    closed: Vec<Range<Duration>>,
}

impl WriteGaps {
    pub fn write_acknowledged(&mut self, at: Duration) {
        let gap = std::mem::replace(&mut self.last_write, at)..at;
        while self.closed.pop_if(|it| it.end - it.start <= gap.end - gap.start).is_some() {}
        self.closed.push(gap);
    }

    /// The time before the first write is sent is no gap.
    pub fn start(&mut self, now: Duration) {
        self.last_write = now;
    }

    pub fn longest(&self, during: Range<Duration>) -> WriteGap {
        let open = self.last_write..during.end;
        let gaps = self.closed.iter().chain([&open]).filter(|gap| gap.end > during.start);
        gaps.fold(WriteGap::default(), |longest, gap| WriteGap {
            since_step: longest.since_step.max(gap.end - gap.start.max(during.start)),
            whole: longest.whole.max(gap.end - gap.start),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_counts_from_the_step_and_whole() {
        let seconds = Duration::from_secs;
        let mut gaps = WriteGaps::default();
        [1, 9, 10, 13, 14].into_iter().for_each(|at| gaps.write_acknowledged(seconds(at)));
        let longest = |from, to| {
            let gap = gaps.longest(seconds(from)..seconds(to));
            (gap.since_step.as_secs(), gap.whole.as_secs())
        };
        assert_eq!([longest(0, 15), longest(7, 15), longest(9, 15)], [(8, 8), (3, 8), (3, 3)]);
        assert_eq!(longest(15, 20), (5, 6));
    }
}

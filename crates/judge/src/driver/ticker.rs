//! An appointment that repeats.

use std::time::Duration;

pub struct Ticker {
    pub next: Duration,
    pub every: Duration,
}

impl Ticker {
    /// Whether it is due. If so it moves on, past any ticks that were missed.
    pub fn tick(&mut self, now: Duration) -> bool {
        let due = self.next <= now;
        if due {
            self.next = if self.next + self.every > now { self.next } else { now } + self.every;
        }
        due
    }
}

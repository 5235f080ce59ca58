//! How a busy machine shows: an engine wakes later than it asked to.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

/// The longest that any engine has overslept. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Stalls(Arc<Mutex<Duration>>);

impl Stalls {
    pub fn note(&self, stall: Duration) {
        let mut longest = self.lock();
        *longest = stall.max(*longest);
    }

    pub fn longest(&self) -> Duration {
        *self.lock()
    }

    fn lock(&self) -> MutexGuard<'_, Duration> {
        self.0.lock().expect("nothing panics while holding it")
    }
}

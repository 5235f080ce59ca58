//! How much of its log a leader may still send. openraft puts a purge off for as long as a follower
//! needs the entries, where etcd purges them and sends a snapshot.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use openraft::type_config::TypeConfigExt;

use crate::{Environment, Types};

/// etcd trims nothing while it sends a snapshot, nor for this long afterwards.
const TIME_TO_CATCH_UP: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct Trimming {
    upto: AtomicU64,
    pauses: AtomicU64,
}

/// No entry is trimmed until a while after this is dropped.
pub(crate) struct Pause<C: Types>(Arc<Trimming>, Arc<dyn Environment<C>>);

impl Trimming {
    pub fn trim(&self, upto: u64) {
        self.upto.fetch_max(upto, Relaxed);
    }

    /// Whether the entries after this index are all still there.
    pub fn has_all_after(&self, index: Option<u64>) -> bool {
        index.unwrap_or(0) >= self.upto.load(Relaxed)
    }

    pub fn is_paused(&self) -> bool {
        self.pauses.load(Relaxed) > 0
    }

    pub fn pause<C: Types>(self: &Arc<Self>, environment: &Arc<dyn Environment<C>>) -> Pause<C> {
        self.pauses.fetch_add(1, Relaxed);
        Pause(self.clone(), environment.clone())
    }
}

impl<C: Types> Drop for Pause<C> {
    fn drop(&mut self) {
        let trimming = self.0.clone();
        self.1.spawn(Box::pin(async move {
            C::sleep(TIME_TO_CATCH_UP).await;
            trimming.pauses.fetch_sub(1, Relaxed);
        }));
    }
}

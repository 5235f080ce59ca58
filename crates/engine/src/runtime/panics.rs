//! Turns a panic in a simulated task into a message, and keeps it off standard error.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::real_storage::StoreThreads;

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static MESSAGE: Cell<Option<String>> = const { Cell::new(None) };
}

pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let elsewhere = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let message = || info.to_string().replace('\n', " ");
            match StoreThreads::current() {
                _ if CATCHING.get() => MESSAGE.set(Some(message())),
                Some(threads) => threads.note_panic(message()),
                None => elsewhere(info),
            }
        }));
    });
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(outer);
    result.map_err(|_| MESSAGE.take().unwrap_or_else(|| "a task panicked".into()))
}

/// The last panic on this thread that something else caught first, as tokio does for its tasks.
pub(crate) fn take_swallowed() -> Option<String> {
    MESSAGE.take()
}

//! What a store's blocking threads know of the run that they work for.

use std::cell::OnceCell;
use std::sync::{Arc, Mutex};

use quorumlab_node::lock;
use tracing::dispatcher::{self, DefaultGuard};
use tracing::subscriber::NoSubscriber;

use crate::logging::Stamp;

thread_local! {
    static CURRENT: OnceCell<(Arc<StoreThreads>, Option<DefaultGuard>)> = const { OnceCell::new() };
}

#[derive(Default)]
pub(crate) struct StoreThreads {
    stamp: Mutex<Option<Stamp>>,
    panic: Mutex<Option<String>>,
}

impl StoreThreads {
    /// `None` on any other thread.
    pub fn current() -> Option<Arc<Self>> {
        CURRENT.try_with(|current| Some(current.get()?.0.clone())).ok().flatten()
    }

    /// To be called on each new thread, which then logs to where this one does.
    pub(super) fn adopter(self: &Arc<Self>) -> impl Fn() + Send + Sync + use<> {
        let threads = self.clone();
        let log = dispatcher::get_default(|it| (!it.is::<NoSubscriber>()).then(|| it.clone()));
        move || {
            let logging = log.as_ref().map(dispatcher::set_default);
            CURRENT.with(|current| drop(current.set((threads.clone(), logging))));
        }
    }

    pub fn stamp(&self) -> Option<Stamp> {
        lock(&self.stamp).clone()
    }

    pub(super) fn set_stamp(&self, stamp: Option<Stamp>) {
        *lock(&self.stamp) = stamp;
    }

    pub fn note_panic(&self, message: String) {
        lock(&self.panic).get_or_insert(message);
    }

    pub(super) fn take_panic(&self) -> Option<String> {
        lock(&self.panic).take()
    }
}

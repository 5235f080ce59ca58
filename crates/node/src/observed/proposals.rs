//! Tells which entry a client's write became. openraft says so only once the entry is committed.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use openraft::entry::RaftEntry;
use openraft::type_config::alias::LogIdOf;

use crate::{CommittedId, Service, Types, Write};

/// The writes that were handed to openraft and are not yet in the log, oldest first.
#[derive(Clone, Default)]
pub(crate) struct Proposals<C: Types>(Arc<Mutex<VecDeque<Pending<C>>>>);

struct Pending<C: Types> {
    entropy: u64,
    term: u64,
    /// The digest of the entry that it would be at that place in the log.
    digest_at: Box<dyn Fn(LogIdOf<C>) -> u64 + Send>,
}

impl<C: Types> Proposals<C> {
    fn pending(&self) -> MutexGuard<'_, VecDeque<Pending<C>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add<A: Service<Types = C>>(
        &self,
        service: &A,
        write: &Write,
        term: u64,
        digest: fn(&C::Entry) -> u64,
    ) {
        let (entropy, service, write) = (write.entropy, service.clone(), write.clone());
        let digest_at =
            Box::new(move |id| digest(&C::Entry::new_normal(id, service.command(&write))));
        self.pending().push_back(Pending { entropy, term, digest_at });
    }

    pub fn withdraw(&self, write: &Write) {
        self.pending().retain(|it| it.entropy != write.entropy);
    }

    /// The `entropy` of the write that this new entry holds, if it was proposed here.
    pub fn take(&self, id: &LogIdOf<C>, digest: u64) -> Option<u64> {
        let (mut pending, term) = (self.pending(), id.leader_id.term());
        pending.retain(|it| it.term >= term);
        let is_it = |it: &Pending<C>| it.term == term && (it.digest_at)(*id) == digest;
        let place = pending.iter().position(is_it)?;
        pending.remove(place).map(|it| it.entropy)
    }
}

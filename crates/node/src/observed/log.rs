//! Reports votes, appends, flushes and truncations.

use std::fmt::Debug;
use std::io;
use std::ops::RangeBounds;
use std::sync::Arc;

use openraft::entry::RaftEntry;
use openraft::storage::{IOFlushed, LogState, RaftLogReader, RaftLogStorage};
use openraft::type_config::TypeConfigExt;
use openraft::type_config::alias::{LogIdOf, VoteOf};
use openraft::vote::{RaftLeaderId, RaftVote};
use openraft::{LogIdOptionExt, OptionalSend};
use quorumlab_model::event::Report;
use tokio::sync::Mutex;

use super::{Proposals, Reporter, StorageFaults};
use crate::{MemberId, Types};

pub(crate) struct ObservedLog<C: Types, L> {
    reporter: Reporter<C>,
    faults: StorageFaults,
    shared: Arc<Mutex<Shared<L>>>,
    /// Kept only in a recorded run.
    pub proposals: Option<Proposals<C>>,
    /// The member's own id, if it is to forget at a start whom it followed, as etcd's members do.
    /// openraft would give that leader a new lease, and refuse its vote meanwhile.
    pub forgets_leader: Option<MemberId>,
}

struct Shared<L> {
    store: L,
    term: u64,
}

impl<C: Types, L> ObservedLog<C, L> {
    pub fn new(reporter: Reporter<C>, faults: StorageFaults, store: L, term: u64) -> Self {
        let proposals = reporter.environment.is_recorded().then(Proposals::default);
        Self {
            reporter,
            faults,
            shared: Arc::new(Mutex::new(Shared { store, term })),
            proposals,
            forgets_leader: None,
        }
    }

    pub fn share(&self) -> Self {
        let (reporter, faults) = (self.reporter.clone(), self.faults.clone());
        Self {
            reporter,
            faults,
            shared: self.shared.clone(),
            proposals: self.proposals.clone(),
            ..*self
        }
    }
}

pub(crate) struct ObservedReader<R> {
    faults: StorageFaults,
    forgets_leader: Option<MemberId>,
    reader: R,
}

impl<C: Types, R: RaftLogReader<C>> RaftLogReader<C> for ObservedReader<R> {
    async fn try_get_log_entries<B>(&mut self, range: B) -> io::Result<Vec<C::Entry>>
    where
        B: RangeBounds<u64> + Clone + Debug + OptionalSend,
    {
        self.faults.check()?;
        self.reader.try_get_log_entries(range).await
    }

    async fn limited_get_log_entries(&mut self, start: u64, end: u64) -> io::Result<Vec<C::Entry>> {
        self.faults.check()?;
        self.reader.limited_get_log_entries(start, end).await
    }

    async fn read_vote(&mut self) -> io::Result<Option<VoteOf<C>>> {
        self.faults.check()?;
        Ok(self.reader.read_vote().await?.map(|vote| match self.forgets_leader {
            Some(own) if *vote.leader_id().node_id() != own => {
                VoteOf::<C>::from_leader_id(vote.leader_id().clone(), false)
            }
            _ => vote,
        }))
    }
}

impl<C: Types, L: RaftLogStorage<C>> RaftLogStorage<C> for ObservedLog<C, L> {
    type LogReader = ObservedReader<L::LogReader>;

    async fn get_log_state(&mut self) -> io::Result<LogState<C>> {
        self.shared.lock().await.store.get_log_state().await
    }

    async fn get_log_reader(&mut self) -> Self::LogReader {
        let reader = self.shared.lock().await.store.get_log_reader().await;
        ObservedReader { faults: self.faults.clone(), forgets_leader: self.forgets_leader, reader }
    }

    async fn save_vote(&mut self, vote: &VoteOf<C>) -> io::Result<()> {
        self.faults.check()?;
        let mut shared = self.shared.lock().await;
        shared.term = vote.leader_id().term();
        shared.store.save_vote(vote).await?;
        self.reporter.report(Report::Voted(self.reporter.vote(vote)));
        Ok(())
    }

    async fn save_committed(&mut self, committed: Option<LogIdOf<C>>) -> io::Result<()> {
        self.faults.check()?;
        let mut shared = self.shared.lock().await;
        if let Some(upto) = &committed {
            let upto = self.reporter.log_id(upto);
            self.reporter.report(Report::Committed { upto, term: shared.term });
        }
        shared.store.save_committed(committed).await
    }

    async fn read_committed(&mut self) -> io::Result<Option<LogIdOf<C>>> {
        self.shared.lock().await.store.read_committed().await
    }

    async fn append<I>(&mut self, entries: I, callback: IOFlushed<C>) -> io::Result<()>
    where
        I: IntoIterator<Item = C::Entry> + OptionalSend,
        I::IntoIter: OptionalSend,
    {
        self.faults.check()?;
        let entries: Vec<C::Entry> = entries.into_iter().collect();
        let mut last = None;
        for entry in &entries {
            let (id, entry) = (entry.log_id(), self.reporter.entry(entry));
            let write = self.proposals.as_ref().and_then(|it| it.take(&id, entry.digest));
            let id = *last.insert(entry.id);
            self.reporter.report(Report::Appended(entry));
            write.into_iter().for_each(|entropy| self.reporter.environment.proposed(entropy, id));
        }
        let (signal, flushed) = C::oneshot::<io::Result<()>>();
        let (reporter, faults) = (self.reporter.clone(), self.faults.clone());
        drop(C::spawn(async move {
            // A store that drops its callback leaves openraft waiting, as it would unwrapped.
            let Ok(result) = flushed.await else { return };
            let result = result.and_then(|()| faults.check());
            if let (Ok(()), Some(last)) = (&result, last) {
                reporter.report(Report::Flushed(last));
            }
            faults.delay_flush::<C>().await;
            callback.io_completed(result);
        }));
        self.shared.lock().await.store.append(entries, IOFlushed::signal(signal)).await
    }

    async fn truncate_after(&mut self, last: Option<LogIdOf<C>>) -> io::Result<()> {
        self.faults.check()?;
        self.reporter.report(Report::Truncated { from: last.next_index() });
        self.shared.lock().await.store.truncate_after(last).await
    }

    async fn purge(&mut self, upto: LogIdOf<C>) -> io::Result<()> {
        self.faults.check()?;
        self.reporter.report(Report::Purged(self.reporter.log_id(&upto)));
        self.shared.lock().await.store.purge(upto).await
    }
}

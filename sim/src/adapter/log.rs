//! Passes openraft's calls on to a user's log store.

use std::fmt::Debug;
use std::io;
use std::ops::RangeBounds;

use openraft::storage::{IOFlushed, LogState, RaftLogReader, RaftLogStorage};
use openraft::type_config::TypeConfigExt;
use openraft::type_config::alias::{LogIdOf, VoteOf};
use openraft::{LogIdOptionExt, OptionalSend};
use quorumlab_engine::real_storage::{finish, finish_durably, refuse};

use super::Adapter;
use super::service::Hosted;
use crate::AdapterTypes;

const CALLBACK_DROPPED: &str =
    "`append` dropped its callback without calling `io_completed`, so openraft would wait for ever";

impl<A: Adapter<Types = C>, C: AdapterTypes, R: RaftLogReader<C>> RaftLogReader<C>
    for Hosted<A, R>
{
    async fn try_get_log_entries<B>(&mut self, range: B) -> io::Result<Vec<C::Entry>>
    where
        B: RangeBounds<u64> + Clone + Debug + OptionalSend,
    {
        finish("`try_get_log_entries`", self.store().try_get_log_entries(range)).await
    }

    async fn limited_get_log_entries(&mut self, start: u64, end: u64) -> io::Result<Vec<C::Entry>> {
        finish("`limited_get_log_entries`", self.store().limited_get_log_entries(start, end)).await
    }

    async fn read_vote(&mut self) -> io::Result<Option<VoteOf<C>>> {
        finish("`read_vote`", self.store().read_vote()).await
    }
}

impl<A: Adapter<Types = C>, C: AdapterTypes, L: RaftLogStorage<C>> RaftLogStorage<C>
    for Hosted<A, L>
{
    type LogReader = Hosted<A, L::LogReader>;

    async fn get_log_state(&mut self) -> io::Result<LogState<C>> {
        finish("`get_log_state`", self.store().get_log_state()).await
    }

    async fn get_log_reader(&mut self) -> Self::LogReader {
        let reader = finish("`get_log_reader`", self.store().get_log_reader()).await;
        self.beside(reader)
    }

    async fn save_vote(&mut self, vote: &VoteOf<C>) -> io::Result<()> {
        finish_durably("`save_vote`", self.store().save_vote(vote)).await?;
        self.fsync().await;
        Ok(())
    }

    async fn save_committed(&mut self, committed: Option<LogIdOf<C>>) -> io::Result<()> {
        finish("`save_committed`", self.store().save_committed(committed)).await
    }

    async fn read_committed(&mut self) -> io::Result<Option<LogIdOf<C>>> {
        finish("`read_committed`", self.store().read_committed()).await
    }

    async fn append<I>(&mut self, entries: I, callback: IOFlushed<C>) -> io::Result<()>
    where
        I: IntoIterator<Item = C::Entry> + OptionalSend,
        I::IntoIter: OptionalSend,
    {
        if self.service.habits.is_none() {
            return self.store().append(entries, callback).await;
        }
        let (signal, flushed) = C::oneshot::<io::Result<()>>();
        let store = self.store();
        let append_and_flush = async {
            store.append(entries, IOFlushed::signal(signal)).await?;
            io::Result::Ok(flushed.await.ok())
        };
        let Some(result) = finish_durably("`append`, or its callback,", append_and_flush).await?
        else {
            return refuse(CALLBACK_DROPPED).await;
        };
        let synced = self.fsync();
        drop(C::spawn(async move {
            synced.await;
            callback.io_completed(result);
        }));
        Ok(())
    }

    async fn truncate_after(&mut self, last: Option<LogIdOf<C>>) -> io::Result<()> {
        finish("`truncate_after`", self.store().truncate_after(last)).await?;
        let LogState { last_purged_log_id, last_log_id } = self.get_log_state().await?;
        let (end, wanted) = (last_log_id.next_index(), last.next_index());
        if end > wanted.max(last_purged_log_id.next_index()) {
            let fault = format!(
                "`truncate_after` was to discard index {wanted} and all after it, but `get_log_state` still names index {}",
                end - 1
            );
            return Err(io::Error::other(fault));
        }
        self.fsync().await;
        Ok(())
    }

    async fn purge(&mut self, upto: LogIdOf<C>) -> io::Result<()> {
        finish("`purge`", self.store().purge(upto)).await?;
        if self.get_log_state().await?.last_purged_log_id < Some(upto) {
            let fault =
                format!("`get_log_state` does not name the `purge` up to index {}", upto.index);
            return Err(io::Error::other(fault));
        }
        self.fsync().await;
        Ok(())
    }
}

//! `early-flush`, `vote-not-persisted`, `truncation-not-durable`, and half of `leader-restore`.

use std::fmt::Debug;
use std::io;
use std::ops::RangeBounds;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use openraft::storage::{IOFlushed, LogState, RaftLogReader, RaftLogStorage};
use openraft::type_config::alias::{LeaderIdOf, LogIdOf, VoteOf};
use openraft::vote::{RaftLeaderId, RaftVote};
use openraft::{LogIdOptionExt, OptionalSend};
use quorumlab_model::settings::Defect;
use quorumlab_node::codec::{decode, encode};
use quorumlab_node::{Disk, IS_ALPHA, MemberId, Start, Types, lock};

/// Entries that were truncated in memory only, and so are back after a restart.
const UNDEAD: &str = "quorumlab-undead-entries";

/// Wraps a log store, and its reader too.
pub(crate) struct FlawedLog<C: Types, L> {
    honest: L,
    defect: Option<Defect>,
    disk: Disk,
    vote_in_memory: Arc<Mutex<Option<VoteOf<C>>>>,
    id: MemberId,
    votes_read: Arc<AtomicU32>,
}

impl<C: Types, L: RaftLogStorage<C>> FlawedLog<C, L> {
    pub async fn open(mut honest: L, defect: Option<Defect>, start: &Start) -> io::Result<Self> {
        let Start { id, disk, .. } = start;
        if let Some(bytes) = disk.read(UNDEAD).first() {
            let (after, entries): (Option<LogIdOf<C>>, Vec<C::Entry>) = decode(bytes)?;
            let state = honest.get_log_state().await?;
            if (state.last_purged_log_id..=state.last_log_id).contains(&after) {
                honest.truncate_after(after).await?;
                honest.append(entries, IOFlushed::noop()).await?;
            }
            disk.replace(UNDEAD, Vec::new());
        }
        Ok(Self {
            honest,
            defect,
            disk: disk.clone(),
            vote_in_memory: Arc::default(),
            id: *id,
            votes_read: Arc::default(),
        })
    }
}

impl<C: Types, R: RaftLogReader<C>> RaftLogReader<C> for FlawedLog<C, R> {
    async fn try_get_log_entries<B>(&mut self, range: B) -> io::Result<Vec<C::Entry>>
    where
        B: RangeBounds<u64> + Clone + Debug + OptionalSend,
    {
        self.honest.try_get_log_entries(range).await
    }

    async fn limited_get_log_entries(&mut self, start: u64, end: u64) -> io::Result<Vec<C::Entry>> {
        self.honest.limited_get_log_entries(start, end).await
    }

    async fn read_vote(&mut self) -> io::Result<Option<VoteOf<C>>> {
        let stored = self.honest.read_vote().await?;
        // The second reading is openraft's. Told of the term before, it campaigns for the same again.
        if self.defect == Some(Defect::LeaderRestore)
            && !IS_ALPHA
            && self.votes_read.fetch_add(1, Ordering::Relaxed) == 1
            && let Some(won) = stored.as_ref().filter(|vote| vote.is_committed())
            && *won.leader_id().node_id() == self.id
        {
            let before = LeaderIdOf::<C>::new(won.leader_id().term() - 1, self.id);
            return Ok(Some(VoteOf::<C>::from_leader_id(before, true)));
        }
        Ok(lock(&self.vote_in_memory).clone().or(stored))
    }
}

impl<C: Types, L: RaftLogStorage<C>> RaftLogStorage<C> for FlawedLog<C, L> {
    type LogReader = FlawedLog<C, L::LogReader>;

    async fn get_log_state(&mut self) -> io::Result<LogState<C>> {
        self.honest.get_log_state().await
    }

    async fn get_log_reader(&mut self) -> Self::LogReader {
        FlawedLog {
            honest: self.honest.get_log_reader().await,
            defect: self.defect,
            disk: self.disk.clone(),
            vote_in_memory: self.vote_in_memory.clone(),
            id: self.id,
            votes_read: self.votes_read.clone(),
        }
    }

    async fn save_vote(&mut self, vote: &VoteOf<C>) -> io::Result<()> {
        if self.defect == Some(Defect::VoteNotPersisted) {
            *lock(&self.vote_in_memory) = Some(vote.clone());
            return Ok(());
        }
        self.honest.save_vote(vote).await
    }

    async fn save_committed(&mut self, committed: Option<LogIdOf<C>>) -> io::Result<()> {
        self.honest.save_committed(committed).await
    }

    async fn read_committed(&mut self) -> io::Result<Option<LogIdOf<C>>> {
        self.honest.read_committed().await
    }

    async fn append<I>(&mut self, entries: I, mut callback: IOFlushed<C>) -> io::Result<()>
    where
        I: IntoIterator<Item = C::Entry> + OptionalSend,
        I::IntoIter: OptionalSend,
    {
        if self.defect == Some(Defect::EarlyFlush) {
            std::mem::replace(&mut callback, IOFlushed::noop()).io_completed(Ok(()));
        }
        self.honest.append(entries, callback).await
    }

    async fn truncate_after(&mut self, last: Option<LogIdOf<C>>) -> io::Result<()> {
        if self.defect == Some(Defect::TruncationNotDurable) {
            let entries =
                self.honest.get_log_reader().await.try_get_log_entries(last.next_index()..).await?;
            self.disk.replace(UNDEAD, vec![encode(&(last, entries))]);
        }
        self.honest.truncate_after(last).await
    }

    async fn purge(&mut self, upto: LogIdOf<C>) -> io::Result<()> {
        self.honest.purge(upto).await
    }
}

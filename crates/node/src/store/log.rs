//! A write-ahead log for any type config.

use std::collections::VecDeque;
use std::fmt::Debug;
use std::io;
use std::ops::{Bound, RangeBounds};
use std::sync::{Arc, Mutex};

use openraft::entry::RaftEntry;
use openraft::storage::{IOFlushed, LogState, RaftLogReader, RaftLogStorage};
use openraft::type_config::TypeConfigExt;
use openraft::type_config::alias::{LogIdOf, VoteOf};
use openraft::{LogIdOptionExt, OptionalSend, RaftTypeConfig};
use serde::{Deserialize, Serialize};

use crate::codec::{decode, encode};
use crate::{Disk, lock};

const FILE: &str = "quorumlab-wal";

/// A log store that keeps a write-ahead log on a [`Disk`], and acknowledges only what is fsynced.
#[derive(Clone)]
pub struct LogStore<C: RaftTypeConfig> {
    disk: Disk,
    log: Arc<Mutex<Log<C>>>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
enum Record<C: RaftTypeConfig> {
    Entry(C::Entry),
    Vote(VoteOf<C>),
    Committed(Option<LogIdOf<C>>),
    TruncateFrom(u64),
    Purge(LogIdOf<C>),
}

struct Log<C: RaftTypeConfig> {
    entries: VecDeque<C::Entry>,
    vote: Option<VoteOf<C>>,
    committed: Option<LogIdOf<C>>,
    purged: Option<LogIdOf<C>>,
}

impl<C: RaftTypeConfig<Entry: Clone>> Log<C> {
    fn position(&self, index: u64) -> usize {
        self.entries.partition_point(|entry| entry.index() < index)
    }

    fn replay(&mut self, record: Record<C>) {
        match record {
            Record::Entry(entry) => match self.entries.back() {
                Some(last) if last.index() >= entry.index() => {
                    let position = self.position(entry.index());
                    if self.entries[position].index() == entry.index() {
                        self.entries[position] = entry;
                    } else {
                        self.entries.insert(position, entry);
                    }
                }
                _ => self.entries.push_back(entry),
            },
            Record::Vote(vote) => self.vote = Some(vote),
            Record::Committed(committed) => self.committed = committed,
            Record::TruncateFrom(index) => self.entries.truncate(self.position(index)),
            Record::Purge(upto) => {
                self.entries.drain(..self.position(upto.index() + 1));
                self.purged = Some(upto);
            }
        }
    }

    /// The shortest list of records that replays to this log.
    fn compacted(&self) -> Vec<Vec<u8>> {
        let vote = self.vote.clone().map(Record::<C>::Vote);
        let purged = self.purged.clone().map(Record::Purge);
        let entries = self.entries.iter().cloned().map(Record::Entry);
        let committed = Record::Committed(self.committed.clone());
        let records = vote.into_iter().chain(purged).chain(entries).chain([committed]);
        records.map(|record| encode(&record)).collect()
    }
}

impl<C: RaftTypeConfig<Entry: Clone>> LogStore<C> {
    /// Replays the log that is on the disk, if any.
    pub fn open(disk: &Disk) -> io::Result<Self> {
        let mut log = Log { entries: VecDeque::new(), vote: None, committed: None, purged: None };
        for bytes in disk.read(FILE) {
            log.replay(decode(&bytes)?);
        }
        Ok(Self { disk: disk.clone(), log: Arc::new(Mutex::new(log)) })
    }

    fn record(&self, record: Record<C>) {
        self.disk.append(FILE, encode(&record));
        lock(&self.log).replay(record);
    }
}

impl<C: RaftTypeConfig<Entry: Clone>> RaftLogReader<C> for LogStore<C> {
    async fn try_get_log_entries<R>(&mut self, range: R) -> io::Result<Vec<C::Entry>>
    where
        R: RangeBounds<u64> + Clone + Debug + OptionalSend,
    {
        let log = lock(&self.log);
        let start = match range.start_bound() {
            Bound::Included(&index) => index,
            Bound::Excluded(&index) => index + 1,
            Bound::Unbounded => 0,
        };
        let from_start = log.entries.range(log.position(start)..);
        Ok(from_start.take_while(|entry| range.contains(&entry.index())).cloned().collect())
    }

    async fn read_vote(&mut self) -> io::Result<Option<VoteOf<C>>> {
        Ok(lock(&self.log).vote.clone())
    }
}

impl<C: RaftTypeConfig<Entry: Clone>> RaftLogStorage<C> for LogStore<C> {
    type LogReader = Self;

    async fn get_log_state(&mut self) -> io::Result<LogState<C>> {
        let log = lock(&self.log);
        let last_log_id = log.entries.back().map(RaftEntry::log_id).or(log.purged.clone());
        Ok(LogState { last_purged_log_id: log.purged.clone(), last_log_id })
    }

    async fn get_log_reader(&mut self) -> Self {
        self.clone()
    }

    async fn save_vote(&mut self, vote: &VoteOf<C>) -> io::Result<()> {
        self.record(Record::Vote(vote.clone()));
        self.disk.sync().await;
        Ok(())
    }

    /// Needs no fsync of its own: a member that forgets a commit hears of it again.
    async fn save_committed(&mut self, committed: Option<LogIdOf<C>>) -> io::Result<()> {
        self.record(Record::Committed(committed));
        Ok(())
    }

    async fn read_committed(&mut self) -> io::Result<Option<LogIdOf<C>>> {
        Ok(lock(&self.log).committed.clone())
    }

    async fn append<I>(&mut self, entries: I, callback: IOFlushed<C>) -> io::Result<()>
    where
        I: IntoIterator<Item = C::Entry> + OptionalSend,
        I::IntoIter: OptionalSend,
    {
        entries.into_iter().for_each(|entry| self.record(Record::Entry(entry)));
        let synced = self.disk.sync();
        drop(C::spawn(async move {
            synced.await;
            callback.io_completed(Ok(()));
        }));
        Ok(())
    }

    /// Needs no fsync of its own: writes stay in order, so it is durable before any later entry.
    async fn truncate_after(&mut self, last: Option<LogIdOf<C>>) -> io::Result<()> {
        self.record(Record::TruncateFrom(last.next_index()));
        Ok(())
    }

    async fn purge(&mut self, upto: LogIdOf<C>) -> io::Result<()> {
        let mut log = lock(&self.log);
        log.replay(Record::Purge(upto));
        self.disk.replace(FILE, log.compacted());
        Ok(())
    }
}

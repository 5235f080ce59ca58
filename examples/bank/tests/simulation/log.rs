//! A log store of the bank's own: JSON records on the simulated disk.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::io;
use std::ops::RangeBounds;
use std::sync::{Arc, Mutex};
use std::task::Poll;

use openraft::storage::{IOFlushed, LogState, RaftLogReader, RaftLogStorage};
use openraft::type_config::TypeConfigExt;
use openraft::type_config::alias::{EntryOf, LogIdOf, VoteOf};
use openraft::{LogIdOptionExt, OptionalSend};
use quorumlab_sim::Disk;
use serde::{Deserialize, Serialize};

use crate::application::{Bug, Types};

#[derive(Serialize, Deserialize)]
enum Record {
    Entry(EntryOf<Types>),
    Vote(VoteOf<Types>),
    KeepBelow(u64),
    Purge(LogIdOf<Types>),
}

#[derive(Default)]
struct Pages {
    entries: BTreeMap<u64, EntryOf<Types>>,
    vote: Option<VoteOf<Types>>,
    purged: Option<LogIdOf<Types>>,
}

#[derive(Clone)]
pub struct Journal {
    disk: Disk,
    pages: Arc<Mutex<Pages>>,
    bug: Option<Bug>,
}

impl Journal {
    pub fn open(disk: &Disk, bug: Option<Bug>) -> io::Result<Self> {
        let journal = Self { disk: disk.clone(), pages: Arc::default(), bug };
        for bytes in disk.read("journal") {
            journal.replay(serde_json::from_slice(&bytes)?);
        }
        Ok(journal)
    }

    fn write(&self, record: Record) -> io::Result<()> {
        self.disk.append("journal", serde_json::to_vec(&record)?);
        self.replay(record);
        Ok(())
    }

    fn replay(&self, record: Record) {
        let mut pages = self.pages.lock().unwrap();
        match record {
            Record::Entry(entry) => drop(pages.entries.insert(entry.log_id.index, entry)),
            Record::Vote(vote) => pages.vote = Some(vote),
            Record::KeepBelow(index) => drop(pages.entries.split_off(&index)),
            Record::Purge(upto) => {
                pages.entries = pages.entries.split_off(&(upto.index + 1));
                pages.purged = Some(upto);
            }
        }
    }
}

impl RaftLogReader<Types> for Journal {
    async fn try_get_log_entries<R>(&mut self, range: R) -> io::Result<Vec<EntryOf<Types>>>
    where
        R: RangeBounds<u64> + Clone + Debug + OptionalSend,
    {
        Ok(self
            .pages
            .lock()
            .unwrap()
            .entries
            .range(range)
            .map(|(_, entry)| entry.clone())
            .collect())
    }

    async fn read_vote(&mut self) -> io::Result<Option<VoteOf<Types>>> {
        Ok(self.pages.lock().unwrap().vote)
    }
}

impl RaftLogStorage<Types> for Journal {
    type LogReader = Self;

    async fn get_log_state(&mut self) -> io::Result<LogState<Types>> {
        let pages = self.pages.lock().unwrap();
        let last = pages.entries.values().next_back().map(|entry| entry.log_id);
        Ok(LogState { last_purged_log_id: pages.purged, last_log_id: last.or(pages.purged) })
    }

    async fn get_log_reader(&mut self) -> Self {
        self.clone()
    }

    async fn save_vote(&mut self, vote: &VoteOf<Types>) -> io::Result<()> {
        self.write(Record::Vote(*vote))?;
        self.disk.sync().await;
        Ok(())
    }

    async fn append<I>(&mut self, entries: I, flushed: IOFlushed<Types>) -> io::Result<()>
    where
        I: IntoIterator<Item = EntryOf<Types>> + OptionalSend,
    {
        entries.into_iter().try_for_each(|entry| self.write(Record::Entry(entry)))?;
        let synced = self.disk.sync();
        let stuck = self.bug == Some(Bug::AppendIsNeverAcknowledged);
        drop(Types::spawn(async move {
            synced.await;
            if stuck {
                std::future::pending::<()>().await;
            }
            flushed.io_completed(Ok(()));
        }));
        Ok(())
    }

    async fn truncate_after(&mut self, last: Option<LogIdOf<Types>>) -> io::Result<()> {
        assert_ne!(self.bug, Some(Bug::TruncationPanics));
        if self.bug == Some(Bug::TruncationSpins) {
            std::future::poll_fn(|context| {
                context.waker().wake_by_ref();
                Poll::<()>::Pending
            })
            .await;
        }
        self.write(Record::KeepBelow(last.next_index()))
    }

    async fn purge(&mut self, upto: LogIdOf<Types>) -> io::Result<()> {
        self.write(Record::Purge(upto))
    }
}

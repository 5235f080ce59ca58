//! The Raft log and the vote.

use std::fmt::Debug;
use std::io;
use std::ops::RangeBounds;
use std::path::Path;

use openraft::LogIdOptionExt;
use openraft::storage::{IOFlushed, LogState, RaftLogReader, RaftLogStorage};
use openraft::type_config::alias::{EntryOf, LogIdOf, VoteOf};
use redb::{Durability, ReadableTable, TableDefinition};

use crate::database::{Database, get, set};
use crate::{Bug, Types};

const ENTRIES: TableDefinition<u64, &[u8]> = TableDefinition::new("entries");

#[derive(Clone)]
pub struct LogStore {
    database: Database,
    bug: Option<Bug>,
}

impl LogStore {
    pub async fn open(folder: &Path, bug: Option<Bug>) -> io::Result<Self> {
        let opened =
            Database::open(folder.join("log.redb"), |it| Ok(it.open_table(ENTRIES).map(drop)?));
        Ok(Self { database: opened.await?, bug })
    }
}

impl RaftLogReader<Types> for LogStore {
    async fn try_get_log_entries<R>(&mut self, range: R) -> io::Result<Vec<EntryOf<Types>>>
    where
        R: RangeBounds<u64> + Clone + Debug + Send,
    {
        let bounds = (range.start_bound().cloned(), range.end_bound().cloned());
        self.database.read(|reader| {
            let entries = reader.open_table(ENTRIES)?;
            entries.range(bounds)?.map(|row| Ok(serde_json::from_slice(row?.1.value())?)).collect()
        })
    }

    async fn read_vote(&mut self) -> io::Result<Option<VoteOf<Types>>> {
        self.database.read(|reader| get(reader, "vote"))
    }
}

impl RaftLogStorage<Types> for LogStore {
    type LogReader = Self;

    async fn get_log_state(&mut self) -> io::Result<LogState<Types>> {
        self.database.read(|reader| {
            let entries = reader.open_table(ENTRIES)?;
            let last = entries.last()?.map(|(_, json)| serde_json::from_slice(json.value()));
            let last: Option<EntryOf<Types>> = last.transpose()?;
            let purged = get(reader, "purged")?;
            Ok(LogState {
                last_purged_log_id: purged,
                last_log_id: last.map(|it| it.log_id).or(purged),
            })
        })
    }

    async fn get_log_reader(&mut self) -> Self {
        self.clone()
    }

    async fn save_vote(&mut self, &vote: &VoteOf<Types>) -> io::Result<()> {
        let durability = match self.bug {
            Some(Bug::VoteIsNotDurable) => Durability::None,
            _ => Durability::Immediate,
        };
        self.database.write(durability, move |writer| set(writer, "vote", &vote)).await
    }

    async fn append<I>(&mut self, entries: I, flushed: IOFlushed<Types>) -> io::Result<()>
    where
        I: IntoIterator<Item = EntryOf<Types>> + Send,
    {
        let entries = Vec::from_iter(entries);
        let insert = self.database.write(Durability::None, move |writer| {
            let mut table = writer.open_table(ENTRIES)?;
            for entry in entries {
                table.insert(entry.log_id.index, &*serde_json::to_vec(&entry)?)?;
            }
            Ok(())
        });
        insert.await?;
        // The entries can be read now, and openraft need not wait for the fsync.
        let database = self.database.clone();
        tokio::spawn(async move {
            flushed.io_completed(database.write(Durability::Immediate, |_| Ok(())).await);
        });
        Ok(())
    }

    async fn truncate_after(&mut self, last: Option<LogIdOf<Types>>) -> io::Result<()> {
        let remove = self.database.write(Durability::Immediate, move |writer| {
            Ok(writer.open_table(ENTRIES)?.retain_in(last.next_index().., |_, _| false)?)
        });
        remove.await
    }

    async fn purge(&mut self, upto: LogIdOf<Types>) -> io::Result<()> {
        let is_recorded = self.bug != Some(Bug::PurgeIsNotRecorded);
        let remove = self.database.write(Durability::Immediate, move |writer| {
            writer.open_table(ENTRIES)?.retain_in(..=upto.index, |_, _| false)?;
            if is_recorded { set(writer, "purged", &upto) } else { Ok(()) }
        });
        remove.await
    }
}

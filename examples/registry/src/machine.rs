//! The keys and their values. What a crash takes of them comes back from the snapshot and the log.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use futures_util::{Stream, TryStreamExt};
use openraft::EntryPayload;
use openraft::storage::{EntryResponder, RaftSnapshotBuilder, RaftStateMachine};
use openraft::type_config::alias::{LogIdOf, SnapshotMetaOf, SnapshotOf, StoredMembershipOf};
use redb::{Durability, ReadTransaction, ReadableTable, Table, TableDefinition};
use tokio::fs::File;
use tokio::io::AsyncReadExt;

use crate::database::{Database, Fallible, blocking, get, set};
use crate::snapshots::Snapshots;
use crate::{Bug, Command, Operation, Types};

const VALUES: TableDefinition<&str, &str> = TableDefinition::new("values");

type Position = SnapshotMetaOf<Types>;

#[derive(Clone)]
pub struct StateMachine {
    database: Database,
    snapshots: Snapshots,
    bug: Option<Bug>,
}

fn position(reader: &ReadTransaction) -> Fallible<Position> {
    Ok(get(reader, "position")?.unwrap_or_default())
}

fn all_values(reader: &ReadTransaction) -> Fallible<BTreeMap<String, String>> {
    let values = reader.open_table(VALUES)?;
    let rows =
        values.iter()?.map(|row| row.map(|(key, it)| (key.value().into(), it.value().into())));
    Ok(rows.collect::<Result<_, _>>()?)
}

/// Says whether its condition held.
fn execute(
    Command { only_if, operations }: Command,
    values: &mut Table<&str, &str>,
) -> Fallible<bool> {
    if let Some(condition) = only_if
        && values.get(&*condition.key)?.map(|it| it.value().to_owned()) != condition.holds
    {
        return Ok(false);
    }
    for operation in operations {
        match operation {
            Operation::Put { key, value } => values.insert(&*key, &*value)?,
            Operation::Delete { key } => values.remove(&*key)?,
        };
    }
    Ok(true)
}

impl StateMachine {
    pub async fn open(folder: &Path, bug: Option<Bug>) -> io::Result<Self> {
        let opened =
            Database::open(folder.join("data.redb"), |it| Ok(it.open_table(VALUES).map(drop)?));
        Ok(Self { database: opened.await?, snapshots: Snapshots::open(folder).await?, bug })
    }

    pub fn get(&self, key: &str) -> io::Result<Option<String>> {
        self.database
            .read(|reader| Ok(reader.open_table(VALUES)?.get(key)?.map(|it| it.value().into())))
    }

    pub fn list(&self) -> io::Result<BTreeMap<String, String>> {
        self.database.read(all_values)
    }
}

impl RaftStateMachine<Types> for StateMachine {
    type SnapshotData = File;
    type SnapshotBuilder = Builder;

    async fn applied_state(
        &mut self,
    ) -> io::Result<(Option<LogIdOf<Types>>, StoredMembershipOf<Types>)> {
        self.database.read(position).map(|it| (it.last_log_id, it.last_membership))
    }

    async fn apply<S>(&mut self, entries: S) -> io::Result<()>
    where
        S: Stream<Item = io::Result<EntryResponder<Types>>> + Unpin + Send,
    {
        let (entries, responders): (Vec<_>, Vec<_>) = entries.try_collect().await?;
        let (mut position, bug) = (self.database.read(position)?, self.bug);
        let apply_all = self.database.write(Durability::None, move |writer| {
            let (mut values, mut results) = (writer.open_table(VALUES)?, Vec::new());
            for entry in entries {
                let id = Some(entry.log_id);
                if !(bug == Some(Bug::BlankEntryIsSkipped)
                    && matches!(entry.payload, EntryPayload::Blank))
                {
                    position.last_log_id = id;
                }
                results.push(match entry.payload {
                    EntryPayload::Blank => false,
                    EntryPayload::Normal(command) => execute(command, &mut values)?,
                    EntryPayload::Membership(members) => {
                        position.last_membership = StoredMembershipOf::<Types>::new(id, members);
                        false
                    }
                });
            }
            set(writer, "position", &position).map(|()| results)
        });
        for (responder, result) in responders.into_iter().zip(apply_all.await?) {
            responder.into_iter().for_each(|responder| responder.send(result));
        }
        Ok(())
    }

    async fn get_snapshot_builder(&mut self) -> Builder {
        Builder { view: Some(self.database.view()), machine: self.clone() }
    }

    async fn install_snapshot(&mut self, meta: &Position, mut file: File) -> io::Result<()> {
        let mut json = Vec::new();
        file.read_to_end(&mut json).await?;
        let new: BTreeMap<String, String> = serde_json::from_slice(&json)?;
        self.snapshots.save(meta, &json).await?;
        let (mut meta, bug) = (meta.clone(), self.bug);
        if bug == Some(Bug::SnapshotLeavesOldMembership) {
            meta.last_membership = self.database.read(position)?.last_membership;
        }
        let replace = self.database.write(Durability::Immediate, move |writer| {
            tracing::debug!(keys = new.len(), "installing a snapshot");
            let mut values = writer.open_table(VALUES)?;
            values.retain(|_, _| bug == Some(Bug::SnapshotIsMergedIn))?;
            for (key, value) in &new {
                values.insert(&**key, &**value)?;
            }
            set(writer, "position", &meta)
        });
        replace.await
    }

    async fn get_current_snapshot(&mut self) -> io::Result<Option<SnapshotOf<Types, File>>> {
        self.snapshots.current().await
    }
}

pub struct Builder {
    /// The data as it was when openraft asked. The build takes it.
    view: Option<io::Result<ReadTransaction>>,
    machine: StateMachine,
}

impl RaftSnapshotBuilder<Types> for Builder {
    type SnapshotData = File;

    async fn build_snapshot(&mut self) -> io::Result<SnapshotOf<Types, File>> {
        let StateMachine { database, snapshots, bug } = &self.machine;
        let mut view = self.view.take().unwrap_or_else(|| database.view())?;
        let meta = position(&view).map_err(io::Error::other)?;
        if *bug == Some(Bug::SnapshotIsReadLate) {
            view = database.view()?;
        }
        let json = blocking(move || Ok(serde_json::to_vec(&all_values(&view)?)?)).await?;
        snapshots.save(&meta, &json).await?;
        snapshots.current().await?.ok_or_else(|| io::Error::other("the snapshot is gone"))
    }
}

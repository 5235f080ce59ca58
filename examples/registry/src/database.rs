//! A redb file, used from tokio's blocking threads.

use std::error::Error;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use redb::{
    Durability, ReadTransaction, ReadableDatabase, ReadableTable, TableDefinition, WriteTransaction,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// Single values, each as JSON under its name.
pub const META: TableDefinition<&str, &[u8]> = TableDefinition::new("meta");

#[derive(Clone)]
pub struct Database(Arc<redb::Database>);

pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Fallible<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await?.map_err(io::Error::other)
}

impl Database {
    pub async fn open(
        path: PathBuf,
        create_tables: fn(&WriteTransaction) -> Fallible<()>,
    ) -> io::Result<Self> {
        let database = Self(Arc::new(blocking(|| Ok(redb::Database::create(path)?)).await?));
        let create = move |writer: &WriteTransaction| {
            writer.open_table(META)?;
            create_tables(writer)
        };
        database.write(Durability::None, create).await?;
        Ok(database)
    }

    /// The database as it is now, whatever is written later.
    pub fn view(&self) -> io::Result<ReadTransaction> {
        self.0.begin_read().map_err(io::Error::other)
    }

    pub fn read<T>(&self, work: impl FnOnce(&ReadTransaction) -> Fallible<T>) -> io::Result<T> {
        work(&self.view()?).map_err(io::Error::other)
    }

    /// A write that is not durable becomes so with the next one that is.
    pub async fn write<T: Send + 'static>(
        &self,
        durability: Durability,
        work: impl FnOnce(&WriteTransaction) -> Fallible<T> + Send + 'static,
    ) -> io::Result<T> {
        let database = self.0.clone();
        blocking(move || {
            let mut writer = database.begin_write()?;
            writer.set_durability(durability)?;
            let done = work(&writer)?;
            writer.commit()?;
            Ok(done)
        })
        .await
    }
}

pub fn get<T: DeserializeOwned>(reader: &ReadTransaction, name: &str) -> Fallible<Option<T>> {
    let stored = ReadableTable::get(&reader.open_table(META)?, name)?
        .map(|json| serde_json::from_slice(json.value()));
    Ok(stored.transpose()?)
}

pub fn set(writer: &WriteTransaction, name: &str, value: &impl Serialize) -> Fallible<()> {
    writer.open_table(META)?.insert(name, &*serde_json::to_vec(value)?)?;
    Ok(())
}

//! The newest snapshot: a file of data, and a small one that names it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use openraft::type_config::alias::{SnapshotMetaOf, SnapshotOf};
use openraft::{LogIdOptionExt, Snapshot};
use tokio::fs::{self, File};
use tokio::io::AsyncWriteExt;
use tokio::sync::RwLock;

use crate::Types;

const CURRENT: &str = "current.json";

type Meta = SnapshotMetaOf<Types>;

#[derive(Clone)]
pub struct Snapshots {
    folder: PathBuf,
    current: Arc<RwLock<Option<Meta>>>,
}

impl Snapshots {
    pub async fn open(folder: &Path) -> io::Result<Self> {
        let folder = folder.join("snapshots");
        fs::create_dir_all(&folder).await?;
        let current = match fs::read(folder.join(CURRENT)).await {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            json => Some(serde_json::from_slice(&json?)?),
        };
        Ok(Self { folder, current: Arc::new(RwLock::new(current)) })
    }

    pub async fn current(&self) -> io::Result<Option<SnapshotOf<Types, File>>> {
        let current = self.current.read().await;
        let Some(meta) = current.clone() else { return Ok(None) };
        Ok(Some(Snapshot { snapshot: File::open(self.data_of(&meta)).await?, meta }))
    }

    /// A build that ends late must not replace a newer snapshot from the leader.
    pub async fn save(&self, meta: &Meta, data: &[u8]) -> io::Result<()> {
        let mut current = self.current.write().await;
        if current.as_ref().is_some_and(|it| it.last_log_id >= meta.last_log_id) {
            return Ok(());
        }
        self.write_whole(self.data_of(meta), data).await?;
        self.write_whole(self.folder.join(CURRENT), &serde_json::to_vec(meta)?).await?;
        match current.replace(meta.clone()) {
            Some(old) => fs::remove_file(self.data_of(&old)).await,
            None => Ok(()),
        }
    }

    fn data_of(&self, meta: &Meta) -> PathBuf {
        self.folder.join(format!("{}.json", meta.last_log_id.next_index()))
    }

    async fn write_whole(&self, path: PathBuf, bytes: &[u8]) -> io::Result<()> {
        let unfinished = path.with_extension("part");
        let mut file = File::create(&unfinished).await?;
        file.write_all(bytes).await?;
        file.sync_all().await?;
        fs::rename(unfinished, path).await?;
        File::open(&self.folder).await?.sync_all().await
    }
}

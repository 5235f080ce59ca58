//! What a transport does with a snapshot: reads it on one member, and writes it on another.

use std::fs::{self, File};
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use openraft::OptionalSend;
use quorumlab_node::codec::{decode, encode};
use walkdir::WalkDir;

/// `SnapshotData` that can cross the network.
///
/// Bytes, open files, and the path of a file or of a folder have this already. For a type of your
/// own, implement it with your [`Adapter`](crate::Adapter) as `A`. That parameter is only there to
/// let a test do so for a type from another crate.
pub trait SnapshotTransfer<A>: Sized {
    /// All of its contents.
    fn send(self) -> impl Future<Output = io::Result<Vec<u8>>> + OptionalSend;

    /// The snapshot that was sent. Nothing is at `path` yet, so a file or a folder can be made there.
    fn receive(
        bytes: Vec<u8>,
        path: &Path,
    ) -> impl Future<Output = io::Result<Self>> + OptionalSend;
}

impl<A> SnapshotTransfer<A> for Vec<u8> {
    async fn send(self) -> io::Result<Vec<u8>> {
        Ok(self)
    }

    async fn receive(bytes: Vec<u8>, _: &Path) -> io::Result<Self> {
        Ok(bytes)
    }
}

impl<A> SnapshotTransfer<A> for Cursor<Vec<u8>> {
    async fn send(self) -> io::Result<Vec<u8>> {
        Ok(self.into_inner())
    }

    async fn receive(bytes: Vec<u8>, _: &Path) -> io::Result<Self> {
        Ok(Self::new(bytes))
    }
}

/// It is sent from its start, and received open for reading and writing at its start.
impl<A> SnapshotTransfer<A> for File {
    async fn send(mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.rewind()?;
        self.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    async fn receive(bytes: Vec<u8>, path: &Path) -> io::Result<Self> {
        fs::write(path, bytes)?;
        Self::options().read(true).write(true).open(path)
    }
}

impl<A> SnapshotTransfer<A> for tokio::fs::File {
    async fn send(self) -> io::Result<Vec<u8>> {
        SnapshotTransfer::<()>::send(self.into_std().await).await
    }

    async fn receive(bytes: Vec<u8>, path: &Path) -> io::Result<Self> {
        <File as SnapshotTransfer<()>>::receive(bytes, path).await.map(Self::from_std)
    }
}

/// Each file or folder by its path from the top. A folder has no contents.
type Tree = Vec<(PathBuf, Option<Vec<u8>>)>;

/// A file, or a folder with all that is in it. The receiver gets a copy, which it may move or delete.
impl<A> SnapshotTransfer<A> for PathBuf {
    async fn send(self) -> io::Result<Vec<u8>> {
        let mut tree = Tree::new();
        for entry in WalkDir::new(&self).follow_links(true).sort_by_file_name() {
            let entry = entry?;
            let contents =
                entry.file_type().is_file().then(|| fs::read(entry.path())).transpose()?;
            tree.push((
                entry.path().strip_prefix(&self).map_err(io::Error::other)?.into(),
                contents,
            ));
        }
        Ok(encode(&tree))
    }

    async fn receive(bytes: Vec<u8>, path: &Path) -> io::Result<Self> {
        for (within, contents) in decode::<Tree>(&bytes)? {
            // `join` would put a slash after the name of a lone file.
            let target = Self::from_iter(path.components().chain(within.components()));
            contents.map_or_else(|| fs::create_dir(&target), |bytes| fs::write(&target, bytes))?;
        }
        Ok(path.into())
    }
}

impl<A, T: SnapshotTransfer<A>> SnapshotTransfer<A> for Box<T> {
    fn send(self) -> impl Future<Output = io::Result<Vec<u8>>> + OptionalSend {
        T::send(*self)
    }

    fn receive(
        bytes: Vec<u8>,
        path: &Path,
    ) -> impl Future<Output = io::Result<Self>> + OptionalSend {
        futures_util::TryFutureExt::map_ok(T::receive(bytes, path), Self::new)
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn carried<T: SnapshotTransfer<()>>(data: T, to: &Path) -> T {
        async { T::receive(data.send().await?, to).await }.now_or_never().unwrap().unwrap()
    }

    #[test]
    fn a_folder_a_path_and_an_open_file_arrive_whole() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        fs::create_dir_all(at("from/sst/empty")).unwrap();
        fs::write(at("from/sst/1"), "one").unwrap();

        let folder = carried(at("from"), &at("folder"));
        assert_eq!(fs::read(folder.join("sst/1")).unwrap(), b"one");
        assert!(folder.join("sst/empty").is_dir());
        assert_eq!(fs::read(carried(at("from/sst/1"), &at("lone"))).unwrap(), b"one");

        let mut read_to_its_end = File::open(at("lone")).unwrap();
        read_to_its_end.seek_relative(3).unwrap();
        assert_eq!(
            io::read_to_string(carried(Box::new(read_to_its_end), &at("open"))).unwrap(),
            "one"
        );
    }
}

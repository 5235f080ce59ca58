//! A member's temporary folder.

use std::fs::{self, File, FileType};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

/// A search makes a million fsyncs, which cost nothing here.
const IN_MEMORY: &str = "/dev/shm";
const CLOSING_MILLIS: [u64; 6] = [1, 4, 15, 60, 250, 1000];
const COPY_ATTEMPTS: u32 = 1000;
const BLOCK: usize = 1 << 16;

pub(super) struct Folder {
    root: TempDir,
    spare_paths: u64,
}

impl Folder {
    pub fn new() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("quorumlab-");
        let root = match std::env::var_os("TMPDIR") {
            None => builder.tempdir_in(IN_MEMORY).or_else(|_| builder.tempdir()),
            Some(_) => builder.tempdir(),
        };
        let folder = Self { root: root?, spare_paths: 0 };
        fs::create_dir(folder.path())?;
        Ok(folder)
    }

    pub fn path(&self) -> PathBuf {
        self.root.path().join("data")
    }

    pub fn spare_path(&mut self) -> PathBuf {
        self.spare_paths += 1;
        self.root.path().join(format!("received-{}", self.spare_paths))
    }

    fn crashed(&self) -> PathBuf {
        self.root.path().join("crashed")
    }

    /// Copies the files before the stores are dropped, since a crash runs no destructor.
    pub fn keep_as_crashed(&self) -> io::Result<()> {
        // The process that was started after the last crash has yet to open anything.
        if self.crashed().exists() {
            return Ok(());
        }
        // A database's own threads may be compacting, and a crash sees the files of one instant.
        for _ in 0..COPY_ATTEMPTS {
            match self.copy_if_still() {
                Ok(true) => return Ok(()),
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => drop(fs::remove_dir_all(self.crashed())),
            }
            thread::sleep(Duration::from_millis(1));
        }
        Err(io::Error::other("a thread of the stores keeps changing its files"))
    }

    /// Says whether the files were the same after the copy as before it.
    fn copy_if_still(&self) -> io::Result<bool> {
        let (from, before) = (self.path(), self.listing()?);
        for (path, kind, _, modified) in &before {
            let copy = self.crashed().join(path.strip_prefix(&from).map_err(io::Error::other)?);
            if kind.is_dir() {
                fs::create_dir(copy)?;
            } else if kind.is_file() {
                let copy = copy_sparse(path, &copy)?;
                copy.set_modified(*modified)?;
                copy.set_permissions(path.metadata()?.permissions())?;
            } else if kind.is_symlink() {
                #[cfg(unix)]
                std::os::unix::fs::symlink(path.read_link()?, copy)?;
            }
        }
        Ok(before == self.listing()?)
    }

    fn listing(&self) -> io::Result<Vec<(PathBuf, FileType, u64, SystemTime)>> {
        let entries = WalkDir::new(self.path()).sort_by_file_name().into_iter();
        let describe = |entry: walkdir::Result<DirEntry>| {
            let (metadata, path) = entry.and_then(|it| Ok((it.metadata()?, it.into_path())))?;
            Ok((path, metadata.file_type(), metadata.len(), metadata.modified()?))
        };
        entries.map(describe).collect()
    }

    /// A real crash ends a store's own threads at once. Here they can hold its files, and its lock, a
    /// moment longer. Only Linux shows that.
    pub fn wait_until_closed(&self) {
        let Ok(folder) = self.path().canonicalize() else { return };
        let is_open = || {
            let mut open = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
            open.any(|it| fs::read_link(it.path()).is_ok_and(|file| file.starts_with(&folder)))
        };
        let pauses = CLOSING_MILLIS.into_iter().take_while(|_| is_open());
        pauses.for_each(|pause| thread::sleep(Duration::from_millis(pause)));
    }

    pub fn restore_crashed(&self) -> io::Result<()> {
        if !self.crashed().exists() {
            return Ok(());
        }
        fs::remove_dir_all(self.path())?;
        fs::rename(self.crashed(), self.path())
    }
}

/// Databases make files of many megabytes that hold almost nothing, and `fs::copy` would fill them.
fn copy_sparse(from: &Path, to: &Path) -> io::Result<File> {
    let (mut from, mut to, mut block) = (File::open(from)?, File::create(to)?, vec![0; BLOCK]);
    loop {
        match from.read(&mut block)? {
            0 => return to.set_len(from.stream_position()?).map(|()| to),
            length if block[..length] == [0; BLOCK][..length] => to.seek_relative(length as i64)?,
            length => to.write_all(&block[..length])?,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_after_a_crash_is_gone_at_the_next_start() {
        let folder = Folder::new().unwrap();
        let (log, late) = (folder.path().join("wal/1"), folder.path().join("late"));
        let held = [vec![0; 2 * BLOCK], vec![7; 9], vec![0; 2 * BLOCK]].concat();
        fs::create_dir(folder.path().join("wal")).unwrap();
        fs::write(&log, &held).unwrap();
        let written = SystemTime::UNIX_EPOCH + Duration::from_secs(9);
        File::open(&log).unwrap().set_modified(written).unwrap();
        std::os::unix::fs::symlink("nowhere", folder.path().join("link")).unwrap();
        folder.keep_as_crashed().unwrap();
        [&log, &late].iter().for_each(|file| fs::write(file, "by a destructor").unwrap());
        folder.restore_crashed().unwrap();
        assert!(fs::read(&log).unwrap() == held && !late.exists());
        assert_eq!(log.metadata().unwrap().modified().unwrap(), written);
        assert_eq!(folder.path().join("link").read_link().unwrap(), Path::new("nowhere"));
    }
}

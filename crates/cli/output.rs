//! Where results go: the standard streams, and files that are written whole or not at all.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use quorumlab_import::FilesRead;
use quorumlab_model::InputError;
use quorumlab_report::text::paragraph;
use same_file::Handle;
use tempfile::NamedTempFile;

/// Writes to standard output, in colour only where that is welcome.
pub fn print(text: &str) -> Result<(), InputError> {
    let mut out = anstream::stdout().lock();
    let written = out.write_all(text.as_bytes()).and_then(|()| out.flush());
    unless_closed(written).map_err(|error| cannot_write(Path::new("standard output"), &error))
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub fn eprint(text: &str) {
    _ = anstream::stderr().write_all(text.as_bytes());
}

pub fn warn(text: &str) {
    eprint(&paragraph("warning: ", text));
}

pub fn warn_of_drift(files: &FilesRead) {
    if !files.drift.is_empty() {
        let differences = files.drift.join("; ");
        warn(&format!("this may not be the cluster that you have: {differences}"));
    }
}

/// A reader that has seen enough, such as `head`, changes nothing: the exit code still tells.
fn unless_closed(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

fn cannot_write(path: &Path, error: &io::Error) -> InputError {
    InputError::new(format!("cannot write {}: {error}", path.display()))
}

/// Also tries it out, so that a read-only one is refused before the work that would fill it.
pub fn make_folder(path: &Path) -> Result<(), InputError> {
    let tried = fs::create_dir_all(path).and_then(|()| draft_in(path));
    tried.map(drop).map_err(|error| cannot_write(path, &error))
}

/// Vets a command's output paths, before the work that would fill them.
pub struct Outputs {
    inputs: BTreeSet<FileId>,
    reserved: Vec<PathBuf>,
}

impl Outputs {
    /// `inputs` are the files that were read. They are never replaced, under any of their names.
    pub fn sparing<'a>(inputs: impl IntoIterator<Item = &'a Path>) -> Self {
        let inputs = inputs.into_iter().filter_map(FileId::of);
        Self { inputs: inputs.collect(), reserved: Vec::new() }
    }

    pub fn reserve(&mut self, path: &Path) -> Result<OutputFile, InputError> {
        let target = Target::find(path).map_err(|error| cannot_write(path, &error))?;
        if let Target::File(file) = &target {
            let refuse = |why: &str| {
                let message = format!("cannot write {}: {why}", path.display());
                Err(InputError::new(message).with_help("choose another name"))
            };
            if FileId::of(file).is_some_and(|it| self.inputs.contains(&it))
                || is(file, Handle::stdin())
            {
                return refuse("it is one of the inputs");
            }
            if self.reserved.contains(file) {
                return refuse("another output goes there");
            }
            self.reserved.push(file.clone());
        }
        Ok(OutputFile { path: path.into(), target })
    }

    /// For a flag that may be absent.
    pub fn optional(&mut self, path: &Option<PathBuf>) -> Result<Option<OutputFile>, InputError> {
        path.as_deref().map(|path| self.reserve(path)).transpose()
    }
}

/// The same for every path and link to a file. Unlike a [`Handle`], it keeps nothing open, and an
/// inventory may have thousands of files.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FileId(#[cfg(unix)] (u64, u64), #[cfg(not(unix))] PathBuf);

impl FileId {
    #[cfg(unix)]
    fn of(path: &Path) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        fs::metadata(path).ok().map(|file| Self((file.dev(), file.ino())))
    }

    #[cfg(not(unix))]
    fn of(path: &Path) -> Option<Self> {
        fs::canonicalize(path).ok().map(Self)
    }
}

pub struct OutputFile {
    /// As the user gave it.
    path: PathBuf,
    target: Target,
}

impl OutputFile {
    pub fn write(&self, contents: impl AsRef<[u8]>) -> Result<(), InputError> {
        self.write_with(|out| out.write_all(contents.as_ref()))
    }

    pub fn write_with(
        &self,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), InputError> {
        let pour = |out: &mut dyn Write| {
            let mut out = BufWriter::new(out);
            fill(&mut out).and_then(|()| out.flush())
        };
        let written = match &self.target {
            Target::Stdout => pour(&mut io::stdout().lock()),
            Target::Stderr => pour(&mut io::stderr().lock()),
            Target::Stream => {
                File::options().write(true).open(&self.path).and_then(|mut file| pour(&mut file))
            }
            Target::File(file) => draft_beside(file).and_then(|mut draft| {
                pour(draft.as_file_mut())?;
                if let Ok(old) = fs::metadata(file) {
                    draft.as_file().set_permissions(old.permissions())?;
                }
                draft.as_file().sync_all()?;
                draft.persist(file).map(drop).map_err(io::Error::from)
            }),
        };
        unless_closed(written).map_err(|error| cannot_write(&self.path, &error))
    }
}

enum Target {
    Stdout,
    Stderr,
    /// A device or a pipe, which is written in place.
    Stream,
    /// A canonical path, replaced by a rename.
    File(PathBuf),
}

impl Target {
    fn find(path: &Path) -> io::Result<Self> {
        if path == "-" || path == "/dev/stdout" {
            return Ok(Self::Stdout);
        }
        let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        let file = match fs::metadata(path) {
            Ok(found) if found.is_dir() => return Err(ErrorKind::IsADirectory.into()),
            Ok(found) if !found.is_file() => return Ok(Self::Stream),
            // A rename would take a redirected stream's file from under it.
            Ok(_) if is(path, Handle::stdout()) => return Ok(Self::Stdout),
            Ok(_) if is(path, Handle::stderr()) => return Ok(Self::Stderr),
            Ok(_) => {
                // Nor would a rename respect a read-only file.
                File::options().append(true).open(path)?;
                fs::canonicalize(path)?
            }
            Err(error) if error.kind() != ErrorKind::NotFound || names_folder => return Err(error),
            Err(error) => {
                let path = std::path::absolute(path)?;
                let (folder, name) = path.parent().zip(path.file_name()).ok_or(error)?;
                // A rename would replace a link whose file is yet to be written.
                if let Ok(linked) = fs::read_link(&path) {
                    return Self::find(&folder.join(linked));
                }
                fs::canonicalize(folder)?.join(name)
            }
        };
        draft_beside(&file)?;
        Ok(Self::File(file))
    }
}

fn is(file: &Path, stream: io::Result<Handle>) -> bool {
    stream.is_ok_and(|stream| Handle::from_path(file).is_ok_and(|file| file == stream))
}

fn draft_beside(file: &Path) -> io::Result<NamedTempFile> {
    draft_in(file.parent().unwrap_or(file))
}

/// Made as any new file is, so that the result gets the usual permissions.
fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(".quorumlab").make_in(folder, |path| File::create_new(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_leaves_the_old_file_and_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        fs::write(&path, "old").unwrap();
        let file = Outputs::sparing([]).reserve(&path).unwrap();
        let half =
            |out: &mut dyn Write| out.write_all(b"half").and(Err(ErrorKind::StorageFull.into()));
        assert!(file.write_with(half).is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        file.write("new").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
    }
}

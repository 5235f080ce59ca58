use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use crate::units::Size;
use crate::{InputError, limits};

/// A text that a user gave us, and what to call it in messages.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Source {
    pub name: Arc<str>,
    pub text: Arc<str>,
}

impl Source {
    /// A lone CR becomes LF, so that every reader need only split at LF. No byte moves.
    pub fn new(name: &str, text: &str) -> Self {
        let mut lines = Cow::from(text);
        for (at, _) in text.match_indices('\r').filter(|(at, _)| !text[*at..].starts_with("\r\n")) {
            lines.to_mut().replace_range(at..=at, "\n");
        }
        Self { name: name.into(), text: lines.into() }
    }

    /// Reads a file, or standard input for `-`. It is UTF-8, or UTF-16 with a byte-order mark.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        let from_stdin = path == Path::new("-");
        let name = if from_stdin { "<stdin>".into() } else { path.display().to_string() };
        let bytes = if from_stdin { read_bounded(io::stdin(), None) } else { read_file(path) };
        let bytes =
            bytes.map_err(|error| InputError::new(format!("cannot read {name}: {error}")))?;

        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let source = Self::new(&name, &text);
        if malformed {
            let start = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            // The line is not shown, since the file may be an inventory with a password in it.
            let message = format!("{name}:{}: this is not UTF-8 text", source.line_of(start));
            return Err(InputError::new(message).with_help("save the file as UTF-8"));
        }
        Ok(source)
    }

    /// The line, counted from 1, that holds this byte.
    pub fn line_of(&self, offset: usize) -> usize {
        self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
    }

    /// Parsing takes many times a text's size in memory, so our own formats have a lower limit.
    pub(crate) fn check_document_size(&self) -> Result<(), InputError> {
        if self.text.len() > limits::DOCUMENT_BYTES {
            let cause = too_large(limits::DOCUMENT_BYTES);
            return Err(InputError::new(format!("cannot read {}: {cause}", self.name)));
        }
        Ok(())
    }
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    read_bounded(file, metadata.is_file().then_some(metadata.len()))
}

fn read_bounded(reader: impl Read, known_size: Option<u64>) -> io::Result<Vec<u8>> {
    let limit = limits::FILE_BYTES as u64;
    let size = known_size.unwrap_or(limit);
    if size > limit {
        return Err(too_large(limits::FILE_BYTES));
    }
    // Reserved at once, since growing by doubling would ask for twice the limit.
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize + 1)?;
    reader.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limits::FILE_BYTES {
        return Err(too_large(limits::FILE_BYTES));
    }
    Ok(bytes)
}

fn too_large(limit: usize) -> io::Error {
    io::Error::other(format!("its size is over the limit of {}", Size { bytes: limit as u64 }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_stream_is_refused() {
        let error = read_bounded(io::repeat(b'#'), None).unwrap_err();
        assert_eq!(error.to_string(), "its size is over the limit of 128MiB");
    }
}

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// A text that a user gave us, and what to call it in messages.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Source {
    pub name: Arc<str>,
    pub text: Arc<str>,
}

impl Source {
    pub fn new(name: &str, text: &str) -> Self {
        Self { name: name.into(), text: text.into() }
    }

    /// The line, counted from 1, that holds this byte.
    pub fn line_of(&self, offset: usize) -> usize {
        self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
    }
}

/// Bad input: the cause, where it is, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputError {
    pub message: String,
    /// The text and the bytes at fault. `None` for a flag or a file that cannot be read.
    pub place: Option<(Source, Range<usize>)>,
    pub help: Option<String>,
}

impl InputError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None, help: None }
    }

    pub fn at(self, source: &Source, bytes: Range<usize>) -> Self {
        Self { place: Some((source.clone(), bytes)), ..self }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((source, bytes)) = &self.place {
            write!(f, "{}:{}: ", source.name, source.line_of(bytes.start))?;
        }
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, " ({help})"))
    }
}

impl std::error::Error for InputError {}

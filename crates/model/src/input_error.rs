use std::fmt;
use std::ops::Range;

use crate::Source;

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

    /// "unknown WHAT `word`", with the nearest known word, or a list of them if none is near.
    pub fn unknown(
        what: &str,
        word: &str,
        known: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let help = suggestion(word, known);
        Self { help, ..Self::new(format!("unknown {what} {}", excerpt(word))) }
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

/// A user's word as messages show it: in backticks, on one line, and not too long.
pub(crate) fn excerpt(word: &str) -> String {
    const LONGEST: usize = 60;
    let shown: String =
        word.chars().take(LONGEST).map(|c| if c.is_control() { '?' } else { c }).collect();
    let more = if word.chars().nth(LONGEST).is_some() { "..." } else { "" };
    format!("`{shown}{more}`")
}

pub(crate) fn suggestion(
    word: &str,
    known: impl IntoIterator<Item = impl AsRef<str>>,
) -> Option<String> {
    const LISTED: usize = 10;
    let typed: String = word.chars().take(64).flat_map(char::to_lowercase).collect();
    let mut ranked: Vec<_> = known
        .into_iter()
        .map(|candidate| {
            let lower = candidate.as_ref().to_lowercase();
            let likeness = strsim::jaro_winkler(&typed, &lower);
            (strsim::osa_distance(&typed, &lower), likeness, candidate)
        })
        .collect();
    let length = typed.chars().count();
    let is_near = |edits: usize, likeness: f64| edits <= length.div_ceil(3) || likeness > 0.85;
    ranked.sort_by(|a, b| {
        (is_near(b.0, b.1).cmp(&is_near(a.0, a.1))).then(a.0.cmp(&b.0)).then(b.1.total_cmp(&a.1))
    });
    let (edits, likeness, nearest) = ranked.first()?;
    if is_near(*edits, *likeness) {
        return Some(format!("did you mean `{}`?", nearest.as_ref()));
    }
    let listed: Vec<_> = ranked.iter().take(LISTED).map(|entry| entry.2.as_ref()).collect();
    let more = if ranked.len() > LISTED { ", ..." } else { "" };
    Some(format!("expected one of: {}{more}", listed.join(", ")))
}

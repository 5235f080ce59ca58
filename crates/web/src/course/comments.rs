//! The comments of a scenario file, read as fields such as `# Hint: look at the links`.

use std::ops::Range;

use quorumlab_model::{InputError, Source};

/// A file's lines, and the words that begin a field in it.
pub struct Comments<'a> {
    source: &'a Source,
    pub lines: Vec<&'a str>,
    keys: &'a [&'a str],
}

/// It goes on over the following comment lines, up to an empty one or the next field.
pub struct Field {
    pub text: String,
    pub lines: Range<usize>,
}

/// What a line says, if it is nothing but a comment.
pub fn comment(line: &str) -> Option<&str> {
    line.trim_start_matches('\u{feff}').trim().strip_prefix('#').map(str::trim)
}

/// What follows `key` and its colon, whatever their letter case and spacing.
pub fn value<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let (found, value) = comment(line)?.split_once(':')?;
    let words = |text: &str| Vec::from_iter(text.split_whitespace().map(str::to_lowercase));
    (words(found) == words(key)).then(|| value.trim())
}

/// Whether `[x]` is ticked, and the text after it.
pub fn choice(line: &str) -> Option<(bool, &str)> {
    let (mark, text) =
        comment(line)?.trim_start_matches(['-', '*', ' ']).strip_prefix('[')?.split_once(']')?;
    let is_ticked = mark.trim().eq_ignore_ascii_case("x");
    (is_ticked || mark.trim().is_empty()).then(|| (is_ticked, text.trim()))
}

impl<'a> Comments<'a> {
    pub fn new(source: &'a Source, keys: &'a [&'a str]) -> Self {
        Self { source, lines: source.text.lines().collect(), keys }
    }

    pub fn field(&self, key: &str) -> Option<Field> {
        let mut lines = self.lines.iter().enumerate();
        lines.find_map(|(at, line)| Some(self.continued(at, value(line, key)?)))
    }

    /// The text that begins with `first`, on the line `at`.
    pub fn continued(&self, at: usize, first: &str) -> Field {
        let more = self.lines[at + 1..].iter().map_while(|line| self.prose(line));
        let parts = Vec::from_iter([first].into_iter().chain(more));
        let words = parts.iter().flat_map(|part| part.split_whitespace());
        Field { text: Vec::from_iter(words).join(" "), lines: at..at + parts.len() }
    }

    fn prose(&self, line: &'a str) -> Option<&'a str> {
        let begins_field = self.keys.iter().any(|key| value(line, key).is_some());
        comment(line).filter(|text| !text.is_empty() && !begins_field && choice(line).is_none())
    }

    /// The first comment, unless that is a field.
    pub fn title(&self) -> Option<Field> {
        let at =
            self.lines.iter().position(|line| !comment(line).unwrap_or(line.trim()).is_empty())?;
        Some(self.continued(at, self.prose(self.lines[at])?))
    }

    pub fn required(&self, key: &str, kind: &str) -> Result<Field, InputError> {
        self.field(key).ok_or_else(|| self.error(format!("this {kind} has no `# {key}:` comment")))
    }

    pub fn error(&self, message: String) -> InputError {
        InputError::new(format!("{}: {message}", self.source.name))
            .with_help("docs/teaching.md shows how lessons and challenges are written")
    }

    /// These lines, with a line break after each.
    pub fn text(&self, lines: Range<usize>) -> String {
        self.lines[lines].iter().map(|line| format!("{line}\n")).collect()
    }
}

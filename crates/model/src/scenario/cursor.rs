//! The words of one line. Where a word ends depends on what is wanted: a comma parts two names,
//! but is ordinary text in a key or a path.

use std::borrow::Cow;
use std::ops::Range;
use std::str::FromStr;

use super::{Target, Who};
use crate::input_error::{excerpt, suggestion};
use crate::keyword::keyword;
use crate::units::Span;
use crate::{InputError, Name, Source};

pub(super) type Parsed<T> = Result<T, InputError>;

/// Words that are names only in quotes.
pub(super) const RESERVED: &[&str] = &["all", "leader", "follower", "none"];

pub(super) struct Cursor<'a> {
    source: &'a Source,
    /// The end of what was last taken.
    position: usize,
    line_end: usize,
}

pub(super) struct Word<'a> {
    pub text: Cow<'a, str>,
    quoted: bool,
    bytes: Range<usize>,
}

impl Word<'_> {
    /// Quotes make a keyword ordinary text.
    pub fn is(&self, keyword: &str) -> bool {
        !self.quoted && self.text.eq_ignore_ascii_case(keyword)
    }

    fn target(&self) -> Target {
        let roles =
            [("all", Target::All), ("leader", Target::Leader), ("follower", Target::Follower)];
        let role = roles.into_iter().find(|(keyword, _)| self.is(keyword));
        role.map_or_else(|| Target::Named(self.text.as_ref().into()), |(_, target)| target)
    }
}

pub(super) fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

fn ends_text(rest: &str) -> bool {
    rest.starts_with(|c| is_blank(c) || c == '#')
}

fn ends_name(rest: &str) -> bool {
    ends_text(rest) || rest.starts_with([',', '=', '<', '>', '"']) || rest.starts_with("->")
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a Source, line: Range<usize>) -> Self {
        Self { source, position: line.start, line_end: line.end }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    /// From the next word to the end of the line.
    fn rest(&self) -> &'a str {
        self.source.text[self.position..self.line_end].trim_start_matches(is_blank)
    }

    pub fn next_start(&self) -> usize {
        self.line_end - self.rest().len()
    }

    pub fn at_end(&self) -> bool {
        self.rest().is_empty() || self.rest().starts_with('#')
    }

    pub fn finish(&self) -> Parsed<()> {
        if self.at_end() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    pub fn blame(&self, word: &Word<'_>, error: InputError) -> InputError {
        error.at(self.source, word.bytes.clone())
    }

    /// An error about whatever comes next.
    pub fn expected(&self, what: &str) -> InputError {
        if self.at_end() {
            return InputError::new(format!("expected {what}, but the line ends"))
                .at(self.source, self.position..self.position);
        }
        let (found, start) = (self.peek(ends_text), self.next_start());
        InputError::new(format!("expected {what}, found {}", excerpt(found)))
            .at(self.source, start..start + found.len())
    }

    fn peek(&self, ends: fn(&str) -> bool) -> &'a str {
        let rest = self.rest();
        let end = rest.char_indices().map(|(at, _)| at).find(|&at| ends(&rest[at..]));
        &rest[..end.unwrap_or(rest.len())]
    }

    fn take(&mut self, length: usize) -> Range<usize> {
        let start = self.next_start();
        self.position = start + length;
        start..self.position
    }

    fn word_until(&mut self, what: &str, ends: fn(&str) -> bool) -> Parsed<Word<'a>> {
        if self.rest().starts_with('"') {
            return self.quoted();
        }
        match self.peek(ends) {
            "" => Err(self.expected(what)),
            text => Ok(Word { text: text.into(), quoted: false, bytes: self.take(text.len()) }),
        }
    }

    /// Quoted text has the escapes of a JSON string, and may hold tabs as they are.
    fn quoted(&mut self) -> Parsed<Word<'a>> {
        let rest = self.rest();
        let mut escaped = true;
        let close = rest.find(|c| {
            let closes = c == '"' && !escaped;
            escaped = c == '\\' && !escaped;
            closes
        });
        let length = close.map_or(rest.trim_end().len(), |close| close + 1);
        let bytes = self.take(length);
        match serde_json::from_str::<String>(&rest[..length].replace('\t', "\\t")) {
            Ok(text) => Ok(Word { text: text.into(), quoted: true, bytes }),
            Err(_) if close.is_none() => {
                Err(InputError::new("this quote is never closed").at(self.source, bytes))
            }
            Err(_) => {
                Err(InputError::new("quoted text holds an unknown escape or a control character")
                    .with_help(r#"the escapes are \" \\ \n \r \t and \uXXXX"#)
                    .at(self.source, bytes))
            }
        }
    }

    /// A name or a keyword.
    pub fn word(&mut self, what: &str) -> Parsed<Word<'a>> {
        self.word_until(what, ends_name)
    }

    /// A key, a value or a path.
    pub fn text(&mut self, what: &str) -> Parsed<Word<'a>> {
        self.word_until(what, ends_text)
    }

    /// Quoted text, or else everything up to a comment.
    pub fn phrase(&mut self, what: &str) -> Parsed<Word<'a>> {
        if self.at_end() || self.rest().starts_with('"') {
            return self.text(what);
        }
        let text = self.peek(|rest| rest.starts_with('#')).trim_end_matches(is_blank);
        Ok(Word { text: text.into(), quoted: false, bytes: self.take(text.len()) })
    }

    pub fn name(&mut self, what: &str) -> Parsed<Name> {
        let word = self.word(what)?;
        let name = Name::from(word.text.as_ref());
        name.check().map_err(|error| self.blame(&word, error))?;
        Ok(name)
    }

    /// A name that a step introduces, and that a later WHO must be able to say.
    pub fn new_name(&mut self) -> Parsed<Name> {
        if RESERVED.iter().any(|word| self.sees(word)) {
            let help = "that word has a meaning already: choose another, or put it in quotes";
            return Err(self.expected("a new name").with_help(help));
        }
        self.name("a new name")
    }

    pub fn who(&mut self) -> Parsed<Who> {
        let mut targets = Vec::new();
        loop {
            targets
                .push(self.word("a node, site, domain, `all`, `leader` or `follower`")?.target());
            if !self.accept_symbol(",") {
                return Ok(Who(targets));
            }
        }
    }

    pub fn who_after(&mut self, keyword: &'static str) -> Parsed<Who> {
        self.one_of(&[keyword])?;
        self.who()
    }

    pub fn span_after(&mut self, keyword: &'static str) -> Parsed<Span> {
        self.one_of(&[keyword])?;
        self.value("a duration")
    }

    pub fn parsed<T>(&mut self, what: &str, parse: impl FnOnce(&str) -> Parsed<T>) -> Parsed<T> {
        let word = self.word(what)?;
        parse(&word.text).map_err(|error| self.blame(&word, error))
    }

    pub fn value<T: FromStr<Err = InputError>>(&mut self, what: &str) -> Parsed<T> {
        self.parsed(what, str::parse)
    }

    /// One of the many words that can open a step, an expectation or a setting.
    pub fn head(&mut self, what: &str, known: &[&'static str]) -> Parsed<&'static str> {
        self.parsed(&format!("the {what}"), |word| keyword(what, word, known))
    }

    /// One of the few words that can go on with it.
    pub fn one_of(&mut self, known: &[&'static str]) -> Parsed<&'static str> {
        known.iter().copied().find(|word| self.accept(word)).ok_or_else(|| {
            let error = self.expected(&format!("`{}`", known.join("` or `")));
            let typo = known.len() > 2 && !self.at_end();
            let help = typo.then(|| suggestion(self.peek(ends_text), known)).flatten();
            InputError { help, ..error }
        })
    }

    /// The next of some optional words, or `None` at the end of the line.
    pub fn option(&mut self, known: &[&'static str]) -> Parsed<Option<&'static str>> {
        if self.at_end() { Ok(None) } else { self.one_of(known).map(Some) }
    }

    fn sees(&self, keyword: &str) -> bool {
        self.peek(ends_name).eq_ignore_ascii_case(keyword)
    }

    pub fn accept(&mut self, keyword: &str) -> bool {
        self.sees(keyword).then(|| self.take(keyword.len())).is_some()
    }

    pub fn accept_symbol(&mut self, symbol: &str) -> bool {
        self.rest().starts_with(symbol).then(|| self.take(symbol.len())).is_some()
    }
}

/// Where a step says `wanted` after its verb, in any letter case; failing that, the whole step.
pub(crate) fn find_word(source: &Source, step: Range<usize>, wanted: &str) -> Range<usize> {
    let mut cursor = Cursor::new(source, step.clone());
    let mut words = Vec::new();
    while !cursor.at_end() {
        if !["->", ",", "=", "<", ">"].iter().any(|symbol| cursor.accept_symbol(symbol)) {
            let Ok(word) = cursor.word("") else { break };
            words.push(word);
        }
    }
    let alike = words.into_iter().skip(1).filter(|word| word.text.eq_ignore_ascii_case(wanted));
    alike.min_by_key(|word| word.text != wanted).map_or(step, |word| word.bytes)
}

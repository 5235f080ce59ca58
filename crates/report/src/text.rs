//! What every report is made of: safe text, wrapped lines, quantities and lists.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
pub use quorumlab_model::units::format_measured as duration;
use textwrap::{Options, WordSplitter};

/// The columns that a report fits.
pub(crate) const WIDTH: usize = 100;
/// How many of a long list a sentence names.
const NAMED: usize = 8;

pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const HEADING: Style = Style::new().bold();

pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

/// A user's text on one line, without anything that a terminal would obey or XML would reject.
pub(crate) fn plain(text: &str) -> String {
    let harmless = |character: char| match character {
        '\t' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ if character.is_control() => '\u{fffd}',
        _ => character,
    };
    text.chars().map(harmless).collect()
}

/// As `plain`, but line breaks stay.
pub(crate) fn plain_lines(text: &str) -> String {
    text.lines().map(plain).collect::<Vec<_>>().join("\n")
}

/// `text`, made plain and wrapped, with its later lines aligned behind `lead`. Ends in a newline.
pub fn paragraph(lead: &str, text: &str) -> String {
    hanging(lead, &plain_lines(text))
}

/// As `paragraph`, for text that was made plain and may since have been painted.
pub(crate) fn hanging(lead: &str, text: &str) -> String {
    fill(lead, &" ".repeat(textwrap::core::display_width(lead)), text, WIDTH) + "\n"
}

pub(crate) fn wrap(lead: &str, indent: &str, text: &str, width: usize) -> String {
    fill(lead, indent, &plain_lines(text), width)
}

fn fill(lead: &str, indent: &str, text: &str, width: usize) -> String {
    // Names and paths stay in one piece, so that they can be copied.
    let options = Options::new(width)
        .initial_indent(lead)
        .subsequent_indent(indent)
        .word_splitter(WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(text, options)
}

/// `1 seed`, `2 seeds`.
pub fn count(number: impl ToString, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// `a1, a2, b1`, or `none`.
pub(crate) fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { "none".into() } else { items.join(", ") }
}

/// `a1, a2 and b1`, however many there are.
pub(crate) fn all_of(items: &[impl Display]) -> String {
    match items {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", list(first)),
        _ => list(items),
    }
}

/// As `list`, but a long one ends in `and 5 more`.
pub(crate) fn some_of(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    match items.len().checked_sub(NAMED) {
        Some(more @ 2..) => format!("{} and {more} more", list(&items[..NAMED])),
        _ => list(items),
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use std::time::Duration;

    use super::*;

    pub fn uncoloured(text: &str) -> String {
        anstream::adapter::strip_str(text).to_string()
    }

    #[test]
    fn durations_change_unit_where_they_round_up() {
        let shown = [0, 4_240, 9_960, 57_000, 999_600, 1_445_100, 93_000_000]
            .map(|micros| duration(Duration::from_micros(micros)));
        assert_eq!(shown, ["0 ms", "4.2 ms", "10 ms", "57 ms", "1.00 s", "1.45 s", "93.0 s"]);
    }
}

//! A message with the line it is about, and a caret.

use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use quorumlab_model::{InputError, Source};
use serde::{Serialize, Serializer};

use crate::text::{WIDTH, plain, plain_lines, wrap};

/// Bad input, as a compiler would show it.
pub fn diagnostic(error: &InputError) -> String {
    let place = error.place.iter().map(|(source, bytes)| excerpt(source, bytes));
    let help = error.help.iter().map(|help| Level::HELP.message(wrap("", "", help, WIDTH - 12)));
    let title = Level::ERROR.primary_title(plain_lines(&error.message));
    render(Renderer::styled(), Group::with_title(title).elements(place).elements(help))
}

/// A step of a scenario that went wrong, and what was seen instead.
#[derive(Clone, Debug)]
pub(crate) struct FailedStep {
    pub source: Source,
    pub bytes: Range<usize>,
    pub title: String,
    pub seen: String,
}

impl FailedStep {
    pub fn coloured(&self) -> String {
        render(Renderer::styled(), self.group())
    }

    pub fn uncoloured(&self) -> String {
        render(Renderer::plain(), self.group())
    }

    fn group(&self) -> Group<'static> {
        let seen = Level::NOTE.with_name("seen").message(wrap("", "", &self.seen, WIDTH - 14));
        let title = Level::ERROR.with_name("failed").primary_title(plain(&self.title));
        title.element(excerpt(&self.source, &self.bytes)).element(seen)
    }
}

impl Serialize for FailedStep {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.uncoloured())
    }
}

fn render(renderer: Renderer, group: Group<'_>) -> String {
    renderer.term_width(WIDTH).render(&[group]) + "\n"
}

/// The line on which `bytes` begin. A range that is out of bounds or splits a character is trimmed.
fn excerpt(source: &Source, bytes: &Range<usize>) -> Snippet<'static, Annotation<'static>> {
    let text = &*source.text;
    let start = text.floor_char_boundary(bytes.start);
    let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
    let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |length| start + length);
    let end = text.ceil_char_boundary(bytes.end.clamp(start, line_end));
    let before = plain(text[line_start..start].trim_start_matches('\u{feff}'));
    let marked = plain(&text[start..end]);
    let span = before.len()..before.len() + marked.len();
    Snippet::source(format!("{before}{marked}{}", plain(&text[end..line_end])))
        .path(plain(&source.name))
        .line_start(source.line_of(start))
        .annotation(AnnotationKind::Primary.span(span))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::tests::uncoloured;

    #[test]
    fn the_caret_stands_under_the_fault_whatever_precedes_it() {
        let source = Source::new("x.scenario", "\u{feff}cluster 3\r\n\tcutt a \u{1b}[2J\u{9b}\r\n");
        let error = InputError::new("unknown step").at(&source, 15..19).with_help("try `cut`");
        let shown = uncoloured(&diagnostic(&error));
        assert!(shown.contains("x.scenario:2:2"), "{shown}");
        assert!(shown.contains("2 |  cutt a \u{fffd}[2J\u{fffd}\n  |  ^^^^\n"), "{shown}");
        assert!(shown.contains("help: try `cut`"), "{shown}");
    }

    #[test]
    fn no_range_is_too_odd_to_show() {
        for text in ["", "é\r\n\n\u{feff}日本\r"] {
            let source = Source::new("x", text);
            for (start, end) in (0..18).flat_map(|start| (0..18).map(move |end| (start, end))) {
                assert!(
                    diagnostic(&InputError::new("odd").at(&source, start..end)).contains("odd")
                );
            }
        }
    }
}

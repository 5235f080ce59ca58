//! Just enough of Clojure's notation to take a line of a history apart.

/// Where a text has got to, among its brackets and strings.
#[derive(Default)]
struct Nesting {
    depth: isize,
    quoted: bool,
    escaped: bool,
}

impl Nesting {
    fn pass(&mut self, character: char) {
        match character {
            _ if self.escaped => self.escaped = false,
            '\\' => self.escaped = self.quoted,
            '"' => self.quoted = !self.quoted,
            '[' | '{' | '(' if !self.quoted => self.depth += 1,
            ']' | '}' | ')' if !self.quoted => self.depth -= 1,
            _ => {}
        }
    }
}

/// Splits at white space and commas, keeping brackets and strings whole.
pub(super) fn items(text: &str) -> Vec<&str> {
    let mut nesting = Nesting::default();
    let separates = |character: char| {
        nesting.pass(character);
        nesting.depth <= 0 && !nesting.quoted && (character.is_whitespace() || character == ',')
    };
    text.split(separates).filter(|item| !item.is_empty()).collect()
}

/// Whether it closes a bracket that it did not open.
pub(super) fn closes_early(text: &str) -> bool {
    let mut nesting = Nesting::default();
    text.chars().any(|character| {
        nesting.pass(character);
        nesting.depth < 0
    })
}

pub(super) fn inside(open: char, close: char, text: &str) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

/// Whether this is the keyword `:name`, in any letter case and with or without its colon.
pub(super) fn is(item: &str, name: &str) -> bool {
    item.trim_start_matches(':').eq_ignore_ascii_case(name)
}

pub(super) fn is_nil(item: &str) -> bool {
    item.eq_ignore_ascii_case("nil")
}

/// A word such as `#inst`, which belongs to the item after it.
pub(super) fn is_tag(item: &str) -> bool {
    let is_word = |rest: &str| !rest.contains(['#', '"', '{', '[', '(']);
    item.strip_prefix('#').is_some_and(is_word)
}

/// The map of a record, such as `#jepsen.history.Op{:f :read}`.
pub(super) fn after_record_name(text: &str) -> Option<&str> {
    let (name, map) = text.split_at(text.find('{')?);
    let name = name.strip_prefix('#')?.trim_end();
    (name.contains('.') && !name.contains(char::is_whitespace)).then_some(map)
}

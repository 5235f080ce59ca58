//! Just enough of Clojure's notation to take a line of a history apart.

/// Splits at white space and commas, keeping brackets and strings whole.
pub(super) fn items(text: &str) -> Vec<&str> {
    let (mut depth, mut quoted, mut escaped) = (0_usize, false, false);
    let separates = |character: char| {
        match character {
            _ if escaped => escaped = false,
            '\\' => escaped = quoted,
            '"' => quoted = !quoted,
            '[' | '{' | '(' if !quoted => depth += 1,
            ']' | '}' | ')' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && !quoted && (character.is_whitespace() || character == ',')
    };
    text.split(separates).filter(|item| !item.is_empty()).collect()
}

pub(super) fn inside(open: char, close: char, text: &str) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

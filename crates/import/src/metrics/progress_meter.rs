//! With `2>&1`, curl writes its progress meter into the middle of the lines that it saves.

/// Each update is a carriage return, which has become a line feed by now, and this many columns.
const WIDTH: usize = 78;
const FEWEST_FIGURES: usize = 8;

fn split_update(line: &str) -> Option<(&str, &str)> {
    let (update, rest) = line.split_at_checked(WIDTH)?;
    let is_figures = update.chars().all(|c| c.is_ascii_digit() || " .:-kMGdh".contains(c));
    (is_figures && update.split_whitespace().count() >= FEWEST_FIGURES).then_some((update, rest))
}

/// Takes each update out, and joins the halves of the line that it broke.
pub fn without_progress_meter(text: &str) -> String {
    let mut joined = String::with_capacity(text.len());
    let mut line_is_open = false;
    for line in text.split_inclusive('\n') {
        let Some((update, rest)) = split_update(line) else {
            joined.push_str(line);
            line_is_open = false;
            continue;
        };
        let unbroken = joined.strip_suffix("\r\n").or(joined.strip_suffix('\n'));
        // The meter's own heading ends with this word.
        if let Some(top) = unbroken.filter(|top| !line_is_open && !top.ends_with("Speed")) {
            joined.truncate(top.len());
        }
        // The last update ends with a line feed of its own.
        line_is_open = update.starts_with("100") && rest.trim().is_empty();
        if !line_is_open {
            joined.push_str(rest);
        }
    }
    joined
}

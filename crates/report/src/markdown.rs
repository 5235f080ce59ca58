//! Markdown in which a user's text stays text.

use crate::text::plain;

pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in plain(text).chars() {
        escaped.extend(r"\`*_[]<>|#&~$@".contains(character).then_some('\\'));
        escaped.push(character);
    }
    escaped
}

pub fn bullets(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    items.into_iter().map(|item| format!("- {}\n", escape(item.as_ref()))).collect()
}

/// The cells are escaped.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let top = line(header.iter().map(|it| escape(it)).collect())
        + &line(vec!["---".into(); header.len()]);
    let rows = rows.into_iter().map(|row| line(row.iter().map(|it| escape(it)).collect()));
    top + &rows.collect::<String>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_end_a_cell_or_open_a_tag() {
        let shown = table(&["name"], [vec!["a|<b>[c](d)\n# e".into()]]);
        assert_eq!(shown, "| name |\n| --- |\n| a\\|\\<b\\>\\[c\\](d)\u{fffd}\\# e |\n");
    }
}

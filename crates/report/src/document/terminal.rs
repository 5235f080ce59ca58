//! Sections as text that fits a terminal and reads without its colours.

use comfy_table::{ColumnConstraint, ContentArrangement, Width, presets};
use textwrap::core::display_width;

use super::{Block, ExpectationRow, Prose, Section, Span, Style, Table};
use crate::text::{BAD, GOOD, HEADING, WARNING, WIDTH, hanging, paint, plain, plain_lines};

const PADDING: usize = 2;
/// A little deeper than the expectation above it.
const EVIDENCE_INDENT: &str = "                     ";

pub(crate) fn render(sections: &[Section]) -> String {
    let each = sections.iter().map(|it| it.blocks.iter().map(block).collect::<String>());
    each.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}

fn block(block: &Block) -> String {
    match block {
        Block::Verdict(word, text) => hanging(&format!("{}  ", span(word)), &plain_lines(text)),
        Block::Heading(text) => paint(HEADING, &plain(text)) + "\n",
        Block::Subheading(text) => format!("\n{}\n", paint(HEADING, &plain(text))),
        Block::Paragraph(text) => prose("", text),
        Block::List(items) => items.iter().map(|item| prose("  ", item)).collect(),
        Block::Numbered(items) => {
            (1..).zip(items).map(|(number, item)| prose(&format!("  {number}. "), item)).collect()
        }
        Block::Fields(all) => fields(all),
        Block::Table(cells) => table(cells),
        Block::Expectations(rows) => rows.iter().map(expectation).collect(),
        Block::Code(code) | Block::Shell(code) => code
            .lines()
            .map(|line| format!("  {}", plain(line)).trim_end().to_owned() + "\n")
            .collect(),
        Block::FailedStep(step) => step.coloured(),
        Block::Figure(_) => String::new(),
    }
}

fn span(Span { style, text }: &Span) -> String {
    let text = plain_lines(text);
    match style {
        Style::Plain => text,
        Style::Code => format!("`{text}`"),
        Style::Good => paint(GOOD, &text),
        Style::Bad => paint(BAD, &text),
        Style::Warning => paint(WARNING, &text),
    }
}

fn prose(indent: &str, Prose { label, spans }: &Prose) -> String {
    let label = label.as_ref().map_or(String::new(), |label| span(label) + " ");
    hanging(&format!("{indent}{label}"), &spans.iter().map(span).collect::<String>())
}

fn fields(fields: &[(&str, Span)]) -> String {
    let longest = fields.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let field = |(name, value): &(&str, Span)| {
        let lead = format!("{name}: {}", " ".repeat(longest - name.len()));
        match value.style {
            // A command stays on one line, so that it can be copied.
            Style::Code => format!("{lead}{}\n", plain(&value.text)),
            _ => hanging(&lead, &span(value)),
        }
    };
    fields.iter().map(field).collect()
}

fn table(Table { columns, rows }: &Table) -> String {
    let mut table = comfy_table::Table::new();
    table.load_preset(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_width(WIDTH as u16).set_header(columns.iter().map(|column| plain(column)));
    for row in rows {
        table.add_row(row.cells.iter().map(|cell| plain_lines(cell)));
    }
    table.column_iter_mut().for_each(|column| _ = column.set_padding((PADDING as u16, 0)));
    let widths = table.column_max_content_widths().into_iter().map(usize::from);
    let must_wrap = widths.map(|width| PADDING + width).sum::<usize>() > WIDTH;
    let longest_word = |at: usize| {
        let cells = rows.iter().filter_map(|row| row.cells.get(at)).chain(columns.get(at));
        PADDING + cells.flat_map(|it| it.split_whitespace()).map(display_width).max().unwrap_or(0)
    };
    // No word is broken, unless the longest of each column do not fit side by side.
    if must_wrap && (0..columns.len()).map(longest_word).sum::<usize>() <= WIDTH {
        for column in table.column_iter_mut() {
            let least = longest_word(column.index);
            if least > WIDTH / columns.len() {
                column.set_constraint(ColumnConstraint::LowerBoundary(Width::Fixed(least as u16)));
            }
        }
    }
    table.trim_fmt() + "\n"
}

fn expectation(
    ExpectationRow { verdict, line, text, findings, evidence }: &ExpectationRow,
) -> String {
    let verdict = span(&Span { text: format!("{:<7}", verdict.text), ..*verdict });
    let lead = format!("  {verdict} line {line:<3} ");
    let evidence = evidence.iter().map(|evidence| hanging(EVIDENCE_INDENT, &plain_lines(evidence)));
    hanging(&lead, &plain_lines(&format!("{text:<40}  {findings}"))) + &evidence.collect::<String>()
}

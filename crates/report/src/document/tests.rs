use std::time::Duration;

use quorumlab_model::Source;

use super::*;
use crate::text::WIDTH;
use crate::text::tests::uncoloured;

fn document(blocks: impl IntoIterator<Item = Block>) -> Document {
    let sections = vec![Section::titled("Findings", blocks)];
    Document { title: "t".into(), passed: true, badge: "ok".into(), settings: None, sections }
}

/// A block of each kind that holds text, with each piece of it taken from `text`.
fn every_block(mut text: impl FnMut() -> String) -> Document {
    document([
        Block::Verdict(Span::good(text()), text()),
        Block::Heading(text()),
        Block::Subheading(text()),
        Block::Paragraph(
            Prose::labelled(Span::warning(text()), text()).then(" ").then(Span::code(text())),
        ),
        Block::list([text(), text()]),
        Block::Numbered(vec![text().into()]),
        Block::Fields(vec![("Method", text().into()), ("Replay", Span::code(text()))]),
        Block::Table(Table::new(&[&text(), &text()], [vec![text(), text()]])),
        Block::Expectations(vec![ExpectationRow {
            verdict: Span::bad(text()),
            line: 9,
            text: text(),
            findings: text(),
            evidence: Some(text()),
        }]),
        Block::Code(text()),
        Block::Shell(text()),
        Block::FailedStep(FailedStep {
            title: text(),
            source: Source::new(&text(), &text()),
            bytes: 0..1,
            seen: text(),
        }),
    ])
}

fn page_data(document: &Document) -> String {
    serde_json::to_string(&document.sections).unwrap()
}

#[test]
fn every_renderer_shows_the_same_facts_in_the_same_order() {
    let mut facts = Vec::new();
    let document = every_block(|| {
        facts.push(format!("fact{:02}", facts.len()));
        facts[facts.len() - 1].clone()
    });
    for shown in [document.terminal(), document.markdown(), page_data(&document)] {
        let found: Vec<_> = shown.match_indices("fact").map(|(at, _)| &shown[at..at + 6]).collect();
        assert_eq!(found, facts, "{shown}");
    }
}

#[test]
fn a_figure_leaves_no_trace_in_text() {
    let series = Series::new("failover", [Duration::from_secs(1)]);
    let document = document([Block::Figure(Figure::Spreads(vec![series])), Block::List(vec![])]);
    assert_eq!((&*document.terminal(), &*document.markdown()), ("", "# t\n"));
    let blocks = r#"[{"kind":"spreads","content":[{"label":"failover","values":[1000.0],"#;
    assert!(page_data(&document).contains(blocks), "{}", page_data(&document));
}

#[test]
fn long_text_wraps_to_the_terminal() {
    let long = "word ".repeat(60);
    let document = document([
        Block::Verdict(Span::bad("FAIL"), long.clone()),
        Block::warning(long.clone()),
        Block::list([&long]),
        Block::Fields(vec![("Method", long.clone().into())]),
        Block::Table(Table::new(&["a", "b"], [vec![long.clone(), long]])),
    ]);
    let shown = uncoloured(&document.terminal());
    assert!(shown.lines().all(|line| line.len() <= WIDTH), "{shown}");
    assert!(shown.contains("\nwarning: word") && shown.contains("\n         word"), "{shown}");
}

#[test]
fn no_text_commands_the_terminal() {
    let shown = every_block(|| "a\u{1b}[2J\u{9b}\r\u{202e}\u{7}z".into()).terminal();
    assert!(!shown.contains("\u{1b}[2J"), "{shown:?}");
    assert!(!shown.contains(['\u{9b}', '\r', '\u{202e}', '\u{7}']), "{shown:?}");
}

#[test]
fn no_text_becomes_markdown() {
    let shown = |block| document([block]).markdown().replacen("# t\n\n## Findings\n\n", "", 1);
    let (odd, escaped) = ("a|<b>[c](d)\n# e", r"a\|\<b\>\[c\](d) \# e");
    let table = Block::Table(Table::new(&[odd], [vec![odd.to_owned()]]));
    assert_eq!(shown(table), format!("| {escaped} |\n| --- |\n| {escaped} |\n"));
    assert_eq!(shown(Block::Heading(odd.into())), format!("### {escaped}\n"));
    let verdict = Block::Verdict(Span::bad(odd), odd.into());
    assert_eq!(shown(verdict), format!("**{escaped}** {escaped}\n"));
    assert_eq!(shown(Block::Fields(vec![("A", odd.into())])), format!("- **A:** {escaped}\n"));
    assert_eq!(
        shown(Block::list(["1. a", "2)", "    - b", "2.5 s"])),
        "- 1\\. a\n- 2\\)\n- \\- b\n- 2.5 s\n"
    );
    assert_eq!(shown(Block::paragraph(Span::code("`<b>\n``"))), "``` `<b> `` ```\n");
    assert_eq!(shown(Block::Code("```\n<b>".into())), "````text\n```\n<b>\n````\n");
}

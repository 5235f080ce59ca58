use quorumlab_study::check::Check;

use super::answers::answers;
use super::{Checked, words};
use crate::text::{BAD, GOOD, HEADING, WARNING, paint, paragraph, sections, table};
use crate::{breaches, layout};

pub fn terminal(checked: &Checked) -> String {
    let check = &checked.check;
    let warning = |text: String| paragraph(&format!("{}: ", paint(WARNING, "warning")), &text);
    let warnings = check.warnings.iter().map(|it| warning(format!("[{}] {}", it.code, it.message)));
    let disagreements = words::disagreements(check).into_iter().map(|it| paragraph("  (!) ", &it));
    let layout = layout::lines(&check.subject).into_iter().map(|line| paragraph("  ", &line));
    let answers = answers(check).map(|answer| {
        let lines = answer.lines.iter().map(|line| paragraph("  ", line));
        heading(answer.question) + &lines.collect::<String>()
    });
    sections([
        breaches::terminal(&checked.effort),
        gates(checked) + &paragraph("", &words::verdict(check)),
        paragraph("", &format!("{}: {}.", checked.title, words::summary(check)))
            + &layout.collect::<String>(),
        table(&words::HEADER, words::table_rows(check)) + &disagreements.collect::<String>(),
        answers.concat(),
        warnings.collect(),
        suggestions(check),
        words::conditions(check).terminal(),
    ])
}

fn heading(text: &str) -> String {
    paint(HEADING, text) + "\n"
}

fn gates(checked: &Checked) -> String {
    let lines = checked.requirements.iter().map(|&requirement| {
        let (word, why) = match words::shortfall(&checked.check, requirement) {
            Some(why) => (paint(BAD, "FAIL"), why),
            None => (paint(GOOD, "PASS"), format!("no {requirement} failure stops writes")),
        };
        paragraph(&format!("{word}  "), &format!("--require {requirement}: {why}"))
    });
    lines.collect()
}

fn suggestions(check: &Check) -> String {
    if check.suggestions.is_empty() {
        return String::new();
    }
    let each = (1..)
        .zip(&check.suggestions)
        .map(|(number, it)| paragraph(&format!("  {number}. "), &words::suggestion(it)));
    heading("The smallest changes that survive more, each one simulated")
        + &each.collect::<String>()
}

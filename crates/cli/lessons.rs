//! How a built-in lesson is named, and told in a terminal.

use std::io::{self, IsTerminal};
use std::path::Path;

use quorumlab_import::FilesRead;
use quorumlab_model::{InputError, Plan, Setting, Source};
use quorumlab_report::text::{HEADING, paint, paragraph};
use quorumlab_web::Lesson;

use crate::course::LESSONS;
use crate::output;

const PREFIX: &str = "lesson:";

fn parse((name, text): &(&str, &str)) -> Lesson {
    let lesson = Lesson::parse(name, &Source::new(name, text));
    lesson.ok().flatten().expect("a built-in lesson has all its parts")
}

/// A built-in lesson, as `lesson:NAME` or `lesson:NUMBER` calls for it.
#[derive(Clone, Copy)]
pub struct Builtin(usize);

impl Builtin {
    /// `None` for an ordinary path.
    pub fn named(path: &Path) -> Result<Option<Self>, InputError> {
        let wanted = path.to_string_lossy().to_lowercase();
        let Some(wanted) = wanted.strip_prefix(PREFIX).map(str::trim) else { return Ok(None) };
        let names = LESSONS.map(|(name, _)| name);
        let found =
            (0..names.len()).find(|&it| names[it] == wanted || wanted.parse() == Ok(it + 1));
        found.map(|index| Some(Self(index))).ok_or_else(|| {
            InputError::unknown("lesson", wanted, names)
                .with_help(format!("the lessons are {}", names.join(", ")))
        })
    }

    pub fn lesson(self) -> Lesson {
        parse(&LESSONS[self.0])
    }

    pub fn plan(self, flags: &[Setting]) -> Result<(Plan, FilesRead), InputError> {
        let (name, text) = LESSONS[self.0];
        let source = Source::new(&format!("{PREFIX}{name}"), text);
        quorumlab_import::plan_from(source, Path::new(""), flags)
    }

    /// Puts the question, and waits for a prediction only if a person is there to make one.
    pub fn ask(self) -> Result<Option<char>, InputError> {
        let Lesson { title, question, choices, .. } = self.lesson();
        let title = paint(HEADING, &format!("Lesson {} of {}: {title}", self.0 + 1, LESSONS.len()));
        let choices =
            choices.iter().zip('a'..).map(|(it, letter)| paragraph(&format!("  {letter}) "), it));
        let choices: String = choices.collect();
        output::print(&format!("{title}\n\n{}{choices}\n", paragraph("Predict: ", &question)))?;
        if !(io::stdin().is_terminal() && io::stdout().is_terminal()) {
            return Ok(None);
        }
        output::print("Type a letter, or just Enter, to see the run: ")?;
        let typed = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
        output::print("\n")?;
        Ok(typed.trim().to_lowercase().chars().next())
    }

    pub fn explain(self, guess: Option<char>) -> Result<(), InputError> {
        let Lesson { name, choices, answer, explanation, .. } = self.lesson();
        let letter = char::from(b'a' + answer as u8);
        let reaction = match guess {
            Some(guess) if guess == letter => " You predicted it.".into(),
            Some(guess) => format!(" You predicted {guess})."),
            None => String::new(),
        };
        let answer = paragraph("Answer: ", &format!("{letter}) {}.{reaction}", choices[answer]));
        let why = paragraph("Why:    ", &explanation);
        let mut text = format!("\n{answer}{why}\nWatch:  quorumlab play {PREFIX}{name}\n");
        if let Some((next, _)) = LESSONS.get(self.0 + 1) {
            text += &format!("Next:   quorumlab run {PREFIX}{next}\n");
        }
        output::print(&text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lesson_goes_by_its_name_or_its_number() {
        let find = |path| Builtin::named(Path::new(path)).map(|it| it.map(|it| it.lesson().name));
        assert_eq!(find("Lesson:VPN"), Ok(Some("vpn".into())));
        assert_eq!(find("lesson:3"), Ok(Some("vpn".into())));
        assert_eq!(find("lessons/vpn.scenario"), Ok(None));
        assert!(find("lesson:").unwrap_err().help.unwrap().contains("plain-openraft"));
    }
}

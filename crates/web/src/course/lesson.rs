//! A lesson: a scenario file whose comments ask a question and answer it.
//!
//! ```text
//! # The title
//! #
//! # Predict: the question?
//! # [ ] a wrong answer
//! # [x] the right one
//!
//! cluster 3
//! ...
//!
//! # Why: the explanation.
//! ```

use quorumlab_model::{InputError, Source};
use serde::Serialize;

use super::comments::{Comments, choice, comment};

#[derive(Clone, Debug, Serialize)]
pub struct Lesson {
    pub name: String,
    pub title: String,
    pub question: String,
    pub choices: Vec<String>,
    /// The right one of `choices`.
    pub answer: usize,
    pub explanation: String,
    /// The file with those comments left blank, so that it gives nothing away and no line moves.
    pub script: String,
}

impl Lesson {
    /// `None` if the file has no question with choices.
    pub fn parse(name: &str, source: &Source) -> Result<Option<Self>, InputError> {
        let comments = Comments::new(source, &["Predict", "Why"]);
        let Some(question) = comments.field("Predict") else { return Ok(None) };
        let lines = comments.lines.iter().enumerate();
        let choices = lines.filter_map(|(at, line)| {
            choice(line).map(|(is_right, first)| (is_right, comments.continued(at, first)))
        });
        let choices = Vec::from_iter(choices);
        let mut marked = choices.iter().enumerate().filter(|(_, (is_right, _))| *is_right);
        let answer = match (marked.next(), marked.next()) {
            _ if choices.is_empty() => return Ok(None),
            (Some((answer, _)), None) => answer,
            _ => return Err(comments.error("exactly one choice must be marked `[x]`".into())),
        };
        let (title, explanation) = (comments.title(), comments.required("Why", "lesson")?);

        let opening = comments.lines.iter().take_while(|line| comment(line).is_some()).count();
        let fields = || choices.iter().map(|(_, it)| it).chain([&question, &explanation]);
        let is_hidden = |at: usize| at < opening || fields().any(|field| field.lines.contains(&at));
        let lines = comments.lines.iter().enumerate();
        let script = lines
            .map(|(at, line)| format!("{}\n", if is_hidden(at) { "" } else { line }))
            .collect();
        Ok(Some(Self {
            name: name.into(),
            title: title.map_or(name.into(), |it| it.text),
            question: question.text,
            choices: choices.into_iter().map(|(_, it)| it.text).collect(),
            answer,
            explanation: explanation.text,
            script,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "# One voter\n#\n# Predict: Does it\n# lead?\n# [ ] No\n# [x] Yes,\n#   alone\n\n\
        cluster 1\n# Mine\nexpect leader in a within 1s\n\n# Why: One is\n# a majority.\n";

    fn parse(text: &str) -> Result<Option<Lesson>, InputError> {
        Lesson::parse("one", &Source::new("one", text))
    }

    #[test]
    fn the_comments_become_a_quiz_however_they_are_typed() {
        let typed = TEXT.replace("# Predict:", "  #PREDICT :").replace("[x]", "- [ X ]");
        for text in [TEXT.into(), format!("\u{feff}{}", typed.replace('\n', "\r\n"))] {
            let lesson = parse(&text).unwrap().unwrap();
            assert_eq!([&*lesson.title, &lesson.question], ["One voter", "Does it lead?"]);
            assert_eq!(
                (lesson.choices, lesson.answer),
                (vec!["No".into(), "Yes, alone".into()], 1)
            );
            assert_eq!(lesson.explanation, "One is a majority.");
            assert_eq!(lesson.script.trim(), "cluster 1\n# Mine\nexpect leader in a within 1s");
            assert_eq!(lesson.script.lines().nth(8), Some("cluster 1"));
        }
    }

    #[test]
    fn a_quiz_has_one_right_answer_and_an_explanation() {
        for (part, other, cause) in [
            ("[x]", "[ ]", "exactly one"),
            ("[ ]", "[x]", "exactly one"),
            ("Why:", "So:", "`# Why:`"),
        ] {
            assert!(parse(&TEXT.replace(part, other)).unwrap_err().message.contains(cause));
        }
        assert!(parse("# Predict: rain\ncluster 1\n").unwrap().is_none());
    }
}

//! A lesson: a scenario file whose first and last comments ask a question and answer it.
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

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Lesson {
    pub name: String,
    pub title: String,
    pub question: String,
    pub choices: Vec<String>,
    /// The right one of `choices`.
    pub answer: usize,
    pub explanation: String,
    /// What lies between the two comments, and so gives nothing away before it runs.
    pub script: String,
}

impl Lesson {
    /// `None` if a part is missing, or if not exactly one choice is marked.
    pub fn parse(name: &str, text: &str) -> Option<Self> {
        let text = text.replace("\r\n", "\n");
        let (opening, rest) = text.split_once("\n\n")?;
        let (script, explanation) = rest.split_once("\n# Why:")?;
        let (title, quiz) = opening.split_once("\n# Predict:")?;
        let mut parts = quiz.split("\n# [");
        let question = prose(parts.next()?);
        let choices: Vec<_> = parts.map(|part| part.split_once(']')).collect::<Option<_>>()?;
        let mut marked = choices.iter().enumerate().filter(|(_, (mark, _))| *mark == "x");
        let (Some((answer, _)), None) = (marked.next(), marked.next()) else { return None };
        Some(Self {
            name: name.into(),
            title: prose(title),
            question,
            choices: choices.iter().map(|(_, choice)| prose(choice)).collect(),
            answer,
            explanation: prose(explanation),
            script: script.into(),
        })
    }
}

fn prose(comment: &str) -> String {
    comment.split_whitespace().filter(|word| *word != "#").collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "# One voter\n#\n# Predict: Does it\n# lead?\n# [ ] No\n# [x] Yes,\n#   alone\n\n\
        cluster 1\n\nexpect leader in a within 1s\n\n# Why: One is\n# a majority.\n";

    #[test]
    fn the_comments_become_a_quiz() {
        let lesson = Lesson::parse("one", &TEXT.replace('\n', "\r\n")).unwrap();
        assert_eq!([&*lesson.title, &lesson.question], ["One voter", "Does it lead?"]);
        assert_eq!((lesson.choices, lesson.answer), (vec!["No".into(), "Yes, alone".into()], 1));
        assert_eq!(lesson.explanation, "One is a majority.");
        assert_eq!(lesson.script, "cluster 1\n\nexpect leader in a within 1s\n");
    }

    #[test]
    fn a_quiz_has_one_right_answer_and_an_explanation() {
        for (part, other) in [("[x]", "[ ]"), ("[ ]", "[x]"), ("Why:", "So:")] {
            assert!(Lesson::parse("one", &TEXT.replace(part, other)).is_none(), "{other}");
        }
    }
}

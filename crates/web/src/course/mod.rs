//! Lessons and challenges: scenario files whose comments set a task.

mod challenge;
mod comments;
mod lesson;
mod rules;

use quorumlab_model::{InputError, Source};
use serde::Serialize;

pub(crate) use self::challenge::AFTERMATH;
pub use self::challenge::Challenge;
pub use self::lesson::Lesson;
pub(crate) use self::rules::Ruling;

/// What the playground's menu offers.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Course {
    pub lessons: Vec<Lesson>,
    pub challenges: Vec<Challenge>,
}

/// What a file turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Lesson,
    Challenge,
}

impl Course {
    /// It takes the place of one of the same name. `None` for an ordinary scenario.
    pub fn add(&mut self, name: &str, source: &Source) -> Result<Option<Task>, InputError> {
        if let Some(challenge) = Challenge::parse(name, source)? {
            self.challenges.retain(|it| it.name != name);
            self.challenges.push(challenge);
            return Ok(Some(Task::Challenge));
        }
        let Some(lesson) = Lesson::parse(name, source)? else { return Ok(None) };
        self.lessons.retain(|it| it.name != name);
        self.lessons.push(lesson);
        Ok(Some(Task::Lesson))
    }

    pub fn challenge(&self, name: &str) -> Option<&Challenge> {
        self.challenges.iter().find(|it| it.name == name)
    }
}

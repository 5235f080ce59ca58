//! The explanations of a run, packed: each sentence is written once, and named by its number.

use std::collections::HashMap;
use std::time::Duration;

use quorumlab_judge::explain::Track;
use quorumlab_report::names::ShortNames;
use serde::Serialize;

use super::clock::{Clock, Time, record};

/// A story's place in [`Stories`].
pub type StoryId = usize;

#[derive(Serialize)]
pub struct Stories {
    sentences: Vec<String>,
    /// Each is what there is to say about one thing, and from when.
    stories: Vec<Vec<(Time, usize)>>,
    #[serde(skip)]
    numbers: HashMap<String, usize>,
    #[serde(skip)]
    names: ShortNames,
    #[serde(skip)]
    clock: Clock,
}

impl Stories {
    pub fn new(clock: Clock, names: ShortNames) -> Self {
        let (sentences, stories, numbers) = Default::default();
        Self { sentences, stories, numbers, names, clock }
    }

    /// With no track, the story is empty.
    pub fn add(&mut self, track: Option<&Track<String>>) -> StoryId {
        self.add_changes(track.map(Track::changes).unwrap_or_default())
    }

    pub fn add_changes(&mut self, changes: &[(Duration, String)]) -> StoryId {
        let mut story = Vec::new();
        for (at, text) in changes {
            let number = self.numbers.get(text).copied().unwrap_or_else(|| {
                self.numbers.insert(text.clone(), self.sentences.len());
                self.sentences.push(self.names.within(text));
                self.sentences.len() - 1
            });
            record(&mut story, self.clock.time(*at), number);
        }
        self.stories.push(story);
        self.stories.len() - 1
    }
}

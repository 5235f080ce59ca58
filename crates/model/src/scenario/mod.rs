//! The scenario language: a cluster, settings, and one step a line.

mod cursor;
mod parse;
mod parse_action;
mod parse_expectation;
mod print;
mod step;

use std::ops::Range;

pub(crate) use cursor::find_word;
pub use parse_action::VERBS;
pub use step::*;

use crate::{InputError, Setting, Source, Topology};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scenario {
    pub source: Source,
    pub cluster: Located<Cluster>,
    /// Where the `cluster` line's words end, or the `end` of an inline topology.
    pub cluster_end: usize,
    pub settings: Vec<Located<Setting>>,
    pub steps: Vec<Located<Step>>,
}

impl Scenario {
    /// Whether a run needs the Kubernetes API layer.
    pub fn asks_about_api(&self) -> bool {
        self.steps.iter().any(|step| matches!(&step.value, Step::Expect(it) if it.is_about_api()))
    }

    /// Prints the parts and parses that text, so every step has a real line to point at.
    pub fn from_steps(
        name: &str,
        cluster: Cluster,
        settings: Vec<Setting>,
        steps: Vec<Step>,
    ) -> Result<Self, InputError> {
        let text = print::document(&cluster, settings.iter(), steps.iter());
        Self::parse(Source::new(name, &text))
    }

    pub fn has_expectation(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.value, Step::Expect(_)))
    }
}

/// Something, and where in the scenario's source it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Located<T> {
    pub value: T,
    /// Counted from 1.
    pub line: usize,
    pub bytes: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cluster {
    /// Voters in each site: `2+1`.
    Shorthand(Vec<usize>),
    /// A topology file or operator files, relative to the scenario.
    Files(Vec<String>),
    /// A topology written between `cluster inline` and `end`.
    Inline(Topology),
}

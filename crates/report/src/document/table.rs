//! Rows of cells, and what a page draws for each.

use quorumlab_model::Name;
use serde::Serialize;

use super::Span;
use crate::names::ShortNames;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<TableRow>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct TableRow {
    pub cells: Vec<String>,
    /// For a page's tick or cross, which repeats what the cells say. `None` is neither.
    pub good: Option<bool>,
    pub damage: Option<Damage>,
}

/// One `expect` line, judged.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct ExpectationRow {
    pub verdict: Span,
    pub line: usize,
    pub text: String,
    /// What was found. It may be empty.
    pub findings: String,
    /// What the verdict rests on, if the line ran.
    pub evidence: Option<String>,
}

/// What a failure takes down, and what it leaves.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Damage {
    pub caption: String,
    /// Each with its state in a word or two. The others are drawn as the topology has them.
    pub members: Vec<(Name, Standing, &'static str)>,
    pub sites: Vec<Name>,
    pub links: Vec<Name>,
    /// Packets from the one member to the other are dropped.
    pub severed: Vec<(Name, Name)>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Standing {
    Voter,
    Learner,
    Writable,
    /// It runs, but no write through it commits.
    Stranded,
    Down,
    Absent,
}

impl Table {
    pub fn new(columns: &[&str], rows: impl IntoIterator<Item = impl Into<TableRow>>) -> Self {
        Self {
            columns: columns.iter().map(|it| it.to_string()).collect(),
            rows: rows.into_iter().map(Into::into).collect(),
        }
    }

    pub fn with(mut self, names: &ShortNames) -> Self {
        for TableRow { cells, damage, .. } in &mut self.rows {
            let texts = cells.iter_mut().chain(damage.as_mut().map(|it| &mut it.caption));
            texts.for_each(|text| *text = names.within(text));
        }
        self
    }
}

impl From<Vec<String>> for TableRow {
    fn from(cells: Vec<String>) -> Self {
        Self { cells, good: None, damage: None }
    }
}

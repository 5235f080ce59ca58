//! A report, composed once. This module renders it for a terminal and as Markdown, and the study
//! page takes it as data, whose shapes `browser/data.js` in `quorumlab-web` describes.
//!
//! Every string is plain text. Colour, wrapping and escaping belong to the renderers.

mod markdown;
mod prose;
mod series;
mod table;
pub(crate) mod terminal;
#[cfg(test)]
mod tests;

use quorumlab_model::{Settings, Topology};
use serde::Serialize;

pub(crate) use self::prose::{Prose, Span, Style};
pub use self::series::Series;
pub(crate) use self::table::{Damage, ExpectationRow, Standing, Table, TableRow};
pub(crate) use self::terminal::render as terminal;
use crate::diagnostic::FailedStep;
pub use crate::json::millis;

#[derive(Clone, Debug)]
pub struct Document {
    pub title: String,
    pub passed: bool,
    /// The verdict in a few words, for a page's header. The sections give it in full.
    pub badge: String,
    /// Those that hold for all of it.
    pub settings: Option<Settings>,
    pub sections: Vec<Section>,
}

/// Blocks that belong together. One with nothing to show is left out, title and all.
#[derive(Clone, Debug, Serialize)]
pub struct Section {
    /// A terminal has a blank line in its place, so it says nothing that the blocks do not.
    title: Option<String>,
    blocks: Vec<Block>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", content = "content", rename_all = "kebab-case")]
pub(crate) enum Block {
    /// A word such as `PASS`, and what it is said of.
    Verdict(Span, String),
    Heading(String),
    Subheading(String),
    Paragraph(Prose),
    List(Vec<Prose>),
    Numbered(Vec<Prose>),
    /// Values under short names.
    Fields(Vec<(&'static str, Span)>),
    Table(Table),
    Expectations(Vec<ExpectationRow>),
    /// Lines to copy, which are never wrapped.
    Code(String),
    /// The same, for a shell.
    Shell(String),
    FailedStep(FailedStep),
    #[serde(untagged)]
    Figure(Figure),
}

/// What only a page can show. It illustrates what the other blocks say.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", content = "content", rename_all = "kebab-case")]
pub(crate) enum Figure {
    /// The cluster, on which a row's [`Damage`] is drawn. A document has one at most.
    Map {
        #[serde(skip)]
        topology: Topology,
        /// What it shows until a row is picked, if not the topology as it is.
        opening: Option<Box<Damage>>,
    },
    /// Further rows to pick for the map.
    Choices(Table),
    /// A row of dots for each series.
    Spreads(Vec<Series>),
    /// A caption, and cumulative distributions on one axis.
    Overlay(String, Vec<Series>),
    /// Bars on one scale, from zero.
    Bars(Vec<Bar>),
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Bar {
    pub label: String,
    pub value: f64,
    /// The value in words.
    pub text: String,
}

impl Document {
    /// With colour codes, which whoever prints it strips where they are not wanted.
    pub fn terminal(&self) -> String {
        terminal(&self.sections)
    }

    pub fn markdown(&self) -> String {
        markdown::render(&self.title, &self.sections)
    }

    /// What its map shows, if it has one.
    pub fn topology(&self) -> Option<&Topology> {
        self.sections.iter().find_map(Section::topology)
    }
}

impl Section {
    pub(crate) fn topology(&self) -> Option<&Topology> {
        self.blocks.iter().find_map(|block| match block {
            Block::Figure(Figure::Map { topology, .. }) => Some(topology),
            _ => None,
        })
    }

    pub(crate) fn new(blocks: impl IntoIterator<Item = Block>) -> Self {
        Self { title: None, blocks: blocks.into_iter().filter(|it| !it.is_empty()).collect() }
    }

    pub(crate) fn titled(title: &str, blocks: impl IntoIterator<Item = Block>) -> Self {
        Self { title: Some(title.into()), ..Self::new(blocks) }
    }
}

impl Block {
    pub(crate) fn paragraph(text: impl Into<Prose>) -> Self {
        Self::Paragraph(text.into())
    }

    pub(crate) fn warning(text: String) -> Self {
        Self::Paragraph(Prose::labelled(Span::warning("warning:"), text))
    }

    pub(crate) fn list(items: impl IntoIterator<Item = impl Into<Prose>>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::List(items) | Self::Numbered(items) => items.is_empty(),
            Self::Expectations(rows) => rows.is_empty(),
            Self::Figure(Figure::Choices(table)) => table.rows.is_empty(),
            Self::Figure(Figure::Spreads(series) | Figure::Overlay(_, series)) => {
                series.iter().all(Series::is_empty)
            }
            _ => false,
        }
    }
}

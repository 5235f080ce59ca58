//! A study's findings as tables, plots and notes, for a page to lay out.

mod series;

use quorumlab_model::{Name, Settings, Topology};
use serde::Serialize;

pub use self::series::Series;
use crate::conditions::Conditions;
pub use crate::json::millis;

#[derive(Clone, Debug)]
pub struct Sheet {
    pub title: String,
    pub passed: bool,
    /// A few words.
    pub verdict: String,
    pub summary: String,
    /// Those that hold for all of it.
    pub settings: Option<Settings>,
    /// What to draw, and the lines to put under the drawing.
    pub layout: Option<(Topology, Vec<String>)>,
    pub sections: Vec<Section>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Section {
    pub(crate) title: String,
    #[serde(flatten)]
    pub(crate) body: Body,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(crate) enum Body {
    Table {
        columns: Vec<String>,
        rows: Vec<Row>,
    },
    /// A row of dots for each series.
    Spreads {
        series: Vec<Series>,
    },
    /// Cumulative distributions on one axis.
    Overlay {
        series: Vec<Series>,
    },
    Notes {
        notes: Vec<String>,
    },
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Row {
    pub cells: Vec<String>,
    /// Whether it is good news; `None` where it is neither.
    pub good: Option<bool>,
    pub damage: Option<Damage>,
}

/// What a failure takes down, and what it leaves.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Damage {
    pub caption: String,
    /// Each with its state in a word or two. The others are drawn as the topology has them.
    pub members: Vec<(Name, Standing, &'static str)>,
    pub sites: Vec<Name>,
    pub links: Vec<Name>,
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

impl Section {
    pub(crate) fn table(
        title: &str,
        columns: &[&str],
        rows: impl IntoIterator<Item = Row>,
    ) -> Self {
        let columns = columns.iter().map(|it| it.to_string()).collect();
        Self {
            title: title.into(),
            body: Body::Table { columns, rows: rows.into_iter().collect() },
        }
    }

    pub(crate) fn spreads(title: &str, series: impl IntoIterator<Item = Series>) -> Self {
        Self { title: title.into(), body: Body::Spreads { series: series.into_iter().collect() } }
    }

    pub(crate) fn notes(title: &str, notes: impl IntoIterator<Item = String>) -> Self {
        Self { title: title.into(), body: Body::Notes { notes: notes.into_iter().collect() } }
    }

    pub(crate) fn conditions(conditions: Conditions<'_>) -> Self {
        Self::notes("Method", conditions.sentences())
    }

    pub fn is_empty(&self) -> bool {
        match &self.body {
            Body::Table { rows, .. } => rows.is_empty(),
            Body::Spreads { series } | Body::Overlay { series } => {
                series.iter().all(Series::is_empty)
            }
            Body::Notes { notes } => notes.is_empty(),
        }
    }
}

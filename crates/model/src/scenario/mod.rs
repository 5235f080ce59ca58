//! The scenario language: a cluster, settings, and one step a line.

mod step;

use std::ops::Range;

pub use step::*;

use crate::{Setting, Source, Topology};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scenario {
    pub source: Source,
    pub cluster: Located<Cluster>,
    pub settings: Vec<Located<Setting>>,
    pub steps: Vec<Located<Step>>,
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

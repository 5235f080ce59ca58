//! One register's operations, and the verdict on them.

use rustc_hash::FxHashMap;

use super::search;

/// A register's content, as a number from [`Values`].
pub(super) type Value = usize;
pub(super) const EMPTY: Value = 0;

#[derive(Default)]
pub(super) struct Values(FxHashMap<String, Value>);

impl Values {
    pub fn number(&mut self, text: Option<&str>) -> Value {
        let next = self.0.len() + 1;
        text.map_or(EMPTY, |text| *self.0.entry(text.to_owned()).or_insert(next))
    }

    pub fn describe(&self, effect: Effect) -> String {
        let text = |value| {
            let known = self.0.iter().find(|(_, number)| **number == value);
            known.map_or("nothing".to_owned(), |(text, _)| format!("`{}`", text.escape_debug()))
        };
        match effect {
            Effect::Read(value) => format!("a read that found {}", text(value)),
            Effect::Write(value) => format!("a write of {}", text(value)),
            Effect::Swap { from, to } => format!("a swap of {} for {}", text(from), text(to)),
            Effect::Mismatch(value) => format!("a swap that did not find {}", text(value)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    Read(Value),
    Write(Value),
    Swap {
        from: Value,
        to: Value,
    },
    /// A compare-and-swap that found anything but this.
    Mismatch(Value),
}

impl Effect {
    pub fn requires(self) -> Option<Value> {
        match self {
            Self::Read(value) | Self::Swap { from: value, .. } => Some(value),
            Self::Write(_) | Self::Mismatch(_) => None,
        }
    }

    pub fn writes(self) -> Option<Value> {
        match self {
            Self::Write(value) | Self::Swap { to: value, .. } => Some(value),
            Self::Read(_) | Self::Mismatch(_) => None,
        }
    }
}

/// Times are places in the history, so no two are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Operation {
    pub effect: Effect,
    pub asked: usize,
    /// `None`: it may take effect at any later time, or never.
    pub answered: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Start {
    Empty,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ruling {
    Linearizable,
    /// No order explains the history up to this operation's answer.
    Broken {
        effect: Effect,
        answered: usize,
    },
    OutOfSteps,
}

pub(super) fn rule(operations: &[Operation], start: Start, steps: usize) -> Ruling {
    match search::has_order(operations, start, steps) {
        Some(true) => Ruling::Linearizable,
        Some(false) => blame(operations, start, steps),
        None => Ruling::OutOfSteps,
    }
}

/// Bisects for the shortest start of the history that is provably wrong.
fn blame(operations: &[Operation], start: Start, steps: usize) -> Ruling {
    let mut answers: Vec<_> =
        operations.iter().filter_map(|op| Some((op.answered?, op.effect))).collect();
    answers.sort_unstable();
    let innocent = answers[..answers.len() - 1].partition_point(|&(end, _)| {
        let so_far: Vec<_> = (operations.iter().filter(|op| op.asked < end))
            .map(|op| Operation { answered: op.answered.filter(|at| *at <= end), ..*op })
            .collect();
        search::has_order(&so_far, start, steps) != Some(false)
    });
    let (answered, effect) = answers[innocent];
    Ruling::Broken { effect, answered }
}

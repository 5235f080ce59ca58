//! A depth-first search for an order of one register's operations, in the manner of Wing and Gong
//! with Lowe's memo. Each shortcut below keeps an order whenever there is one.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxHashSet;

use super::register::{EMPTY, Effect, Operation, Start, Value};

/// `None` if `steps` looks at an operation were not enough to tell.
pub(super) fn has_order(operations: &[Operation], start: Start, steps: usize) -> Option<bool> {
    let (operations, unseen) = simplify(operations);
    let mut starts = BTreeSet::from([EMPTY]);
    if start == Start::Unknown {
        starts.extend(operations.iter().filter_map(|op| op.effect.requires()).chain([unseen]));
    }
    let mut search = Search::new(operations, unseen, steps);
    for value in starts {
        if search.from(value)? {
            return Some(true);
        }
    }
    Some(false)
}

/// Gives every value that nobody looked for one number, which is returned, and drops unanswered
/// operations that nobody could have noticed.
fn simplify(operations: &[Operation]) -> (Vec<Operation>, Value) {
    let mismatch = |op: &Operation| match op.effect {
        Effect::Mismatch(value) => Some((op.answered?, value)),
        _ => None,
    };
    let required: BTreeSet<_> = operations.iter().filter_map(|op| op.effect.requires()).collect();
    let mut sought = required.clone();
    sought.extend(operations.iter().filter_map(mismatch).map(|(_, value)| value));
    let last_mismatch = operations.iter().filter_map(mismatch).map(|(at, _)| at).max();
    let unseen = sought.last().unwrap_or(&EMPTY) + 1;
    let merge = |value| if sought.contains(&value) { value } else { unseen };
    let noticeable = |op: &&Operation| {
        let by_value = |value| required.contains(&value) || last_mismatch > Some(op.asked);
        op.answered.is_some() || op.effect.writes().is_some_and(by_value)
    };
    let mut kept: Vec<_> = operations.iter().filter(noticeable).copied().collect();
    for op in &mut kept {
        if let Effect::Write(value) | Effect::Swap { to: value, .. } = &mut op.effect {
            *value = merge(*value);
        }
    }
    kept.sort_by_key(|op| op.asked);
    (kept, unseen)
}

struct Search {
    /// In the order they were asked.
    operations: Vec<Operation>,
    unplaced: BTreeSet<usize>,
    /// When each unplaced operation was answered.
    deadlines: BTreeSet<usize>,
    /// For each value, the unplaced operations that must find it, and those that can write it.
    readers: Vec<isize>,
    writers: Vec<isize>,
    placed: Vec<usize>,
    /// The placed set is known by the XOR of its members' random tags.
    tags: Vec<u128>,
    fingerprint: u128,
    visited: FxHashSet<(u128, Value, bool)>,
    steps: usize,
}

impl Search {
    fn new(operations: Vec<Operation>, highest: Value, steps: usize) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut search = Self {
            unplaced: BTreeSet::new(),
            deadlines: BTreeSet::new(),
            readers: vec![0; highest + 1],
            writers: vec![0; highest + 1],
            placed: (0..operations.len()).collect(),
            tags: operations.iter().map(|_| random.random()).collect(),
            fingerprint: 0,
            visited: FxHashSet::default(),
            operations,
            steps,
        };
        search.rewind(0);
        search
    }

    fn from(&mut self, start: Value) -> Option<bool> {
        self.rewind(0);
        // Each is an operation to try, and how many were placed at its fork.
        let mut untried: Vec<(usize, usize)> = Vec::new();
        let (mut value, mut on_trial) = (start, false);
        loop {
            on_trial &= !self.place_observers(value)?;
            if self.deadlines.is_empty() {
                return Some(true);
            }
            if self.visited.insert((self.fingerprint, value, on_trial)) {
                let depth = self.placed.len();
                untried.extend(self.choices(value, on_trial)?.into_iter().map(|op| (op, depth)));
            }
            let Some((next, depth)) = untried.pop() else { return Some(false) };
            self.rewind(depth);
            self.place(next);
            value = self.operations[next].effect.writes().unwrap_or(value);
            on_trial = self.operations[next].answered.is_none();
        }
    }

    /// The operations that may come next: those asked before any unplaced one was answered.
    fn ready(&mut self) -> Option<Vec<usize>> {
        let deadline = self.deadlines.first().copied().unwrap_or(0);
        let in_time = |op: &usize| self.operations[*op].asked < deadline;
        let ready: Vec<_> = self.unplaced.iter().copied().take_while(in_time).collect();
        self.steps = self.steps.checked_sub(ready.len() + 1)?;
        Some(ready)
    }

    /// An operation that fits and changes nothing is never better placed later.
    fn place_observers(&mut self, value: Value) -> Option<bool> {
        let at_first = self.placed.len();
        loop {
            let mut fitting = self.ready()?;
            fitting.retain(|op| match self.operations[*op].effect {
                Effect::Read(found) => found == value,
                Effect::Swap { from, to } => from == value && to == value,
                Effect::Mismatch(expected) => expected != value,
                Effect::Write(_) => false,
            });
            if fitting.is_empty() {
                return Some(self.placed.len() > at_first);
            }
            fitting.into_iter().for_each(|op| self.place(op));
        }
    }

    /// The writes to try, the likeliest last. An unanswered write is `on_trial` until something
    /// has noticed it: to overwrite it before then is the same as leaving it out.
    fn choices(&mut self, value: Value, on_trial: bool) -> Option<Vec<usize>> {
        let mut choices = self.ready()?;
        // A value that cannot come back must stay until all who found it are placed.
        let waiting = if self.writers[value] == 0 { self.readers[value] } else { 0 };
        choices.retain(|op| match self.operations[*op].effect {
            Effect::Write(_) => !on_trial && waiting == 0,
            Effect::Swap { from, .. } => {
                from == value && waiting <= isize::from(self.operations[*op].answered.is_some())
            }
            Effect::Read(_) | Effect::Mismatch(_) => false,
        });
        // Of operations that do the same, the most urgent goes first.
        let deadline = |op: usize| self.operations[op].answered.unwrap_or(usize::MAX);
        choices.sort_by_key(|op| (self.operations[*op].effect, deadline(*op)));
        choices.dedup_by_key(|op| self.operations[*op].effect);
        choices.sort_by_key(|op| Reverse(deadline(*op)));
        Some(choices)
    }

    fn place(&mut self, op: usize) {
        self.placed.push(op);
        self.unplaced.remove(&op);
        if let Some(deadline) = self.operations[op].answered {
            self.deadlines.remove(&deadline);
        }
        self.count(op, -1);
    }

    fn rewind(&mut self, depth: usize) {
        for op in self.placed.split_off(depth) {
            self.unplaced.insert(op);
            self.deadlines.extend(self.operations[op].answered);
            self.count(op, 1);
        }
    }

    fn count(&mut self, op: usize, change: isize) {
        let Operation { effect, answered, .. } = self.operations[op];
        self.fingerprint ^= self.tags[op];
        if let Some(value) = answered.and(effect.requires()) {
            self.readers[value] += change;
        }
        if let Some(value) = effect.writes() {
            self.writers[value] += change;
        }
    }
}

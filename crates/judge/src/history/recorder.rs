//! Collects a run's requests, and judges them key by key and cluster by cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::time::Duration;

use quorumlab_model::event::{ClusterId, Event, EventKind};
use quorumlab_model::request::{Answer, Purpose, Request, RequestId};
use rustc_hash::FxBuildHasher;

use super::register::{self, EMPTY, Effect, Operation, Ruling, Start, Values};
use super::{Culprit, Judgement, Verdict};

/// A longer history is judged up to here, and counts as unjudged if that much is fine.
const MOST_OPERATIONS: usize = 100_000;
const BASE_STEPS: usize = 2_000_000;
const STEPS_PER_OPERATION: usize = 1_000;

#[derive(Default)]
pub(crate) struct Recorder {
    keys: BTreeMap<String, Key>,
    /// Unanswered requests, each with its key and its place among that key's calls.
    open: BTreeMap<RequestId, (String, usize)>,
    load_keys: KeyFilter,
}

#[derive(Default)]
struct Key {
    values: Values,
    calls: Vec<Call>,
    /// The time of each question and answer. Their order here settles ties.
    times: Vec<Duration>,
    /// Something went unrecorded, so nothing after it can be judged.
    closed: bool,
}

struct Call {
    id: RequestId,
    operation: Operation,
    /// Who answered. With no answer it may have reached any cluster.
    cluster: Option<ClusterId>,
    refused: bool,
}

impl Recorder {
    pub fn observe(&mut self, event: &Event) {
        match &event.kind {
            EventKind::Asked { id, request, purpose, .. } => {
                self.ask(*id, request, *purpose, event.at);
            }
            EventKind::Answered { id, answer } => {
                if let Some((name, place)) = self.open.remove(id)
                    && let Some(key) = self.keys.get_mut(&name).filter(|key| !key.closed)
                {
                    key.answer(place, answer, event.at);
                }
            }
            _ => {}
        }
    }

    fn ask(&mut self, id: RequestId, request: &Request, purpose: Purpose, at: Duration) {
        let (name, expected, value) = match request {
            Request::Put { key, value } | Request::ApiPut { key, value, .. } => {
                (key, None, Some(value))
            }
            Request::CompareAndSwap { key, expected, value } => (key, Some(expected), Some(value)),
            Request::Get { key, stale: false } => (key, None, None),
            _ => return,
        };
        if !self.keys.contains_key(name) {
            // Load and probes have keys of their own, and no end: recording them would cost memory
            // for as long as the run lasts.
            if matches!(purpose, Purpose::Background | Purpose::Probe | Purpose::Client) {
                value.inspect(|_| self.load_keys.insert(name));
                return;
            }
            let closed = self.load_keys.may_hold(name);
            self.keys.insert(name.clone(), Key { closed, ..Key::default() });
        }
        let Some(key) = self.keys.get_mut(name) else { return };
        key.closed |= key.calls.len() >= MOST_OPERATIONS;
        if key.closed {
            return;
        }
        let to = value.map(|value| key.values.number(Some(value)));
        let effect = match (expected, to) {
            (Some(from), Some(to)) => Effect::Swap { from: key.values.number(from.as_deref()), to },
            (None, Some(to)) => Effect::Write(to),
            (_, None) => Effect::Read(EMPTY),
        };
        self.open.insert(id, (name.clone(), key.calls.len()));
        let operation = Operation { effect, asked: key.times.len(), answered: None };
        key.calls.push(Call { id, operation, cluster: None, refused: false });
        key.times.push(at);
    }

    pub fn judge(self) -> Judgement {
        let mut culprits = Vec::new();
        let mut unjudged_keys = 0;
        for (name, key) in &self.keys {
            let clusters: BTreeSet<_> = key.calls.iter().filter_map(|call| call.cluster).collect();
            let mut unjudged = key.closed;
            for cluster in clusters {
                match key.rule(cluster) {
                    Ruling::Linearizable => {}
                    Ruling::OutOfSteps => unjudged = true,
                    Ruling::Broken { effect, answered } => {
                        let (name, what) = (name.escape_debug(), key.values.describe(effect));
                        let description =
                            format!("no order of the requests on `{name}` explains {what}");
                        culprits.push(Culprit {
                            description,
                            at: Some(key.times[answered]),
                            requests: key.contradiction(answered),
                            line: None,
                        });
                    }
                }
            }
            unjudged_keys += usize::from(unjudged);
        }
        let verdict = match culprits.into_iter().min_by_key(|culprit| culprit.at) {
            Some(culprit) => Verdict::NotLinearizable(culprit),
            None if unjudged_keys > 0 => Verdict::Unknown,
            None => Verdict::Linearizable,
        };
        let operations = self.keys.values().map(|key| key.calls.len()).sum();
        Judgement { verdict, operations, keys: self.keys.len(), unjudged_keys }
    }
}

impl Key {
    fn answer(&mut self, place: usize, answer: &Answer, at: Duration) {
        let call = &mut self.calls[place];
        let (cluster, effect) = match (answer, call.operation.effect) {
            (Answer::Read { cluster, value }, Effect::Read(_)) => {
                (cluster, Effect::Read(self.values.number(value.as_deref())))
            }
            (Answer::Written { cluster, changed: false, .. }, Effect::Swap { from, .. }) => {
                (cluster, Effect::Mismatch(from))
            }
            (Answer::Written { cluster, .. }, effect) if effect.writes().is_some() => {
                (cluster, effect)
            }
            _ => return call.refused = matches!(answer, Answer::Refused(_)),
        };
        call.cluster = Some(*cluster);
        call.operation = Operation { effect, answered: Some(self.times.len()), ..call.operation };
        self.times.push(at);
    }

    /// The request that got this answer, the write of the value that it found, and what was last
    /// acknowledged before it was sent: the last write, and any later read of another value.
    fn contradiction(&self, answered: usize) -> Vec<RequestId> {
        let calls = || self.calls.iter().filter(|call| !call.refused);
        let Some(culprit) = calls().find(|call| call.operation.answered == Some(answered)) else {
            return Vec::new();
        };
        let Operation { effect, asked, .. } = culprit.operation;
        let found = effect.requires();
        let source = calls().rfind(|Call { operation, .. }| {
            operation.asked < answered && found.is_some() && operation.effect.writes() == found
        });
        let last_before = |wanted: &dyn Fn(Effect) -> bool| {
            let over = |call: &&Call| call.operation.answered.is_some_and(|at| at < asked);
            let before = calls().filter(over).filter(|call| call.cluster == culprit.cluster);
            before
                .filter(|call| wanted(call.operation.effect))
                .max_by_key(|it| it.operation.answered)
        };
        let write = last_before(&|it| it.writes().is_some());
        let read = last_before(&|it| matches!(it, Effect::Read(value) if Some(value) != found))
            .filter(|read| read.operation.answered > write.and_then(|it| it.operation.answered));
        let others =
            BTreeSet::from_iter([source, write, read].into_iter().flatten().map(|it| it.id));
        [culprit.id].into_iter().chain(others.into_iter().filter(|id| *id != culprit.id)).collect()
    }

    fn rule(&self, cluster: ClusterId) -> Ruling {
        let concerns =
            |call: &&Call| !call.refused && call.cluster.is_none_or(|own| own == cluster);
        let operations: Vec<_> =
            self.calls.iter().filter(concerns).map(|call| call.operation).collect();
        let start = if cluster == ClusterId::default() { Start::Empty } else { Start::Unknown };
        register::rule(&operations, start, BASE_STEPS + STEPS_PER_OPERATION * operations.len())
    }
}

/// A set of keys in fixed space. A false "yes" only leaves a key unjudged.
#[derive(Default)]
struct KeyFilter(Vec<u64>);

impl KeyFilter {
    const WORDS: usize = 1 << 13;

    fn insert(&mut self, key: &str) {
        let (word, bits) = Self::place(key);
        self.0.resize(Self::WORDS, 0);
        self.0[word] |= bits;
    }

    fn may_hold(&self, key: &str) -> bool {
        let (word, bits) = Self::place(key);
        self.0.get(word).is_some_and(|word| word & bits == bits)
    }

    fn place(key: &str) -> (usize, u64) {
        let hash = FxBuildHasher.hash_one(key);
        ((hash >> 12) as usize % Self::WORDS, 1 << (hash % 64) | 1 << (hash / 64 % 64))
    }
}

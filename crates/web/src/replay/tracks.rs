//! Folds a run's events into tracks that a page can look any moment up in.

use std::collections::BTreeMap;

use quorumlab_judge::Outcome;
use quorumlab_model::change::Change;
use quorumlab_model::event::EventKind;
use quorumlab_model::request::Request;
use quorumlab_model::scenario::{Action, Step};
use quorumlab_model::{Name, Plan};
use serde::Serialize;

use super::clock::{Period, Time};
use super::log::Settled;
use super::member_track::MemberTrack;
use super::messages::Messages;
use crate::layout::Layout;

#[derive(Serialize)]
pub struct Tracks {
    members: Vec<MemberTrack>,
    /// Packets from one member to another are dropped.
    cuts: Vec<(usize, usize, Period)>,
    /// A link, or a domain that it needs, has failed.
    failed_links: Vec<(usize, Period)>,
    messages: Messages,
}

impl Tracks {
    pub fn new(plan: &Plan, outcome: &Outcome, layout: &Layout) -> Self {
        let time = |at| Time::since(outcome.script_start, at);
        let numbers: BTreeMap<_, _> = layout.members.iter().map(|it| &it.name).zip(0..).collect();
        let number = |name: &Name| numbers.get(name).copied();
        let mut members: Vec<_> =
            layout.members.iter().map(|it| MemberTrack::new(&it.name)).collect();
        let (mut settled, mut writes) = (Settled::new(), BTreeMap::new());
        let (mut cuts, mut failures) = (Periods::default(), Periods::default());
        let mut messages = Messages::default();

        for event in &outcome.events {
            let now = time(event.at);
            match &event.kind {
                EventKind::Message { from, to, label, arrives } if now > Time(0) => {
                    if let Some((from, to)) = number(from).zip(number(to)) {
                        messages.add(now, from * members.len() + to, *label, arrives.map(time));
                    }
                }
                EventKind::Member { node, report } => {
                    let Some(member) = number(node) else { continue };
                    members[member].reported(now, report, &mut settled);
                }
                EventKind::Changed(Change::Route { from, to, path }) => {
                    let Some(pair) = number(from).zip(number(to)) else { continue };
                    cuts.set(pair, path.is_none(), now);
                }
                EventKind::Changed(
                    change @ (Change::PowerOff(node)
                    | Change::PowerOn(node)
                    | Change::Freeze(node)
                    | Change::Thaw(node)
                    | Change::Disk { node, .. }),
                ) => number(node).into_iter().for_each(|it| members[it].changed(now, change)),
                EventKind::Asked { id, via, request, .. } if is_write(request) => {
                    let Some(member) = number(via).filter(|_| event.at >= outcome.script_start)
                    else {
                        continue;
                    };
                    writes.insert(id, (member, members[member].asked_to_write(now)));
                }
                EventKind::Answered { id, answer } => {
                    let Some((member, write)) = writes.remove(id) else { continue };
                    members[member].answered(now, write, answer);
                }
                EventKind::Step { index } => {
                    if let Step::Act(action) | Step::Try(action) =
                        &plan.scenario.steps[*index].value
                        && let Action::Fail(name) | Action::Repair(name) = action
                    {
                        failures.set(name, matches!(action, Action::Fail(_)), now);
                    }
                }
                _ => {}
            }
        }

        let mut failed_links = Vec::new();
        for (name, period) in failures.finish() {
            let domains = plan.topology.failing_with(name);
            let hit = layout.links.iter().enumerate().filter(|(_, link)| {
                link.name == *name || link.domains.iter().any(|it| domains.contains(it))
            });
            failed_links.extend(hit.map(|(link, _)| (link, period)));
        }
        let cuts = cuts.finish().map(|((from, to), period)| (from, to, period)).collect();
        Self { members, cuts, failed_links, messages }
    }
}

fn is_write(request: &Request) -> bool {
    matches!(request, Request::Put { .. } | Request::CompareAndSwap { .. })
}

/// When each of some things was so.
struct Periods<K> {
    open: BTreeMap<K, Time>,
    closed: Vec<(K, Period)>,
}

impl<K> Default for Periods<K> {
    fn default() -> Self {
        Self { open: BTreeMap::new(), closed: Vec::new() }
    }
}

impl<K: Ord> Periods<K> {
    fn set(&mut self, key: K, is_so: bool, now: Time) {
        if is_so {
            self.open.entry(key).or_insert(now);
        } else if let Some(since) = self.open.remove(&key) {
            self.closed.push((key, Period(since, Some(now))));
        }
    }

    fn finish(self) -> impl Iterator<Item = (K, Period)> {
        let open = self.open.into_iter().map(|(key, since)| (key, Period(since, None)));
        self.closed.into_iter().chain(open)
    }
}

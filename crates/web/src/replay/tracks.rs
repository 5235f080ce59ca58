//! Folds a run's events into tracks that a page can look any moment up in.

use std::collections::BTreeMap;

use quorumlab_judge::Outcome;
use quorumlab_judge::explain::Explanations;
use quorumlab_judge::outcome::FaultsInForce;
use quorumlab_model::Name;
use quorumlab_model::change::Change;
use quorumlab_model::event::EventKind;
use quorumlab_model::request::Request;
use quorumlab_report::document::millis;
use serde::Serialize;

use super::clock::{Clock, Time, record};
use super::log::Settled;
use super::member_track::MemberTrack;
use super::messages::Messages;
use super::stories::Stories;
use crate::layout::{Layout, percent};

/// A round trip in milliseconds and a loss in percent. `None` drops every packet.
type Path = Option<(f64, f64)>;

#[derive(Serialize)]
pub struct Tracks {
    members: Vec<MemberTrack>,
    /// From each member to each other.
    paths: Vec<Vec<Vec<(Time, Path)>>>,
    faults: Vec<(Time, Faults)>,
    messages: Messages,
}

/// What the script has broken by name, and so what a click can mend.
#[derive(PartialEq, Serialize)]
struct Faults {
    switched_off: Vec<Name>,
    dark_sites: Vec<Name>,
    failed: Vec<Name>,
    down: Vec<Name>,
}

impl Tracks {
    pub fn new(
        outcome: &Outcome,
        layout: &Layout,
        why: &Explanations,
        stories: &mut Stories,
    ) -> Self {
        let clock = Clock::of(outcome);
        let number = |name: &Name| layout.number(name);
        let tracks = layout.members.iter().map(|member| {
            let mut track =
                MemberTrack::new(clock.start(), stories.add(why.members.get(&member.name)));
            for (at, seat) in why.seats.get(&member.name).into_iter().flat_map(|it| it.changes()) {
                record(&mut track.seats, clock.time(*at), *seat);
            }
            track
        });
        let mut members = Vec::from_iter(tracks);
        let mut paths = vec![vec![Vec::new(); members.len()]; members.len()];
        let (mut settled, mut writes) = (Settled::new(), BTreeMap::new());
        let mut messages = Messages::default();

        for event in &outcome.events {
            let now = clock.time(event.at);
            match &event.kind {
                EventKind::Message { from, to, label, arrives } if now > clock.start() => {
                    if let Some((from, to)) = number(from).zip(number(to)) {
                        let arrives = arrives.map(|at| clock.time(at));
                        messages.add(now, from * members.len() + to, *label, arrives);
                    }
                }
                EventKind::Member { node, report } => {
                    let Some(member) = number(node) else { continue };
                    members[member].reported(now, report, &mut settled);
                }
                EventKind::Changed(Change::Install(machine)) => {
                    number(&machine.name)
                        .into_iter()
                        .for_each(|it| members[it].installed = Some(now));
                }
                EventKind::Changed(Change::Route { from, to, path }) => {
                    let Some((from, to)) = number(from).zip(number(to)) else { continue };
                    record(
                        &mut paths[from][to],
                        now,
                        path.map(|it| (millis(it.rtt), percent(it.loss))),
                    );
                }
                EventKind::Changed(
                    change @ (Change::PowerOff(node)
                    | Change::PowerOn(node)
                    | Change::Freeze(node)
                    | Change::Thaw(node)
                    | Change::Disk { node, .. }),
                ) => number(node).into_iter().for_each(|it| members[it].changed(now, change)),
                EventKind::Asked { id, via, request, .. } if is_write(request) => {
                    let Some(member) = number(via).filter(|_| event.at >= clock.first_shown) else {
                        continue;
                    };
                    let story = stories.add(why.requests.get(id));
                    writes.insert(id, (member, members[member].asked_to_write(now, story)));
                }
                EventKind::Answered { id, answer } => {
                    let Some((member, write)) = writes.remove(id) else { continue };
                    members[member].answered(now, write, answer);
                }
                _ => {}
            }
        }

        let mut told = BTreeMap::new();
        for member in &mut members {
            member
                .log
                .tell(|key| *told.entry(key).or_insert_with(|| stories.add(why.entries.get(&key))));
        }
        Self { members, paths, faults: faults(outcome, clock), messages }
    }
}

/// A step changes these at once, however long it then takes.
fn faults(outcome: &Outcome, clock: Clock) -> Vec<(Time, Faults)> {
    let mut track = Vec::new();
    for step in outcome.steps.iter().chain(&outcome.interrupted) {
        let FaultsInForce { switched_off, dark_sites, failed, down, .. } = step.faults.clone();
        record(
            &mut track,
            clock.time(step.started),
            Faults { switched_off, dark_sites, failed, down },
        );
    }
    track
}

fn is_write(request: &Request) -> bool {
    matches!(request, Request::Put { .. } | Request::CompareAndSwap { .. })
}

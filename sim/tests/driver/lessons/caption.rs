//! The stretch of a run for which one caption stands, and what can be asked of it.

use std::collections::BTreeMap;
use std::ops::Range;

use quorumlab_model::change::Change;
use quorumlab_model::event::{Event, EventKind, Report, Role};
use quorumlab_model::kubernetes::{ApiClient, ApiReport};
use quorumlab_model::request::{Answer, Purpose, Request};

/// The places among the events of the caption before it, of itself, and of the one after it.
pub struct Caption<'a> {
    pub events: &'a [Event],
    pub previous: usize,
    pub from: usize,
    pub until: usize,
}

/// The events up to some moment.
pub struct Moment<'a>(&'a [Event]);

pub struct Exchange<'a> {
    pub via: &'a str,
    pub request: &'a Request,
    pub appended_by: Option<&'a str>,
    pub answer: Option<&'a Answer>,
}

fn reports(events: &[Event]) -> impl DoubleEndedIterator<Item = (&str, &Report)> {
    events.iter().filter_map(|event| match &event.kind {
        EventKind::Member { node, report } => Some((&**node, report)),
        _ => None,
    })
}

impl<'a> Caption<'a> {
    pub fn start(&self) -> Moment<'a> {
        Moment(&self.events[..self.from])
    }

    pub fn end(&self) -> Moment<'a> {
        Moment(&self.events[..self.until])
    }

    /// At some moment while it stands.
    pub fn ever(&self, holds: impl Fn(Moment) -> bool) -> bool {
        let is_role = |at: &usize| {
            matches!(self.events[*at].kind, EventKind::Member { report: Report::Role { .. }, .. })
        };
        let after_roles = (self.from..self.until).filter(is_role).map(|at| at + 1);
        after_roles.chain([self.from]).any(|at| holds(Moment(&self.events[..at])))
    }

    /// The part of it before that machine gets its power back.
    pub fn while_down(&self, node: &str) -> Self {
        let is_on = |event: &Event| matches!(&event.kind, EventKind::Changed(Change::PowerOn(it)) if **it == *node);
        let length = self.events[self.from..self.until].iter().position(is_on);
        Self { until: length.map_or(self.until, |length| self.from + length), ..*self }
    }

    pub fn sees(&self, node: &str, wanted: impl Fn(&Report) -> bool) -> bool {
        reports(&self.events[self.from..self.until]).any(|(by, it)| by == node && wanted(it))
    }

    /// Those sent in that stretch, each with its answer if that came before the event `until`.
    fn exchanges(
        &self,
        sent: Range<usize>,
        until: usize,
        only: Option<Purpose>,
    ) -> Vec<Exchange<'a>> {
        let mut all = BTreeMap::new();
        for (at, event) in self.events[..until].iter().enumerate().skip(sent.start) {
            match &event.kind {
                EventKind::Asked { id, via, request, purpose }
                    if at < sent.end && only.is_none_or(|it| it == *purpose) =>
                {
                    all.insert(id, Exchange { via, request, appended_by: None, answer: None });
                }
                EventKind::Proposed { id, node, .. } => {
                    _ = all.entry(id).and_modify(|it| it.appended_by = Some(node))
                }
                EventKind::Answered { id, answer } => {
                    _ = all.entry(id).and_modify(|it| it.answer = Some(answer))
                }
                _ => {}
            }
        }
        all.into_values().collect()
    }

    /// The script's own requests since the caption before, with the answers that they ever got.
    pub fn asked_before(&self) -> Vec<Exchange<'a>> {
        self.exchanges(self.previous..self.from, self.events.len(), Some(Purpose::Step))
    }

    pub fn asks(&self) -> Vec<Exchange<'a>> {
        self.exchanges(self.from..self.until, self.events.len(), Some(Purpose::Step))
    }

    /// The writes through members whose names begin so, answered or not while it stands.
    pub fn writes(&self, via: &str) -> Vec<Exchange<'a>> {
        let mut all = self.exchanges(self.from..self.until, self.until, None);
        all.retain(|it| it.via.starts_with(via) && matches!(it.request, Request::Put { .. }));
        all
    }

    /// Those of one of the API's clients that are sent and answered while it stands.
    pub fn api_writes(&self, wanted: ApiClient) -> Vec<Exchange<'a>> {
        let mut all = self.exchanges(self.from..self.until, self.until, None);
        all.retain(|it| matches!(it.request, Request::ApiPut { client, .. } if *client == wanted));
        all.retain(|it| it.answer.is_some());
        all
    }

    pub fn commits(&self, via: &str) -> bool {
        self.writes(via).iter().any(Exchange::committed)
    }

    pub fn commits_nothing(&self, via: &str) -> bool {
        !self.writes(via).is_empty() && !self.commits(via)
    }
}

impl Exchange<'_> {
    pub fn committed(&self) -> bool {
        matches!(self.answer, Some(Answer::Written { .. }))
    }

    pub fn timed_out(&self) -> bool {
        matches!(self.answer, Some(Answer::Unknown(_)))
    }

    pub fn refused(&self) -> bool {
        matches!(self.answer, Some(Answer::Refused(_)))
    }

    pub fn read(&self, is_local: bool, wanted: &str) -> bool {
        matches!(self.request, Request::Get { stale, .. } if *stale == is_local)
            && matches!(self.answer, Some(Answer::Read { value: Some(it), .. }) if it == wanted)
    }
}

impl<'a> Moment<'a> {
    fn last<T>(&self, node: &str, pick: impl Fn(&'a Report) -> Option<T>) -> Option<T> {
        reports(self.0).rev().filter(|(by, _)| *by == node).find_map(|(_, report)| pick(report))
    }

    /// `None` while it is down.
    pub fn role(&self, node: &str) -> Option<(Role, u64)> {
        let role = |report: &Report| match report {
            Report::Role { role, term, .. } => Some(Some((*role, *term))),
            Report::Down(_) => Some(None),
            _ => None,
        };
        self.last(node, role).flatten()
    }

    pub fn api_reports(&self) -> impl DoubleEndedIterator<Item = &ApiReport> {
        self.0.iter().filter_map(|event| match &event.kind {
            EventKind::Api { report, .. } => Some(report),
            _ => None,
        })
    }

    pub fn server_of(&self, wanted: ApiClient) -> Option<&'static str> {
        let server = self.api_reports().rev().find_map(|report| match report {
            ApiReport::Connected { client, server } if *client == wanted => Some(server),
            _ => None,
        })?;
        ["a1", "a2", "a3"].into_iter().find(|name| **name == **server)
    }

    pub fn is(&self, node: &str, role: Role) -> bool {
        self.role(node).is_some_and(|(it, _)| it == role)
    }

    pub fn leads(&self, node: &str) -> bool {
        self.is(node, Role::Leader)
    }

    pub fn leader_in_a(&self) -> Option<&'static str> {
        ["a1", "a2", "a3"].into_iter().find(|it| self.leads(it))
    }

    /// As this member sees them, with a space between them.
    pub fn voters(&self, node: &str) -> String {
        let voters = |report: &Report| match report {
            Report::Members { voters, .. } => Some(voters.join(" ")),
            _ => None,
        };
        self.last(node, voters).unwrap_or_default()
    }

    pub fn applied(&self, node: &str) -> Option<u64> {
        self.last(node, |report| match report {
            Report::Applied { id, .. } => Some(id.index),
            _ => None,
        })
    }

    pub fn has_started(&self, node: &str) -> bool {
        self.last(node, |report| (*report == Report::Started).then_some(())).is_some()
    }

    fn last_change(&self, pick: impl Fn(&Change) -> Option<bool>) -> bool {
        let mut changes = self.0.iter().rev().filter_map(|event| match &event.kind {
            EventKind::Changed(change) => Some(change),
            _ => None,
        });
        changes.find_map(pick).unwrap_or(false)
    }

    pub fn drops(&self, source: &str, target: &str) -> bool {
        self.last_change(|change| match change {
            Change::Route { from, to, path } if (&**from, &**to) == (source, target) => {
                Some(path.is_none())
            }
            _ => None,
        })
    }

    pub fn is_cut(&self) -> bool {
        self.drops("a1", "b1") && self.drops("b1", "a1")
    }

    /// `nodes` has a space between them.
    pub fn unpowered(&self, nodes: &str) -> bool {
        nodes.split(' ').all(|node| {
            self.last_change(|change| match change {
                Change::PowerOff(it) | Change::PowerOn(it) if **it == *node => {
                    Some(matches!(change, Change::PowerOff(_)))
                }
                _ => None,
            })
        })
    }

    pub fn is_frozen(&self, node: &str) -> bool {
        self.last_change(|change| match change {
            Change::Freeze(it) | Change::Thaw(it) if **it == *node => {
                Some(matches!(change, Change::Freeze(_)))
            }
            _ => None,
        })
    }
}

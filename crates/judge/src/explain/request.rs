//! Why a request waits, and why it got its answer.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::event::{Event, EventKind};
use quorumlab_model::request::{Answer, Purpose, Request, RequestId};
use quorumlab_model::scenario::{Action, Step};
use quorumlab_model::units::format_measured;

use super::contact::{Tense, obstacles, support};
use super::entry::{Entries, Fate};
use super::facts::Facts;
use super::member::{absence, following, majority};
use super::{EntryKey, Track, paragraph, refusal};

#[derive(Default)]
pub struct Requests {
    pub of_steps: BTreeMap<usize, RequestId>,
    /// Those with no answer, and the writes that may still take effect after theirs.
    followed: BTreeMap<RequestId, Followed>,
    unanswered: BTreeSet<RequestId>,
    by_entry: BTreeMap<EntryKey, RequestId>,
    changed: BTreeSet<RequestId>,
}

struct Followed {
    via: Name,
    request: Request,
    sent: Duration,
    /// The last index that its cluster had committed by then.
    committed: Option<u64>,
    entry: Option<EntryKey>,
    answer: Option<(Duration, Answer)>,
}

impl Requests {
    pub fn observe(&mut self, event: &Event, facts: &Facts, entries: &Entries) {
        let id = match &event.kind {
            EventKind::Asked { id, via, request, purpose } => {
                if !facts.members.contains_key(via) {
                    return;
                }
                let is_sender = |step: &usize| {
                    is_sent_by(&facts.seen.plan.scenario.steps[*step].value, request)
                };
                let step = facts.step.filter(|_| *purpose == Purpose::Step).filter(is_sender);
                self.of_steps.extend(step.map(|step| (step, *id)));
                let committed = facts.seen.cluster.committed.get(&facts.cluster_of(via)).copied();
                let (via, request, sent) = (via.clone(), request.clone(), event.at);
                let followed =
                    Followed { via, request, sent, committed, entry: None, answer: None };
                self.followed.insert(*id, followed);
                self.unanswered.insert(*id);
                id
            }
            EventKind::Proposed { id, node, .. } => {
                let Some(followed) = self.followed.get_mut(id) else { return };
                followed.entry = entries.latest_on(node);
                self.by_entry.extend(followed.entry.map(|key| (key, *id)));
                id
            }
            EventKind::Answered { id, answer } => {
                let Some(followed) = self.followed.get_mut(id) else { return };
                followed.answer = Some((event.at, answer.clone()));
                self.unanswered.remove(id);
                id
            }
            _ => return,
        };
        self.changed.insert(*id);
    }

    /// Describes those that changed in this instant with their entries, or every unanswered one.
    pub fn describe(
        &mut self,
        every: bool,
        changed_entries: &BTreeSet<EntryKey>,
        facts: &Facts,
        entries: &Entries,
        tracks: &mut BTreeMap<RequestId, Track<String>>,
    ) {
        let mut changed = std::mem::take(&mut self.changed);
        changed.extend(changed_entries.iter().filter_map(|key| self.by_entry.get(key)));
        if every {
            changed.extend(&self.unanswered);
        }
        // Hundreds of probes may wait on one member for the same reason.
        let mut routes = BTreeMap::new();
        for id in changed {
            let Some(followed) = self.followed.get(&id) else { continue };
            let text = match &followed.answer {
                None if followed.entry.is_none() => {
                    let via = &followed.via;
                    let route = routes
                        .entry(via.clone())
                        .or_insert_with(|| route(facts, via, Tense::Present));
                    paragraph([followed.waits_for(facts).into(), route.clone()])
                }
                None => followed.awaiting_commit(facts, entries),
                Some((at, answer)) => followed.answered(*at, answer, facts, entries),
            };
            tracks.entry(id).or_default().set(facts.seen.now, text);
            let may_go_on = |(_, answer): &(_, Answer)| matches!(answer, Answer::Unknown(_));
            if followed.answer.as_ref().is_some_and(|answer| !may_go_on(answer)) {
                self.followed.remove(&id);
            }
        }
    }
}

/// The driver promotes a learner on its own time, in the midst of any step.
fn is_sent_by(step: &Step, request: &Request) -> bool {
    let promotes =
        matches!(step, Step::Act(Action::Promote { .. }) | Step::Try(Action::Promote { .. }));
    promotes || !matches!(request, Request::Promote { .. })
}

/// How things stand between a member and a majority.
pub fn route(facts: &Facts, via: &Name, tense: Tense) -> String {
    if let Some(absence) = absence(facts, via, tense) {
        return absence;
    }
    let view = &facts.seen.cluster;
    let standing = match view.member(via).and_then(|it| it.follows.as_ref()) {
        _ if view.claim(via).is_some() => {
            format!("{via} {} to lead.", tense.pick("claims", "claimed"))
        }
        Some(leader) if leader != via => {
            let following = following(facts, via, leader, tense);
            if view.claim(leader).is_none() || !obstacles(facts, via, [leader], tense).is_empty() {
                return following;
            }
            let support = support(facts, leader, tense).replacen("It", leader, 1);
            return paragraph([following, support]);
        }
        _ => format!("{via} {} no leader.", tense.pick("knows", "knew")),
    };
    paragraph([standing, support(facts, via, tense)])
}

impl Followed {
    fn is_write(&self) -> bool {
        matches!(self.request, Request::Put { .. } | Request::CompareAndSwap { .. })
    }

    fn waits_for(&self, facts: &Facts) -> &'static str {
        match self.request {
            _ if self.is_write() && facts.seen.capabilities.storage => {
                "No leader has put it in a log yet."
            }
            Request::Get { stale: false, .. } => {
                "It waits for a leader to confirm what is committed."
            }
            _ => "It has no answer yet.",
        }
    }

    fn awaiting_commit(&self, facts: &Facts, entries: &Entries) -> String {
        let Some(entry) = self.entry.map(|key| entries.get(key)) else { return String::new() };
        if !matches!(entry.fate, Fate::Committed(_)) {
            return entry.explain(facts);
        }
        match obstacles(facts, &entry.author, [&self.via], Tense::Present) {
            none if none.is_empty() => "It is committed, and its client has yet to hear so.".into(),
            some => format!("It is committed, but its client has not heard so: {some}."),
        }
    }

    fn answered(&self, at: Duration, answer: &Answer, facts: &Facts, entries: &Entries) -> String {
        let (entry, waited) =
            (self.entry.map(|key| entries.get(key)), format_measured(at - self.sent));
        match answer {
            Answer::Written { .. } => {
                let holders = entry.into_iter().flat_map(|it| it.holders().chain([&it.author]));
                let leader =
                    facts.seen.cluster.member(&self.via).and_then(|it| it.follows.as_ref());
                let involved = Vec::from_iter(holders.chain(leader).chain([&self.via]));
                let once = facts.reliefs.once(self.sent..=at, &involved);
                let majority = entry.and_then(|entry| match entry.fate {
                    Fate::Committed(tally) => {
                        Some(format!("It committed when {}.", entry.majority(tally)))
                    }
                    _ => None,
                });
                paragraph([
                    format!("The answer came {waited} later{once}."),
                    majority.unwrap_or_default(),
                ])
            }
            Answer::Read { .. } => self.read(facts),
            Answer::Done => match self.request {
                Request::Transfer { .. } => (facts.seen.cluster.leader())
                    .map_or(String::new(), |leader| format!("That left {leader} as the leader.")),
                Request::Backup { .. } | Request::Trigger { .. } => String::new(),
                _ => format!(
                    "That made a majority {}.",
                    majority(facts.seen.cluster.membership_around(&self.via))
                ),
            },
            Answer::Refused(error) => refusal::explain(facts, &self.via, &self.request, error),
            Answer::Unknown(_) => {
                let fate = match entry {
                    Some(entry) => match entry.fate {
                        Fate::Committed(tally) => {
                            format!(
                                "The write committed all the same, when {}.",
                                entry.majority(tally)
                            )
                        }
                        _ => entry.explain(facts),
                    },
                    None => route(facts, &self.via, Tense::Past),
                };
                paragraph([format!("The client had no answer after {waited}."), fate])
            }
        }
    }

    fn read(&self, facts: &Facts) -> String {
        let (via, is_local) = (&self.via, matches!(self.request, Request::Get { stale: true, .. }));
        let applied = facts.seen.cluster.member(via).and_then(|it| it.applied);
        let state = match applied.zip(self.committed).filter(|_| facts.seen.capabilities.storage) {
            Some((applied, committed)) if applied < committed => format!(
                "{via} had applied the log only up to entry {applied}, and entry {committed} was \
                 committed before the read was sent."
            ),
            Some(_) => {
                format!("{via} had applied all that was committed before the read was sent.")
            }
            None => String::new(),
        };
        paragraph([if is_local { "A local read asks no other member." } else { "" }.into(), state])
    }
}

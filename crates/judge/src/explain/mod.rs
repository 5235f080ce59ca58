//! Says why, at any moment of a recorded run, in sentences that are made from its events.
//!
//! A sentence states only what the events up to its moment show. It names what stands in the way,
//! such as a cut or a dead voter, and predicts nothing.

mod api;
mod contact;
mod entry;
mod facts;
mod member;
mod probes;
mod refusal;
mod relief;
mod request;
mod track;

use std::collections::BTreeMap;
use std::time::Duration;

use quorumlab_model::change::Seat;
use quorumlab_model::event::LogId;
use quorumlab_model::request::RequestId;
use quorumlab_model::{Name, Plan};

use self::entry::Entries;
use self::facts::Facts;
use self::request::Requests;
pub use self::track::Track;
use crate::Outcome;

/// An entry's id and digest. After `force-new-cluster` the id alone does not tell entries apart.
pub type EntryKey = (LogId, u64);

/// Times are the engine's, as in the run's events.
#[derive(Default)]
pub struct Explanations {
    /// Who leads, and whether anything can commit.
    pub cluster: Track<String>,
    /// Who the voters are, and how many make a majority.
    pub membership: Track<String>,
    /// Each machine that has run a member or been listed as one.
    pub members: BTreeMap<Name, Track<String>>,
    /// Its place in the membership of its cluster's latest leader.
    pub seats: BTreeMap<Name, Track<Option<Seat>>>,
    pub entries: BTreeMap<EntryKey, Track<String>>,
    /// Those sent to members. A text is empty where there is nothing to add to an answer.
    pub requests: BTreeMap<RequestId, Track<String>>,
    /// The last request that each step sent, by the step's place in the script.
    pub step_requests: BTreeMap<usize, RequestId>,
    /// For a line such as `writes fail`: when its probes began to commit after all, and why.
    pub late_probes: BTreeMap<usize, (Duration, String)>,
}

impl Explanations {
    pub fn of(plan: &Plan, recorded: &Outcome) -> Self {
        let mut facts = Facts::new(plan, recorded);
        let (mut entries, mut requests) = (Entries::default(), Requests::default());
        let mut all = Self::default();
        for instant in recorded.events.chunk_by(|one, next| one.at == next.at) {
            let mut has_changed = false;
            for event in instant {
                has_changed |= facts.observe(event);
                entries.observe(event, &facts);
                requests.observe(event, &facts, &entries);
            }
            if has_changed {
                all.describe_members(&facts);
            }
            let told = entries.describe(has_changed, &facts, &mut all.entries);
            requests.describe(has_changed, &told, &facts, &entries, &mut all.requests);
        }
        all.step_requests = requests.of_steps;
        all.late_probes = probes::late(plan, recorded, &facts.reliefs);
        all
    }

    /// What there is to say about a request at that time, if anything.
    pub fn request(&self, id: RequestId, at: Duration) -> Option<&str> {
        self.requests.get(&id)?.at(at).map(String::as_str).filter(|text| !text.is_empty())
    }

    /// The same, for the last request of the step at this place in the script.
    pub fn step(&self, index: usize, at: Duration) -> Option<&str> {
        self.request(*self.step_requests.get(&index)?, at)
    }

    fn describe_members(&mut self, facts: &Facts) {
        let now = facts.seen.now;
        self.cluster.set(now, paragraph([member::leadership(facts), api::clients(facts)]));
        self.membership.set(now, member::membership(facts));
        for name in facts.members.keys() {
            let seat = facts.seat(name);
            if facts.has_run(name) || seat.is_some() || self.seats.contains_key(name) {
                self.seats.entry(name.clone()).or_default().set(now, seat);
                self.members
                    .entry(name.clone())
                    .or_default()
                    .set(now, member::explain(facts, name));
            }
        }
    }
}

/// Sentences with a space between them. The empty ones are left out.
fn paragraph<const N: usize>(sentences: [String; N]) -> String {
    Vec::from_iter(sentences.into_iter().filter(|it| !it.is_empty())).join(" ")
}

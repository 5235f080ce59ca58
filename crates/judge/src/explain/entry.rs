//! Why an entry is committed, or is not.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::event::{ClusterId, Event, EventKind, LogId, Report};

use super::contact::{Tally, Tense, obstacles};
use super::facts::{Condition, Facts};
use super::{EntryKey, Track, paragraph};
use crate::words::joined;

const FOUNDING: &str = "This entry names the first members. They began with it on their disks.";

#[derive(Default)]
pub struct Entries {
    all: BTreeMap<EntryKey, Entry>,
    /// Those that are not committed, and that some member still holds.
    open: BTreeSet<EntryKey>,
    changed: BTreeSet<EntryKey>,
    /// Those that were on a disk before any leader could append them.
    founding: BTreeSet<EntryKey>,
    /// What each member appended last.
    latest: BTreeMap<Name, EntryKey>,
}

pub struct Entry {
    /// The leader that first appended it.
    pub author: Name,
    cluster: ClusterId,
    /// Each member that holds it, and whether on disk. They stay as they were at its commit.
    holders: BTreeMap<Name, bool>,
    pub fate: Fate,
    /// The member that dropped it last, and when.
    dropped: Option<(Name, Duration)>,
}

#[derive(Clone, Copy)]
pub enum Fate {
    Undecided,
    Committed(Tally),
    /// An entry of this term was committed at its index.
    Replaced(u64),
}

impl Entries {
    pub fn get(&self, key: EntryKey) -> &Entry {
        &self.all[&key]
    }

    pub fn latest_on(&self, node: &Name) -> Option<EntryKey> {
        self.latest.get(node).copied()
    }

    pub fn observe(&mut self, event: &Event, facts: &Facts) {
        let EventKind::Member { node, report } = &event.kind else { return };
        if let Report::Recovered { log, .. } = report {
            let keys = log.iter().map(|entry| (entry.id, entry.digest));
            let founding = Vec::from_iter(keys.filter(|key| !self.all.contains_key(key)));
            self.changed.extend(&founding);
            self.founding.extend(founding);
        }
        match report {
            Report::Appended(entry) if self.founding.contains(&(entry.id, entry.digest)) => {}
            Report::Appended(entry) => {
                let key = (entry.id, entry.digest);
                let entry = self.all.entry(key).or_insert_with(|| Entry {
                    author: node.clone(),
                    cluster: facts.cluster_of(node),
                    holders: BTreeMap::new(),
                    fate: Fate::Undecided,
                    dropped: None,
                });
                if !matches!(entry.fate, Fate::Committed(_)) {
                    entry.holders.insert(node.clone(), false);
                    self.open.insert(key);
                    self.changed.insert(key);
                }
                self.latest.insert(node.clone(), key);
            }
            Report::Committed { upto, .. } => self.commit(node, *upto, facts),
            Report::Flushed(_)
            | Report::Truncated { .. }
            | Report::Purged(_)
            | Report::Recovered { .. }
            | Report::SnapshotInstalled { .. }
            | Report::Erased => self.recount(node, facts),
            _ => {}
        }
    }

    fn recount(&mut self, node: &Name, facts: &Facts) {
        let Some(log) = facts.members.get(node).map(|member| &member.log) else { return };
        self.open.retain(|&key @ (id, _)| {
            let entry = self.all.get_mut(&key).expect("an open entry is known");
            let Some(&was_durable) = entry.holders.get(node) else { return true };
            if !log.log.holds(id) {
                entry.holders.remove(node);
                entry.dropped = Some((node.clone(), facts.seen.now));
            } else if !was_durable && log.last_flushed().is_some_and(|it| it.index >= id.index) {
                entry.holders.insert(node.clone(), true);
            } else {
                return true;
            }
            self.changed.insert(key);
            !entry.holders.is_empty()
        });
    }

    fn commit(&mut self, node: &Name, upto: LogId, facts: &Facts) {
        let log = facts.members.get(node).map(|member| &member.log.log);
        let Some(log) = log.filter(|log| log.holds(upto)) else { return };
        let cluster = facts.cluster_of(node);
        self.open.retain(|&key @ (id, _)| {
            let Some(there) = log.id_at(id.index).filter(|_| id.index <= upto.index) else {
                return true;
            };
            let entry = self.all.get_mut(&key).expect("an open entry is known");
            if there == id && entry.holders.contains_key(node) {
                let has_it = |voter: &Name| entry.holders.get(voter) == Some(&true);
                let membership = facts.own_membership(node);
                entry.fate = Fate::Committed(Tally::of(membership, has_it));
                entry
                    .holders
                    .retain(|name, is_durable| *is_durable && membership.voters.contains(name));
                self.changed.insert(key);
                return false;
            }
            if there != id && entry.cluster == cluster && matches!(entry.fate, Fate::Undecided) {
                entry.fate = Fate::Replaced(there.term);
                self.changed.insert(key);
            }
            true
        });
    }

    /// Describes those that changed in this instant, or every open one, and returns them.
    pub fn describe(
        &mut self,
        every: bool,
        facts: &Facts,
        tracks: &mut BTreeMap<EntryKey, Track<String>>,
    ) -> BTreeSet<EntryKey> {
        let mut changed = std::mem::take(&mut self.changed);
        if every {
            changed.extend(&self.open);
        }
        for key in &changed {
            let text = self.all.get(key).map_or(FOUNDING.into(), |entry| entry.explain(facts));
            tracks.entry(*key).or_default().set(facts.seen.now, text);
        }
        changed
    }
}

impl Entry {
    pub fn holders(&self) -> impl Iterator<Item = &Name> {
        self.holders.keys()
    }

    /// `a1 and b1, 2 of 3 voters, had it on disk`
    pub fn majority(&self, tally: Tally) -> String {
        format!("{}, {}, had it on disk", joined(self.holders()), tally.words())
    }

    pub fn explain(&self, facts: &Facts) -> String {
        let holders = joined(self.holders());
        let hold = if self.holders.len() == 1 { "holds" } else { "hold" };
        match (self.fate, self.dropped.as_ref().filter(|_| self.holders.is_empty())) {
            (Fate::Committed(tally), _) => {
                format!("This entry was committed when {}.", self.majority(tally))
            }
            (Fate::Replaced(term), Some((last, at))) => format!(
                "This entry was never committed: one of term {term} was committed at its index. \
                 {last} dropped the last copy at {}.",
                facts.moment(*at)
            ),
            // A copy may still be on its way to another member.
            (Fate::Undecided, Some((last, at))) => format!(
                "This entry has not committed, and no member holds it now: {last} dropped its copy \
                 at {}.",
                facts.moment(*at)
            ),
            (Fate::Replaced(term), None) => format!(
                "{holders} still {hold} this entry, but it can never commit: one of term {term} is \
                 committed at its index."
            ),
            (Fate::Undecided, None) => {
                self.undecided(facts, format!("{holders} {hold} this entry"))
            }
        }
    }

    fn undecided(&self, facts: &Facts, held: String) -> String {
        let membership = facts.own_membership(&self.author);
        let tally = Tally::of(membership, |voter| self.holders.get(voter) == Some(&true));
        let has = if tally.agreeing > 1 { "have" } else { "has" };
        let count = if tally.agreeing == 0 { "no voter".into() } else { tally.words() };
        let standing = match tally.is_majority() {
            true => {
                format!("{held}. {count} {has} it on disk, but no leader has counted them yet.")
            }
            false => {
                format!("{held}, but {count} {has} it on disk, and it needs {}.", tally.needed())
            }
        };
        let awaited =
            |voter: &&Name| tally.is_majority() || self.holders.get(*voter) != Some(&true);
        let author = &self.author;
        let reason = match facts.condition(author) {
            Condition::Running => {
                obstacles(facts, author, membership.voters.iter().filter(awaited), Tense::Present)
            }
            _ => obstacles(facts, author, [author], Tense::Present),
        };
        let reason = if reason.is_empty() { reason } else { format!("Meanwhile {reason}.") };
        paragraph([standing, reason])
    }
}

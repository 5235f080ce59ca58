//! Every entry that one member ever held, and what became of it.

use std::collections::{BTreeMap, BTreeSet};

use quorumlab_judge::explain::EntryKey;
use quorumlab_model::event::{self, Report};
use serde::{Serialize, Serializer};

use super::clock::Time;
use super::stories::StoryId;

/// Each entry that any member has known to be committed, with its digest.
pub type Settled = BTreeSet<EntryKey>;

#[derive(Default, Serialize)]
pub struct Log {
    entries: Vec<Entry>,
    /// The last index covered by a snapshot that it was given; `None` once its disk is erased.
    snapshots: Vec<(Time, Option<u64>)>,
    /// From an index to the place in `entries` of what it holds there now.
    #[serde(skip)]
    held: BTreeMap<u64, usize>,
}

struct Entry {
    identity: EntryKey,
    is_membership: bool,
    appended: Time,
    committed: Option<Time>,
    gone: Option<Time>,
    story: StoryId,
}

/// As an array, since a long run has tens of thousands.
impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { identity: (id, _), is_membership, appended, committed, gone, story } = self;
        (id.index, id.term, appended, committed, gone, u8::from(*is_membership), story)
            .serialize(serializer)
    }
}

impl Log {
    pub fn observe(&mut self, now: Time, report: &Report, settled: &mut Settled) {
        match report {
            Report::Appended(entry) => self.append(now, entry),
            Report::Truncated { from } => self.drop_from(now, *from),
            Report::Committed { upto, .. } => {
                for place in self.held.range(..=upto.index).rev().map(|(_, place)| *place) {
                    let entry = &mut self.entries[place];
                    if entry.committed.is_some() {
                        break;
                    }
                    entry.committed = Some(now);
                    settled.insert(entry.identity);
                }
            }
            Report::SnapshotInstalled { base, .. } => self.cover(now, base.id.index, settled),
            Report::Erased => {
                self.drop_from(now, 0);
                self.snapshots.push((now, None));
            }
            Report::Recovered { base, log, .. } => {
                let after_base = base.as_ref().map_or(0, |base| base.id.index + 1);
                let differs = |entry: &&event::Entry| {
                    let held = self.held.get(&entry.id.index).map(|it| self.entries[*it].identity);
                    held != Some((entry.id, entry.digest))
                };
                let after_log = log.last().map_or(0, |entry| entry.id.index + 1).max(after_base);
                let from = log.iter().find(differs).map_or(after_log, |entry| entry.id.index);
                self.drop_from(now, from);
                if let Some(base) = base {
                    self.cover(now, base.id.index, settled);
                }
                log.iter().filter(|it| it.id.index >= from).for_each(|it| self.append(now, it));
            }
            _ => {}
        }
    }

    pub fn tell(&mut self, mut story_of: impl FnMut(EntryKey) -> StoryId) {
        self.entries.iter_mut().for_each(|entry| entry.story = story_of(entry.identity));
    }

    fn append(&mut self, now: Time, entry: &event::Entry) {
        self.drop_from(now, entry.id.index);
        self.held.insert(entry.id.index, self.entries.len());
        self.entries.push(Entry {
            identity: (entry.id, entry.digest),
            is_membership: entry.voters.is_some(),
            appended: now,
            committed: None,
            gone: None,
            story: 0,
        });
    }

    fn drop_from(&mut self, now: Time, index: u64) {
        for place in self.held.split_off(&index).into_values() {
            self.entries[place].gone = Some(now);
        }
    }

    /// A snapshot confirms the entries that were committed elsewhere, and replaces the others.
    fn cover(&mut self, now: Time, upto: u64, settled: &Settled) {
        self.snapshots.push((now, Some(upto)));
        self.held.retain(|index, place| {
            let entry = &mut self.entries[*place];
            if *index <= upto && entry.committed.is_none() {
                let known = settled.contains(&entry.identity);
                *(if known { &mut entry.committed } else { &mut entry.gone }) = Some(now);
            }
            entry.gone.is_none()
        });
    }
}

#[cfg(test)]
mod tests {
    use quorumlab_model::event::{Base, ClusterId, LogId};
    use serde_json::{Value, json};

    use super::*;

    fn entry(term: u64, index: u64) -> event::Entry {
        event::Entry { id: LogId::new(term, index), digest: term, voters: None, joint: Vec::new() }
    }

    /// The reports come 1 ms apart, after entries 0 and 1 of term 1 were appended at 0.
    fn entries_after(reports: &[Report], mut settled: Settled) -> Value {
        let mut log = Log::default();
        (0..2).for_each(|index| log.append(Time(0), &entry(1, index)));
        for (report, tenths) in reports.iter().zip((10..).step_by(10)) {
            log.observe(Time(tenths), report, &mut settled);
        }
        json!(log.entries)
    }

    #[test]
    fn a_truncated_entry_is_gone_and_its_replacement_commits() {
        let reports = [
            Report::Truncated { from: 1 },
            Report::Appended(entry(2, 1)),
            Report::Committed { upto: entry(2, 1).id, term: 2 },
        ];
        assert_eq!(
            entries_after(&reports, Settled::new()),
            json!([
                [0, 1, 0.0, 3.0, null, 0, 0],
                [1, 1, 0.0, null, 1.0, 0, 0],
                [1, 2, 2.0, 3.0, null, 0, 0]
            ])
        );
    }

    #[test]
    fn a_power_cut_takes_what_the_disk_does_not_give_back() {
        let log = vec![entry(1, 0)];
        let recovered = Report::Recovered { cluster: ClusterId(0), vote: None, base: None, log };
        assert_eq!(
            entries_after(&[recovered], Settled::new()),
            json!([[0, 1, 0.0, null, null, 0, 0], [1, 1, 0.0, null, 1.0, 0, 0]])
        );
    }

    #[test]
    fn a_snapshot_confirms_only_what_was_committed_elsewhere() {
        let base = Base { id: entry(2, 9).id, voters: Vec::new(), joint: Vec::new() };
        let installed = Report::SnapshotInstalled { base, state: None };
        assert_eq!(
            entries_after(&[installed], [(entry(1, 0).id, 1)].into()),
            json!([[0, 1, 0.0, 1.0, null, 0, 0], [1, 1, 0.0, null, 1.0, 0, 0]])
        );
    }
}

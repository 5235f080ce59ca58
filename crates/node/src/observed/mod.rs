//! Wrappers that report what openraft does to any application's stores. They also let the
//! stores outlive one `Raft`, since a leader steps down by starting another.

mod faults;
mod log;
mod machine;
mod proposals;

use std::collections::BTreeMap;
use std::sync::Arc;

use openraft::Membership;
use openraft::entry::RaftEntry;
use openraft::type_config::alias::{EntryOf, LogIdOf, SnapshotMetaOf, StoredMembershipOf, VoteOf};
use openraft::vote::{RaftLeaderId, RaftVote};
use quorumlab_model::Name;
use quorumlab_model::event::{Base, Entry, LogId, Report, Standing, StorageTask, Subject, Vote};

pub(crate) use faults::StorageFaults;
pub(crate) use log::ObservedLog;
pub(crate) use machine::{ObservedMachine, SharedMachine};
use proposals::Proposals;

use crate::codec::unordered_digest;
use crate::{CommittedId, Environment, MemberId, Profile, Scrutiny, Types};

/// Puts openraft's types into the words of a [`Report`].
#[derive(Clone)]
pub(crate) struct Reporter<C: Types> {
    pub environment: Arc<dyn Environment<C>>,
    pub scrutiny: Scrutiny,
    pub digest: fn(&EntryOf<C>) -> u64,
}

impl<C: Types> Reporter<C> {
    pub fn new(environment: Arc<dyn Environment<C>>, profile: &Profile<C>) -> Self {
        Self { environment, scrutiny: profile.scrutiny, digest: profile.digest() }
    }

    pub fn began(&self, task: StorageTask) {
        if self.scrutiny >= Scrutiny::Tasks {
            self.report(Report::Began(task));
        }
    }

    pub fn stands(&self, of: Subject, applied: Option<LogIdOf<C>>, stored: &StoredMembershipOf<C>) {
        if self.scrutiny >= Scrutiny::Standing {
            // The hash takes no heed of order, so the sets of a joint configuration are numbered.
            let membership = stored.membership();
            let sets = BTreeMap::from_iter(membership.get_joint_config().iter().enumerate());
            self.report(Report::Stands(Standing {
                of,
                applied: applied.map(|id| self.log_id(&id)),
                membership: stored.log_id().map(|id| self.log_id(&id)),
                voters: self.names(stored.voter_ids()),
                digest: unordered_digest(&(sets, BTreeMap::from_iter(membership.nodes()))),
            }));
        }
    }

    pub fn report(&self, report: Report) {
        self.environment.report(report);
    }

    pub fn log_id(&self, id: &LogIdOf<C>) -> LogId {
        LogId { term: id.leader_id.term(), node_id: id.leader_id.node_id(), index: id.index }
    }

    pub fn names(&self, ids: impl Iterator<Item = MemberId>) -> Vec<Name> {
        let mut names: Vec<Name> = ids.map(|id| self.environment.name_of(id)).collect();
        names.sort();
        names
    }

    pub fn entry(&self, entry: &C::Entry) -> Entry {
        let membership = entry.get_membership();
        Entry {
            id: self.log_id(&entry.log_id()),
            digest: (self.digest)(entry),
            voters: membership.as_ref().map(|membership| self.names(membership.voter_ids())),
            joint: membership.map_or(Vec::new(), |membership| self.joint(&membership)),
        }
    }

    pub fn joint(&self, membership: &Membership<MemberId, C::Node>) -> Vec<Vec<Name>> {
        let sets = membership.get_joint_config();
        sets.iter().filter(|_| sets.len() > 1).map(|set| self.names(set.iter().copied())).collect()
    }

    pub fn vote(&self, vote: &VoteOf<C>) -> Vote {
        let leader = vote.leader_id();
        let candidate = self.environment.name_of(*leader.node_id());
        Vote {
            term: leader.term(),
            node_id: leader.to_committed().node_id(),
            candidate,
            won: vote.is_committed(),
        }
    }

    pub fn base(&self, meta: &SnapshotMetaOf<C>) -> Option<Base> {
        let id = self.log_id(meta.last_log_id.as_ref()?);
        let membership = meta.last_membership.membership();
        Some(Base { id, voters: self.names(membership.voter_ids()), joint: self.joint(membership) })
    }
}

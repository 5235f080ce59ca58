//! Wrappers that report what openraft does to any application's stores. They also let the
//! stores outlive one `Raft`, since a leader steps down by starting another.

mod faults;
mod log;
mod machine;
mod proposals;

use std::sync::Arc;

use openraft::Membership;
use openraft::entry::RaftEntry;
use openraft::type_config::alias::{LogIdOf, SnapshotMetaOf, VoteOf};
use openraft::vote::RaftVote;
use quorumlab_model::Name;
use quorumlab_model::event::{Base, Entry, LogId, Report, Vote};

pub(crate) use faults::StorageFaults;
pub(crate) use log::ObservedLog;
pub(crate) use machine::{ObservedMachine, SharedMachine};
use proposals::Proposals;

use crate::codec::digest;
use crate::{Environment, MemberId, Types};

/// Puts openraft's types into the words of a [`Report`].
#[derive(Clone)]
pub(crate) struct Reporter<C: Types>(pub Arc<dyn Environment<C>>);

impl<C: Types> Reporter<C> {
    pub fn report(&self, report: Report) {
        self.0.report(report);
    }

    pub fn log_id(&self, id: &LogIdOf<C>) -> LogId {
        LogId { term: id.leader_id.term, index: id.index }
    }

    pub fn names(&self, ids: impl Iterator<Item = MemberId>) -> Vec<Name> {
        let mut names: Vec<Name> = ids.map(|id| self.0.name_of(id)).collect();
        names.sort();
        names
    }

    pub fn entry(&self, entry: &C::Entry) -> Entry {
        let membership = entry.get_membership();
        Entry {
            id: self.log_id(&entry.log_id()),
            digest: digest(entry),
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
        let candidate = self.0.name_of(leader.voted_for);
        Vote { term: leader.term, candidate, won: vote.is_committed() }
    }

    pub fn base(&self, meta: &SnapshotMetaOf<C>) -> Option<Base> {
        let id = self.log_id(meta.last_log_id.as_ref()?);
        let membership = meta.last_membership.membership();
        Some(Base { id, voters: self.names(membership.voter_ids()), joint: self.joint(membership) })
    }
}

//! One cluster's members and commits, and the checks that read them.

use std::collections::BTreeMap;

use quorumlab_model::Name;
use quorumlab_model::event::{ClusterId, Report};
use quorumlab_model::request::{Answer, RequestId};

use super::acknowledged_writes::AcknowledgedWrites;
use super::applied_state::AppliedState;
use super::current_reads::CurrentReads;
use super::elected_by_quorum::ElectedByQuorum;
use super::leader_completeness::LeaderCompleteness;
use super::log_matching::LogMatching;
use super::membership_in_effect::MembershipInEffect;
use super::one_leader::OneLeader;
use super::same_entries::SameEntries;
use super::{Check, durable_commit, durable_restart};
use crate::storage::{Commits, Context, StoredLog};

#[derive(Default)]
pub(super) struct ClusterChecks {
    members: BTreeMap<Name, StoredLog>,
    commits: Commits,
    one_leader: OneLeader,
    log_matching: LogMatching,
    leader_completeness: LeaderCompleteness,
    same_entries: SameEntries,
    applied_state: AppliedState,
    acknowledged: AcknowledgedWrites,
    current_reads: CurrentReads,
    elected_by_quorum: ElectedByQuorum,
    membership_in_effect: MembershipInEffect,
}

impl ClusterChecks {
    pub fn founded(kept: u64) -> Self {
        Self { commits: Commits { inherited: Some(kept), ..Commits::default() }, ..Self::default() }
    }

    pub fn context<'a>(&'a self, node: &'a Name) -> Option<Context<'a>> {
        let member = self.members.get(node)?;
        Some(Context { node, member, members: &self.members, commits: &self.commits })
    }

    /// Each check sees how things stood just before the report.
    pub fn observe(&mut self, node: &Name, report: &Report) -> [Check; 9] {
        if !self.members.contains_key(node) {
            self.members.insert(node.clone(), StoredLog::default());
        }
        let member = &self.members[node];
        let context = Context { node, member, members: &self.members, commits: &self.commits };
        let checks = [
            self.one_leader.check(context, report),
            self.log_matching.check(context, report),
            self.leader_completeness.check(context, report),
            self.acknowledged.check(context, report),
            self.same_entries.check(context, report),
            self.applied_state.check(context, report),
            durable_commit::check(context, report),
            durable_restart::check(context, report),
            self.elected_by_quorum.check(context, report),
        ];
        self.membership_in_effect.observe(context, report);
        if let Report::Committed { upto, .. } = report {
            self.commits.add(*upto, &member.log);
        }
        if let Some(member) = self.members.get_mut(node) {
            member.update(report);
        }
        checks
    }

    pub fn states_compared(&self) -> u64 {
        self.same_entries.states_compared
    }

    pub fn ask_read(&mut self, id: RequestId, via: &Name) {
        self.current_reads.ask(id, via, &self.commits);
    }

    /// Every cluster hears of every answer, since one that is no success names none.
    pub fn answer(&mut self, own: ClusterId, id: RequestId, answer: &Answer) -> Check {
        match *answer {
            Answer::Written { cluster, position, .. } if cluster == own => {
                self.acknowledged.add(id, position);
            }
            Answer::Read { cluster, .. } if cluster == own => {
                return self.current_reads.serve(id, &self.members);
            }
            _ => self.current_reads.give_up(id),
        }
        Ok(())
    }

    pub fn end_instant(&mut self) -> Check {
        self.acknowledged.settle(&self.commits).and(self.membership_in_effect.settle(&self.members))
    }
}

//! Readies a follower's log for a snapshot, in the two cases that openraft gets wrong.

use openraft::LogId;
use openraft::raft::AppendEntriesRequest;
use openraft::type_config::alias::{LogIdOf, VoteOf};
use quorumlab_model::settings::Defect;

use super::Member;
use crate::{Service, Types};

/// How a log that ends in a greater id than a snapshot does stands to that snapshot.
#[derive(Clone, Copy)]
enum NewerLog {
    /// It holds the snapshot's last entry, and goes on.
    Holds,
    /// It is shorter, and from this index on has entries of a later term, which are lost.
    LostFrom(u64),
}

impl<A: Service<Types = C>, C: Types> Member<A> {
    /// `None` if openraft stopped meanwhile.
    pub(super) async fn prepare_for_snapshot(
        &self,
        vote: VoteOf<C>,
        last: LogIdOf<C>,
    ) -> Option<()> {
        let guards = |defect| self.rules.guards_against(defect);
        match self.newer_log(last).await {
            // Once it knows that entry to be committed, openraft leaves the snapshot alone.
            Some(NewerLog::Holds) if guards(Defect::SnapshotBehindLog) => {
                self.feign_heartbeat(vote, last, Some(last)).await
            }
            Some(NewerLog::LostFrom(_)) if guards(Defect::SnapshotOverNewerLog) => {
                self.discard_lost_entries(vote, last).await
            }
            _ => Some(()),
        }
    }

    async fn newer_log(&self, last: LogIdOf<C>) -> Option<NewerLog> {
        let raft = self.raft();
        let standing = raft.with_raft_state(move |state| {
            let log = &state.log_ids;
            let end = log.last().filter(|end| **end > last)?.index;
            if end >= last.index {
                return (log.get(last.index) == Some(last)).then_some(NewerLog::Holds);
            }
            let lost = (0..=end).rev().take_while(|index| log.get(*index) > Some(last));
            lost.last().map(NewerLog::LostFrom)
        });
        standing.await.ok()?
    }

    /// openraft truncates only at a conflict, so this shows it one. Appends are turned away from
    /// before the second look, or one could put good entries in the place of the lost ones.
    async fn discard_lost_entries(&self, vote: VoteOf<C>, last: LogIdOf<C>) -> Option<()> {
        self.discarding.update(|count| count + 1);
        let outcome = match self.newer_log(last).await {
            Some(NewerLog::LostFrom(index)) => {
                self.feign_heartbeat(vote, LogId::new(last.leader_id, index), None).await
            }
            _ => Some(()),
        };
        self.discarding.update(|count| count - 1);
        outcome
    }

    async fn feign_heartbeat(
        &self,
        vote: VoteOf<C>,
        previous: LogIdOf<C>,
        leader_commit: Option<LogIdOf<C>>,
    ) -> Option<()> {
        let (prev_log_id, entries) = (Some(previous), Vec::new());
        let heartbeat = AppendEntriesRequest { vote, prev_log_id, entries, leader_commit };
        self.raft().append_entries(heartbeat).await.ok().map(drop)
    }
}

//! Prepares a disk for a member's first start in a cluster, and reads it at every start.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use openraft::entry::RaftEntry;
use openraft::storage::{
    RaftLogReader, RaftLogStorage, RaftLogStorageExt, RaftSnapshotBuilder, RaftStateMachine,
};
use openraft::type_config::alias::{LeaderIdOf, LogIdOf, SnapshotMetaOf, VoteOf};
use openraft::vote::{RaftLeaderId, RaftVote};
use openraft::{LogId, LogIdOptionExt, Membership};
use quorumlab_model::event::{Report, StorageTask};

use crate::codec::{decode_any, encode_any};
use crate::observed::Reporter;
use crate::roster::Roster;
use crate::{CommittedId, Disk, Identity, MemberId, Service, SnapshotBytes, Start, Types};

/// What to do if the disk holds no member of this cluster.
#[derive(Clone, Debug)]
pub enum Boot {
    Found {
        voters: BTreeSet<MemberId>,
        learners: BTreeSet<MemberId>,
    },
    /// Start empty, and wait for a leader to send the log.
    Join,
    Restore {
        backup: Backup,
        voters: BTreeSet<MemberId>,
    },
    /// Keep what is known to be committed, and become the only voter.
    TakeOver,
    /// It has run before, so an empty disk means that it forgot what it promised.
    Resume,
}

/// A snapshot file.
#[derive(Clone, Debug)]
pub struct Backup {
    /// The last log index that it covers.
    pub index: u64,
    meta: Vec<u8>,
    data: Vec<u8>,
}

impl Backup {
    pub(crate) async fn build<C: Types>(
        mut builder: impl RaftSnapshotBuilder<C, SnapshotData: SnapshotBytes>,
    ) -> io::Result<Self> {
        let snapshot = builder.build_snapshot().await?;
        Ok(Self {
            index: snapshot.meta.last_log_id.index().unwrap_or_default(),
            meta: encode_any(&snapshot.meta),
            data: snapshot.snapshot.into_bytes(),
        })
    }
}

pub(crate) struct Booted<A: Service> {
    pub log: A::Log,
    pub machine: A::Machine,
    pub roster: Roster,
    pub term: u64,
}

/// `None` if the disk was wiped. The roster is written last, so a power cut on the way only makes
/// the next start do it all again.
pub(crate) async fn boot<A: Service>(
    service: &A,
    disk: &Disk,
    identity: Identity,
    how: Boot,
    reporter: &Reporter<A::Types>,
) -> io::Result<Option<Booted<A>>> {
    let stored = Roster::load(disk)?;
    let resumes = stored.as_ref().is_some_and(|roster| roster.cluster == identity.cluster);
    let is_new = match how {
        _ if resumes => false,
        Boot::Resume => return Ok(None),
        Boot::TakeOver => stored.is_none(),
        Boot::Found { .. } | Boot::Join | Boot::Restore { .. } => {
            disk.erase();
            true
        }
    };
    if !is_new {
        reporter.began(StorageTask::Reopen);
    }
    let (id, name) = (identity.id, reporter.environment.name_of(identity.id));
    let (mut log, mut machine) =
        service.open(&Start { id, name, disk: disk.clone(), is_new }).await?;
    let roster = match stored {
        Some(roster) if resumes => roster,
        previous => {
            let mut roster = Roster::new(identity.cluster);
            if matches!(how, Boot::TakeOver) {
                roster.taken_from = previous.map(|previous| previous.cluster);
            }
            prepare(service, &mut log, &mut machine, identity.id, how, &mut roster, reporter)
                .await?;
            roster.started.insert(identity.id);
            roster.save(disk);
            roster
        }
    };
    // A process that was killed may have left writes that no fsync has covered.
    disk.sync().await;
    let term = report_recovered::<A>(&mut log, &mut machine, identity, reporter).await?;
    Ok(Some(Booted { log, machine, roster, term }))
}

async fn prepare<A: Service>(
    service: &A,
    log: &mut A::Log,
    machine: &mut A::Machine,
    id: MemberId,
    how: Boot,
    roster: &mut Roster,
    reporter: &Reporter<A::Types>,
) -> io::Result<()> {
    let (after, voters, learners) = match how {
        Boot::Join | Boot::Resume => return Ok(()),
        Boot::Found { voters, learners } => (None, voters, learners),
        Boot::Restore { backup, voters } => {
            let meta: SnapshotMetaOf<A::Types> = decode_any(&backup.meta)?;
            machine.install_snapshot(&meta, SnapshotBytes::from_bytes(backup.data)).await?;
            if let Some(last) = meta.last_log_id {
                log.purge(last).await?;
            }
            (meta.last_log_id, voters, BTreeSet::new())
        }
        Boot::TakeOver => {
            let kept = discard_uncommitted::<A>(log, machine).await?;
            reporter.environment.took_over(kept.index().unwrap_or_default());
            (kept, BTreeSet::from([id]), BTreeSet::new())
        }
    };
    let members: BTreeSet<MemberId> = voters.union(&learners).copied().collect();
    let nodes: BTreeMap<_, _> = members.iter().map(|&id| (id, service.node(id))).collect();
    let membership = Membership::new(vec![voters], nodes).map_err(io::Error::other)?;

    let voted = log.get_log_reader().await.read_vote().await?.map(|vote| vote.leader_id().term());
    let term = voted.max(after.map(|last| last.leader_id.term())).map_or(0, |term| term + 1);
    if term > 0 {
        log.save_vote(&VoteOf::<A::Types>::from_leader_id(
            LeaderIdOf::<A::Types>::new(term, id),
            false,
        ))
        .await?;
    }
    // Every founder writes this entry, so its id names none of them.
    let log_id =
        LogId::new(LeaderIdOf::<A::Types>::new(term, 0).to_committed(), after.next_index());
    roster.adopt(log_id.index, members);
    log.blocking_append([RaftEntry::new_membership(log_id, membership)])
        .await
        // Under `single-threaded`, openraft's errors are not `Send`.
        .map_err(|error| io::Error::other(error.to_string()))
}

async fn discard_uncommitted<A: Service>(
    log: &mut A::Log,
    machine: &mut A::Machine,
) -> io::Result<Option<LogIdOf<A::Types>>> {
    let (applied, _) = machine.applied_state().await?;
    let snapshot = machine.get_current_snapshot().await?.and_then(|s| s.meta.last_log_id);
    let kept = log.read_committed().await?.max(applied).max(snapshot);
    log.truncate_after(kept).await?;
    if let Some(kept) = kept
        && log.get_log_state().await?.last_log_id < Some(kept)
    {
        log.purge(kept).await?;
    }
    Ok(kept)
}

/// Returns the member's term.
async fn report_recovered<A: Service>(
    log: &mut A::Log,
    machine: &mut A::Machine,
    identity: Identity,
    reporter: &Reporter<A::Types>,
) -> io::Result<u64> {
    let mut reader = log.get_log_reader().await;
    let state = log.get_log_state().await?;
    let held = state.last_purged_log_id.next_index()..state.last_log_id.next_index();
    let entries =
        if held.is_empty() { Vec::new() } else { reader.try_get_log_entries(held).await? };
    let vote = reader.read_vote().await?.map(|vote| reporter.vote(&vote));
    let term = vote.as_ref().map_or(0, |vote| vote.term);

    // A state machine may be durable by itself, and ahead of its last snapshot.
    let (last_log_id, last_membership) = machine.applied_state().await?;
    let durable = match machine.get_current_snapshot().await? {
        Some(snapshot) if snapshot.meta.last_log_id > last_log_id => snapshot.meta,
        _ => SnapshotMetaOf::<A::Types> { last_log_id, last_membership },
    };
    reporter.report(Report::Recovered {
        cluster: identity.cluster,
        vote,
        base: reporter.base(&durable),
        log: entries.iter().map(|entry| reporter.entry(entry)).collect(),
    });
    Ok(term)
}

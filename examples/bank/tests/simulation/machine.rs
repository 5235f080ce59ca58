//! The bank's state machine, with its snapshot on the simulated disk.

use std::io::{self, Cursor};

use bank::Ledger;
use futures_util::{Stream, TryStreamExt};
use openraft::storage::{EntryResponder, RaftSnapshotBuilder, RaftStateMachine};
use openraft::type_config::alias::{LogIdOf, SnapshotMetaOf, SnapshotOf, StoredMembershipOf};
use openraft::{EntryPayload, OptionalSend, Snapshot};
use quorumlab_sim::Disk;

use crate::application::{Bug, Types};

type Data = Cursor<Vec<u8>>;

#[derive(Clone)]
pub struct Teller {
    pub ledger: Ledger,
    position: SnapshotMetaOf<Types>,
    disk: Disk,
    bug: Option<Bug>,
}

impl Teller {
    pub fn open(disk: &Disk, bug: Option<Bug>) -> Self {
        Self { ledger: Ledger::default(), position: Default::default(), disk: disk.clone(), bug }
    }

    fn saved(&self) -> io::Result<Option<SnapshotOf<Types, Data>>> {
        let [meta, ledger] = &self.disk.read("snapshot")[..] else { return Ok(None) };
        Ok(Some(Snapshot {
            meta: serde_json::from_slice(meta)?,
            snapshot: Cursor::new(ledger.clone()),
        }))
    }
}

impl RaftSnapshotBuilder<Types> for Teller {
    type SnapshotData = Data;

    async fn build_snapshot(&mut self) -> io::Result<SnapshotOf<Types, Data>> {
        let mut ledger = self.ledger.clone();
        if self.bug == Some(Bug::SnapshotOmitsAnAccount) {
            ledger.balances[0] = 0;
        }
        let (meta, ledger) = (self.position.clone(), serde_json::to_vec(&ledger)?);
        if self.saved()?.is_none_or(|saved| saved.meta.last_log_id <= meta.last_log_id) {
            self.disk.replace("snapshot", vec![serde_json::to_vec(&meta)?, ledger.clone()]);
        }
        self.disk.sync().await;
        Ok(Snapshot { meta, snapshot: Cursor::new(ledger) })
    }
}

impl RaftStateMachine<Types> for Teller {
    type SnapshotData = Data;
    type SnapshotBuilder = Self;

    async fn applied_state(
        &mut self,
    ) -> io::Result<(Option<LogIdOf<Types>>, StoredMembershipOf<Types>)> {
        Ok((self.position.last_log_id, self.position.last_membership.clone()))
    }

    async fn apply<S>(&mut self, mut entries: S) -> io::Result<()>
    where
        S: Stream<Item = io::Result<EntryResponder<Types>>> + Unpin + OptionalSend,
    {
        while let Some((entry, responder)) = entries.try_next().await? {
            let id = Some(entry.log_id);
            self.position.last_log_id = id;
            let paid = matches!(&entry.payload, EntryPayload::Normal(it) if self.ledger.apply(it));
            if let EntryPayload::Normal(transfer) = &entry.payload
                && !paid
                && self.bug == Some(Bug::RefusedTransferIsPaid)
            {
                self.ledger.balances[transfer.to] += transfer.amount;
            }
            if let EntryPayload::Membership(members) = entry.payload {
                self.position.last_membership = StoredMembershipOf::<Types>::new(id, members);
            }
            responder.into_iter().for_each(|responder| responder.send(paid));
        }
        Ok(())
    }

    async fn get_snapshot_builder(&mut self) -> Self {
        self.clone()
    }

    async fn install_snapshot(
        &mut self,
        meta: &SnapshotMetaOf<Types>,
        data: Data,
    ) -> io::Result<()> {
        (self.position, self.ledger) = (meta.clone(), serde_json::from_reader(data)?);
        self.build_snapshot().await.map(drop)
    }

    async fn get_current_snapshot(&mut self) -> io::Result<Option<SnapshotOf<Types, Data>>> {
        self.saved()
    }
}

//! Plugs the bank into quorumlab: its type config, its stores, its workload and its invariant.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;

use bank::{ACCOUNTS, Ledger, Transfer};
use openraft::impls::leader_id_std::LeaderId;
use quorumlab_sim::{Application, Disk, SimRuntime, Write};

use crate::log::Journal;
use crate::machine::Teller;

openraft::declare_raft_types!(
    pub Types: D = Transfer, R = bool, LeaderId = LeaderId<u64, u64>, AsyncRuntime = SimRuntime
);

/// Mistakes that the tests switch on, to see them caught.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bug {
    RefusedTransferIsPaid,
    SnapshotOmitsAnAccount,
    AppendIsNeverAcknowledged,
    TruncationPanics,
    TruncationSpins,
}

#[derive(Clone)]
pub struct Bank(pub Option<Bug>);

impl Application for Bank {
    type Types = Types;
    type Log = Journal;
    type Machine = Teller;

    async fn open(&self, disk: &Disk) -> io::Result<(Journal, Teller)> {
        Ok((Journal::open(disk, self.0)?, Teller::open(disk, self.0)))
    }

    fn command(&self, write: &Write) -> Transfer {
        let [from, to, amount, ..] = write.entropy.to_le_bytes().map(usize::from);
        Transfer { from: from % ACCOUNTS, to: to % ACCOUNTS, amount: amount as u64 % 50 }
    }

    fn check(&self, teller: &Teller) -> Result<(), String> {
        let (total, opening) = (teller.ledger.total(), Ledger::default().total());
        if total == opening { Ok(()) } else { Err(format!("the total is {total}, not {opening}")) }
    }

    fn fingerprint(&self, teller: &Teller) -> Option<u64> {
        let mut hasher = DefaultHasher::new();
        teller.ledger.hash(&mut hasher);
        Some(hasher.finish())
    }
}

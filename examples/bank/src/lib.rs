//! A bank in which money moves and is never made. Its tests replicate it with openraft.

use std::fmt;

use serde::{Deserialize, Serialize};

pub const ACCOUNTS: usize = 4;
pub const OPENING_BALANCE: u64 = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Transfer {
    pub from: usize,
    pub to: usize,
    pub amount: u64,
}

impl fmt::Display for Transfer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} from {} to {}", self.amount, self.from, self.to)
    }
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Ledger {
    pub balances: [u64; ACCOUNTS],
}

impl Default for Ledger {
    fn default() -> Self {
        Self { balances: [OPENING_BALANCE; ACCOUNTS] }
    }
}

impl Ledger {
    /// Returns whether the payer could afford it.
    pub fn apply(&mut self, transfer: &Transfer) -> bool {
        let Some(left) = self.balances[transfer.from].checked_sub(transfer.amount) else {
            return false;
        };
        self.balances[transfer.from] = left;
        self.balances[transfer.to] += transfer.amount;
        true
    }

    pub fn total(&self) -> u64 {
        self.balances.iter().sum()
    }
}

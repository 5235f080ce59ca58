//! The type configs that a member can run.

use openraft::vote::{RaftLeaderId, leader_id_adv, leader_id_std};

use crate::compat::UsualMembership;

/// An openraft type config that can be simulated: it has `u64` node ids and terms, a `Node` with a
/// default, and openraft's own membership and either of its leader ids.
pub trait Types:
    UsualMembership<Term = u64, LeaderId: RaftLeaderId<Committed: CommittedId>, Node: Default>
{
}

impl<C> Types for C where
    C: UsualMembership<Term = u64, LeaderId: RaftLeaderId<Committed: CommittedId>, Node: Default>
{
}

/// The leader in a log id. openraft's own trait for it has no way to read the term.
pub trait CommittedId: Copy {
    fn term(self) -> u64;
    /// 0 where a term has one leader.
    fn node_id(self) -> u64;
}

impl CommittedId for leader_id_std::CommittedLeaderId<u64> {
    fn term(self) -> u64 {
        self.term
    }

    fn node_id(self) -> u64 {
        0
    }
}

impl CommittedId for leader_id_adv::LeaderId<u64, u64> {
    fn term(self) -> u64 {
        self.term
    }

    fn node_id(self) -> u64 {
        self.node_id
    }
}

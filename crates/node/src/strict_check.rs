//! etcd's strict reconfiguration check, on one member's own view of the voters.

use std::time::Duration;

use quorumlab_model::settings::EtcdRules;

pub(crate) const UNHEALTHY: &str = "etcdserver: unhealthy cluster";
pub(crate) const NOT_ENOUGH_STARTED: &str =
    "etcdserver: re-configuration failed due to not enough started members";

#[derive(Clone, Copy, Debug)]
pub(crate) struct Voter {
    /// It has run at some time.
    pub started: bool,
    /// `None` if it is known to be down.
    pub connected_for: Option<Duration>,
}

impl Voter {
    pub const SELF: Self = Self { started: true, connected_for: Some(Duration::MAX) };

    fn is_healthy(&self) -> bool {
        self.connected_for >= Some(EtcdRules::HEALTH_INTERVAL)
    }
}

type Check = Result<(), &'static str>;

fn require(count: usize, majority_of: usize, otherwise: &'static str) -> Check {
    if count > majority_of / 2 { Ok(()) } else { Err(otherwise) }
}

pub(crate) fn started(voters: &[Voter]) -> usize {
    voters.iter().filter(|voter| voter.started).count()
}

pub(crate) fn healthy(voters: &[Voter]) -> usize {
    voters.iter().filter(|voter| voter.is_healthy()).count()
}

pub(crate) fn may_add(voters: &[Voter], as_voter: bool, needs_every_voter: bool) -> Check {
    // One member can never be a majority of two, yet a cluster has to be able to grow.
    if voters.len() == 1 {
        return Ok(());
    }
    if as_voter {
        require(started(voters), voters.len() + 1, NOT_ENOUGH_STARTED)?;
    }
    if needs_every_voter && healthy(voters) < voters.len() {
        return Err(UNHEALTHY);
    }
    require(healthy(voters), voters.len() + 1, UNHEALTHY)
}

pub(crate) fn may_promote(voters: &[Voter]) -> Check {
    require(started(voters) + 1, voters.len() + 1, NOT_ENOUGH_STARTED)
}

/// `leaving` is one of `voters`.
pub(crate) fn may_remove(voters: &[Voter], leaving: Voter) -> Check {
    let left = voters.len() - 1;
    require(started(voters) - usize::from(leaving.started), left, NOT_ENOUGH_STARTED)?;
    if leaving.connected_for.is_none() {
        return Ok(());
    }
    require(healthy(voters).saturating_sub(1), left, UNHEALTHY)
}

#[cfg(test)]
mod tests {
    use super::*;

    const UP: Voter = Voter::SELF;
    const DEAD: Voter = Voter { started: true, connected_for: None };
    const UNSTARTED: Voter = Voter { started: false, connected_for: None };
    const JUST_BACK: Voter = Voter { started: true, connected_for: Some(Duration::from_secs(1)) };

    #[test]
    fn with_one_of_three_dead_only_its_removal_is_allowed() {
        let voters = [UP, UP, DEAD];
        for needs_every_voter in [true, false] {
            assert_eq!(may_add(&voters, true, needs_every_voter), Err(UNHEALTHY));
            assert_eq!(may_add(&voters, false, needs_every_voter), Err(UNHEALTHY));
        }
        assert_eq!(may_remove(&voters, UP), Err(UNHEALTHY));
        assert_eq!(may_remove(&voters, DEAD), Ok(()));
    }

    #[test]
    fn the_two_versions_differ_with_one_of_five_dead() {
        let voters = [UP, UP, UP, UP, DEAD];
        assert_eq!(may_add(&voters, true, true), Err(UNHEALTHY));
        assert_eq!(may_add(&voters, true, false), Ok(()));
    }

    #[test]
    fn a_connection_counts_after_five_seconds() {
        assert_eq!(may_add(&[UP, UP, JUST_BACK], true, false), Err(UNHEALTHY));
    }

    #[test]
    fn voters_that_never_ran_count_against_a_change() {
        assert_eq!(may_add(&[UP, UP, UNSTARTED], true, false), Err(NOT_ENOUGH_STARTED));
        assert_eq!(may_remove(&[UP, UP, UNSTARTED], UP), Err(NOT_ENOUGH_STARTED));
        assert_eq!(may_promote(&[UP, UNSTARTED, UNSTARTED]), Err(NOT_ENOUGH_STARTED));
        assert_eq!(may_add(&[UP], true, true), Ok(()));
    }
}

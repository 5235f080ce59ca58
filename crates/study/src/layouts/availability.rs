//! How much of the time each thing is up.

use quorumlab_model::InputError;

use crate::check::{Fault, Kind};

/// About 44 hours a year, which leaves room for reboots and upgrades.
const OF_A_MEMBER: f64 = 0.995;
/// About 9 hours a year.
const OF_ANYTHING_ELSE: f64 = 0.999;

/// Shares from 0 to 1, each for a kind of failure or a name. A later one beats an earlier one.
#[derive(Clone, Debug, Default)]
pub struct Availabilities(pub Vec<(String, f64)>);

impl Availabilities {
    fn given(&self, key: &str) -> Option<f64> {
        self.0.iter().rfind(|(known, _)| known.eq_ignore_ascii_case(key)).map(|(_, share)| *share)
    }

    /// The share for those of this kind that are not named, and whether the user gave it.
    pub fn of_kind(&self, kind: Kind) -> (f64, bool) {
        let usual = if kind == Kind::Member { OF_A_MEMBER } else { OF_ANYTHING_ELSE };
        self.given(kind.as_str()).map_or((usual, false), |share| (share, true))
    }

    pub fn of_name(&self, fault: &Fault) -> Option<f64> {
        self.given(&fault.name)
    }

    pub fn of(&self, fault: &Fault) -> f64 {
        self.of_name(fault).unwrap_or(self.of_kind(fault.kind).0)
    }

    /// Refuses a key that is neither a kind nor the name of one of these.
    pub(super) fn check(&self, faults: &[Fault]) -> Result<(), InputError> {
        let mut known = Vec::from_iter(faults.iter().map(|it| &*it.name));
        known.extend(Kind::all().map(|kind| kind.as_str()));
        let unknown =
            self.0.iter().find(|(key, _)| !known.iter().any(|it| it.eq_ignore_ascii_case(key)));
        unknown.map_or(Ok(()), |(key, _)| Err(InputError::unknown("kind or name", key, &known)))
    }
}

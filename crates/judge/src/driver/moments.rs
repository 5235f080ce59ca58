//! The moments at which bugs live: counting them, and waiting for one.

use quorumlab_model::event::Report;
use quorumlab_model::scenario::{Moment, Who};

use crate::observed::{News, Observed, Transition};
use crate::outcome::Reached;

/// What `wait until` is waiting for.
pub struct PendingWait<'a> {
    pub moment: Moment,
    pub on: Option<&'a Who>,
}

impl PendingWait<'_> {
    pub fn is_ended_by(&self, news: &News, seen: &Observed) -> bool {
        let Some((node, report)) = news.report() else { return false };
        let is_moment = match self.moment {
            Moment::Election => news.transition == Some(Transition::Elected),
            Moment::Vote => matches!(report, Report::Voted(_)),
            Moment::Fsync => matches!(report, Report::Appended(_)),
            Moment::Truncation => matches!(report, Report::Truncated { .. }),
            Moment::Snapshot => {
                matches!(report, Report::SnapshotBuilt(_) | Report::SendingSnapshot { .. })
            }
            Moment::MembershipChange => {
                matches!(report, Report::Appended(it) if it.voters.is_some())
            }
        };
        let is_named = |who| seen.resolve(who).is_ok_and(|it| seen.inventory.covers(&it, node));
        is_moment && self.on.is_none_or(is_named)
    }
}

pub fn count(reached: &mut Reached, news: &News, seen: &Observed) {
    let Some((node, report)) = news.report() else { return };
    *match (news.transition, report) {
        (Some(Transition::Elected), _) => &mut reached.elections,
        (Some(Transition::SteppedDown), _) => &mut reached.step_downs,
        (Some(Transition::Restarted), _) => &mut reached.restarts,
        (None, Report::Appended(it))
            if it.voters.is_some() && seen.cluster.claim(node).is_some() =>
        {
            &mut reached.membership_changes
        }
        (None, Report::Truncated { .. }) => &mut reached.truncations,
        (None, Report::SnapshotBuilt(_)) => &mut reached.snapshots_built,
        (None, Report::SnapshotInstalled { .. }) => &mut reached.snapshots_installed,
        (None, _) => return,
    } += 1;
}

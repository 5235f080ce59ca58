//! The order of joins and removals in which the fewest further failures would be fatal.

use std::collections::BTreeMap;

use quorumlab_model::quorum::tolerated_failures;
use quorumlab_model::{InputError, Name, limits};

use super::exposure::{Exposure, Machines};
use super::merge::Merged;
use super::{Draft, Obstacle};
use crate::procedure::{Distribution, Task};

/// The search visits every subset of them.
const MAX_CHANGES: usize = 14;

/// Summed over the steps, and compared in this order: the fatal failures, the spare voters that are
/// lacking, and the voters, which keeps the cluster small.
type Cost = (usize, usize, u32);

struct Search<'a> {
    exposure: &'a Exposure<'a>,
    target: Machines,
    /// The learners that are to vote. etcd takes one learner at a time, so they go before any join.
    promoted: Machines,
    /// How many members both the cluster and its target can lose.
    tolerance: usize,
    /// From each set of voters: what the rest of the way costs, and whose seat changes next.
    best: BTreeMap<Machines, (Cost, Machines)>,
    fatal: BTreeMap<Machines, usize>,
}

impl Search<'_> {
    fn fatal(&mut self, voters: Machines) -> usize {
        *self.fatal.entry(voters).or_insert_with(|| self.exposure.fatal_failures(voters))
    }

    fn best_from(&mut self, voters: Machines) -> (Cost, Machines) {
        if let Some(known) = self.best.get(&voters) {
            return *known;
        }
        let (arriving, leaving) = (self.target & !voters, voters & !self.target);
        let arriving =
            if arriving & self.promoted == 0 { arriving } else { arriving & self.promoted };
        let movable = arriving | if voters.count_ones() > 1 { leaving } else { 0 };
        let each = (0..Machines::BITS).map(|place| 1 << place).filter(|it| movable & it != 0).map(
            |machine| {
                let next = voters ^ machine;
                // A joiner is a learner for one step, which leaves the voters as they were.
                let waiting =
                    if machine & arriving & !self.promoted != 0 { self.fatal(voters) } else { 0 };
                let ((fatal, lacking, size), _) = self.best_from(next);
                let lacking = lacking + self.tolerance.saturating_sub(tolerance(next));
                ((fatal + waiting + self.fatal(next), lacking, size + next.count_ones()), machine)
            },
        );
        let best = each.min().unwrap_or_default();
        self.best.insert(voters, best);
        best
    }
}

fn tolerance(voters: Machines) -> usize {
    tolerated_failures(voters.count_ones() as usize)
}

pub fn draft(
    Merged { start, all, voters, learners, assumptions, warnings }: Merged,
) -> Result<Draft, InputError> {
    check_learners(&learners, Distribution::of(all.given_preset()))?;
    let (exposure, topology) = (Exposure::new(&all), &start.topology);
    let dead = topology.members().into_iter().filter(|name| !topology.nodes[name].started);
    let dead = exposure.set(&Vec::from_iter(dead));
    let (mut seated, target) = (exposure.set(&topology.voters()) & !dead, exposure.set(&voters));
    let (old_learners, new_learners) =
        (exposure.set(&topology.learners()) & !dead, exposure.set(&learners));
    let promoted = old_learners & target;
    limits::at_most(
        "voters that join or leave",
        (seated ^ target).count_ones() as usize,
        MAX_CHANGES,
    )?;
    let has_joins = target & !seated & !promoted != 0;
    let staying_learners = if has_joins { 0 } else { old_learners & new_learners };

    let leave = |member: Name, is_dead| Task::Leave { member, is_dead };
    let mut tasks = Vec::from_iter(exposure.names(dead).into_iter().map(|it| leave(it, true)));
    let idle_learners = exposure.names(old_learners & !promoted & !staying_learners);
    tasks.extend(idle_learners.into_iter().map(|it| leave(it, false)));

    let mut search = Search {
        exposure: &exposure,
        target,
        promoted,
        tolerance: tolerance(seated).min(tolerance(target)),
        best: BTreeMap::new(),
        fatal: BTreeMap::new(),
    };
    let mut heir: Option<Name> = None;
    while let (_, machine @ 1..) = search.best_from(seated) {
        let member = exposure.names(machine).remove(0);
        seated ^= machine;
        if machine & promoted != 0 {
            tasks.push(Task::Promote(member));
        } else if machine & target != 0 {
            tasks.push(Task::Join { member, as_learner: false });
        } else {
            let staying = if seated & target == 0 { seated } else { seated & target };
            let successor = heir.clone().filter(|it| *it != member);
            let successor = successor.or_else(|| exposure.most_central(staying, target));
            let hand_over = |to| Task::HandOver { from: vec![member.clone()], to };
            tasks.extend(successor.clone().map(hand_over));
            heir = successor;
            tasks.push(leave(member, false));
        }
    }
    let joining = exposure.names(new_learners & !staying_learners).into_iter();
    tasks.extend(joining.map(|member| Task::Join { member, as_learner: true }));

    let sites = Vec::from_iter(all.voters_by_site().into_keys());
    let mut pairs = sites.iter().flat_map(|one| sites.iter().map(move |other| [one, other]));
    let unlinked = pairs.find(|[one, other]| all.topology.route(one, other).is_none());
    let obstacle = unlinked.map(|sites| Obstacle::Unlinked(sites.map(Name::clone)));
    Ok(Draft { start, all, tasks, obstacle, assumptions, warnings, maintained: Vec::new() })
}

fn check_learners(learners: &[Name], distribution: Distribution) -> Result<(), InputError> {
    limits::at_most("learners in the target", learners.len(), 1)
        .map_err(|error| error.with_help("etcd takes one learner at a time"))?;
    match learners.first().filter(|_| distribution.joins_by_itself()) {
        None => Ok(()),
        Some(learner) => {
            let installer = distribution.as_str();
            let message =
                format!("`{learner}` cannot stay a learner, since {installer} promotes each one");
            Err(InputError::new(message).with_help("make it a voter, or leave it out"))
        }
    }
}

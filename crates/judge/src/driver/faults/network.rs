//! Cuts, isolation, flaps and changed paths. They stack, and apply to machines added later.

use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::scenario::LinkChange;
use quorumlab_model::topology::Path;

use crate::observed::Group;

/// A machine and its site.
pub type End<'a> = (&'a Name, Option<&'a Name>);

#[derive(Default)]
pub struct Network {
    /// Oldest first.
    rules: Vec<Rule>,
    link_changes: Vec<([Group; 2], LinkChange)>,
}

enum Rule {
    OneWayCut([Group; 2]),
    Cut([Group; 2]),
    Isolate(Group),
    Flap {
        between: [Group; 2],
        down: Duration,
        up: Duration,
        is_down: bool,
        flips: Duration,
    },
    /// Hides every earlier rule from these pairs.
    Heal([Group; 2]),
}

fn leads([source, target]: &[Group; 2], from: End, to: End) -> bool {
    source.covers(from.0, from.1) && target.covers(to.0, to.1)
}

fn joins(between: &[Group; 2], one: End, other: End) -> bool {
    leads(between, one, other) || leads(between, other, one)
}

impl Network {
    pub fn cut(&mut self, between: [Group; 2], one_way: bool) {
        self.rules.push(if one_way { Rule::OneWayCut(between) } else { Rule::Cut(between) });
    }

    /// The group stays connected within itself, unless it is everyone.
    pub fn isolate(&mut self, group: Group) {
        let rule =
            if group.everyone { Rule::Cut([group.clone(), group]) } else { Rule::Isolate(group) };
        self.rules.push(rule);
    }

    /// It begins with the time down.
    pub fn flap(&mut self, between: [Group; 2], down: Duration, up: Duration, now: Duration) {
        self.rules.push(Rule::Flap { between, down, up, is_down: true, flips: now + down });
    }

    pub fn heal(&mut self, between: Option<[Group; 2]>) {
        match between {
            Some(between) => self.rules.push(Rule::Heal(between)),
            None => self.rules.clear(),
        }
    }

    pub fn change_link(&mut self, between: [Group; 2], change: LinkChange) {
        self.link_changes.push((between, change));
    }

    pub fn next_flip(&self) -> Option<Duration> {
        let flips = self.rules.iter().filter_map(|rule| match rule {
            Rule::Flap { flips, .. } => Some(*flips),
            _ => None,
        });
        flips.min()
    }

    /// Turns over the flaps that are due, and says whether there were any.
    pub fn flip(&mut self, now: Duration) -> bool {
        let mut flipped = false;
        for rule in &mut self.rules {
            if let Rule::Flap { down, up, is_down, flips, .. } = rule
                && *flips <= now
            {
                *is_down = !*is_down;
                *flips += if *is_down { *down } else { *up };
                flipped = true;
            }
        }
        flipped
    }

    /// What has become of `path` in this direction; `None` if packets are dropped.
    pub fn shape(&self, mut path: Path, from: End, to: End, election: Duration) -> Option<Path> {
        if self.drops(from, to) {
            return None;
        }
        for (_, change) in self.link_changes.iter().filter(|(between, _)| joins(between, from, to))
        {
            path = Path {
                rtt: change.rtt.map_or(path.rtt, |span| span.resolve(election)),
                jitter: change.jitter.map_or(path.jitter, |span| span.resolve(election)),
                loss: change.loss.unwrap_or(path.loss),
                bandwidth: change.bandwidth.unwrap_or(path.bandwidth),
                mtu: change.mtu.or(path.mtu),
            };
        }
        Some(path)
    }

    fn drops(&self, from: End, to: End) -> bool {
        let heals = |rule: &Rule| matches!(rule, Rule::Heal(between) if joins(between, from, to));
        self.rules.iter().rev().take_while(|rule| !heals(rule)).any(|rule| match rule {
            Rule::OneWayCut(between) => leads(between, from, to),
            Rule::Cut(between) => joins(between, from, to),
            Rule::Isolate(group) => group.covers(from.0, from.1) != group.covers(to.0, to.1),
            Rule::Flap { between, is_down, .. } => *is_down && joins(between, from, to),
            Rule::Heal(_) => false,
        })
    }
}

//! What can end a wait: a path that reopens, a member that comes back, an election.

use std::ops::RangeInclusive;
use std::time::Duration;

use quorumlab_model::Name;

use crate::words::joined;

pub enum Relief {
    Reopened(Name, Name),
    Started(Name),
    Thawed(Name),
    DiskResumed(Name),
    Elected(Name, u64),
}

/// In order of time.
#[derive(Default)]
pub struct Reliefs(Vec<(Duration, Relief)>);

impl Reliefs {
    pub fn add(&mut self, at: Duration, relief: Relief) {
        self.0.push((at, relief));
    }

    /// `, once the path between a1 and b1 had reopened`, for what happened to the `involved` members
    /// during a wait. Empty if nothing did.
    pub fn once(&self, wait: RangeInclusive<Duration>, involved: &[&Name]) -> String {
        let first = self.0.partition_point(|(at, _)| at <= wait.start());
        let during = self.0[first..].iter().take_while(|(at, _)| at <= wait.end());
        let is_in = |name: &Name| involved.contains(&name);
        let (mut path, mut election, mut members) = (None, None, Vec::new());
        for (_, relief) in during {
            let member = match relief {
                Relief::Reopened(from, to) if is_in(from) && is_in(to) => {
                    path.get_or_insert(joined([from.min(to), from.max(to)]));
                    continue;
                }
                Relief::Elected(name, term) if is_in(name) => {
                    election = Some(format!("{name} had won term {term}"));
                    continue;
                }
                Relief::Started(name) if is_in(name) => format!("{name} had started"),
                Relief::Thawed(name) if is_in(name) => format!("{name} had thawed"),
                Relief::DiskResumed(name) if is_in(name) => format!("{name}'s disk had resumed"),
                _ => continue,
            };
            members.extend((!members.contains(&member)).then_some(member));
        }
        let path = path.map(|ends| format!("the path between {ends} had reopened"));
        let all = Vec::from_iter(path.into_iter().chain(members).chain(election));
        if all.is_empty() { String::new() } else { format!(", once {}", joined(all)) }
    }
}

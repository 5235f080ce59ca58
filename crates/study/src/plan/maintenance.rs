//! Takes each thing down and up again, one at a time, with the leadership kept out of the way.

use quorumlab_model::topology::Node;
use quorumlab_model::{InputError, Name, Setting, Topology, limits};

use super::exposure::Exposure;
use super::{Draft, Obstacle};
use crate::check::{Effect, Fault, Kind};
use crate::procedure::Task;
use crate::subject::Subject;

/// Each takes up to five steps of a rehearsal.
const MAX_MAINTAINED: usize = 40;

pub fn draft(cluster: &Topology, names: &[String], flags: &[Setting]) -> Result<Draft, InputError> {
    limits::at_most("things to maintain", names.len(), MAX_MAINTAINED)?;
    let mut maintained = Vec::new();
    for name in names.iter().map(|name| name.trim()).filter(|name| !name.is_empty()) {
        let fault = resolve(cluster, name)?;
        maintained.extend((!maintained.contains(&fault)).then_some(fault));
    }
    if maintained.is_empty() {
        return Err(InputError::new("--maintain names nothing")
            .with_help("name nodes, domains, sites or links"));
    }
    let mut subject = Subject::new(cluster, flags)?;
    maintained.iter().for_each(|fault| keep(&mut subject.topology, cluster, fault));
    let unplaced = subject.unplaced_voters();
    if let Some(fault) =
        maintained.iter().find(|it| !unplaced.is_empty() && it.needs_sites(cluster))
    {
        let message = format!(
            "the site of {} is unknown, and so is what {fault} takes with it",
            unplaced.join(", ")
        );
        return Err(InputError::new(message).with_help("give it with --site NAME=PATTERN"));
    }

    let (exposure, topology) = (Exposure::new(&subject), &subject.topology);
    let voters = exposure.set(&topology.voters());
    let able = Vec::from_iter(maintained.iter().map(|it| exposure.leaders_without(it, voters)));
    let fatal = maintained.iter().zip(&able).filter(|(_, able)| **able == 0);
    let fatal = Vec::from_iter(fatal.map(|(fault, _)| fault.clone()));
    let (mut tasks, mut heir) = (Vec::new(), None);
    for (place, fault) in maintained.iter().enumerate() {
        // One is enough to show the obstacle.
        if fatal.first().is_some_and(|first| first != fault) {
            continue;
        }
        let effect = Effect::of(topology, std::slice::from_ref(fault));
        let mut members = topology.members();
        members.retain(|it| {
            topology.nodes[it].started && effect.strikes(it) && !effect.confined.contains(it)
        });
        let unfit = exposure.names(voters & !able[place]);
        if !unfit.is_empty() {
            // Whoever can lead through the most of what is left spares later hand-overs.
            let mut lasting = able[place];
            for next in &able[place..] {
                match lasting & next {
                    0 => break,
                    fewer => lasting = fewer,
                }
            }
            heir = heir
                .filter(|it| !unfit.contains(it))
                .or_else(|| exposure.most_central(lasting, voters));
            tasks.extend(heir.clone().map(|to| Task::HandOver { from: unfit, to }));
        }
        let serving = exposure.names(able[place]);
        tasks.push(Task::TakeDown { fault: fault.clone(), members: members.clone(), serving });
        tasks.push(Task::BringUp { fault: fault.clone(), members });
    }
    let obstacle = (!fatal.is_empty()).then_some(Obstacle::Indispensable(fatal));
    Ok(Draft {
        all: subject.clone(),
        start: subject,
        tasks,
        obstacle,
        assumptions: Vec::new(),
        warnings: Vec::new(),
        maintained,
    })
}

fn resolve(cluster: &Topology, wanted: &str) -> Result<Fault, InputError> {
    let of = |kind| move |name| Fault { kind, name };
    let domains = cluster.domains.iter().map(|(name, it)| of(Kind::Domain(it.kind))(name.clone()));
    // A step takes a name that both a node and its site have for the site.
    let all = (cluster.sites().into_iter().map(of(Kind::Site)))
        .chain(cluster.nodes.keys().cloned().map(of(Kind::Member)))
        .chain(domains)
        .chain(cluster.effective_links().into_keys().map(of(Kind::Link)));
    let all = Vec::from_iter(all);
    let alike = Vec::from_iter(all.iter().filter(|it| it.name.eq_ignore_ascii_case(wanted)));
    let only = alike.first().filter(|first| alike.iter().all(|it| it.name == first.name));
    let found = alike.iter().find(|it| *it.name == *wanted).or(only);
    let unknown = || {
        InputError::unknown("node, domain, site or link", wanted, all.iter().map(|it| &*it.name))
    };
    found.map(|it| (*it).clone()).ok_or_else(unknown)
}

/// A subject leaves out what holds only workers, but a step must be able to name it.
fn keep(topology: &mut Topology, whole: &Topology, Fault { kind, name }: &Fault) {
    if *kind == Kind::Member {
        let bare = || Node { domains: Vec::new(), ..whole.nodes[name].clone() };
        topology.nodes.entry(name.clone()).or_insert_with(bare);
    } else if let Kind::Domain(_) = kind {
        let with_domain = |name: Name| (name.clone(), whole.domains[&name].clone());
        topology.domains.extend(whole.with_enclosing(std::slice::from_ref(name)).map(with_domain));
    }
}

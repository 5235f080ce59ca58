//! Enters measured round trips in a topology, which has one for each link and one inside all sites.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorumlab_model::units::format_duration;
use quorumlab_model::{Name, Setting, Settings};

use super::member::Measured;
use crate::{Loaded, Warning};

/// The part of a topology that sets the round trip between two members.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Stretch {
    /// The `local-rtt` setting.
    Local,
    /// The `rtt` setting.
    Default,
    Sites([Name; 2]),
    /// Any of them: an end is matched with no node.
    Unknown,
}

pub fn enter(loaded: &mut Loaded, measured: &[&Measured], names: &BTreeMap<u64, Name>) {
    let topology = &loaded.topology;
    let site = |id: u64| names.get(&id).map(|name| topology.nodes[name].site.clone());
    let members = topology.members();
    let is_one_place = members
        .windows(2)
        .all(|pair| topology.nodes[&pair[0]].site == topology.nodes[&pair[1]].site);
    let all_are_named = names.len() == members.len();
    let mut slowest: BTreeMap<Stretch, Duration> = BTreeMap::new();
    for member in measured {
        for (&peer, &time) in &member.round_trips {
            let stretch = match site(member.id).zip(site(peer)) {
                // It was removed.
                None if all_are_named => continue,
                None if is_one_place => Stretch::Local,
                Some((here, there)) if here == there => Stretch::Local,
                Some((Some(a), Some(b))) => Stretch::Sites([a.clone().min(b.clone()), a.max(b)]),
                Some(_) => Stretch::Default,
                None => Stretch::Unknown,
            };
            let so_far = slowest.entry(stretch).or_default();
            *so_far = time.max(*so_far);
        }
    }
    // Whatever sites the unplaced members are given later, their links should be no quicker.
    let has_no_sites = topology.nodes.values().all(|node| node.site.is_none());
    if let Some(&time) = slowest.get(&Stretch::Local).filter(|_| has_no_sites) {
        enter_setting(loaded, Setting::Rtt(time));
    }
    if slowest.is_empty() && members.len() > 1 {
        loaded.notes.push("the metrics show no round trip yet".into());
    } else if !slowest.is_empty() {
        let smoothed = "etcd averages its round trips, so the metrics show no jitter or loss";
        loaded.notes.push(smoothed.into());
    }
    for (stretch, time) in slowest {
        let (place, used) = match &stretch {
            Stretch::Local => (
                "among the members of one site, or of none".to_owned(),
                enter_setting(loaded, Setting::LocalRtt(time)).map(|it| it.local_rtt),
            ),
            Stretch::Default => (
                "between members whose sites are not both known".to_owned(),
                enter_setting(loaded, Setting::Rtt(time)).map(|it| it.rtt),
            ),
            Stretch::Unknown => (
                "between members that are matched with no node".to_owned(),
                enter_setting(loaded, Setting::Rtt(time)).and_then(|it| slowest_path(loaded, &it)),
            ),
            Stretch::Sites(ends) => {
                (format!("between {} and {}", ends[0], ends[1]), enter_link(loaded, ends, time))
            }
        };
        let found = format!("the slowest round trip measured {place} is {}", format_duration(time));
        match used.filter(|&used| used != time) {
            None => loaded.notes.push(found),
            Some(used) => {
                let message =
                    format!("{found}, but the topology's {} is used", format_duration(used));
                if time > 2 * used {
                    loaded.warnings.push(Warning::new("drift", message));
                } else {
                    loaded.notes.push(message);
                }
            }
        }
    }
}

fn slowest_path(loaded: &Loaded, settings: &Settings) -> Option<Duration> {
    let topology = &loaded.topology;
    let members = topology.nodes.values().filter(|node| node.is_member());
    let sites: BTreeSet<_> = members.map(|node| node.site.as_ref()).collect();
    let pairs = sites.iter().flat_map(|&from| sites.iter().map(move |&to| (from, to)));
    pairs.filter_map(|(from, to)| topology.site_path(settings, from, to)).map(|it| it.rtt).max()
}

fn settings_of(loaded: &Loaded) -> Option<Settings> {
    Settings::resolve(&loaded.topology.settings, &[], &[]).ok()
}

/// Returns the settings then in force.
fn enter_setting(loaded: &mut Loaded, setting: Setting) -> Option<Settings> {
    let settings = &mut loaded.topology.settings;
    if settings.iter().all(|old| old.key() != setting.key()) {
        settings.push(setting);
    }
    settings_of(loaded)
}

/// Returns the round trip then in force. A chain of links is left alone, since nothing says how
/// the time divides among them.
fn enter_link(loaded: &mut Loaded, [a, b]: &[Name; 2], time: Duration) -> Option<Duration> {
    let topology = &mut loaded.topology;
    topology.links = topology.effective_links();
    if let [name] = &topology.route(a, b)?.links[..] {
        topology.links.get_mut(name)?.rtt.get_or_insert(time);
    }
    Some(loaded.topology.site_path(&settings_of(loaded)?, Some(a), Some(b))?.rtt)
}

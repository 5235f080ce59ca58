//! Why a member refused a request.

use quorumlab_model::Name;
use quorumlab_model::event::Peer;
use quorumlab_model::request::Request;
use quorumlab_model::settings::EtcdRules;
use quorumlab_model::units::format_measured;

use super::contact::{Tense, obstacles};
use super::facts::Facts;
use super::member::absence;
use super::paragraph;
use super::request::route;
use crate::words::joined;

/// Empty where the error says all that the events do.
pub fn explain(facts: &Facts, via: &Name, request: &Request, error: &str) -> String {
    let checked = facts.members[via].refused_on.as_ref().filter(|(at, _)| *at == facts.seen.now);
    let membership = facts.own_membership(via);
    match (request, checked) {
        (
            Request::AddMember { .. } | Request::Promote { .. } | Request::RemoveMember { .. },
            Some((_, peers)),
        ) => strict_check(via, peers, error),
        (Request::Promote { node }, None) if error.contains("in sync") => behind(facts, node),
        _ if error.contains("not supported for learner") => {
            format!("{via} was a learner, and a learner serves only local reads.")
        }
        _ if error.contains("too many learner") => {
            format!(
                "{} was a learner already, and etcd allows one at a time.",
                joined(&membership.learners)
            )
        }
        _ if error.contains("proposal dropped") => {
            format!("{via} was handing its leadership over, and takes nothing meanwhile.")
        }
        _ if error.contains("no leader") => route(facts, via, Tense::Past),
        _ => absence(facts, via, Tense::Past).unwrap_or_default(),
    }
}

fn strict_check(via: &Name, peers: &[Peer], error: &str) -> String {
    let those = |wanted: fn(&Peer) -> bool| {
        let names = Vec::from_iter(peers.iter().filter(|it| wanted(it)).map(|it| &it.name));
        (!names.is_empty()).then(|| joined(names))
    };
    if error.contains("started") {
        let started = 1 + peers.iter().filter(|peer| peer.started).count();
        let never =
            those(|it| !it.started).map_or(String::new(), |it| format!(" {it} had never started."));
        return format!(
            "Of the {} voters, {started} had ever started, and too few would be left for a majority \
             after this change.{never}",
            peers.len() + 1
        );
    }
    let young = peers.iter().filter_map(|peer| {
        let time = peer.connected_for.filter(|time| *time < EtcdRules::HEALTH_INTERVAL)?;
        Some(format!("{} had been connected to {via} for {}", peer.name, format_measured(time)))
    });
    let young = Vec::from_iter(young);
    let wants = EtcdRules::HEALTH_INTERVAL.as_secs();
    paragraph([
        those(|it| it.connected_for.is_none())
            .map_or(String::new(), |lost| format!("{via} had no connection to {lost}.")),
        if young.is_empty() {
            String::new()
        } else {
            format!("{}, and etcd wants {wants} s.", joined(young))
        },
        "That left too few healthy voters for etcd's strict check.".into(),
    ])
}

fn behind(facts: &Facts, learner: &Name) -> String {
    let Some(leader) = facts.seen.cluster.leader() else { return String::new() };
    let end = |name: &Name| facts.members.get(name)?.log.last().map(|id| id.index);
    let logs = match (end(learner), end(leader)) {
        (Some(held), Some(all)) => {
            format!("{learner} held the log up to entry {held}, and {leader} up to entry {all}.")
        }
        (None, Some(_)) => format!("{learner} held none of the log."),
        (_, None) => String::new(),
    };
    let obstacle = obstacles(facts, leader, [learner], Tense::Past);
    paragraph([logs, if obstacle.is_empty() { obstacle } else { format!("Also, {obstacle}.") }])
}

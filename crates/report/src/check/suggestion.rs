//! A suggestion in words: all that it changes, what that gains, and what it takes for granted.

use std::time::Duration;

use quorumlab_model::Settings;
use quorumlab_model::topology::Path;
use quorumlab_model::units::format_duration;
use quorumlab_study::check::{Edit, Suggestion};

use crate::text::{all_of, some_of};

pub fn sentences(suggestion: &Suggestion, settings: &Settings) -> String {
    let mut text = changes(suggestion).join("; ");
    text[..1].make_ascii_uppercase();
    text += &format!(". Writes then survive {}. ", some_of(&suggestion.survives));
    text += &match &suggestion.still_fatal[..] {
        [] => "No single failure tried is fatal then.".into(),
        fatal => format!("Still fatal: {}.", some_of(fatal)),
    };
    let assumptions = assumptions(suggestion, settings);
    if !assumptions.is_empty() {
        text += &format!(" This assumes that {}.", assumptions.join("; that "));
    }
    text
}

pub fn changes(suggestion: &Suggestion) -> Vec<String> {
    suggestion.edits.iter().map(change).collect()
}

fn change(edit: &Edit) -> String {
    let clause = |lead: &str, domains: &[_]| match domains {
        [] => String::new(),
        _ => format!(", {lead} {}", all_of(domains)),
    };
    match edit {
        Edit::Start { voter } => format!("start {voter}"),
        Edit::NewSite { site, linked_to, .. } => {
            let each = if linked_to.len() > 1 { "each of " } else { "" };
            let others = all_of(linked_to);
            format!("open an independent site ({site}) with its own link to {each}{others}")
        }
        Edit::Add { voter, site: Some(site) } => format!("add {voter} in {site}"),
        Edit::Add { voter, site: None } => format!("add {voter}"),
        Edit::Move { voter, site, leaves } => {
            format!("move {voter} to {site}{}", clause("which takes it off", leaves))
        }
        Edit::Detach { dependent, leaves, stays_on } => {
            let stays = clause("leaving it on", stays_on);
            format!("take {} off {}{stays}", dependent.name, all_of(leaves))
        }
        Edit::Link { between: [one, other], .. } => format!("link {one} directly to {other}"),
    }
}

/// What the runs took to be true of whatever is new.
pub fn assumptions(suggestion: &Suggestion, settings: &Settings) -> Vec<String> {
    let mut all = Vec::new();
    for assumption in suggestion.edits.iter().filter_map(|edit| assumption(edit, settings)) {
        if !all.contains(&assumption) {
            all.push(assumption);
        }
    }
    all
}

fn assumption(edit: &Edit, settings: &Settings) -> Option<String> {
    Some(match edit {
        Edit::Start { .. } => return None,
        Edit::NewSite { rtt, .. } | Edit::Link { rtt, .. } => new_link(*rtt),
        Edit::Add { .. } => format!(
            "a new voter is in no shared domain, runs no API server, and has a {} fsync",
            format_duration(settings.fsync)
        ),
        Edit::Move { .. } => {
            "a machine moves with all that it runs, and joins no domain in its new site".into()
        }
        Edit::Detach { dependent, .. } => {
            format!("nothing else depends on what {} uses instead", dependent.name)
        }
    })
}

fn new_link(rtt: Duration) -> String {
    format!(
        "a new link fails on its own, and has a {} round trip, {} and no jitter or loss",
        format_duration(rtt),
        Path::LOCAL.bandwidth
    )
}

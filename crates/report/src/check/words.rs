//! The sentences and cells that the reports of `check` share.

use std::collections::BTreeSet;
use std::ops::Range;

use quorumlab_health::State;
use quorumlab_model::Name;
use quorumlab_model::units::format_duration;
use quorumlab_study::check::{Case, Check, Kind, Reach, Requirement, Row, Shortfall, describe};
use quorumlab_study::subject::Subject;

use super::service;
use crate::conditions::Conditions;
use crate::text::{count, duration, list, some_of};

pub const NOT_MODELLED: &str = "ingress, CNI and volumes are not modelled, nor is CPU; the \
                                members are openraft, not etcd itself";

pub const HEADER: [&str; 8] = [
    "failure",
    "leader",
    "voters left",
    "writes commit",
    "after",
    "worst",
    "API from",
    "API unsteady",
];

/// More bystanders than this share one line.
const BYSTANDERS_SHOWN: usize = 8;

/// The rows that say something about the control plane.
pub fn telling(check: &Check) -> impl Iterator<Item = &Row> + Clone {
    check.rows.iter().filter(|row| !row.is_bystander)
}

pub fn singles(check: &Check, wanted: fn(Kind) -> bool) -> impl Iterator<Item = &Row> + Clone {
    check.rows.iter().filter(move |row| row.lone_fault().is_some_and(|fault| wanted(fault.kind)))
}

pub fn summary(check: &Check) -> String {
    let subject = &check.subject;
    let sites = match subject.unplaced_voters().is_empty() {
        true => format!(" in {}", count(subject.voters_by_site().len(), "site")),
        false => String::new(),
    };
    let voters = count(subject.topology.voters().len(), "voter");
    let tolerated = count(check.tolerated_failures, "member failure");
    let now = if check.is_hypothetical() { " as it stands" } else { "" };
    format!("{voters}{sites}, quorum {}, tolerates {tolerated}{now}", check.quorum)
}

pub fn verdict(check: &Check) -> String {
    let (alone, together): (Vec<_>, Vec<_>) = telling(check).partition(|row| row.faults.len() == 1);
    let fatal: Vec<_> =
        alone.iter().filter(|row| !row.survives()).map(|row| describe(&row.faults)).collect();
    let tried = count(alone.len(), "single failure");
    let writes = match fatal.len() {
        _ if !check.at_rest.is_any() => "No write commits, even with nothing failing.".into(),
        0 => format!("Writes resume after each of the {tried} tried."),
        stops => format!("Writes stop after {stops} of {tried}: {}.", some_of(&fatal)),
    };
    // Bad news comes first.
    let mut sentences = service::losses(&check.subject, &alone);
    let otherwise = if sentences.is_empty() { "The API" } else { "Where it recovers, the API" };
    sentences.insert(if fatal.is_empty() { sentences.len() } else { 0 }, writes);
    let longest = service::longest_outage(&alone).filter(|it| !it.is_zero());
    sentences.extend(
        longest.map(|it| format!("{otherwise} is unsteady for up to {}.", service::seconds(it))),
    );
    let mut text = sentences.join(" ");
    if check.is_hypothetical() {
        text.insert_str(0, "The failures below are tried on the cluster as it would be if whole. ");
    }
    if !together.is_empty() {
        let stops = together.iter().filter(|row| !row.survives()).count();
        text += &format!(" Writes stop after {stops} of {}.", count(together.len(), "combination"));
    }
    if !check.subject.unplaced_voters().is_empty() {
        text += " Placement is unknown, so there is no verdict on sites or links.";
    }
    text
}

/// Why the requirement is not met, if it is not.
pub fn shortfall(check: &Check, requirement: &Requirement) -> Option<String> {
    Some(match check.shortfall(requirement)? {
        Shortfall::NotWhole(State::Unknown) => {
            "the files do not show that every voter serves; run `quorumlab diagnose` on them".into()
        }
        Shortfall::NotWhole(state) => {
            format!("the cluster's state is {state}; run `quorumlab diagnose` on the same files")
        }
        Shortfall::Drift(differences) => {
            format!("the live membership is not the topology's: {}", differences.join("; "))
        }
        Shortfall::Lagging(voters) => {
            format!("a voter lags too far to be counted on: {}", voters.join(", "))
        }
        Shortfall::NotReady => {
            "a voter's node or pod is not ready; add `endpoint status` to show that etcd serves"
                .into()
        }
        Shortfall::NeverCommits => "no write commits even with nothing failing".into(),
        Shortfall::Fatal(fatal) => {
            format!(
                "writes stop after the loss of {}",
                some_of(fatal.iter().map(|it| describe(it)))
            )
        }
        Shortfall::UnknownSite(voters) => {
            format!("the site of {} is unknown; give it with --site NAME=PATTERN", some_of(voters))
        }
        Shortfall::UnknownDomain(kind, voters) => format!(
            "the {kind} domain of {} is unknown; name one in each voter's `domains`",
            some_of(voters)
        ),
        Shortfall::ApiNotJudged => {
            "no API server is listed, or the site of one or of the balancer is unknown".into()
        }
        Shortfall::ApiNeverTried => {
            "no single failure leaves both a quorum and workers that reach it".into()
        }
        Shortfall::NeverSteady(found) => {
            let each = found
                .iter()
                .map(|(faults, sites)| service::failure_in(&check.subject, faults, sites));
            format!("the API is never steady after the loss of {}", some_of(each))
        }
        Shortfall::Undeclared(kind) => format!(
            "placement is unknown: no member or link names a {kind} domain; declare one under \
             [domains]"
        ),
    })
}

/// Whether these are all the sites, of which there are several.
fn is_everywhere(subject: &Subject, sites: usize) -> bool {
    sites > 1 && sites == subject.topology.sites().len()
}

/// `everywhere` or `in a, b` where they are all the voters asked in those sites, and otherwise
/// `via a1, b1`.
pub fn whereabouts(subject: &Subject, names: &[Name], asked: &Reach) -> String {
    let sites: Option<BTreeSet<_>> = names.iter().map(|it| subject.site_of(it)).collect();
    let everyone = asked.always.iter().chain(&asked.sometimes).chain(&asked.never);
    let mut others =
        everyone.filter(|name| !names.contains(name)).flat_map(|it| subject.site_of(it));
    match sites {
        Some(sites) if !others.any(|site| sites.contains(site)) => {
            match is_everywhere(subject, sites.len()) {
                true => "everywhere".into(),
                false => format!("in {}", list(sites)),
            }
        }
        _ => format!("via {}", some_of(names)),
    }
}

pub fn writes(subject: &Subject, case: &Case) -> String {
    let place = whereabouts(subject, &case.writes.always, &case.writes);
    match case.outages.len() {
        0 => "STOP".into(),
        resumed if !case.survives() => {
            format!("STOP on {} of {} seeds", case.seeds - resumed as u64, case.seeds)
        }
        _ if case.writes.always.is_empty() => "commit in places that vary".into(),
        _ if case.writes.is_full() => format!("commit {place}"),
        _ => format!("commit only {place}"),
    }
}

pub fn api(subject: &Subject, case: &Case) -> String {
    let Some(api) = case.api() else { return "unknown".into() };
    let unsure = api.from.sometimes.iter().map(|site| format!("{site} (at times)"));
    match (
        api.from.always.is_empty(),
        api.from.sometimes.is_empty(),
        subject.topology.sites().is_empty(),
    ) {
        (true, true, _) => "nowhere".into(),
        (true, false, true) => "at times".into(),
        (false, _, true) => "workers".into(),
        _ if is_everywhere(subject, api.from.always.len()) => "everywhere".into(),
        (_, _, false) => list(api.from.always.iter().map(Name::to_string).chain(unsure)),
    }
}

fn leader(case: &Case) -> String {
    let place = match (&case.leader.side, case.leader.among.is_empty()) {
        (Some(side), _) => format!("in {side}"),
        (None, false) => "fails".into(),
        (None, true) => "any".into(),
    };
    if case.leader_placed { place } else { format!("{place}?") }
}

/// A line for each place of the leader. The bystanders share one.
pub fn table_lines(check: &Check) -> Vec<(&Row, &Case, Vec<String>)> {
    let voters = check.subject.topology.voters().len();
    let bystanders: Vec<_> = check.rows.iter().filter(|row| row.is_bystander).collect();
    let folded = bystanders.len() > BYSTANDERS_SHOWN;
    let shown = check.rows.iter().filter(|row| !(folded && row.is_bystander));
    let named = shown.map(|row| (describe(&row.faults), row));
    let rest =
        folded.then(|| (format!("any of {} other domains", bystanders.len()), bystanders[0]));
    let lines = named.chain(rest).flat_map(|(name, row)| {
        row.cases.iter().map(move |case| {
            let outage = case.outage();
            let flag = if row.disagrees() { " (!)" } else { "" };
            let cells = vec![
                name.clone(),
                leader(case),
                format!("{} of {voters}", row.voters_left),
                writes(&check.subject, case).trim_start_matches("commit ").to_owned() + flag,
                outage.map_or("-".into(), |it| duration(it.median)),
                outage.map_or("-".into(), |it| duration(it.max)),
                api(&check.subject, case),
                service::unsteady_cell(&check.subject, case),
            ];
            (row, case, cells)
        })
    });
    lines.collect()
}

/// A sentence for each row that is marked `(!)`.
pub fn disagreements(check: &Check) -> Vec<String> {
    let patience = format_duration(check.subject.patience());
    let told = telling(check).filter(|row| row.disagrees()).map(|row| match row.quorum_left {
        true => format!(
            "{} leaves a quorum by arithmetic, but on some seed no write committed within \
             {patience}; try `quorumlab tune`",
            describe(&row.faults)
        ),
        false => format!(
            "{} leaves no quorum by arithmetic, but a write committed",
            describe(&row.faults)
        ),
    });
    told.collect()
}

pub fn conditions(check: &Check) -> Conditions<'_> {
    Conditions {
        method: Some(method(check)),
        settings: &check.subject.settings,
        assumed: check.assumptions.clone(),
        left_out: Some(NOT_MODELLED),
    }
}

fn method(check: &Check) -> String {
    let seeds = |range: &Range<u64>| range.end - range.start;
    format!(
        "Each line is a scenario, run on {} ({} for reads, the API's reach and suggested changes, \
         and {} for its steadiness and the nodes). STOP is no write for {}, and FOR GOOD is a write \
         that still fails after {}.",
        count(seeds(&check.seeds), "seed"),
        seeds(&check.few_seeds),
        seeds(&check.client_seeds),
        format_duration(check.subject.patience()),
        format_duration(check.subject.api_patience()),
    )
}

/// What the table's headings leave unsaid.
pub fn legend(check: &Check) -> String {
    let mut text = "The leader is among what fails, or on the named side of a lost link. \"After\" is \
                    the median time. \"API from\" is where a new connection gets a write through, and \
                    the API is unsteady for as long as some client's writes fail in a site that \
                    reaches the quorum. A dash there means that no such site has workers."
        .to_owned();
    if check.rows.iter().flat_map(|row| &*row.cases).any(|case| !case.leader_placed) {
        text += " A ? marks a place to which the leadership would not always move.";
    }
    text
}

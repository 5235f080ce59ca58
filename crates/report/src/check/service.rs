//! What the failures do to the Kubernetes API and to the nodes, in words.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::kubernetes::POD_TOLERATION;
use quorumlab_study::check::{Case, Check, Fault, Gain, Remedy, Row, SiteService, describe};
use quorumlab_study::subject::Subject;

use crate::text::{list, some_of};

/// These times turn on timers of whole seconds, so finer figures would be false precision.
pub fn seconds(time: Duration) -> String {
    format!("{:.0} s", time.as_secs_f64().ceil())
}

/// ` in a, b`, or nothing where one site only stands in for the workers.
pub fn in_sites<'a>(subject: &Subject, sites: impl IntoIterator<Item = &'a Name>) -> String {
    if subject.topology.sites().is_empty() { String::new() } else { format!(" in {}", list(sites)) }
}

/// `link a-b (in b)`
pub fn failure_in<'a>(
    subject: &Subject,
    faults: &[Fault],
    sites: impl IntoIterator<Item = &'a Name>,
) -> String {
    let sites = Vec::from_iter(sites);
    let is_everywhere = sites.len() > 1 && sites.len() == subject.topology.sites().len();
    match in_sites(subject, sites).trim_start() {
        _ if is_everywhere => format!("{} (everywhere)", describe(faults)),
        "" => describe(faults),
        place => format!("{} ({place})", describe(faults)),
    }
}

pub fn unsteady_cell(subject: &Subject, case: &Case) -> String {
    match case.api_outage() {
        Some(outage) if outage.max.is_zero() => "no".into(),
        Some(outage) => format!("for {}", seconds(outage.max)),
        None if case.survives() && case.api().is_none() => "unknown".into(),
        None if case.never_steady().next().is_none() => "-".into(),
        None => format!("FOR GOOD{}", in_sites(subject, case.never_steady())),
    }
}

/// Whether some workers with power never get the API back in full, although writes resume.
pub fn harms_api(subject: &Subject, row: &Row) -> bool {
    !row.never_steady().is_empty() || !row.cut_off_from_api(subject).is_empty()
}

/// The sentences on the single failures that leave writes, and take the API from someone.
pub fn losses(subject: &Subject, rows: &[&Row]) -> Vec<String> {
    let (mut whole, mut partial) = (Vec::new(), Vec::new());
    for row in rows {
        let (cut_off, never_steady) = (row.cut_off_from_api(subject), row.never_steady());
        let stranded = Vec::from_iter(never_steady.difference(&cut_off).copied());
        for (found, sites) in [(&mut whole, Vec::from_iter(cut_off)), (&mut partial, stranded)] {
            if !sites.is_empty() {
                found.push(failure_in(subject, &row.faults, sites));
            }
        }
    }
    let sentences = [
        ("The quorum holds but the API is lost with", whole),
        ("Some of the API's clients are stranded for good with", partial),
    ];
    let told = sentences.into_iter().filter(|(_, found)| !found.is_empty());
    told.map(|(lead, found)| format!("{lead} {}.", some_of(found))).collect()
}

pub fn longest_outage(rows: &[&Row]) -> Option<Duration> {
    rows.iter().filter_map(|row| row.api_outage()).map(|it| it.max).max()
}

/// A line for each set of failures that does the same to the same sites' nodes.
pub fn nodes(check: &Check) -> Vec<String> {
    let mut groups: BTreeMap<_, (Duration, Vec<String>)> = BTreeMap::new();
    for (row, lasts) in
        check.rows.iter().filter(|it| !it.is_bystander).flat_map(|it| [(it, true), (it, false)])
    {
        let sites = row.cases.iter().flat_map(|case| case.sites.iter().flatten());
        let marked = sites
            .filter_map(|it| Some((&it.site, it.not_ready.filter(|it| it.lasts == lasts)?.after)));
        let Some(soonest) = marked.clone().map(|(_, after)| after).min() else { continue };
        let sites = BTreeSet::from_iter(marked.map(|(site, _)| site));
        let (after, failures) = groups.entry((!lasts, sites)).or_insert((soonest, Vec::new()));
        *after = soonest.min(*after);
        failures.push(describe(&row.faults));
    }
    let lines = groups.into_iter().map(|((is_brief, sites), (after, failures))| {
        let fate = match is_brief {
            true => "They are Ready again before any pod is evicted".into(),
            false => format!(
                "Their pods would be evicted after {}, though they still run",
                seconds(after + POD_TOLERATION)
            ),
        };
        let (failures, place) = (some_of(failures), in_sites(&check.subject, sites));
        format!("Without {failures}: nodes{place} go NotReady after {}. {fate}.", seconds(after))
    });
    let mut lines = Vec::from_iter(lines.chain(at_risk(check)).chain(cut_off(check)));
    let was_asked = check.rows.iter().flat_map(|row| &*row.cases).any(|case| case.sites.is_some());
    if was_asked {
        let lead = if lines.is_empty() { "None that still has power. " } else { "" };
        lines.push(format!("{lead}The kubelet's rules and the eviction come from Kubernetes' source, and were not measured."));
    }
    lines
}

/// Where none was marked in the runs, but a kubelet with worse luck would be.
fn at_risk(check: &Check) -> Option<String> {
    let grace = check.subject.settings.node_grace();
    let is_at_risk = |site: &&SiteService| {
        let is_long = site.outages.iter().flatten().any(|outage| *outage >= grace);
        site.not_ready.is_none() && (is_long || site.is_never_steady() || !site.reaches_quorum)
    };
    let each = check.rows.iter().filter_map(|row| {
        let sites = row.cases.iter().flat_map(|case| case.sites.iter().flatten());
        let sites = BTreeSet::from_iter(sites.filter(is_at_risk).map(|it| &it.site));
        (!sites.is_empty()).then(|| failure_in(&check.subject, &row.faults, sites))
    });
    let failures = Vec::from_iter(each);
    (!failures.is_empty()).then(|| {
        format!(
            "Without {}: nodes may go NotReady, since writes fail for longer than their {} of grace.",
            some_of(failures),
            seconds(grace)
        )
    })
}

fn cut_off(check: &Check) -> Option<String> {
    let faults = check.rows.iter().filter(|row| row.is_bystander).flat_map(|row| &row.faults);
    let faults = Vec::from_iter(faults.filter(|fault| fault.kind.cuts_off()));
    (!faults.is_empty()).then(|| {
        format!(
            "Without {}: the workers behind it can lose the API and go NotReady. That was not simulated.",
            some_of(faults)
        )
    })
}

pub fn remedy_change(remedy: &Remedy) -> String {
    let lead = if remedy.replaces_proxy {
        "Use HAProxy as each worker's proxy, and have it"
    } else {
        "Have HAProxy"
    };
    format!(
        "{lead} check /readyz and close its sessions to a server that it marks down (on-marked-down \
         shutdown-sessions)"
    )
}

pub fn remedy(remedy: &Remedy) -> String {
    let gain = |Gain { fault, before, after }: &Gain| {
        let before = before.map_or("for good".into(), |it| format!("for {}", seconds(it)));
        format!("for {} after {fault} (now {before})", seconds(*after))
    };
    let still = match &remedy.still_unsteady[..] {
        [] => String::new(),
        faults => format!(" It is still never steady after {}.", some_of(faults)),
    };
    format!(
        "{}. The API is then unsteady {}.{still} In a topology, that is `check = \"readyz\"` and \
         `close-sessions = true` under [balancer].",
        remedy_change(remedy),
        some_of(remedy.gains.iter().map(gain))
    )
}

//! What a check took for granted, and what deserves a warning.

use std::collections::BTreeSet;

use quorumlab_model::topology::{BalancerKind, HealthCheck, NodeRole, Proxy};
use quorumlab_model::units::{Size, format_duration};
use quorumlab_model::{Name, Topology};

use super::fault::{Fault, Kind};
use super::result::{Reach, Row, Warning};
use crate::subject::{Subject, is_control_plane};

const MOST_VOTERS: usize = 7;
const LARGEST_QUOTA: Size = Size { bytes: 8 << 30 };
/// Above these numbers of workers, dedicated etcd hosts are worth a thought, and are advised.
const STACKED_WORKERS: [usize; 2] = [50, 200];

pub(super) fn assumptions(whole: &Topology, subject: &Subject) -> Vec<String> {
    let mut assumptions = whole.assumptions(&subject.settings);
    let mut assume = |holds: bool, what: &str| assumptions.extend(holds.then(|| what.to_owned()));
    let has_api = whole.nodes.values().any(|node| node.roles.contains(&NodeRole::Api));
    assume(
        whole.links.is_empty() && whole.sites().len() > 2,
        "each pair of sites has its own link",
    );
    assume(
        whole.domains.is_empty(),
        "no two members share a host, power feed, switch or disk array",
    );
    assume(has_api, &way_to_the_api(subject));
    let grace = format_duration(subject.settings.node_grace());
    assume(has_api, &format!("a node is NotReady after {grace} of silence"));
    let mut workers = whole.nodes.values().filter(|node| !is_control_plane(node));
    assume(
        has_api && workers.any(|node| !node.domains.is_empty()),
        "workers fail only with their site, and not with their own domains",
    );
    assume(has_api, "no liveness probe restarts an API server whose etcd fails");
    assume(!has_api, "no API server is listed, so the API is not judged");
    assumptions
}

fn way_to_the_api(subject: &Subject) -> String {
    let balancer = subject.topology.balancer.clone().unwrap_or_default();
    match balancer.proxy(subject.settings.preset) {
        Some(Proxy::Nginx) => {
            "workers reach the API through a local proxy, set up as kubespray's nginx".into()
        }
        Some(Proxy::KubePrism) => "workers reach the API through a local proxy, KubePrism".into(),
        Some(Proxy::Haproxy(haproxy)) => {
            let checks = match haproxy.check {
                HealthCheck::None => "makes no checks".into(),
                check => {
                    format!("makes a {check} check every {}", format_duration(haproxy.check_every))
                }
            };
            format!(
                "HAProxy {checks}, and gives up connecting after {}",
                format_duration(haproxy.connect_timeout)
            )
        }
        None => format!("the virtual address has a lease of {}", format_duration(subject.lease())),
    }
}

pub(super) fn warnings(subject: &Subject, at_rest: &Reach, rows: &[Row]) -> Vec<Warning> {
    let found = [
        ("unknown-placement", unknown_placement(subject)),
        ("unstarted-member", unstarted(subject)),
        ("unwritable-voter", unwritable(at_rest)),
        ("two-sites", two_sites(subject)),
        ("timeouts-too-tight", tight_timeouts(subject)),
        ("stacked-large-cluster", stacked(subject)),
        ("large-quota", large_quota(subject)),
        ("api-lost-with-quorum", api_lost(rows)),
        ("vip-across-sites", floating_address(subject)),
    ];
    let found = found.into_iter().filter_map(|(code, message)| Some((code, message?)));
    let all = size(subject)
        .into_iter()
        .chain(found)
        .chain(rows.iter().filter_map(|it| majority(subject, it)));
    all.map(|(code, message)| Warning { code, message }).collect()
}

fn size(subject: &Subject) -> Vec<(&'static str, String)> {
    let voters = subject.topology.voters().len();
    let mut found = Vec::new();
    if voters == 1 {
        let message =
            "one voter tolerates no failure, and its disk holds the only copy of the data";
        found.push(("single-voter", message.into()));
    }
    if voters.is_multiple_of(2) {
        let message = format!(
            "{voters} voters tolerate no more failures than {}, and have one more to fail; \
             kubespray refuses an even number",
            voters - 1
        );
        found.push(("even-voters", message));
    }
    if voters > MOST_VOTERS {
        let message = format!(
            "each write goes to all {voters} voters; etcd advises no more than {MOST_VOTERS}"
        );
        found.push(("too-many-voters", message));
    }
    found
}

fn unknown_placement(subject: &Subject) -> Option<String> {
    let topology = &subject.topology;
    let nodes = topology.nodes.iter().filter(|(_, it)| is_control_plane(it) && it.site.is_none());
    let mut names: Vec<_> = nodes.map(|(name, _)| &**name).collect();
    let balancer = topology.balancer.iter().filter(|it| it.kind == BalancerKind::Haproxy);
    names.extend(balancer.filter(|it| it.site.is_none()).map(|_| "the balancer"));
    let withheld = match subject.unplaced_voters().is_empty() {
        true => "what depends on it has no verdict",
        false => "there is no verdict on sites or links",
    };
    (!names.is_empty()).then(|| {
        format!(
            "the site of {} is unknown, so {withheld}. Place machines with --site NAME=PATTERN \
             (a host glob or a CIDR), or set `site` in the topology that `quorumlab import` prints",
            names.join(", ")
        )
    })
}

fn unstarted(subject: &Subject) -> Option<String> {
    let mut members = subject.topology.members();
    members.retain(|name| !subject.topology.nodes[name].started);
    (!members.is_empty()).then(|| {
        format!(
            "registered but never started: {}. Such a voter raises the quorum and gives no vote, \
             and such a learner blocks the next. Start it or remove it",
            members.join(", ")
        )
    })
}

fn unwritable(at_rest: &Reach) -> Option<String> {
    let voters = [&at_rest.never[..], &at_rest.sometimes].concat();
    (at_rest.is_any() && !voters.is_empty()).then(|| {
        format!(
            "with nothing failing, writes do not always commit through {}. Such a voter has \
             failed already. Look at its links and its disk",
            voters.join(", ")
        )
    })
}

fn two_sites(subject: &Subject) -> Option<String> {
    (subject.unplaced_voters().is_empty() && subject.voters_by_site().len() == 2)
        .then(|| "no split of voters over two sites survives the loss of either one".into())
}

fn tight_timeouts(subject: &Subject) -> Option<String> {
    let (heartbeat, election) = (subject.settings.heartbeat, subject.settings.election);
    if let Some(spike) = subject.deposing_spike(heartbeat, election) {
        let [election, spike] = [election, spike].map(format_duration);
        return Some(format!(
            "an fsync spike of {spike} can silence a leader for the election timeout of \
             {election}; `quorumlab tune` finds timeouts that fit"
        ));
    }
    let (rtt, fsync) = (subject.slowest_round_trip(), subject.slowest_fsync());
    let what = if rtt >= fsync { "round trip" } else { "fsync" };
    let slowest = rtt.max(fsync);
    (election < subject.advised_election()).then(|| {
        format!(
            "the election timeout of {} is under ten times the slowest {what}, {}; \
             `quorumlab tune` finds timeouts that fit",
            format_duration(election),
            format_duration(slowest)
        )
    })
}

fn stacked(subject: &Subject) -> Option<String> {
    let mut nodes = subject.topology.nodes.values();
    let is_stacked = nodes.any(|node| node.is_member() && node.roles.contains(&NodeRole::Api));
    let workers: usize = subject.workers.values().sum();
    let [consider, move_out] = STACKED_WORKERS;
    let advice = match workers > move_out {
        true => format!("above {move_out}, give etcd hosts of its own"),
        false => format!("above {consider}, consider giving etcd hosts of its own"),
    };
    (is_stacked && workers > consider)
        .then(|| format!("etcd shares hosts with the API servers of {workers} workers; {advice}"))
}

fn large_quota(subject: &Subject) -> Option<String> {
    let quota = subject.settings.quota;
    (quota > LARGEST_QUOTA).then(|| {
        format!(
            "the quota of {quota} is over etcd's advised {LARGEST_QUOTA}; a member takes \
             longer to replace"
        )
    })
}

fn floating_address(subject: &Subject) -> Option<String> {
    let topology = &subject.topology;
    let servers = topology.nodes.values().filter(|it| it.roles.contains(&NodeRole::Api));
    let holders = servers.filter(|node| topology.may_hold_address(node));
    let sites = BTreeSet::from_iter(holders.filter_map(|node| node.site.as_deref()));
    (sites.len() > 1).then(|| {
        format!(
            "the virtual address is taken to move between sites ({}), which needs one layer-2 \
             network across them. If they are routed, give the balancer the `site` of its subnet",
            Vec::from_iter(sites).join(", ")
        )
    })
}

fn api_lost(rows: &[Row]) -> Option<String> {
    let lost = rows.iter().filter(|row| row.loses_only_the_api()).filter_map(Row::lone_fault);
    let names: Vec<_> = lost.map(Fault::to_string).collect();
    (!names.is_empty()).then(|| {
        format!(
            "etcd keeps its quorum, but no worker reaches the API, after the loss of: {}. \
             Look at where the balancer and the API servers stand",
            names.join(", ")
        )
    })
}

/// One site or two have their own verdict and warning.
fn majority(subject: &Subject, row: &Row) -> Option<(&'static str, String)> {
    let fault = row.lone_fault()?;
    let code = match fault.kind {
        Kind::Domain(_) => "majority-in-one-domain",
        Kind::Site if subject.voters_by_site().len() > 2 => "majority-in-one-site",
        _ => return None,
    };
    let voters = subject.topology.voters();
    let held: Vec<Name> = voters.iter().filter(|it| row.effect.strikes(it)).cloned().collect();
    (!row.survives() && held.len() > 1 && 2 * held.len() >= voters.len()).then(|| {
        let (some, all) = (held.len(), voters.len());
        (code, format!("{some} of {all} voters depend on {fault}: {}", held.join(", ")))
    })
}

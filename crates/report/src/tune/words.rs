//! The sentences and cells of the reports of `tune`.

use quorumlab_judge::Spread;
use quorumlab_model::Settings;
use quorumlab_model::settings::Preset;
use quorumlab_model::units::format_duration;
use quorumlab_study::tune::{Candidate, Fit, STEADY_SUCCESS, Tuning};

use crate::conditions::Conditions;
use crate::text::{count, duration};

pub const HEADER: [&str; 8] =
    ["heartbeat", "election", "needless elections", "writes", "latency", "failover", "worst", ""];
const NOT_MODELLED: &str =
    "CPU and scheduling pauses are not modelled, so nothing below etcd's default is recommended";

pub fn word(fit: Fit) -> &'static str {
    match fit {
        Fit::Suits => "suits",
        Fit::BelowDefault => "below-default",
        Fit::LittleMargin => "little-margin",
        Fit::OutlastedBySpike => "spike-outlasts",
        Fit::NoFailover => "no-failover",
        Fit::Unsteady => "unsteady",
    }
}

pub fn flags(candidate: &Candidate) -> [String; 2] {
    [
        format!("--heartbeat-interval={}", candidate.heartbeat.as_millis()),
        format!("--election-timeout={}", candidate.election.as_millis()),
    ]
}

pub fn where_to_set(preset: Preset) -> &'static str {
    match preset {
        Preset::Kubeadm => "With kubeadm they go in etcd.local.extraArgs.",
        Preset::Talos => "With Talos they go in cluster.etcd.extraArgs.",
        Preset::Kubespray => {
            "With kubespray, set etcd_heartbeat_interval and etcd_election_timeout."
        }
        Preset::K3s | Preset::Rke2 => {
            "With k3s and RKE2, pass each as an --etcd-arg, without its dashes."
        }
    }
}

pub fn cells(tuning: &Tuning, candidate: &Candidate) -> Vec<String> {
    let shown = |time: Option<Spread>, figure: fn(Spread) -> _| {
        time.map_or("-".into(), |it| duration(figure(it)))
    };
    let is_best = tuning.recommended().is_some_and(|best| std::ptr::eq(best, candidate));
    let fit = if is_best { "recommended" } else { word(tuning.fit(candidate)) };
    vec![
        format_duration(candidate.heartbeat),
        format_duration(candidate.election),
        candidate.needless_elections.to_string(),
        format!("{:.1}%", f64::from(candidate.write_success.per_million / 1000) / 10.0),
        shown(candidate.write_latency, |it| it.median),
        shown(candidate.failover, |it| it.median),
        shown(candidate.failover, |it| it.max),
        format!("{fit}{}", if tuning.is_current(candidate) { " (now)" } else { "" }),
    ]
}

pub fn conditions(tuning: &Tuning) -> Conditions<'_> {
    Conditions {
        method: Some(method(tuning)),
        settings: &tuning.subject.settings,
        assumed: tuning.assumptions.clone(),
        left_out: Some(NOT_MODELLED),
    }
}

fn method(tuning: &Tuning) -> String {
    let subject = &tuning.subject;
    let spike = subject.longest_spike().map(format_duration).map(|spike| {
        format!(" It also outwaits the longest spike ({spike}), two heartbeats and a round trip.")
    });
    format!(
        "On each of {}, the cluster runs for {} with nothing failing, and then its leader loses \
         power. Elections are summed; writes are the share that commit on the worst seed. A pair \
         suits if it has no needless election, commits {STEADY_SUCCESS}, fails over on every seed, \
         and waits ten times the slowest round trip ({}) and fsync ({}).{}",
        count(tuning.seeds, "seed"),
        format_duration(tuning.watched),
        format_duration(subject.slowest_round_trip()),
        format_duration(subject.slowest_fsync()),
        spike.unwrap_or_default(),
    )
}

pub fn short_watch(tuning: &Tuning) -> Option<String> {
    let [watched, needed] = [tuning.watched, tuning.watch_needed()?].map(format_duration);
    Some(format!(
        "The watch of {watched} was too short to be sure of meeting a spike, so needless elections \
         may be missing below. That takes {needed} on each seed (--watch). The advice allows for \
         the longest spike all the same."
    ))
}

pub fn verdict(tuning: &Tuning) -> String {
    let Some(best) = tuning.recommended() else {
        return "No timeouts suit this cluster. Look at its links, disks and unstarted members."
            .into();
    };
    let verb = if tuning.is_current(best) { "Keep" } else { "Use" };
    let failover = best.failover.map_or("the cluster has no voter to fail over to".into(), |it| {
        format!("a failover takes {} (worst {})", duration(it.median), duration(it.max))
    });
    let [heartbeat, election] = [best.heartbeat, best.election].map(format_duration);
    let mut text = format!(
        "{verb} heartbeat {heartbeat} and election {election}: no needless election, and \
         {failover}."
    );
    let mut others = tuning.candidates.iter().filter(|_| !tuning.is_current(best));
    if let Some(current) = others.find(|it| tuning.is_current(it)) {
        text += match tuning.fit(current) {
            Fit::Suits => " The present timeouts suit too.",
            Fit::BelowDefault => " The present timeouts are shorter than etcd's defaults.",
            Fit::LittleMargin => " The present timeouts hold, with little margin.",
            Fit::OutlastedBySpike => " A spike can outlast the present election timeout.",
            Fit::NoFailover => " With the present timeouts a failover does not always finish.",
            Fit::Unsteady => " With the present timeouts the cluster is unsteady.",
        };
    }
    if !tuning.subject.unplaced_voters().is_empty() {
        let local_rtt = tuning.subject.settings.local_rtt;
        let condition = match local_rtt == Settings::default().local_rtt {
            true => "share a site".into(),
            false => format!("are within a round trip of {}", format_duration(local_rtt)),
        };
        text += &format!(
            " Placement is unknown, so this holds only if the unplaced voters {condition}."
        );
    }
    text
}

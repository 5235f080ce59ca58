use quorumlab_study::bench::Effort;
use quorumlab_study::tune::{Candidate, Tuning};
use serde::Serialize;

use super::words::{flags, word};
use crate::breaches::EffortJson;
use crate::json::{self, SpreadJson, millis, spread};
use crate::version::VersionJson;

#[derive(Serialize)]
struct TuningJson<'a> {
    candidates: Vec<CandidateJson>,
    recommended: Option<CandidateJson>,
    behaviour: &'static str,
    #[serde(flatten)]
    version: VersionJson,
    assumptions: &'a [String],
    seeds: u64,
    watched_ms: f64,
    watch_too_short: bool,
    longest_spike_ms: Option<f64>,
    #[serde(flatten)]
    effort: EffortJson<'a>,
}

#[derive(Serialize)]
struct CandidateJson {
    heartbeat_ms: f64,
    election_ms: f64,
    current: bool,
    fit: &'static str,
    needless_elections: u64,
    write_success: f64,
    write_latency_ms: Option<SpreadJson>,
    failover_ms: Option<SpreadJson>,
    flags: [String; 2],
}

pub fn json(tuning: &Tuning, effort: &Effort) -> String {
    let entry = |candidate: &Candidate| CandidateJson {
        heartbeat_ms: millis(candidate.heartbeat),
        election_ms: millis(candidate.election),
        current: tuning.is_current(candidate),
        fit: word(tuning.fit(candidate)),
        needless_elections: candidate.needless_elections,
        write_success: f64::from(candidate.write_success.per_million) / 1e6,
        write_latency_ms: candidate.write_latency.map(spread),
        failover_ms: candidate.failover.map(spread),
        flags: flags(candidate),
    };
    json::text(TuningJson {
        candidates: tuning.candidates.iter().map(entry).collect(),
        recommended: tuning.recommended().map(entry),
        behaviour: tuning.subject.settings.behaviour.as_str(),
        version: VersionJson::of(&tuning.subject.settings),
        assumptions: &tuning.assumptions,
        seeds: tuning.seeds,
        watched_ms: millis(tuning.watched),
        watch_too_short: tuning.watch_needed().is_some(),
        longest_spike_ms: tuning.subject.longest_spike().map(millis),
        effort: EffortJson::new(effort),
    })
}

use std::collections::BTreeMap;

use quorumlab_model::Name;
use quorumlab_study::check::Fault;
use quorumlab_study::layouts::Layout;
use serde::Serialize;

use super::{Compared, words};
use crate::breaches::EffortJson;
use crate::json::{self, SpreadJson, millis, spread};
use crate::version::VersionJson;

#[derive(Serialize)]
struct ComparedJson<'a> {
    layouts: Vec<LayoutJson<'a>>,
    availability: BTreeMap<String, f64>,
    assumptions: Vec<String>,
    seeds: u64,
    #[serde(flatten)]
    effort: EffortJson<'a>,
}

#[derive(Serialize)]
struct LayoutJson<'a> {
    name: &'a str,
    voters: Vec<Name>,
    write_downtime_minutes_per_year: f64,
    worst_cause: Option<String>,
    failures: usize,
    fatal: Vec<String>,
    api_lost: Vec<String>,
    failover_ms: Option<SpreadJson>,
    api_outage_ms: Option<SpreadJson>,
    write_latency: Vec<LatencyJson<'a>>,
    warnings: Vec<WarningJson>,
    behaviour: &'static str,
    #[serde(flatten)]
    version: VersionJson,
}

#[derive(Serialize)]
struct LatencyJson<'a> {
    site: Option<&'a Name>,
    min_ms: Option<f64>,
    max_ms: Option<f64>,
}

#[derive(Serialize)]
struct WarningJson {
    code: &'static str,
    message: String,
}

pub fn json(compared: &Compared) -> String {
    let shares = words::availabilities(compared).into_iter();
    json::text(ComparedJson {
        layouts: compared.layouts.iter().map(layout).collect(),
        availability: shares.map(|(key, share, _)| (key, share)).collect(),
        assumptions: words::assumptions(compared),
        seeds: compared.seeds,
        effort: EffortJson::new(&compared.effort),
    })
}

fn layout(layout: &Layout) -> LayoutJson<'_> {
    let texts = |faults: Vec<&Fault>| faults.into_iter().map(Fault::to_string).collect();
    let latencies = layout.latencies.iter().map(|it| LatencyJson {
        site: it.site.as_ref(),
        min_ms: it.range.map(|(near, _)| millis(near)),
        max_ms: it.range.map(|(_, far)| millis(far)),
    });
    let warnings = words::warnings(layout).into_iter();
    LayoutJson {
        name: &layout.name,
        voters: layout.subject.topology.voters(),
        write_downtime_minutes_per_year: words::minutes(layout),
        worst_cause: words::cause(layout),
        failures: layout.rows.len(),
        fatal: texts(words::fatal(layout)),
        api_lost: texts(words::api_lost(layout)),
        failover_ms: layout.failover().map(spread),
        api_outage_ms: layout.api_outage().map(spread),
        write_latency: latencies.collect(),
        warnings: warnings.map(|(code, message)| WarningJson { code, message }).collect(),
        behaviour: layout.subject.settings.behaviour.as_str(),
        version: VersionJson::of(&layout.subject.settings),
    }
}

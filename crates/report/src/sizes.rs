//! The reports of `quorumlab sizes`.

use std::collections::BTreeMap;
use std::time::Duration;

use quorumlab_judge::Spread;
use quorumlab_model::quorum::tolerated_failures;
use quorumlab_model::units::format_duration;
use quorumlab_study::bench::Effort;
use quorumlab_study::sizes::{Size, Sizes};
use serde::Serialize;

use crate::breaches::{self, EffortJson};
use crate::conditions::Conditions;
use crate::document::{Block, Document, Section, Table};
use crate::json::{self, SpreadJson, spread};
use crate::text::{count, duration, list};
use crate::version::VersionJson;

const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
const NOT_MODELLED: &str =
    "CPU is not modelled, so the leader's work for each further follower costs nothing here";

/// `up` is the share of the time that each member is up.
pub fn document(sizes: &Sizes, up: f64, effort: &Effort) -> Document {
    let header =
        ["voters", "quorum", "tolerates", "write", "across sites", "availability", "down a year"];
    let median = |latency: Option<Spread>| latency.map_or("-".into(), |it| fine(it.median));
    let rows = sizes.sizes.iter().map(|size| {
        let flag =
            if size.tolerated_failures == tolerated_failures(size.voters) { "" } else { " (!)" };
        let down = size.unavailability(up);
        vec![
            size.voters.to_string(),
            size.quorum().to_string(),
            format!("{}{flag}", size.tolerated_failures),
            median(size.write_latency),
            median(size.write_latency_across_sites),
            percentage(down),
            downtime(down),
        ]
    });
    let subject = &sizes.subject;
    let mut method = format!(
        "Each leader in turn loses power until no write commits for {}, on {}. Write is the median \
         latency through all voters in one site; across sites, each has its own, {} apart. \
         Availability is computed from the tolerance found, with each member up {} of the time, \
         independently (--availability).",
        format_duration(subject.patience()),
        count(sizes.seeds, "seed"),
        format_duration(subject.settings.rtt),
        percentage(1.0 - up),
    );
    if sizes.sizes.iter().any(|it| it.tolerated_failures != tolerated_failures(it.voters)) {
        method += " (!) marks a run that differs from the arithmetic.";
    }
    let conditions = Conditions {
        method: Some(method),
        settings: &subject.settings,
        assumed: subject.topology.assumptions(&subject.settings),
        left_out: Some(NOT_MODELLED),
    };
    Document {
        title: "sizes".into(),
        passed: effort.breaches.is_empty(),
        badge: breaches::badge(effort).unwrap_or(count(sizes.sizes.len(), "size")),
        settings: Some(subject.settings.clone()),
        sections: vec![
            breaches::section(effort),
            Section::new([Block::paragraph(verdict(&sizes.sizes))]),
            Section::titled("Sizes", [Block::Table(Table::new(&header, rows))]),
            conditions.section(),
        ],
    }
}

fn verdict(sizes: &[Size]) -> String {
    let gains = |index: usize| {
        index == 0 || sizes[index].tolerated_failures > sizes[index - 1].tolerated_failures
    };
    let those = |wanted| {
        (0..sizes.len()).filter(move |&index| gains(index) == wanted).map(|index| &sizes[index])
    };
    let mut text = format!(
        "Clusters of {} tolerate {} failures.",
        list(those(true).map(|it| it.voters)),
        list(those(true).map(|it| it.tolerated_failures))
    );
    if those(false).next().is_some() {
        text += &format!(
            " Those of {} tolerate no more than the size below, and have more to fail.",
            list(those(false).map(|it| it.voters))
        );
    }
    text
}

/// Sizes differ by hundredths of a millisecond.
fn fine(time: Duration) -> String {
    format!("{:.2} ms", time.as_secs_f64() * 1e3)
}

/// The share of the time that is not `down`, with enough decimals to show two figures of `down`.
fn percentage(down: f64) -> String {
    let decimals = (1.0 - (down * 100.0).log10().floor()).clamp(1.0, 12.0) as usize;
    let shown = format!("{:.decimals$}", 100.0 - down * 100.0);
    format!("{}%", shown.trim_end_matches('0').trim_end_matches('.'))
}

fn downtime(down: f64) -> String {
    let time = YEAR.mul_f64(down);
    let units = [(86_400.0, "days"), (3600.0, "hours"), (60.0, "minutes")];
    let unit = units.into_iter().find(|(seconds, _)| time.as_secs_f64() >= 2.0 * seconds);
    unit.map_or(duration(time), |(seconds, name)| {
        format!("{:.1} {name}", time.as_secs_f64() / seconds)
    })
}

#[derive(Serialize)]
struct SizesJson<'a> {
    /// By the number of voters.
    sizes: BTreeMap<usize, SizeJson>,
    member_availability: f64,
    behaviour: &'static str,
    #[serde(flatten)]
    version: VersionJson,
    assumptions: Vec<String>,
    seeds: u64,
    #[serde(flatten)]
    effort: EffortJson<'a>,
}

#[derive(Serialize)]
struct SizeJson {
    quorum: usize,
    tolerated_failures: usize,
    write_latency_ms: Option<SpreadJson>,
    write_latency_across_sites_ms: Option<SpreadJson>,
    availability: f64,
}

pub fn json(sizes: &Sizes, up: f64, effort: &Effort) -> String {
    let entry = |size: &Size| SizeJson {
        quorum: size.quorum(),
        tolerated_failures: size.tolerated_failures,
        write_latency_ms: size.write_latency.map(spread),
        write_latency_across_sites_ms: size.write_latency_across_sites.map(spread),
        availability: 1.0 - size.unavailability(up),
    };
    let subject = &sizes.subject;
    json::text(SizesJson {
        sizes: sizes.sizes.iter().map(|size| (size.voters, entry(size))).collect(),
        member_availability: up,
        behaviour: subject.settings.behaviour.as_str(),
        version: VersionJson::of(&subject.settings),
        assumptions: subject.topology.assumptions(&subject.settings),
        seeds: sizes.seeds,
        effort: EffortJson::new(effort),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentage_shows_its_nines() {
        let shown = [0.01, 0.0199, 0.000_298, 0.0, 1.0].map(percentage);
        assert_eq!(shown, ["99%", "98%", "99.97%", "100%", "0%"]);
    }
}

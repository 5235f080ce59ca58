//! The figures and sentences that the reports of `layouts` share.

use std::collections::BTreeSet;

use quorumlab_study::check::{Fault, Kind, Row, describe};
use quorumlab_study::layouts::Layout;

use super::Compared;
use crate::check::service::harms_api;
use crate::text::some_of;

const MINUTES_A_YEAR: f64 = 365.0 * 24.0 * 60.0;

pub fn minutes(layout: &Layout) -> f64 {
    layout.downtime.share * MINUTES_A_YEAR
}

/// To three figures, or to the whole number.
pub fn figure(value: f64) -> String {
    let decimals = if value > 0.0 { (2.0 - value.log10().floor()).clamp(0.0, 6.0) } else { 0.0 };
    format!("{value:.*}", decimals as usize)
}

pub fn downtime(layout: &Layout) -> String {
    let bound = if layout.subject.unplaced_voters().is_empty() { "" } else { "at least " };
    format!("{bound}{} min", figure(minutes(layout)))
}

/// `site a`, or `member a1 + member b1, or 2 sets like it`.
pub fn cause(layout: &Layout) -> Option<String> {
    let Some(cause) = &layout.downtime.cause else {
        return (layout.downtime.share > 0.0).then(|| match layout.downtime.share < 1.0 {
            true => "many failures at once".into(),
            false => "no write commits, even with nothing failing".into(),
        });
    };
    let faults = describe(&cause.likeliest);
    Some(match cause.sets - 1 {
        0 => faults,
        more => format!("{faults}, or {more} like it"),
    })
}

fn lone_faults(layout: &Layout, wanted: impl Fn(&Row) -> bool) -> Vec<&Fault> {
    layout.rows.iter().filter(|row| wanted(row)).flat_map(|row| &row.faults).collect()
}

pub fn fatal(layout: &Layout) -> Vec<&Fault> {
    lone_faults(layout, |row| !row.survives())
}

/// The failures after which writes resume, and some workers never get the API back in full.
pub fn api_lost(layout: &Layout) -> Vec<&Fault> {
    lone_faults(layout, |row| harms_api(&layout.subject, row))
}

/// Each with its code.
pub fn warnings(layout: &Layout) -> Vec<(&'static str, String)> {
    let (name, unplaced) = (&layout.name, layout.subject.unplaced_voters());
    let placement = (!unplaced.is_empty()).then(|| {
        let voters = some_of(unplaced);
        format!("in {name} the site of {voters} is unknown, so no site or link is counted, and its downtime is too low")
    });
    let doubt = (layout.downtime.doubt > layout.downtime.share / 200.0).then(|| {
        let minutes = figure(layout.downtime.doubt * MINUTES_A_YEAR);
        format!("{name} has too many states to follow, so up to {minutes} min of its downtime may not be")
    });
    let all = [("unknown-placement", placement), ("rough-downtime", doubt)];
    all.into_iter().filter_map(|(code, message)| Some((code, message?))).collect()
}

/// Those that any layout has: the key, the share, and whether the user gave it.
pub fn availabilities(
    Compared { layouts, availabilities, .. }: &Compared,
) -> Vec<(String, f64, bool)> {
    let rows = layouts.iter().flat_map(|layout| &layout.rows);
    let faults = BTreeSet::from_iter(
        rows.flat_map(|row| &row.faults).filter(|it| it.kind != Kind::ApiServer),
    );
    let kinds =
        BTreeSet::from_iter(faults.iter().map(|fault| fault.kind)).into_iter().map(|kind| {
            let (share, is_given) = availabilities.of_kind(kind);
            (kind.to_string(), share, is_given)
        });
    let named = faults
        .iter()
        .filter_map(|it| Some((it.name.to_string(), availabilities.of_name(it)?, true)));
    kinds.chain(named).collect()
}

pub fn assumptions(compared: &Compared) -> Vec<String> {
    let shares = availabilities(compared).into_iter().map(|(key, share, is_given)| {
        let percent = format!("{:.6}", share * 100.0);
        let source = if is_given { "" } else { " (a default)" };
        format!("{key} {}%{source}", percent.trim_end_matches('0').trim_end_matches('.'))
    });
    let mut all = vec![
        format!("each is up this much of the time (--availability): {}", Vec::from_iter(shares).join(", ")),
        "members, sites, links and domains fail independently, and take down all that depends on them".into(),
    ];
    for subject in compared.layouts.iter().map(|layout| &layout.subject) {
        let more = subject.topology.assumptions(&subject.settings);
        all.extend(Vec::from_iter(more.into_iter().filter(|it| !all.contains(it))));
    }
    all
}

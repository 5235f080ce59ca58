use quorumlab_judge::Spread;
use quorumlab_study::layouts::{Latency, Layout};

use super::{Compared, words};
use crate::breaches;
use crate::check::service::seconds;
use crate::conditions::{Conditions, main_settings};
use crate::document::{Bar, Block, Document, Figure, Section, Series, Table};
use crate::text::{count, duration, list, some_of};

const LEFT_OUT: &str = "the downtime is the time without a quorum. Failovers and the API's outages \
                        come on top of it, and CPU is not modelled";

pub fn document(compared: &Compared) -> Document {
    let Compared { layouts, effort, .. } = compared;
    let header = ["layout", "voters", "down a year", "main cause", "failover", "API unsteady"];
    let table = Table::new(&header, layouts.iter().map(cells));
    let legend = "The failover is the median time until writes commit again, and the API's time is \
                  the longest, each after the worst single failure that it recovers from. FOR GOOD \
                  means that after some other, some workers never get all of the API back.";
    let bars = layouts.iter().map(|layout| Bar {
        label: layout.name.clone(),
        value: words::minutes(layout),
        text: [words::downtime(layout)]
            .into_iter()
            .chain(words::cause(layout))
            .collect::<Vec<_>>()
            .join(": "),
    });
    let failovers = layouts.iter().map(|layout| {
        let cases = layout.rows.iter().flat_map(|row| &*row.cases);
        Series::new(&layout.name, cases.flat_map(|case| case.outages.iter().copied()))
    });
    let warnings = layouts.iter().flat_map(words::warnings);
    let settings = &layouts[0].subject.settings;
    let conditions = Conditions {
        method: Some(method(compared)),
        settings,
        assumed: words::assumptions(compared),
        left_out: Some(LEFT_OUT),
    };
    let figure = |title, figure| Section::titled(title, [Block::Figure(figure)]);
    Document {
        title: format!("layouts {}", list(layouts.iter().map(|it| &it.name))),
        passed: effort.breaches.is_empty(),
        badge: breaches::badge(effort).unwrap_or(count(layouts.len(), "layout")),
        settings: layouts
            .iter()
            .all(|it| it.subject.settings == *settings)
            .then(|| settings.clone()),
        sections: vec![
            breaches::section(effort),
            Section::new([Block::paragraph(verdict(layouts))]),
            figure("Minutes a year without writes", Figure::Bars(bars.collect())),
            Section::titled("Side by side", [Block::Table(table), Block::list([legend])]),
            Section::titled("Each layout", layouts.iter().flat_map(|it| details(it, &layouts[0]))),
            Section::titled(
                "Warnings",
                warnings.map(|(code, it)| Block::warning(format!("[{code}] {it}"))),
            ),
            figure(
                "Time until writes commit, after each single failure",
                Figure::Spreads(failovers.collect()),
            ),
            conditions.section(),
        ],
    }
}

fn verdict(layouts: &[Layout]) -> String {
    // A layout whose sites are unknown only looks good.
    let mut ranked = Vec::from_iter(layouts);
    ranked.sort_by(|one, other| {
        let key = |it: &Layout| (!it.subject.unplaced_voters().is_empty(), words::minutes(it));
        key(one).partial_cmp(&key(other)).expect("a downtime is a number")
    });
    let (best, least) = (ranked[0], words::minutes(ranked[0]));
    let others = ranked[1..].iter().map(|it| {
        let ratio = words::minutes(it) / least;
        let times = (ratio.is_finite() && ratio >= 1.05)
            .then(|| format!(", or {} times as long", words::figure(ratio)));
        format!(" {} is down for {}{}.", it.name, words::downtime(it), times.unwrap_or_default())
    });
    format!(
        "{} is expected to be without writes for {} a year.{}",
        best.name,
        words::downtime(best),
        others.collect::<String>()
    )
}

fn cells(layout: &Layout) -> Vec<String> {
    let api = layout.api_outage().map(|it| format!("for {}", seconds(it.max)));
    let lost = (!words::api_lost(layout).is_empty()).then(|| "FOR GOOD".to_owned());
    let api = Vec::from_iter(api.into_iter().chain(lost)).join(", or ");
    vec![
        layout.name.clone(),
        layout.subject.topology.voters().len().to_string(),
        words::downtime(layout),
        words::cause(layout).unwrap_or("-".into()),
        layout.failover().map_or("-".into(), |Spread { median, .. }| duration(median)),
        if api.is_empty() { "-".into() } else { api },
    ]
}

fn details(layout: &Layout, first: &Layout) -> [Block; 2] {
    let (fatal, tried) = (words::fatal(layout), layout.rows.len());
    let survives = match fatal.len() {
        0 => format!("Writes resume after each of {}.", count(tried, "single failure")),
        stops => format!(
            "Writes stop after {stops} of {}: {}.",
            count(tried, "single failure"),
            some_of(fatal)
        ),
    };
    let lost = words::api_lost(layout);
    let api = (!lost.is_empty())
        .then(|| format!("Some workers lose the API for good with {}.", some_of(lost)));
    let cause =
        layout.downtime.cause.as_ref().map(|it| {
            format!("The main cause makes about {:.0}% of the downtime.", it.weight * 100.0)
        });
    let latency = format!(
        "A write takes, as the leader is near or far: {}.",
        Vec::from_iter(layout.latencies.iter().map(latency)).join("; ")
    );
    let settings = main_settings(&layout.subject.settings);
    let own = (settings != main_settings(&first.subject.settings))
        .then(|| format!("Its settings differ: {settings}."));
    let lines = [Some(survives), api, Some(latency), cause, own];
    [Block::Heading(layout.name.clone()), Block::list(lines.into_iter().flatten())]
}

fn latency(Latency { site, range }: &Latency) -> String {
    let time = match range.map(|(near, far)| (duration(near), duration(far))) {
        Some((near, far)) if near == far => near,
        Some((near, far)) => format!("{near} to {far}"),
        None => "none commits".into(),
    };
    site.as_ref().map_or(time.clone(), |site| format!("{time} from {site}"))
}

fn method(compared: &Compared) -> String {
    let pairs: usize = compared.layouts.iter().map(|layout| layout.pairs_run).sum();
    format!(
        "Each single failure ran on {}, and the API and the {} on one. Arithmetic extends that to \
         every other set of failures, and weighs each by its chance.",
        count(compared.seeds, "seed"),
        count(pairs, "likeliest pair"),
    )
}

//! The four questions to ask of any design, answered from the rows.

use quorumlab_model::topology::DomainKind;
use quorumlab_study::check::{Case, Check, Kind, Row, describe};
use quorumlab_study::subject::Subject;

use super::words::{api, singles, whereabouts, writes};
use crate::text::{count, duration, some_of};

pub struct Answer {
    pub question: &'static str,
    pub lines: Vec<String>,
}

pub fn answers(check: &Check) -> [Answer; 4] {
    let if_placed =
        |answer: fn(&Check) -> Vec<String>| match check.subject.unplaced_voters().is_empty() {
            true => answer(check),
            false => vec!["Unknown until every voter has a site.".into()],
        };
    [
        ("How many voters lose power together?", power(check)),
        ("Which site's loss leaves a majority?", if_placed(sites)),
        ("What happens when a link drops?", if_placed(links)),
        ("What can the surviving side still do?", if_placed(survivors)),
    ]
    .map(|(question, lines)| Answer { question, lines })
}

fn power(check: &Check) -> Vec<String> {
    let voters = check.subject.topology.voters();
    let worst = |wanted| {
        let dark = |row: &Row| voters.iter().filter(|it| row.effect.dark.contains(*it)).count();
        let row = singles(check, wanted).min_by_key(|row| std::cmp::Reverse(dark(row)))?;
        Some(format!("{} of {} with {}.", dark(row), voters.len(), describe(&row.faults)))
    };
    let shared = worst(|kind| {
        matches!(kind, Kind::Domain(DomainKind::Host | DomainKind::Rack | DomainKind::Power))
    });
    let shared = shared
        .unwrap_or("Shared hosts, racks and power feeds are unknown: none is declared.".into());
    vec![worst(|kind| kind == Kind::Site).map_or(shared.clone(), |site| format!("{site} {shared}"))]
}

fn sites(check: &Check) -> Vec<String> {
    let named = |survives: bool| {
        let rows =
            singles(check, |kind| kind == Kind::Site).filter(|row| row.survives() == survives);
        rows.map(|row| &row.faults[0].name).collect::<Vec<_>>()
    };
    vec![match (named(true), named(false)) {
        (_, fatal) if fatal.is_empty() => "Any one site can be lost.".into(),
        (spare, fatal) if spare.is_empty() => {
            format!("None: writes stop without {}.", some_of(fatal))
        }
        (spare, fatal) => {
            format!(
                "Writes commit without {}, and stop without {}.",
                some_of(spare),
                some_of(fatal)
            )
        }
    }]
}

fn links(check: &Check) -> Vec<String> {
    let rows = singles(check, |kind| kind == Kind::Link);
    let lines = rows.flat_map(|row| row.cases.iter().map(|case| link(&check.subject, row, case)));
    let lines: Vec<_> = lines.collect();
    if lines.is_empty() {
        vec!["There is no link: everything is in one site.".into()]
    } else {
        lines
    }
}

fn link(subject: &Subject, row: &Row, case: &Case) -> String {
    let leader =
        case.leader.side.iter().map(|side| format!(", leader in {side}")).collect::<String>();
    let steps_down =
        case.step_down.iter().map(|it| format!("it steps down after {}; ", duration(it.median)));
    let resumed =
        case.outage().map_or(String::new(), |it| format!(" after {}", duration(it.median)));
    let writes = writes(subject, case).replace("STOP", "stop");
    format!(
        "{}{leader}: {}writes {writes}{resumed}.",
        row.faults[0].name,
        steps_down.collect::<String>()
    )
}

fn survivors(check: &Check) -> Vec<String> {
    let subject = &check.subject;
    let lines = singles(check, |kind| matches!(kind, Kind::Site | Kind::Link)).filter_map(|row| {
        let case = row.cases.iter().max_by_key(|case| case.writes.never.len())?;
        let service = case.service.as_ref()?;
        let stranded = &case.writes.never;
        let all_in = |names: &[_]| stranded.iter().all(|it| names.contains(it));
        let able = if !stranded.is_empty() {
            let left = match (all_in(&service.reads.never), all_in(&service.stale_reads.always)) {
                (true, true) => "stale reads only",
                (true, false) => "no reads or writes",
                (false, _) => "no writes",
            };
            format!("{}, {left}", whereabouts(subject, stranded, &case.writes))
        } else if case.writes.is_full() && service.reads.is_full() {
            format!("{}, reads and writes", whereabouts(subject, &case.writes.always, &case.writes))
        } else if case.writes.always.is_empty() && case.writes.sometimes.is_empty() {
            "no voter is left".into()
        } else {
            "service differs from seed to seed".into()
        };
        let api = case.api().map_or(String::new(), |found| {
            let restarts = (found.controller_restarts > 0)
                .then(|| format!("; {}", count(found.controller_restarts, "controller restart")));
            let is_down = found.from.always.is_empty() && found.from.sometimes.is_empty();
            let reach =
                if is_down { "no API".into() } else { format!("API from {}", api(subject, case)) };
            format!("; {reach}{}", restarts.unwrap_or_default())
        });
        // Where the leader's side decides who is stranded, this is one outcome of several.
        let varies = row.cases.iter().any(|other| other.writes.never != *stranded);
        let side = case.leader.side.iter().filter(|_| varies);
        let leader: String = side.map(|side| format!(", with the leader in {side}")).collect();
        Some(format!("Without {}{leader}: {able}{api}.", describe(&row.faults)))
    });
    lines.collect()
}

use quorumlab_model::units::format_duration;
use quorumlab_study::bench::Effort;
use quorumlab_study::tune::{Fit, Tuning};

use super::words::{HEADER, cells, conditions, flags, short_watch, verdict, where_to_set};
use crate::document::{Block, Document, Figure, Section, Series, Table, TableRow};
use crate::{breaches, layout};

pub fn document(tuning: &Tuning, effort: &Effort) -> Document {
    let (subject, best) = (&tuning.subject, tuning.recommended());
    let rows = tuning.candidates.iter().map(|candidate| TableRow {
        cells: cells(tuning, candidate),
        good: match tuning.fit(candidate) {
            Fit::Suits => Some(true),
            Fit::BelowDefault | Fit::LittleMargin => None,
            Fit::OutlastedBySpike | Fit::NoFailover | Fit::Unsteady => Some(false),
        },
        damage: None,
    });
    let failovers = tuning.candidates.iter().map(|candidate| {
        let [heartbeat, election] = [candidate.heartbeat, candidate.election].map(format_duration);
        Series::new(
            format!("heartbeat {heartbeat}, election {election}"),
            candidate.failovers.iter().copied(),
        )
    });
    let action = best.into_iter().flat_map(|best| {
        let place = where_to_set(subject.settings.preset);
        let advice = format!("Give every member the same etcd flags. {place}");
        [Block::paragraph(advice), Block::Code(flags(best).join(" "))]
    });
    let badge = best.map_or("no timeouts suit".into(), |best| {
        format!("election {}", format_duration(best.election))
    });
    let failovers = Block::Figure(Figure::Spreads(failovers.collect()));
    Document {
        title: "tune".into(),
        passed: best.is_some() && effort.breaches.is_empty(),
        badge: breaches::badge(effort).unwrap_or(badge),
        settings: Some(subject.settings.clone()),
        sections: vec![
            breaches::section(effort),
            Section::new(
                [verdict(tuning)].into_iter().chain(short_watch(tuning)).map(Block::paragraph),
            ),
            Section::titled("Candidates", [Block::Table(Table::new(&HEADER, rows))]),
            Section::titled("What to do", action),
            layout::section("The cluster, as it was understood:".into(), subject),
            Section::titled("From the leader's power cut until writes commit", [failovers]),
            conditions(tuning).section(),
        ],
    }
}

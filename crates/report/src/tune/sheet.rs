use quorumlab_model::units::format_duration;
use quorumlab_study::bench::Effort;
use quorumlab_study::tune::{Fit, Tuning};

use super::words::{HEADER, cells, conditions, flags, verdict, where_to_set};
use crate::sheet::{Row, Section, Series, Sheet};
use crate::{breaches, layout};

pub fn sheet(tuning: &Tuning, effort: &Effort) -> Sheet {
    let (subject, best) = (&tuning.subject, tuning.recommended());
    let rows = tuning.candidates.iter().map(|candidate| Row {
        cells: cells(tuning, candidate),
        good: match tuning.fit(candidate) {
            Fit::Suits => Some(true),
            Fit::BelowDefault | Fit::LittleMargin => None,
            Fit::NoFailover | Fit::Unsteady => Some(false),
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
    let action = best.map(|best| {
        let (flags, place) = (flags(best).join(" "), where_to_set(subject.settings.preset));
        format!("Give every member the same etcd flags: {flags}. {place}")
    });
    let short = match (effort.breaches.is_empty(), best) {
        (false, _) => "an invariant broke".into(),
        (true, None) => "no timeouts suit".into(),
        (true, Some(best)) => format!("election {}", format_duration(best.election)),
    };
    Sheet {
        title: "tune".into(),
        passed: best.is_some() && effort.breaches.is_empty(),
        verdict: short,
        summary: verdict(tuning),
        settings: Some(subject.settings.clone()),
        layout: Some((subject.topology.clone(), layout::lines(subject))),
        sections: vec![
            breaches::section(effort),
            Section::table("Candidates", &HEADER, rows),
            Section::notes("What to do", action),
            Section::spreads("From the leader's power cut until writes commit", failovers),
            Section::conditions(conditions(tuning)),
        ],
    }
}

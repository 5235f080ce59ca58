//! What the map shows for a line of the table.

use quorumlab_study::check::{Case, Row, describe};
use quorumlab_study::subject::Subject;

use super::words;
use crate::document::{Damage, Standing};

pub fn damage(subject: &Subject, row: &Row, case: &Case) -> Damage {
    let effect = &row.effect;
    let members = subject.topology.members().into_iter().filter_map(|name| {
        let (standing, words) = if effect.dark.contains(&name) {
            (Standing::Down, "no power")
        } else if effect.stalled.contains(&name) {
            (Standing::Down, "disk hung")
        } else if case.writes.always.contains(&name) {
            (Standing::Writable, "✓ writes")
        } else if effect.isolated.contains(&name) {
            (Standing::Stranded, "isolated")
        } else if effect.confined.contains(&name) {
            (Standing::Stranded, "no uplink")
        } else if case.writes.sometimes.contains(&name) {
            (Standing::Stranded, "writes at times")
        } else if case.writes.never.contains(&name) {
            (Standing::Stranded, "✕ no writes")
        } else {
            return None;
        };
        Some((name, standing, words))
    });
    Damage {
        caption: format!(
            "{} fails: writes {}",
            describe(&row.faults),
            words::writes(subject, case)
        ),
        members: members.collect(),
        sites: effect.sites.iter().cloned().collect(),
        links: effect.links.iter().cloned().collect(),
        severed: Vec::new(),
    }
}

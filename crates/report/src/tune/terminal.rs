use quorumlab_study::bench::Effort;
use quorumlab_study::tune::Tuning;

use super::words::{HEADER, cells, conditions, flags, verdict, where_to_set};
use crate::breaches;
use crate::text::{paragraph, sections, table};

pub fn terminal(tuning: &Tuning, effort: &Effort) -> String {
    let best = tuning.recommended();
    let rows = tuning.candidates.iter().map(|candidate| cells(tuning, candidate));
    let subject = &tuning.subject;
    let action = best.map_or(String::new(), |best| {
        let advice = format!(
            "Give every member the same etcd flags. {}",
            where_to_set(subject.settings.preset)
        );
        format!("{}  {}\n", paragraph("", &advice), flags(best).join(" "))
    });
    sections([
        breaches::terminal(effort),
        paragraph("", &verdict(tuning)),
        table(&HEADER, rows),
        action,
        conditions(tuning).terminal(),
    ])
}

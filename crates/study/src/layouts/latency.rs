//! How long a write takes from each site, wherever the leader is.

use std::time::Duration;

use quorumlab_judge::outcome::RunError;
use quorumlab_model::scenario::{Action, Step, Target};
use quorumlab_model::{Name, Setting, Settings, limits};

use crate::bench::Bench;
use crate::script::{Script, who};
use crate::subject::Subject;

/// How many writes through each voter are timed.
const WRITES_EACH: u32 = 5;

#[derive(Clone, Debug)]
pub struct Latency {
    /// `None` stands for all voters, where the site of some is unknown.
    pub site: Option<Name>,
    /// The median, with the leader in the best site and in the worst. `None` if none committed.
    pub range: Option<(Duration, Duration)>,
}

pub(super) fn latencies(
    bench: &Bench<'_>,
    subject: &Subject,
    prefix: &str,
) -> Result<Vec<Latency>, RunError> {
    let writes = Settings::default().writes;
    let subject = subject.with(&[Setting::Writes(writes)])?;
    let is_placed = subject.unplaced_voters().is_empty();
    let sites = match is_placed {
        true => Vec::from_iter(subject.voters_by_site().into_keys().map(Some)),
        false => vec![None],
    };
    let round = writes.interval().unwrap_or_default() * subject.topology.voters().len() as u32;
    let (mut script, mut marks) = (Script::default(), Vec::new());
    for leader in &sites {
        if let Some(site) = leader {
            // A `try` neither ends the run nor waits, so a second one begins the measurement.
            let elect = Step::Try(Action::Elect(who([site])));
            script.push(elect.clone());
            script.wait(subject.advised_election().max(subject.settings.election));
            script.push(elect);
        }
        script.wait(WRITES_EACH * round);
        let via = |site: &Option<Name>| site.clone().map_or(Target::All, Target::Named);
        marks.push(Vec::from_iter(
            sites.iter().map(|it| script.write_latency(via(it), limits::DELAY)),
        ));
    }
    let plan = subject.plan(&format!("{}-latency", prefix.trim().replace(' ', "-")), script)?;
    let runs = bench.run_all(&[plan], bench.first_seed())?.remove(0);
    let each = sites.into_iter().enumerate().map(|(place, site)| {
        let times = marks.iter().filter_map(|marks| marks[place].time(&runs[0]));
        Latency { site, range: times.clone().min().zip(times.max()) }
    });
    Ok(each.collect())
}

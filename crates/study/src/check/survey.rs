//! Runs a list of failures, and folds each into a row.

use std::collections::BTreeSet;
use std::ops::Range;

use quorumlab_judge::outcome::RunError;
use quorumlab_model::quorum::voters_left;
use quorumlab_model::{InputError, Plan};

use super::fault::{Effect, Fault, describe, failures, leader_places, leaves_a_quorum};
use super::result::{Case, Reach, Row, Service, SiteService};
use super::trial::Trial;
use crate::bench::Bench;
use crate::script::Readings;
use crate::subject::Subject;

/// The seeds on which reads and the API are tried: with its standing clients, and without.
pub(super) struct ServiceSeeds {
    pub with_clients: Range<u64>,
    pub without: Range<u64>,
}

impl ServiceSeeds {
    pub fn only(with_clients: Range<u64>) -> Option<Self> {
        Some(Self { with_clients, without: 0..0 })
    }
}

type Served = (Service, Option<Vec<SiteService>>);

pub(super) struct Survey<'a> {
    pub bench: &'a Bench<'a>,
    pub subject: &'a Subject,
    pub seeds: Range<u64>,
    /// With `None` it asks only whether writes resume.
    pub service: Option<ServiceSeeds>,
    /// Begins each scenario's name.
    pub prefix: &'a str,
}

impl Survey<'_> {
    pub fn rows(&self, list: Vec<Vec<Fault>>) -> Result<Vec<Row>, RunError> {
        let (subject, topology) = (self.subject, &self.subject.topology);
        let effects: Vec<_> = list.iter().map(|faults| Effect::of(topology, faults)).collect();
        let mut names = FileNames::default();
        let (mut trials, mut counts) = (Vec::new(), Vec::new());
        for (faults, effect) in list.iter().zip(&effects) {
            let places = leader_places(subject, effect);
            counts.push(places.len());
            for leader in places {
                let side = leader.side.as_ref().map(|site| format!(" leader in {site}"));
                let title =
                    format!("{}{}{}", self.prefix, describe(faults), side.unwrap_or_default());
                trials.push(Trial {
                    subject,
                    name: names.of(&title),
                    faults,
                    effect,
                    leader,
                    insists: true,
                });
            }
        }
        let mut cases = self.cases(trials)?.into_iter();
        let rows = list.into_iter().zip(effects).zip(counts).map(|((faults, effect), count)| Row {
            voters_left: voters_left(topology, &failures(&faults)),
            quorum_left: leaves_a_quorum(topology, &faults),
            is_bystander: false,
            cases: cases.by_ref().take(count).collect(),
            faults,
            effect,
        });
        Ok(rows.collect())
    }

    fn cases(&self, mut trials: Vec<Trial<'_>>) -> Result<Vec<Case>, RunError> {
        let is_full = self.service.is_some();
        let mut writes =
            self.run(trials.iter().map(|it| it.writes(is_full)), self.seeds.clone())?;
        for (trial, ran) in trials.iter_mut().zip(&mut writes) {
            // On a path too slow for its timeouts a transfer can fail, which ends the run.
            if ran.0.elect.is_some_and(|elect| ran.1.iter().any(|it| elect.was_refused(it))) {
                trial.insists = false;
                *ran = self.run([trial.writes(is_full)], self.seeds.clone())?.remove(0);
            }
        }
        let reaches = Vec::from_iter(writes.iter().map(|(marks, runs)| marks.reach(runs)));
        let mut services = self.services(&trials, &reaches)?.into_iter();
        let cases = trials.into_iter().zip(writes).map(|(trial, (marks, runs))| {
            let (service, sites) = services.next().unzip();
            Ok(trial.case(&marks, &runs, service, sites.flatten())?)
        });
        cases.collect()
    }

    fn services(&self, trials: &[Trial<'_>], writes: &[Reach]) -> Result<Vec<Served>, RunError> {
        let Some(seeds) = &self.service else { return Ok(Vec::new()) };
        let plans = |with_clients| {
            trials
                .iter()
                .zip(writes)
                .map(move |(trial, writes)| trial.service(writes, with_clients))
        };
        let with_clients = self.run(plans(true), seeds.with_clients.clone())?;
        let without = self.run(plans(false), seeds.without.clone())?;
        let each = with_clients.into_iter().zip(without).map(|((marks, mut runs), (_, more))| {
            let sites = marks.read_sites(&runs);
            runs.extend(more);
            (marks.read(&runs), sites)
        });
        Ok(each.collect())
    }

    fn run<Marks>(
        &self,
        plans: impl IntoIterator<Item = Result<(Plan, Marks), InputError>>,
        seeds: Range<u64>,
    ) -> Result<Vec<(Marks, Vec<Readings>)>, RunError> {
        let (plans, marks): (Vec<_>, Vec<_>) = plans.into_iter().collect::<Result<_, _>>()?;
        Ok(marks.into_iter().zip(self.bench.run_all(&plans, seeds)?).collect())
    }
}

/// Hands out names that are distinct and harmless on any file system.
#[derive(Default)]
pub(crate) struct FileNames(BTreeSet<String>);

impl FileNames {
    pub fn of(&mut self, title: &str) -> String {
        let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let mut stem = words.collect::<Vec<_>>().join("-").to_lowercase();
        stem.truncate(100);
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        let mut names = [stem.clone()].into_iter().chain(numbered);
        names.find(|name| self.0.insert(name.clone())).expect("there is no end of numbers")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_names_stay_in_their_folder_and_apart() {
        let mut names = FileNames::default();
        let given =
            ["site ../../X", "site x", "site 東京", "site 大阪"].map(|title| names.of(title));
        assert_eq!(given, ["site-x", "site-x-2", "site", "site-2"]);
    }
}

//! The steps that bring a cluster back, each list rehearsed on it.

use std::time::Duration;

use quorumlab_judge::outcome::RunError;
use quorumlab_model::quorum::voter_groups;
use quorumlab_model::scenario::{Action, Joining, Target, Traffic};
use quorumlab_model::{Name, Scenario};

use super::fault::{Fault, Kind, failures};
use super::result::{Check, Row};
use super::survey::FileNames;
use crate::bench::{Bench, Breach, Effort};
use crate::rehearse::{Rehearsal, rehearse};
use crate::script::{Script, who};
use crate::subject::Subject;

#[derive(Clone, Debug)]
pub struct Procedure {
    pub purpose: Purpose,
    pub scenario: Scenario,
    pub rehearsal: Rehearsal,
}

impl Procedure {
    /// Whether no step was refused, and writes commit at the end, on every seed.
    pub fn works(&self) -> bool {
        let rehearsal = &self.rehearsal;
        !rehearsal.steps.is_empty()
            && rehearsal.steps.iter().all(|row| row.refusal.is_none())
            && rehearsal.failed_expectations.is_empty()
            && rehearsal.violations.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A voter is dead for good, and the quorum holds.
    Replace(Name),
    /// The quorum is lost, and what failed comes back.
    Repair(Fault),
    /// The quorum is lost for good, and this voter is left.
    Refound { fault: Fault, survivor: Name },
    /// No voter's disk is left.
    Restore,
}

/// Replacing a member, the ways back from each failure that stops writes, and a restore.
pub fn procedures(bench: &Bench<'_>, check: &Check) -> Result<Vec<Procedure>, RunError> {
    let subject = &check.subject;
    let singles = check.rows.iter().filter(|row| row.lone_fault().is_some());
    let voters = subject.started_voters();
    let is_voter = |fault: &Fault| fault.kind == Kind::Member && voters.contains(&fault.name);
    let spare = singles.clone().rfind(|row| row.survives() && is_voter(&row.faults[0]));
    let mut purposes =
        Vec::from_iter(spare.map(|row| Purpose::Replace(row.faults[0].name.clone())));
    for Row { faults, .. } in singles.filter(|row| !row.survives()) {
        purposes.push(Purpose::Repair(faults[0].clone()));
        let groups = voter_groups(&subject.topology, &failures(faults));
        let survivor = groups.first().map(|group| group[0].clone());
        purposes.extend(
            survivor.map(|survivor| Purpose::Refound { fault: faults[0].clone(), survivor }),
        );
    }
    purposes.push(Purpose::Restore);

    let mut names = FileNames::default();
    let rehearsed = purposes.into_iter().map(|purpose| {
        let (title, script) = script(subject, &purpose);
        let plan = subject.plan(&names.of(&format!("runbook {title}")), script)?;
        let rehearsal = rehearse(bench.lab, &plan, bench.few_seeds(), &|| ())?;
        let breach = rehearsal.violations.first().map(|it| Breach {
            scenario: plan.scenario.clone(),
            seed: it.seed,
            violation: it.violation.clone(),
        });
        let (runs, simulated) = (rehearsal.trials, rehearsal.simulated);
        bench.add(Effort { runs, simulated, breaches: Vec::from_iter(breach) });
        Ok(Procedure { purpose, scenario: plan.scenario, rehearsal })
    });
    rehearsed.collect()
}

fn script(subject: &Subject, purpose: &Purpose) -> (String, Script) {
    let mut script = Script::default();
    // Long enough for the dead to be noticed, and for a new connection to count as settled.
    let pause = subject.patience().max(Duration::from_secs(10));
    let voters = subject.started_voters();
    let title = match purpose {
        Purpose::Replace(dead) => {
            script.act(Action::PowerOff(dead.clone().into()));
            script.wait(pause);
            script.act(Action::Remove { who: dead.clone().into(), via: None });
            // etcd takes one learner at a time.
            let learners = subject.topology.learners();
            if subject.settings.preset.joins_as_learner() && !learners.is_empty() {
                script.act(Action::Remove { who: who(&learners), via: None });
            }
            let site = subject.site_of(dead).cloned().or(subject.topology.sites().pop());
            script.act(Action::Add {
                joining: Joining::AsPreset,
                name: subject.unused_name("replacement"),
                site: site.unwrap_or_else(|| subject.unused_name("elsewhere")),
                broken: false,
                via: None,
            });
            format!("replace {dead}")
        }
        Purpose::Repair(fault) => {
            script.act(fault.action());
            script.wait(pause);
            script.act(fault.remedy());
            format!("repair {fault}")
        }
        Purpose::Refound { fault, survivor } => {
            script.act(fault.action());
            script.wait(pause);
            let others: Vec<_> =
                subject.topology.members().into_iter().filter(|it| it != survivor).collect();
            if !others.is_empty() {
                script.act(Action::PowerOff(who(&others)));
            }
            script.act(Action::ForceNewCluster(survivor.clone().into()));
            format!("go on without {fault}")
        }
        Purpose::Restore => {
            let name = Name::from("latest");
            script.act(Action::Backup {
                name: name.clone(),
                from: who(voters.first().or(subject.topology.voters().first())),
            });
            script.wait(pause);
            script.act(Action::PowerOff(who(&subject.topology.members())));
            script.act(Action::Restore { name, onto: who(&subject.topology.voters()) });
            "restore".into()
        }
    };
    script.succeed(Traffic::Writes, Target::All, 2 * pause);
    (title, script)
}

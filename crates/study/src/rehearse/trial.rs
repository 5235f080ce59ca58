//! A trial is the way to one step, a variation, and a test of whether writes go on.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use quorumlab_judge::explain::Explanations;
use quorumlab_judge::outcome::{
    FaultsInForce, Measure, RunError, RunOptions, StepOutcome, Verdict, WriteGap,
};
use quorumlab_judge::{Outcome, run};
use quorumlab_model::limits::PROBE_EVERY;
use quorumlab_model::scenario::{
    Action, Comparison, Counter, Expectation, Located, Step, Target, Traffic, Who,
};
use quorumlab_model::units::Span;
use quorumlab_model::{Name, Plan, Scenario, Settings};

use super::shared_runs::SharedRuns;
use super::staging::Staging;
use super::{Breach, StepResult};
use crate::check::Fault;

/// Sparser background writes say too little about a gap between them.
const DENSE_LOAD: Duration = Duration::from_millis(500);

/// How long writes must fail to count as stopped: several elections, even over slow links.
pub fn patience(plan: &Plan) -> Duration {
    let links = plan.topology.effective_links().into_values();
    let slowest = links.map(|link| link.rtt.unwrap_or(plan.settings.rtt)).max();
    (10 * plan.settings.election).max(40 * slowest.unwrap_or_default())
}

pub fn changes_membership(step: &Step) -> bool {
    matches!(step, Step::Act(Action::Add { .. } | Action::Promote { .. } | Action::Remove { .. }))
}

/// How a step leaves the cluster, if the operator does nothing more.
pub struct Aftermath {
    pub writes_stop: bool,
    /// The longest time without a write, where they go on and that can be measured.
    pub write_gap: Option<WriteGap>,
    /// The members that still run.
    pub running: Vec<Name>,
    pub frozen: Vec<Name>,
    pub voters: Vec<Name>,
    pub learners: Vec<Name>,
    pub faults: FaultsInForce,
    /// Since the runbook began.
    pub lost_writes: u64,
    pub split_brain: bool,
    run: Arc<Outcome>,
}

/// A variation's last step was accepted or not, and then writes stopped or not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Consequence {
    pub accepted: bool,
    pub writes_stop: bool,
}

/// The trials of one step on one seed.
pub struct Trials<'a> {
    runs: &'a SharedRuns<'a>,
    pub plan: &'a Plan,
    /// The step's place in the scenario.
    pub index: usize,
    staging: Staging,
    breaches: Mutex<Vec<Breach>>,
}

impl<'a> Trials<'a> {
    /// With the step's aftermath, which is `None` if an invariant broke first.
    pub fn stage(
        runs: &'a SharedRuns<'a>,
        plan: &'a Plan,
        written: &Outcome,
        index: usize,
    ) -> Result<(Self, Option<Aftermath>), RunError> {
        let trials = |staging| Self { runs, plan, index, staging, breaches: Mutex::default() };
        if let Some(short) = Staging::abridged(plan, written, index).map(trials) {
            match short.aftermath() {
                Ok(Some(aftermath)) if !short.is_faithful(&aftermath, written) => {}
                Err(RunError::Input(_)) => {}
                aftermath => return Ok((short, aftermath?)),
            }
        }
        let exact = trials(Staging::exact(plan, index));
        let aftermath = exact.aftermath()?;
        Ok((exact, aftermath))
    }

    /// An outage that only the runbook itself has shows that the shorter way lost something.
    fn is_faithful(&self, aftermath: &Aftermath, written: &Outcome) -> bool {
        let is_outage = |gap: WriteGap| gap.since_step > patience(self.plan);
        let had_outage =
            is_loaded(&self.plan.settings) && is_outage(written.steps[self.index].write_gap);
        self.staging.went_alike(&aftermath.run.steps, written, self.index)
            && (!had_outage || aftermath.writes_stop || aftermath.write_gap.is_some_and(is_outage))
    }

    pub fn into_breaches(self) -> Vec<Breach> {
        let mut breaches = self.breaches.into_inner().expect("nothing panics while holding it");
        breaches.sort_by(|a, b| a.trial.cmp(&b.trial));
        breaches
    }

    pub fn step(&self) -> &Step {
        &self.staging.step
    }

    /// The step's place in a trial.
    fn place(&self) -> usize {
        self.staging.steps.len()
    }

    /// How many of the runbook's steps come before it there.
    pub fn replayed(&self) -> usize {
        self.index - self.staging.first
    }

    /// What leads up to the step, and then `more`.
    pub fn script(&self, more: impl IntoIterator<Item = Step>) -> Vec<Step> {
        self.staging.steps.iter().cloned().chain(more).collect()
    }

    fn aftermath(&self) -> Result<Option<Aftermath>, RunError> {
        let settings = &self.plan.settings;
        let loaded = is_loaded(settings);
        let founds_cluster =
            matches!(self.step(), Step::Act(Action::Restore { .. } | Action::ForceNewCluster(_)));
        let linger = Step::Wait(Span::Fixed(match (founds_cluster, loaded) {
            // The old cluster may answer the probe before the new one has a leader.
            (true, _) => 4 * settings.election,
            // A gap can open late, as when a removed leader exits.
            (false, true) => settings.election,
            (false, false) => Duration::ZERO,
        }));
        let count = |counter| {
            Step::Expect(Expectation::Count { counter, comparison: Comparison::AtLeast, limit: 0 })
        };
        let counts = [count(Counter::LostWrites), count(Counter::WritableClusters)];
        let script = self.script(
            [self.step().clone(), linger, self.probe(Target::All.into())].into_iter().chain(counts),
        );
        let run = self.run("with nothing more done", script, settings)?;
        let Some([step, _, probe, lost, clusters]) = run.steps.get(self.place()..) else {
            return Ok(None);
        };

        let counted = |step: &StepOutcome| match step.measured {
            Some(Measure::Count(count)) => count,
            _ => 0,
        };
        let is_action = matches!(self.step(), Step::Act(_) | Step::Try(_));
        let measurable = loaded || (is_action && !founds_cluster);
        let gap = |waited| {
            if loaded { step.write_gap } else { WriteGap { since_step: waited, whole: waited } }
        };
        Ok(Some(Aftermath {
            writes_stop: first_write(probe).is_none(),
            write_gap: first_write(probe).filter(|_| measurable).map(gap),
            running: probe.running.clone(),
            frozen: probe.frozen.clone(),
            voters: probe.voters.clone(),
            learners: probe.learners.clone(),
            faults: probe.faults.clone(),
            lost_writes: counted(lost),
            split_brain: counted(clusters) > 1,
            run: run.clone(),
        }))
    }

    /// Why writes stopped after the step, or else why it was refused. A runbook that is too long to
    /// record goes without.
    pub fn why(&self, outcome: StepResult) -> Option<String> {
        let linger = Step::Wait(Span::Fixed(patience(self.plan) / 2));
        let plan = self.plan_of(self.script([self.step().clone(), linger]), &self.plan.settings);
        let options = RunOptions { keep_going: true, record: true };
        let recorded = run(self.runs.lab, &plan, self.runs.seed, options).ok()?;
        let [step, linger] = recorded.steps.get(self.place()..)? else { return None };
        let why = Explanations::of(&plan, &recorded);
        let refusal =
            step.verdict.refusal().and_then(|_| why.step(self.place(), recorded.simulated));
        let outage = why.cluster.at(linger.ended).filter(|_| outcome == StepResult::Outage);
        outage.map(String::as_str).or(refusal).map(String::from)
    }

    /// The voters through which a write would commit if the runbook ended before the step.
    pub fn writers_before(&self, written: &Outcome) -> Result<Vec<Name>, RunError> {
        let voters = match self.index.checked_sub(1).map(|index| &written.steps[index]) {
            Some(before) => {
                before.running.iter().filter(|it| !before.learners.contains(it)).cloned().collect()
            }
            None => self.plan.topology.voters(),
        };
        let mut writers = Vec::new();
        for voter in voters {
            let script = self.script([self.probe(voter.clone().into())]);
            let run =
                self.run(&format!("left out, writing via {voter}"), script, &self.plan.settings)?;
            writers.extend(run.steps.get(self.place()).and_then(first_write).map(|_| voter));
        }
        Ok(writers)
    }

    /// Whether this failure, right after the step, stops writes.
    pub fn stops_writes(&self, failure: &Fault) -> Result<bool, RunError> {
        let fault = Step::Act(failure.action());
        let what = format!("followed by `{fault}`");
        let consequence = self.consequence(
            &what,
            self.script([self.step().clone(), fault]),
            &self.plan.settings,
        )?;
        Ok(consequence.is_some_and(|consequence| consequence.writes_stop))
    }

    /// A script that stops making sense under a variation shows no hazard, and is not the user's
    /// fault.
    pub fn hypothetically(
        &self,
        what: &str,
        script: Vec<Step>,
        settings: &Settings,
    ) -> Result<Option<Consequence>, RunError> {
        match self.consequence(what, script, settings) {
            Err(RunError::Input(_)) => Ok(None),
            other => other,
        }
    }

    /// `None` if an invariant broke first.
    fn consequence(
        &self,
        what: &str,
        mut script: Vec<Step>,
        settings: &Settings,
    ) -> Result<Option<Consequence>, RunError> {
        let last = script.len() - 1;
        // No time is reported, so few probes do. Those of the runbook's own lines must stay.
        let mut settings = settings.clone();
        if !script.iter().any(|step| matches!(step, Step::Expect(_))) {
            let sparse = (settings.election / 2).min(*PROBE_EVERY.end());
            settings.probe_every = settings.probe_every.max(sparse);
        }
        script.push(self.probe(Target::All.into()));
        let run = self.run(what, script, &settings)?;
        let Some([step, probe]) = run.steps.get(last..) else { return Ok(None) };
        let accepted = step.verdict == Verdict::Done;
        Ok(Some(Consequence { accepted, writes_stop: first_write(probe).is_none() }))
    }

    /// Tries writes through these members. It ends at the first commit, which keeps trials short.
    fn probe(&self, via: Who) -> Step {
        let during = Span::Fixed(patience(self.plan));
        Step::Expect(Expectation::FailFor { traffic: Traffic::Writes, via, during })
    }

    /// Every step stands on the line of the one on trial.
    fn plan_of(&self, script: Vec<Step>, settings: &Settings) -> Plan {
        let runbook = &self.plan.scenario;
        let Located { line, bytes, .. } = &runbook.steps[self.index];
        let located =
            script.into_iter().map(|value| Located { value, line: *line, bytes: bytes.clone() });
        Plan {
            scenario: Scenario { steps: located.collect(), ..runbook.clone() },
            topology: self.staging.topology.clone(),
            settings: settings.clone(),
        }
    }

    fn run(
        &self,
        what: &str,
        script: Vec<Step>,
        settings: &Settings,
    ) -> Result<Arc<Outcome>, RunError> {
        let outcome = self.runs.run(&self.staging.label, &self.plan_of(script, settings))?;
        let trial = format!("line {} {what}", self.plan.scenario.steps[self.index].line);
        let breaches = outcome.violations.iter().cloned();
        let breaches = breaches.map(|violation| Breach {
            seed: outcome.seed,
            trial: trial.clone(),
            violation,
        });
        self.breaches.lock().expect("nothing panics while holding it").extend(breaches);
        Ok(outcome)
    }
}

fn is_loaded(settings: &Settings) -> bool {
    settings.writes.interval().is_some_and(|interval| interval <= DENSE_LOAD)
}

/// How long the probe waited for a commit, if one came.
fn first_write(probe: &StepOutcome) -> Option<Duration> {
    // It also fails when it has no member to send to.
    let committed = !probe.verdict.passed() && !probe.covered.is_empty();
    committed.then(|| probe.ended.saturating_sub(probe.started))
}

//! A trial is the runbook up to one step, a variation, and a test of whether writes go on.

use std::sync::Mutex;
use std::time::Duration;

use quorumlab_judge::explain::Explanations;
use quorumlab_judge::outcome::{
    FaultsInForce, Measure, RunError, RunOptions, StepOutcome, Verdict, WriteGap,
};
use quorumlab_judge::{Lab, Outcome, run};
use quorumlab_model::quorum::Failure;
use quorumlab_model::scenario::{
    Action, Comparison, Counter, Expectation, Located, Step, Target, Traffic, Who,
};
use quorumlab_model::units::Span;
use quorumlab_model::{Name, Plan, Scenario, Settings};

use super::{Breach, StepResult};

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
}

/// A variation's last step was accepted or not, and then writes stopped or not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Consequence {
    pub accepted: bool,
    pub writes_stop: bool,
}

#[derive(Default)]
pub struct Log {
    pub runs: u64,
    pub simulated: Duration,
    pub breaches: Vec<Breach>,
}

/// The trials of one step on one seed. They share a seed with the runbook as written, so each
/// meets the very same cluster at that step.
pub struct Trials<'a> {
    lab: &'a dyn Lab,
    pub plan: &'a Plan,
    seed: u64,
    /// The step's place in the scenario.
    pub index: usize,
    log: Mutex<Log>,
}

impl<'a> Trials<'a> {
    pub fn new(lab: &'a dyn Lab, plan: &'a Plan, seed: u64, index: usize) -> Self {
        Self { lab, plan, seed, index, log: Mutex::default() }
    }

    pub fn into_log(self) -> Log {
        let mut log = self.log.into_inner().expect("nothing panics while holding it");
        log.breaches.sort_by(|a, b| a.trial.cmp(&b.trial));
        log
    }

    pub fn step(&self) -> &'a Step {
        &self.plan.scenario.steps[self.index].value
    }

    /// The runbook before the step, and then `more`.
    pub fn script(&self, more: impl IntoIterator<Item = Step>) -> Vec<Step> {
        let earlier = self.plan.scenario.steps[..self.index].iter();
        earlier.map(|step| step.value.clone()).chain(more).collect()
    }

    pub fn aftermath(&self) -> Result<Option<Aftermath>, RunError> {
        let settings = &self.plan.settings;
        let loaded = settings.writes.interval().is_some_and(|interval| interval <= DENSE_LOAD);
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
        let steps = self.run("with nothing more done", script, settings)?;
        let Some([step, _, probe, lost, clusters]) = steps.get(self.index..) else {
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
        }))
    }

    /// Why writes stopped after the step, or else why it was refused. A runbook that is too long to
    /// record goes without.
    pub fn why(&self, outcome: StepResult) -> Option<String> {
        let linger = Step::Wait(Span::Fixed(patience(self.plan) / 2));
        let plan = self.plan_of(self.script([self.step().clone(), linger]), &self.plan.settings);
        let options = RunOptions { keep_going: true, record: true };
        let recorded = run(self.lab, &plan, self.seed, options).ok()?;
        let [step, linger] = recorded.steps.get(self.index..)? else { return None };
        let why = Explanations::of(&plan, &recorded);
        let refusal = step.verdict.refusal().and_then(|_| why.step(self.index, recorded.simulated));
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
            let steps =
                self.run(&format!("left out, writing via {voter}"), script, &self.plan.settings)?;
            writers.extend(steps.get(self.index).and_then(first_write).map(|_| voter));
        }
        Ok(writers)
    }

    /// Whether this failure, right after the step, stops writes.
    pub fn stops_writes(&self, failure: &Failure) -> Result<bool, RunError> {
        let fault = Step::Act(match failure.clone() {
            Failure::Member(name) | Failure::Site(name) => Action::PowerOff(name.into()),
            Failure::Link(name) | Failure::Domain(name) => Action::Fail(name),
        });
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
        script.push(self.probe(Target::All.into()));
        let steps = self.run(what, script, settings)?;
        let Some([step, probe]) = steps.get(last..) else { return Ok(None) };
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
            topology: self.plan.topology.clone(),
            settings: settings.clone(),
        }
    }

    fn run(
        &self,
        what: &str,
        script: Vec<Step>,
        settings: &Settings,
    ) -> Result<Vec<StepOutcome>, RunError> {
        let (plan, line) =
            (self.plan_of(script, settings), self.plan.scenario.steps[self.index].line);
        let options = RunOptions { keep_going: true, ..RunOptions::default() };
        let outcome = run(self.lab, &plan, self.seed, options)?;

        let mut log = self.log.lock().expect("nothing panics while holding it");
        log.runs += 1;
        log.simulated += outcome.simulated;
        for violation in outcome.violations {
            log.breaches.push(Breach {
                seed: self.seed,
                trial: format!("line {line} {what}"),
                violation,
            });
        }
        Ok(outcome.steps)
    }
}

/// How long the probe waited for a commit, if one came.
fn first_write(probe: &StepOutcome) -> Option<Duration> {
    // It also fails when it has no member to send to.
    let committed = !probe.verdict.passed() && !probe.covered.is_empty();
    committed.then(|| probe.ended.saturating_sub(probe.started))
}

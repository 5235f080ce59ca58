//! The scenarios of one failure with the leader in one place, and how to read their outcomes.

use std::time::Duration;

use quorumlab_judge::Spread;
use quorumlab_judge::outcome::RunError;
use quorumlab_model::quorum::possible_leaders;
use quorumlab_model::scenario::{Action, Counter, Expectation, Step, Target, Traffic};
use quorumlab_model::topology::{BalancerKind, NodeRole, Proxy};
use quorumlab_model::units::Span;
use quorumlab_model::{InputError, Name, Plan};

use super::api_trial::{Controllers, SiteMarks};
use super::fault::{Effect, Fault, LeaderPlace, describe, failures};
use super::result::{Api, Case, Reach, Service, SiteService};
use crate::bench::Bench;
use crate::script::{Mark, Readings, Script, who};
use crate::subject::Subject;

/// Controllers give up their lease after 10 s, and another takes it over after 15 s.
const LEASE: Duration = Duration::from_secs(15);
/// The slowest balancer of any preset drops a server after two checks, 15 s apart.
const HEALTH_CHECKS: Duration = Duration::from_secs(30);

/// Probes in an election timeout: where the time until a success is reported, and where it is not.
const TO_TIME: u32 = 50;
const TO_TELL: u32 = 2;

pub(super) struct Trial<'a> {
    pub subject: &'a Subject,
    pub name: String,
    pub faults: &'a [Fault],
    pub effect: &'a Effect,
    pub leader: LeaderPlace,
    /// Whether the scenario waits for the leadership to move, or only asks for it.
    pub insists: bool,
}

/// Who was asked, and by which step.
type Asked = Vec<(Name, Mark)>;

pub(super) struct WriteMarks {
    pub elect: Option<Mark>,
    step_down: Option<Mark>,
    writes: Asked,
}

pub(super) struct ServiceMarks {
    reads: Asked,
    stale_reads: Asked,
    api: Option<(Asked, Mark)>,
    /// These lines come last, so that the others have the same marks with and without them.
    sites: Option<Vec<SiteMarks>>,
}

impl Trial<'_> {
    fn opening(&self) -> (Script, Option<Mark>) {
        let mut script = Script::default();
        let mut elect = None;
        if !self.leader.among.is_empty() {
            let action = Action::Elect(who(&self.leader.among));
            if self.insists {
                elect = Some(script.act(action));
            } else {
                script.push(Step::Try(action));
                script.wait(3 * self.subject.settings.election);
            }
        }
        script.say(format!("Failure: {}.", describe(self.faults)));
        self.faults.iter().for_each(|fault| _ = script.act(fault.action()));
        if !self.head_start().is_zero() {
            let (key, value) = ("stall".into(), "1".into());
            let write = Step::Try(Action::Put { key, value, via: Target::Leader.into() });
            script.push(write.clone());
            script.wait(self.head_start());
            // A `within` counts from the last action.
            script.push(write);
        }
        (script, elect)
    }

    /// A member notices a stalled disk only once it has written to it, and that first write may
    /// still be answered. So the probes begin after it.
    fn head_start(&self) -> Duration {
        let stalls =
            self.subject.started_voters().iter().any(|it| self.effect.stalled.contains(it));
        if stalls { self.subject.settings.heartbeat } else { Duration::ZERO }
    }

    fn ask_voters(&self, script: &mut Script, traffic: Traffic) -> Asked {
        let patience = self.subject.patience();
        let running =
            self.subject.started_voters().into_iter().filter(|it| !self.effect.dark.contains(it));
        running.map(|voter| (voter.clone(), script.succeed(traffic, voter, patience))).collect()
    }

    fn steps_down(&self) -> Expectation {
        let within = Span::Fixed(self.subject.patience());
        Expectation::StepsDown { who: who(&self.leader.among), within }
    }

    pub fn writes(&self, is_timed: bool) -> Result<(Plan, WriteMarks), InputError> {
        let (mut script, elect) = self.opening();
        let writes = self.ask_voters(&mut script, Traffic::Writes);
        let able = possible_leaders(&self.subject.topology, &failures(self.faults));
        let is_stranded = self.leader.side.is_some()
            && self.leader.among.iter().all(|it| !able.contains(it) && !self.effect.strikes(it));
        let step_down = is_stranded.then(|| script.expect(self.steps_down()));
        script.none_of(Counter::LostWrites);
        let subject = self.subject.probed(if is_timed { TO_TIME } else { TO_TELL })?;
        Ok((subject.plan(&self.name, script)?, WriteMarks { elect, step_down, writes }))
    }

    /// The API layer makes a run several times dearer, so it has a scenario of its own.
    pub fn service(
        &self,
        writes: &Reach,
        with_clients: bool,
    ) -> Result<(Plan, ServiceMarks), InputError> {
        let (mut script, _) = self.opening();
        let reads = self.ask_voters(&mut script, Traffic::Reads);
        let stale_reads = self.ask_voters(&mut script, Traffic::StaleReads);
        let api = self.can_judge_api().then(|| {
            script.wait(LEASE);
            let nodes = self.subject.topology.nodes.values();
            let mut sites = self.subject.topology.sites();
            sites.retain(|site| !self.effect.sites.contains(site));
            sites.retain(|site| nodes.clone().any(|node| node.site.as_ref() == Some(site)));
            let asked =
                sites.into_iter().map(|site| (site.clone(), script.expect(self.api_up(site))));
            (asked.collect(), script.none_of(Counter::ControllerRestarts))
        });
        // Without a quorum no client is served, and no node can be marked.
        let has_clients = with_clients && api.is_some() && writes.is_any();
        let sites = has_clients.then(|| self.ask_about_clients(writes, &mut script));
        script.none_of(Counter::LostWrites);
        let controllers = if has_clients { Controllers::Spared } else { Controllers::Hit };
        let name = format!("{}-{}", self.name, if with_clients { "clients" } else { "service" });
        let plan = self.staged(writes, controllers).probed(TO_TELL)?.plan(&name, script)?;
        Ok((plan, ServiceMarks { reads, stale_reads, api, sites }))
    }

    fn can_judge_api(&self) -> bool {
        let topology = &self.subject.topology;
        let mut servers = topology.nodes.values().filter(|it| it.roles.contains(&NodeRole::Api));
        let mut haproxy = topology.balancer.iter().filter(|it| it.kind == BalancerKind::Haproxy);
        servers.clone().next().is_some()
            && (servers.all(|node| node.site.is_some()) && haproxy.all(|it| it.site.is_some())
                || !self.faults.iter().any(|fault| fault.needs_sites(topology)))
    }

    fn api_up(&self, from: Name) -> Expectation {
        let balancer = self.subject.topology.balancer.clone().unwrap_or_default();
        let is_quick =
            matches!(balancer.proxy(self.subject.settings.preset), None | Some(Proxy::Nginx));
        let within =
            self.subject.patience() + if is_quick { Duration::ZERO } else { HEALTH_CHECKS };
        // Whoever takes a virtual address over may first have to give up on a dead member.
        let lease = self.subject.lease();
        let within = within + lease + lease.min(LEASE);
        Expectation::ApiUp { from, within: Span::Fixed(within.max(LEASE)) }
    }

    pub fn case(
        self,
        marks: &WriteMarks,
        runs: &[Readings],
        service: Option<Service>,
        sites: Option<Vec<SiteService>>,
    ) -> Result<Case, InputError> {
        let writes = marks.reach(runs);
        let outage = |run| {
            let times =
                marks.writes.iter().filter_map(|(name, mark)| Some((name, mark.time(run)?)));
            let steady = times.clone().filter(|(name, _)| writes.always.contains(name));
            steady.map(|(_, time)| time).max().or(times.map(|(_, time)| time).min())
        };
        let outages = runs.iter().filter_map(outage).map(|it| it + self.head_start()).collect();
        let step_down = marks.step_down.and_then(|mark| Spread::of(mark.times(runs)?));
        let mut script = self.findings(&writes, step_down.is_some(), service.as_ref());
        self.state_findings(sites.as_deref().unwrap_or_default(), &mut script);
        script.none_of(Counter::LostWrites);
        Ok(Case {
            scenario: self.staged(&writes, Controllers::Spared).plan(&self.name, script)?.scenario,
            leader: self.leader,
            leader_placed: self.insists,
            writes,
            seeds: runs.len() as u64,
            outages,
            step_down,
            service,
            sites,
        })
    }

    /// What held on some seeds only is left unsaid.
    fn findings(&self, writes: &Reach, steps_down: bool, service: Option<&Service>) -> Script {
        let (mut script, _) = self.opening();
        let patience = self.subject.patience();
        let mut api =
            service.and_then(|it| it.api.as_ref()).map(|it| it.from.clone()).unwrap_or_default();
        // A virtual address is staged for the workers. What other sites get is up to its next holder.
        for sites in [&mut api.always, &mut api.never] {
            sites
                .retain(|site| self.subject.lease().is_zero() || self.subject.has_workers_in(site));
        }
        if steps_down {
            script.expect(self.steps_down());
        }
        if !writes.always.is_empty() {
            script.succeed(Traffic::Writes, who(&writes.always), patience);
        }
        api.always.into_iter().for_each(|site| _ = script.expect(self.api_up(site)));
        if !writes.never.is_empty() {
            script.fail(Traffic::Writes, who(&writes.never), patience);
        }
        let stale = service.iter().flat_map(|it| &it.stale_reads.always);
        let stale: Vec<_> = stale.filter(|name| writes.never.contains(name)).collect();
        if !stale.is_empty() {
            script.succeed(Traffic::StaleReads, who(stale), patience);
        }
        let during = Span::Fixed(patience);
        for from in api.never {
            script.expect(Expectation::ApiDown { from, during });
        }
        if *writes == Reach::default() {
            script.expect(Expectation::NoLeader { among: Target::All.into(), during });
        }
        script
    }
}

impl WriteMarks {
    pub fn reach(&self, runs: &[Readings]) -> Reach {
        reach(&self.writes, runs)
    }
}

impl ServiceMarks {
    pub fn read_sites(&self, runs: &[Readings]) -> Option<Vec<SiteService>> {
        Some(self.sites.as_ref()?.iter().map(|site| site.read(runs)).collect())
    }

    pub fn read(&self, runs: &[Readings]) -> Service {
        let api = self.api.as_ref().map(|(sites, restarts)| Api {
            from: reach(sites, runs),
            controller_restarts: runs.iter().filter_map(|it| restarts.count(it)).max().unwrap_or(0),
        });
        Service {
            reads: reach(&self.reads, runs),
            stale_reads: reach(&self.stale_reads, runs),
            api,
        }
    }
}

/// Through which voters writes commit when nothing fails.
pub(crate) fn at_rest(bench: &Bench<'_>, subject: &Subject) -> Result<Reach, RunError> {
    let mut script = Script::default();
    let ask =
        |voter: Name| (voter.clone(), script.succeed(Traffic::Writes, voter, subject.patience()));
    let asked: Asked = subject.started_voters().into_iter().map(ask).collect();
    let runs = bench.run_all(&[subject.plan("at-rest", script)?], bench.few_seeds())?;
    Ok(reach(&asked, &runs[0]))
}

fn reach(asked: &Asked, runs: &[Readings]) -> Reach {
    let mut reach = Reach::default();
    for (name, mark) in asked {
        let names = match runs.iter().filter_map(|run| mark.time(run)).count() {
            0 => &mut reach.never,
            answered if answered == runs.len() => &mut reach.always,
            _ => &mut reach.sometimes,
        };
        names.push(name.clone());
    }
    reach
}

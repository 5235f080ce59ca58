//! Walking the steps in order, with what the earlier ones have set up.

use std::collections::BTreeSet;
use std::time::Duration;

use super::names::{Kind, Names, WHO};
use super::roster::Roster;
use super::{Checked, Objection};
use crate::scenario::{Action, Expectation, Step, Who};
use crate::settings::Behaviour;
use crate::topology::default_link_name;
use crate::units::Span;
use crate::{InputError, Name, Settings, Topology, limits};

pub(super) struct Checker<'a> {
    topology: &'a Topology,
    settings: &'a Settings,
    names: Names,
    roster: Roster<'a>,
    /// The backups that were surely taken. The name of any other may be used again.
    taken: BTreeSet<Name>,
    /// The longest that the waits and expectations so far can take.
    elapsed: Duration,
    writes_in_bursts: u64,
    after_action: bool,
    after_get: bool,
}

impl<'a> Checker<'a> {
    pub fn new(topology: &'a Topology, settings: &'a Settings) -> Self {
        Self {
            topology,
            settings,
            names: Names::of(topology),
            roster: Roster::of(topology),
            taken: BTreeSet::new(),
            elapsed: Duration::ZERO,
            writes_in_bursts: 0,
            after_action: false,
            after_get: false,
        }
    }

    pub fn step(&mut self, step: &mut Step, refusal_expected: bool) -> Checked {
        match step {
            Step::Wait(span) => self.pass_time(*span)?,
            Step::WaitUntil { on, within, .. } => {
                self.resolve(on)?;
                self.pass_time(*within)?;
            }
            Step::Say(_) => {}
            Step::Let { name, who } => {
                self.resolve([who])?;
                self.names.declare(name, Kind::Alias, WHO)?;
            }
            Step::Act(action) => self.action(action, !refusal_expected)?,
            Step::Try(action) => self.action(action, false)?,
            Step::Expect(expectation) => self.expectation(expectation)?,
        }
        self.after_action = matches!(step, Step::Act(_));
        self.after_get |= matches!(step, Step::Act(Action::Get { .. }));
        Ok(())
    }

    /// `certain` is false where the scenario goes on even if the action comes to nothing.
    fn action(&mut self, action: &mut Action, certain: bool) -> Checked {
        if action.needs_openraft() {
            self.is_plain_openraft()?;
        }
        match action {
            Action::Elect(who)
            | Action::PowerOff(who)
            | Action::PowerOn(who)
            | Action::Stop(who)
            | Action::Start(who)
            | Action::Freeze(who)
            | Action::Thaw(who)
            | Action::Isolate(who)
            | Action::DiskStall(who)
            | Action::Trouble(who, _)
            | Action::Trigger(_, who)
            | Action::Wipe(who)
            | Action::Put { via: who, .. }
            | Action::Get { via: who, .. } => self.resolve([who]),
            Action::Fail(name) | Action::Repair(name) => {
                self.names.resolve("domain or link", name, &[Kind::Domain, Kind::Link]).map(drop)
            }
            Action::Cut { from, to, .. } => self.resolve([from, to]),
            Action::Heal(between) => self.resolve(between.iter_mut().flatten()),
            Action::Flap { between, down, up } => {
                self.resolve(between)?;
                [*down, *up].into_iter().try_for_each(|span| {
                    let time = self.bounded("flap", span, limits::SIMULATED_TIME)?;
                    let checked = limits::interval("each phase of a flap", time);
                    checked.map(drop).map_err(|error| Objection::to(span, error))
                })
            }
            Action::Link { between, change } => {
                self.resolve(between)?;
                self.delay("rtt", change.rtt)?;
                self.delay("jitter", change.jitter)
            }
            Action::DiskFsync(who, time, spikes) => {
                self.resolve([who])?;
                let fsync = self.bounded("fsync", *time, limits::DELAY)?;
                let spikes = spikes.map(|spikes| spikes.resolve(self.settings.election));
                let checked = spikes.map_or(Ok(()), |spikes| spikes.check(Some(fsync)));
                checked.map_err(|error| Objection::to("spikes", error))
            }
            Action::Add { joining, name, site, via, .. } => {
                self.resolve(via)?;
                self.site_to_join(site)?;
                if self.names.find(name, &[Kind::Node]).is_none() {
                    self.names.declare(name, Kind::Node, WHO)?;
                }
                self.roster.add(name, site, *joining, certain)
            }
            Action::Promote { name, via } => {
                self.resolve(via)?;
                match self.node(name)? {
                    Kind::Node => self.roster.promote(name, certain),
                    _ => Ok(()),
                }
            }
            Action::Remove { who, via } => {
                self.resolve([&mut *who].into_iter().chain(via))?;
                self.roster.remove(who);
                Ok(())
            }
            Action::ChangeMembership { voters, via, .. } => {
                self.roster.forget();
                self.resolve([voters].into_iter().chain(via))
            }
            Action::Burst { writes, via } => {
                self.writes_in_bursts += *writes;
                limits::at_most(
                    "writes in bursts up to here",
                    self.writes_in_bursts,
                    limits::REQUESTS,
                )?;
                self.resolve([via])
            }
            Action::Backup { name, from } => {
                self.resolve([from])?;
                self.backup(name, certain)
            }
            Action::Restore { name, onto } => {
                self.names.resolve("backup", name, &[Kind::Backup]).map_err(|mut objection| {
                    objection.error.message = format!("no backup `{name}` was taken before this");
                    objection.error.help.get_or_insert(format!("add `backup {name} from leader`"));
                    objection
                })?;
                self.found_cluster(onto)
            }
            Action::ForceNewCluster(who) => self.found_cluster(who),
        }
    }

    fn expectation(&mut self, expectation: &mut Expectation) -> Checked {
        match expectation {
            Expectation::Leader { among: who, within: span }
            | Expectation::NoLeader { among: who, during: span }
            | Expectation::StepsDown { who, within: span }
            | Expectation::SucceedWithin { via: who, within: span, .. }
            | Expectation::SucceedFor { via: who, during: span, .. }
            | Expectation::FailFor { via: who, during: span, .. }
            | Expectation::CaughtUp { who, within: span } => {
                self.resolve([who])?;
                self.pass_time(*span)
            }
            Expectation::ApiUp { from, within: span }
            | Expectation::ApiDown { from, during: span }
            | Expectation::ApiSteady { from, within: span }
            | Expectation::NodesReady { site: from, during: span }
            | Expectation::NodesNotReady { site: from, within: span } => {
                self.names.resolve("site", from, &[Kind::Site])?;
                self.pass_time(*span)
            }
            Expectation::ApiSuccess { from, .. } => {
                self.names.resolve("site", from, &[Kind::Site]).map(drop)
            }
            Expectation::Replicated { within } | Expectation::Converged { within } => {
                self.pass_time(*within)
            }
            Expectation::Answered { within } => {
                self.is_plain_openraft()?;
                self.pass_time(*within)
            }
            Expectation::Voters(names) | Expectation::Learners(names) => {
                names.iter_mut().try_for_each(|name| self.node(name).map(drop))
            }
            Expectation::WriteLatency { via, .. } | Expectation::WriteSuccess { via, .. } => {
                self.resolve([via])
            }
            Expectation::Value(_) if !self.after_get => {
                let error = InputError::new("`expect value` has no `get` before it");
                Err(Objection::to("value", error.with_help("read first: `get KEY via WHO`")))
            }
            Expectation::Refused(_) if !self.after_action => {
                let error = InputError::new("`expect refused` has no action just before it")
                    .with_help("put it straight after the step that should be refused");
                Err(Objection::to("refused", error))
            }
            Expectation::Value(_)
            | Expectation::Refused(_)
            | Expectation::Count { .. }
            | Expectation::WriteGap { .. } => Ok(()),
        }
    }

    fn is_plain_openraft(&self) -> Checked {
        if self.settings.behaviour == Behaviour::Openraft {
            return Ok(());
        }
        let error =
            InputError::new("this step is about plain openraft, and etcd has nothing like it");
        Err(error.with_help("add `set behaviour openraft`").into())
    }

    fn resolve<'w>(&self, whos: impl IntoIterator<Item = &'w mut Who>) -> Checked {
        whos.into_iter().try_for_each(|who| self.names.resolve_who(who))
    }

    fn node(&self, name: &mut Name) -> Checked<Kind> {
        self.names.resolve("node", name, &[Kind::Node, Kind::Alias])
    }

    /// A new site is possible only where default links would join it to the others.
    fn site_to_join(&mut self, site: &mut Name) -> Checked {
        if self.names.find(site, &[Kind::Site]).is_some() || !self.topology.links.is_empty() {
            return self.names.resolve("site", site, &[Kind::Site]).map(drop);
        }
        let others = self.names.all(&[Kind::Site]);
        let links: Vec<_> = others.iter().map(|other| default_link_name(site, other)).collect();
        limits::at_most("sites", links.len() + 1, limits::SITES)?;
        links.iter().for_each(|link| self.names.insert(link, Kind::Link));
        self.names.declare(site, Kind::Site, WHO)
    }

    fn backup(&mut self, name: &mut Name, certain: bool) -> Checked {
        if self.names.find(name, &[Kind::Backup]).is_none() || self.taken.contains(name) {
            self.names.declare(name, Kind::Backup, &[Kind::Backup])?;
        }
        self.taken.extend(certain.then(|| name.clone()));
        Ok(())
    }

    fn found_cluster(&mut self, who: &mut Who) -> Checked {
        self.resolve([who])?;
        self.roster.forget();
        Ok(())
    }

    fn bounded(&self, what: &str, span: Span, limit: Duration) -> Checked<Duration> {
        limits::no_longer(what, span.resolve(self.settings.election), limit)
            .map_err(|error| Objection::to(span, error))
    }

    fn delay(&self, what: &str, span: Option<Span>) -> Checked {
        span.map_or(Ok(()), |span| self.bounded(what, span, limits::DELAY).map(drop))
    }

    fn pass_time(&mut self, span: Span) -> Checked {
        self.elapsed += self.bounded("simulated time", span, limits::SIMULATED_TIME)?;
        limits::no_longer("simulated time up to here", self.elapsed, limits::SIMULATED_TIME)?;
        let Settings { writes, shared_requests, .. } = self.settings;
        let rate = writes.per_thousand_seconds + shared_requests.per_thousand_seconds;
        let requests = self.elapsed.as_secs() * rate / 1000;
        limits::at_most("background requests up to here", requests, limits::REQUESTS)
            .map_err(|error| error.with_help("lower `writes`, or wait less"))?;
        Ok(())
    }
}

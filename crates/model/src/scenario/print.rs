//! Printing a scenario so that it parses back the same.

use std::fmt::{self, Display, Formatter};

use super::cursor::{RESERVED, is_blank};
use super::{Action, Cluster, Expectation, LinkChange, Scenario, Step, Target, Who};
use crate::trouble::{Disorder, Trouble};
use crate::units::format_duration;
use crate::{Name, Setting};

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A key, a value or a path: bare unless that would be read as something else.
fn text(text: &str, keywords: &[&str]) -> String {
    let needs_quotes = text.is_empty()
        || text.contains(|c: char| is_blank(c) || c.is_control() || matches!(c, '#' | '"'))
        || keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(text));
    if needs_quotes { quoted(text) } else { text.to_owned() }
}

fn name(name: &Name) -> String {
    if name.contains([',', '=', '<', '>']) {
        return quoted(name);
    }
    text(name, RESERVED)
}

fn path(path: &str) -> String {
    if Cluster::parse_shorthand(path).is_some() { quoted(path) } else { text(path, &["inline"]) }
}

fn names(names: &[Name]) -> String {
    if names.is_empty() { "none".into() } else { joined(names.iter().map(name), ",") }
}

fn joined(items: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

fn option(keyword: &str, value: &Option<impl Display>) -> String {
    value.as_ref().map_or_else(String::new, |value| format!(" {keyword} {value}"))
}

pub(super) fn document<'a>(
    cluster: &Cluster,
    settings: impl Iterator<Item = &'a Setting>,
    steps: impl Iterator<Item = &'a Step>,
) -> String {
    let settings = settings.map(|setting| format!("set {setting}\n"));
    let steps = steps.map(|step| format!("{step}\n"));
    [format!("cluster {cluster}\n")].into_iter().chain(settings).chain(steps).collect()
}

/// Comments and blank lines are not kept.
impl Display for Scenario {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let settings = self.settings.iter().map(|setting| &setting.value);
        let steps = self.steps.iter().map(|step| &step.value);
        f.write_str(&document(&self.cluster.value, settings, steps))
    }
}

/// What follows the word `cluster`.
impl Display for Cluster {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shorthand(sizes) => f.write_str(&joined(sizes, "+")),
            Self::Files(paths) => f.write_str(&joined(paths.iter().map(|it| path(it)), " ")),
            Self::Inline(topology) => write!(f, "inline\n{}end", topology.to_toml()),
        }
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Wait(span) => write!(f, "wait {span}"),
            Self::WaitUntil { moment, on, within } => {
                write!(f, "wait until {moment}{} within {within}", option("on", on))
            }
            Self::Say(words) => write!(f, "say {}", quoted(words)),
            Self::Let { name: alias, who } => write!(f, "let {} = {who}", name(alias)),
            Self::Act(action) => write!(f, "{action}"),
            Self::Try(action) => write!(f, "try {action}"),
            Self::Expect(expectation) => write!(f, "expect {expectation}"),
        }
    }
}

impl Display for Who {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&joined(&self.0, ","))
    }
}

impl Display for Target {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.write_str("all"),
            Self::Leader => f.write_str("leader"),
            Self::Follower => f.write_str("follower"),
            Self::Named(named) => f.write_str(&name(named)),
        }
    }
}

impl Display for Action {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Elect(who) => write!(f, "elect {who}"),
            Self::PowerOff(who) => write!(f, "power-off {who}"),
            Self::PowerOn(who) => write!(f, "power-on {who}"),
            Self::Stop(who) => write!(f, "stop {who}"),
            Self::Start(who) => write!(f, "start {who}"),
            Self::Freeze(who) => write!(f, "freeze {who}"),
            Self::Thaw(who) => write!(f, "thaw {who}"),
            Self::Fail(what) => write!(f, "fail {}", name(what)),
            Self::Repair(what) => write!(f, "repair {}", name(what)),
            Self::Cut { from, to, one_way: false } => write!(f, "cut {from} {to}"),
            Self::Cut { from, to, one_way: true } => write!(f, "cut {from} -> {to}"),
            Self::Isolate(who) => write!(f, "isolate {who}"),
            Self::Flap { between: [a, b], down, up } => {
                write!(f, "flap {a} {b} down {down} up {up}")
            }
            Self::Link { between: [a, b], change } => {
                let LinkChange { rtt, jitter, loss, bandwidth, mtu } = change;
                let options = [
                    option("rtt", rtt),
                    option("jitter", jitter),
                    option("loss", loss),
                    option("bandwidth", bandwidth),
                    option("mtu", mtu),
                ];
                write!(f, "link {a} {b}{}", options.concat())
            }
            Self::Heal(None) => f.write_str("heal"),
            Self::Heal(Some([a, b])) => write!(f, "heal {a} {b}"),
            Self::DiskFsync(who, time, None) => write!(f, "disk {who} fsync {time}"),
            Self::DiskFsync(who, time, Some(spikes)) => {
                write!(f, "disk {who} fsync {time} spikes {} every {}", spikes.length, spikes.every)
            }
            Self::DiskStall(who) => write!(f, "disk {who} stall"),
            Self::Trouble(who, Trouble::Clock(rate)) => write!(f, "clock {who} rate {rate}"),
            Self::Trouble(who, Trouble::StorageErrors(share)) => {
                write!(f, "disk {who} errors {share}")
            }
            Self::Trouble(who, Trouble::LateFlushes(time)) => {
                write!(f, "disk {who} late-flushes {}", format_duration(*time))
            }
            Self::Trouble(who, Trouble::Messages(it)) if *it == Disorder::default() => {
                write!(f, "messages {who} in-order")
            }
            Self::Trouble(who, Trouble::Messages(Disorder { delayed, duplicated, up_to })) => {
                let up_to = format_duration(*up_to);
                write!(f, "messages {who} delayed {delayed} duplicated {duplicated} up-to {up_to}")
            }
            Self::ChangeMembership { voters, retain, via } => {
                let retain = if *retain { " retain" } else { "" };
                write!(f, "change-membership {voters}{retain}{}", option("via", via))
            }
            Self::Trigger(trigger, who) => write!(f, "trigger {trigger} {who}"),
            Self::Burst { writes, via } => write!(f, "burst {writes} via {via}"),
            Self::Wipe(who) => write!(f, "wipe {who}"),
            Self::Add { joining, name: node, site, broken, via } => {
                let (node, site, via) = (name(node), name(site), option("via", via));
                let broken = if *broken { " broken" } else { "" };
                write!(f, "add {joining} {node} in {site}{broken}{via}")
            }
            Self::Promote { name: node, via } => {
                write!(f, "promote {}{}", name(node), option("via", via))
            }
            Self::Remove { who, via } => write!(f, "remove {who}{}", option("via", via)),
            Self::Put { key, value, via } => {
                write!(f, "put {} {} via {via}", text(key, &[]), text(value, &[]))
            }
            Self::Get { key, via, stale } => {
                write!(f, "get {} via {via}{}", text(key, &[]), if *stale { " stale" } else { "" })
            }
            Self::Backup { name: backup, from } => write!(f, "backup {} from {from}", name(backup)),
            Self::Restore { name: backup, onto } => {
                write!(f, "restore {} onto {onto}", name(backup))
            }
            Self::ForceNewCluster(who) => write!(f, "force-new-cluster {who}"),
        }
    }
}

/// What follows the word `expect`.
impl Display for Expectation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Leader { among, within } => write!(f, "leader in {among} within {within}"),
            Self::NoLeader { among, during } => write!(f, "no-leader in {among} for {during}"),
            Self::StepsDown { who, within } => write!(f, "steps-down {who} within {within}"),
            Self::SucceedWithin { traffic, via, within } => {
                write!(f, "{traffic} {} via {via} within {within}", traffic.success())
            }
            Self::SucceedFor { traffic, via, during } => {
                write!(f, "{traffic} {} via {via} for {during}", traffic.success())
            }
            Self::FailFor { traffic, via, during } => {
                write!(f, "{traffic} fail via {via} for {during}")
            }
            Self::ApiUp { from, within } => write!(f, "api up from {} within {within}", name(from)),
            Self::ApiDown { from, during } => {
                write!(f, "api down from {} for {during}", name(from))
            }
            Self::ApiSteady { from, within } => {
                write!(f, "api steady from {} within {within}", name(from))
            }
            Self::ApiSuccess { from, comparison, limit } => {
                write!(f, "api-success from {} {comparison} {limit}", name(from))
            }
            Self::NodesReady { site, during } => {
                write!(f, "nodes ready in {} for {during}", name(site))
            }
            Self::NodesNotReady { site, within } => {
                write!(f, "nodes not-ready in {} within {within}", name(site))
            }
            Self::CaughtUp { who, within } => write!(f, "caught-up {who} within {within}"),
            Self::Replicated { within } => write!(f, "replicated within {within}"),
            Self::Converged { within } => write!(f, "converged within {within}"),
            Self::Answered { within } => write!(f, "answered within {within}"),
            Self::Voters(voters) => write!(f, "voters {}", names(voters)),
            Self::Learners(learners) => write!(f, "learners {}", names(learners)),
            Self::Value(None) => f.write_str("value none"),
            Self::Value(Some(value)) => write!(f, "value {}", text(value, &["none"])),
            Self::Refused(None) => f.write_str("refused"),
            Self::Refused(Some(error)) => write!(f, "refused {}", quoted(error)),
            Self::Count { counter, comparison, limit } => {
                write!(f, "{counter} {comparison} {limit}")
            }
            Self::WriteLatency { via, comparison, limit } => {
                write!(f, "write-latency via {via} {comparison} {limit}")
            }
            Self::WriteSuccess { via, comparison, limit } => {
                write!(f, "write-success via {via} {comparison} {limit}")
            }
            Self::WriteGap { comparison, limit } => write!(f, "write-gap {comparison} {limit}"),
        }
    }
}

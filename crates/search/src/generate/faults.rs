//! One fault of each kind, on the nodes, sites and domains of a cluster.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use quorumlab_model::scenario::{Action, Joining, LinkChange, SpikeSpans, Step, Target, Who};
use quorumlab_model::units::{Bandwidth, Share, Span};
use quorumlab_model::{Name, Topology};

use super::schedule::{milliseconds, pause};
use crate::ending::named;

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Power,
    Stop,
    Freeze,
    Partition,
    OneWay,
    Flap,
    Link,
    Disk,
    Domain,
    Transfer,
    Join,
    Leave,
    Request,
    Wipe,
    Refound,
}

impl Kind {
    /// A kind that is listed more often is drawn more often.
    pub fn menu(beyond_raft: bool) -> Vec<Self> {
        use Kind::*;
        let mut menu =
            vec![Power, Power, Power, Power, Partition, Partition, Partition, OneWay, Flap, Link];
        menu.extend([Stop, Freeze, Disk, Domain, Transfer, Join, Leave, Request]);
        menu.extend([Wipe, Wipe, Refound, Refound].into_iter().filter(|_| beyond_raft));
        menu
    }
}

/// Whom a fault can name.
#[derive(Clone)]
pub(super) struct Cast {
    members: Vec<Name>,
    sites: Vec<Name>,
    /// Domains and links.
    fallible: Vec<Name>,
    /// Names for members that join, each with its site.
    newcomers: Vec<(Name, Name)>,
}

impl Cast {
    pub fn of(topology: &Topology) -> Self {
        let sites = topology.sites();
        let fallible: Vec<_> = topology
            .domains
            .keys()
            .cloned()
            .chain(topology.effective_links().into_keys())
            .collect();
        let is_free = |name: &Name| {
            !topology
                .nodes
                .keys()
                .chain(&sites)
                .chain(&fallible)
                .any(|it| it.eq_ignore_ascii_case(name))
        };
        let mut fresh = (1..).map(|number| Name::from(format!("new{number}"))).filter(is_free);
        let homes: Vec<_> =
            if sites.is_empty() { fresh.next().into_iter().collect() } else { sites.clone() };
        let room = quorumlab_model::limits::MEMBERS.saturating_sub(topology.members().len());
        let newcomers = fresh.zip(homes.into_iter().cycle()).take(room.min(2)).collect();
        let mut members = topology.members();
        if members.is_empty() {
            members.push("nobody".into());
        }
        Self { members, sites, fallible, newcomers }
    }

    pub fn faults(&self, kind: Kind) -> BoxedStrategy<Vec<Step>> {
        let pair = || (self.who(), self.who());
        let action = match kind {
            Kind::Power => prop_oneof![3 => self.who(), 1 => Just(Target::All.into())]
                .prop_map(Action::PowerOff)
                .boxed(),
            // It is awaited, since a member still on its way down would miss the repair's `start`.
            Kind::Stop => self.some().prop_map(Action::Stop).boxed(),
            Kind::Freeze => self.who().prop_map(Action::Freeze).boxed(),
            Kind::Partition => prop_oneof![
                3 => self.who().prop_map(Action::Isolate),
                1 => pair().prop_map(|(from, to)| Action::Cut { from, to, one_way: false }),
            ]
            .boxed(),
            Kind::OneWay => {
                let side = || prop_oneof![2 => self.who(), 1 => Just(Target::All.into())];
                (side(), side())
                    .prop_map(|(from, to)| Action::Cut { from, to, one_way: true })
                    .boxed()
            }
            Kind::Flap => (self.who(), milliseconds(20..1500), milliseconds(20..800))
                .prop_map(|(who, down, up)| Action::Flap {
                    between: [who, Target::All.into()],
                    down,
                    up,
                })
                .boxed(),
            Kind::Link => (self.who(), link_change())
                .prop_map(|(who, change)| Action::Link {
                    between: [who, Target::All.into()],
                    change,
                })
                .boxed(),
            Kind::Disk => prop_oneof![
                self.who().prop_map(Action::DiskStall),
                (self.who(), milliseconds(10..400))
                    .prop_map(|(who, time)| Action::DiskFsync(who, time, None)),
                (self.who(), milliseconds(1..10), spikes())
                    .prop_map(|(who, time, spikes)| Action::DiskFsync(who, time, Some(spikes))),
            ]
            .boxed(),
            Kind::Domain if !self.fallible.is_empty() => {
                select(self.fallible.clone()).prop_map(Action::Fail).boxed()
            }
            Kind::Domain => return self.faults(Kind::Power),
            Kind::Transfer => self.one().prop_map(Action::Elect).boxed(),
            Kind::Join if !self.newcomers.is_empty() => return self.join(),
            Kind::Join | Kind::Leave => {
                prop_oneof![2 => self.one(), 1 => Just(Target::Leader.into())]
                    .prop_map(|who| Action::Remove { who, via: None })
                    .boxed()
            }
            Kind::Request => prop_oneof![
                (self.one(), 0..1000).prop_map(|(via, value)| Action::Put {
                    key: "k".into(),
                    value: format!("v{value}"),
                    via
                }),
                (self.one(), any::<bool>()).prop_map(|(via, stale)| Action::Get {
                    key: "k".into(),
                    via,
                    stale
                }),
            ]
            .boxed(),
            Kind::Wipe => self.one().prop_map(Action::Wipe).boxed(),
            Kind::Refound => return self.refound(),
        };
        action.prop_map(|action| vec![step(action)]).boxed()
    }

    fn join(&self) -> BoxedStrategy<Vec<Step>> {
        let joining = select(&[Joining::Learner, Joining::Voter, Joining::AsPreset][..]);
        let drawn = (select(self.newcomers.clone()), joining, prop::bool::weighted(0.15), pause());
        let steps = drawn.prop_map(|((name, site), joining, broken, pause)| {
            let promote = Action::Promote { name: name.clone(), via: None };
            let mut steps = vec![Step::Try(Action::Add { joining, name, site, broken, via: None })];
            if joining == Joining::Learner {
                steps.extend([Step::Wait(pause), Step::Try(promote)]);
            }
            steps
        });
        steps.boxed()
    }

    fn refound(&self) -> BoxedStrategy<Vec<Step>> {
        let restore = (self.one(), pause(), self.some()).prop_map(|(from, pause, onto)| {
            let name = Name::from("saved");
            let backup = Step::Try(Action::Backup { name: name.clone(), from });
            vec![backup, Step::Wait(pause), Step::Try(Action::Restore { name, onto })]
        });
        prop_oneof![
            restore,
            self.one().prop_map(|who| vec![Step::Try(Action::ForceNewCluster(who))])
        ]
        .boxed()
    }

    fn one(&self) -> BoxedStrategy<Who> {
        select(self.members.clone()).prop_map(Who::from).boxed()
    }

    fn some(&self) -> BoxedStrategy<Who> {
        let several = subsequence(self.members.clone(), 1..=self.members.len().div_ceil(2));
        several.prop_map(|names| named(&names)).boxed()
    }

    fn who(&self) -> BoxedStrategy<Who> {
        let site = if self.sites.len() > 1 {
            select(self.sites.clone()).prop_map(Who::from).boxed()
        } else {
            self.one()
        };
        prop_oneof![
            4 => Just(Target::Leader.into()),
            1 => Just(Target::Follower.into()),
            2 => self.one(),
            2 => self.some(),
            1 => site,
        ]
        .boxed()
    }
}

/// On both sides of the election timeout, and frequent enough to come before the repair.
fn spikes() -> impl Strategy<Value = SpikeSpans> {
    let tenths = |tenths: u32| Span::Elections { thousandths: 100 * tenths };
    (milliseconds(50..3000), (3..20_u32).prop_map(tenths))
        .prop_map(|(length, every)| SpikeSpans { length, every })
}

fn link_change() -> impl Strategy<Value = LinkChange> {
    let none = LinkChange::default();
    prop_oneof![
        milliseconds(30..900).prop_map(move |rtt| LinkChange { rtt: Some(rtt), ..none }),
        (milliseconds(100..300), milliseconds(10..100)).prop_map(move |(rtt, jitter)| LinkChange {
            rtt: Some(rtt),
            jitter: Some(jitter),
            ..none
        }),
        (1..50_u32).prop_map(move |percent| LinkChange {
            loss: Some(Share { per_million: percent * 10_000 }),
            ..none
        }),
        (50..500_u64).prop_map(move |kbit| LinkChange {
            bandwidth: Some(Bandwidth { bits_per_second: kbit * 1000 }),
            ..none
        }),
        select(&[576, 1280][..]).prop_map(move |mtu| LinkChange { mtu: Some(mtu), ..none }),
    ]
}

/// `try` where the cluster may refuse, or where a role may be vacant.
fn step(action: Action) -> Step {
    let is_certain =
        |who: &Who| !who.0.iter().any(|it| matches!(it, Target::Leader | Target::Follower));
    let certain = match &action {
        Action::PowerOff(who)
        | Action::Stop(who)
        | Action::Freeze(who)
        | Action::Isolate(who)
        | Action::Wipe(who)
        | Action::DiskStall(who)
        | Action::DiskFsync(who, ..) => is_certain(who),
        Action::Cut { from, to, .. } => is_certain(from) && is_certain(to),
        Action::Flap { between, .. } | Action::Link { between, .. } => {
            between.iter().all(is_certain)
        }
        Action::Fail(_) => true,
        _ => false,
    };
    if certain { Step::Act(action) } else { Step::Try(action) }
}

//! Every step that a scenario can hold. docs/scenarios.md says what each means.

use std::time::Duration;

use crate::Name;
use crate::keyword::keywords;
use crate::request::Trigger;
use crate::trouble::Trouble;
use crate::units::{Bandwidth, Share, Span, Spikes};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Wait(Span),
    /// `wait until MOMENT [on WHO] within D`: time passes until that happens, or D is over.
    WaitUntil {
        moment: Moment,
        on: Option<Who>,
        within: Span,
    },
    Say(String),
    Let {
        name: Name,
        who: Who,
    },
    Act(Action),
    /// `try ACTION`: starts it and goes on at once, whatever comes of it.
    Try(Action),
    Expect(Expectation),
}

impl Step {
    /// Whether it does something, so that each `within` after it counts from here.
    pub fn is_action(&self) -> bool {
        matches!(self, Self::Act(_) | Self::Try(_))
    }
}

/// A comma list; never empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Who(pub Vec<Target>);

impl From<Target> for Who {
    fn from(target: Target) -> Self {
        Self(vec![target])
    }
}

impl From<Name> for Who {
    fn from(name: Name) -> Self {
        Target::Named(name).into()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    All,
    Leader,
    Follower,
    /// A node, a site, a domain, or a name given by `let`.
    Named(Name),
}

/// An instant at which a fault is most likely to expose a bug.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// A member has just become leader.
    Election,
    /// A member has just stored a vote.
    Vote,
    /// A member has appended entries, and their fsync is under way.
    Fsync,
    /// A member has just discarded entries.
    Truncation,
    /// A snapshot is being built or sent.
    Snapshot,
    /// A membership entry has just been appended.
    MembershipChange,
}

keywords!(Moment, "moment", {
    Election => "election",
    Vote => "vote",
    Fsync => "fsync",
    Truncation => "truncation",
    Snapshot => "snapshot",
    MembershipChange => "membership-change",
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Elect(Who),
    PowerOff(Who),
    PowerOn(Who),
    Stop(Who),
    Start(Who),
    Freeze(Who),
    Thaw(Who),
    /// A domain or a link.
    Fail(Name),
    Repair(Name),
    Cut {
        from: Who,
        to: Who,
        one_way: bool,
    },
    Isolate(Who),
    Flap {
        between: [Who; 2],
        down: Span,
        up: Span,
    },
    Link {
        between: [Who; 2],
        change: LinkChange,
    },
    Heal(Option<[Who; 2]>),
    DiskFsync(Who, Span, Option<SpikeSpans>),
    DiskStall(Who),
    Trouble(Who, Trouble),
    Wipe(Who),
    Add {
        joining: Joining,
        name: Name,
        site: Name,
        broken: bool,
        via: Option<Who>,
    },
    Promote {
        name: Name,
        via: Option<Who>,
    },
    Remove {
        who: Who,
        via: Option<Who>,
    },
    /// openraft's own `change_membership`, through a joint configuration.
    ChangeMembership {
        voters: Who,
        /// The voters that are left out stay as learners.
        retain: bool,
        via: Option<Who>,
    },
    Trigger(Trigger, Who),
    Burst {
        writes: u64,
        via: Who,
    },
    Put {
        key: String,
        value: String,
        via: Who,
    },
    Get {
        key: String,
        via: Who,
        stale: bool,
    },
    Backup {
        name: Name,
        from: Who,
    },
    Restore {
        name: Name,
        onto: Who,
    },
    ForceNewCluster(Who),
}

impl Action {
    /// Whether it has a meaning only under `behaviour openraft`.
    pub fn needs_openraft(&self) -> bool {
        matches!(
            self,
            Self::ChangeMembership { .. }
                | Self::Trigger(..)
                | Self::Trouble(_, Trouble::Messages(_))
        )
    }
}

/// [`Spikes`] as a step gives them, where a time may be a multiple of the election timeout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpikeSpans {
    pub length: Span,
    pub every: Span,
}

impl SpikeSpans {
    pub fn resolve(self, election: Duration) -> Spikes {
        Spikes { length: self.length.resolve(election), every: self.every.resolve(election) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LinkChange {
    pub rtt: Option<Span>,
    pub jitter: Option<Span>,
    pub loss: Option<Share>,
    pub bandwidth: Option<Bandwidth>,
    pub mtu: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joining {
    Learner,
    Voter,
    /// `add member`: as the preset does it.
    AsPreset,
}

keywords!(Joining, "way to join", {
    Learner => "learner",
    Voter => "voter",
    AsPreset => "member",
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expectation {
    Leader {
        among: Who,
        within: Span,
    },
    NoLeader {
        among: Who,
        during: Span,
    },
    StepsDown {
        who: Who,
        within: Span,
    },
    /// `writes commit`, `reads succeed` or `stale-reads succeed`, with `within`.
    SucceedWithin {
        traffic: Traffic,
        via: Who,
        within: Span,
    },
    SucceedFor {
        traffic: Traffic,
        via: Who,
        during: Span,
    },
    FailFor {
        traffic: Traffic,
        via: Who,
        during: Span,
    },
    ApiUp {
        from: Name,
        within: Span,
    },
    ApiDown {
        from: Name,
        during: Span,
    },
    ApiSteady {
        from: Name,
        within: Span,
    },
    ApiSuccess {
        from: Name,
        comparison: Comparison,
        limit: Share,
    },
    NodesReady {
        site: Name,
        during: Span,
    },
    NodesNotReady {
        site: Name,
        within: Span,
    },
    CaughtUp {
        who: Who,
        within: Span,
    },
    /// [`Self::CaughtUp`], for whichever running members the cluster lists.
    Replicated {
        within: Span,
    },
    Converged {
        within: Span,
    },
    /// openraft has answered every call that a running member made for a client.
    Answered {
        within: Span,
    },
    Voters(Vec<Name>),
    Learners(Vec<Name>),
    Value(Option<String>),
    Refused(Option<String>),
    Count {
        counter: Counter,
        comparison: Comparison,
        limit: u64,
    },
    WriteLatency {
        via: Who,
        comparison: Comparison,
        limit: Span,
    },
    WriteSuccess {
        via: Who,
        comparison: Comparison,
        limit: Share,
    },
    /// The longest time without an acknowledged write.
    WriteGap {
        comparison: Comparison,
        limit: Span,
    },
}

impl Expectation {
    /// Whether a run needs the Kubernetes API layer to judge it.
    pub(super) fn is_about_api(&self) -> bool {
        self.workers_site().is_some()
            || matches!(self, Self::Count { counter: Counter::ControllerRestarts, .. })
    }

    /// The site whose workers it asks about.
    pub fn workers_site(&self) -> Option<&Name> {
        match self {
            Self::ApiUp { from: site, .. }
            | Self::ApiDown { from: site, .. }
            | Self::ApiSteady { from: site, .. }
            | Self::ApiSuccess { from: site, .. }
            | Self::NodesReady { site, .. }
            | Self::NodesNotReady { site, .. } => Some(site),
            Self::Count { .. }
            | Self::Leader { .. }
            | Self::NoLeader { .. }
            | Self::StepsDown { .. }
            | Self::SucceedWithin { .. }
            | Self::SucceedFor { .. }
            | Self::FailFor { .. }
            | Self::CaughtUp { .. }
            | Self::Replicated { .. }
            | Self::Converged { .. }
            | Self::Answered { .. }
            | Self::Voters(_)
            | Self::Learners(_)
            | Self::Value(_)
            | Self::Refused(_)
            | Self::WriteLatency { .. }
            | Self::WriteSuccess { .. }
            | Self::WriteGap { .. } => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Traffic {
    Writes,
    Reads,
    StaleReads,
}

keywords!(Traffic, "kind of request", {
    Writes => "writes",
    Reads => "reads",
    StaleReads => "stale-reads",
});

impl Traffic {
    /// The word for such requests going through.
    pub(super) fn success(self) -> &'static str {
        if self == Self::Writes { "commit" } else { "succeed" }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    Elections,
    /// The most members that were awake and claimed to lead at one moment.
    Leaders,
    LostWrites,
    WritableClusters,
    /// Times that the Kubernetes controllers lost their lease since the last action.
    ControllerRestarts,
}

keywords!(Counter, "metric", {
    Elections => "elections",
    Leaders => "leaders",
    LostWrites => "lost-writes",
    WritableClusters => "writable-clusters",
    ControllerRestarts => "controller-restarts",
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    pub fn holds<T: Ord>(self, value: T, limit: T) -> bool {
        match self {
            Self::Equal => value == limit,
            Self::Less => value < limit,
            Self::AtMost => value <= limit,
            Self::Greater => value > limit,
            Self::AtLeast => value >= limit,
        }
    }
}

keywords!(Comparison, "comparison", {
    Equal => "=",
    Less => "<",
    AtMost => "<=",
    Greater => ">",
    AtLeast => ">=",
});

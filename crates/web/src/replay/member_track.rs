//! One member through a run: what it believed, what it held, and the writes sent through it.

use quorumlab_model::Name;
use quorumlab_model::change::{Change, Seat};
use quorumlab_model::event::{ClusterId, DownCause, Report, Role};
use quorumlab_model::request::Answer;
use serde::Serialize;

use super::clock::Time;
use super::log::{Log, Settled};
use super::stories::StoryId;

#[derive(Serialize)]
pub struct MemberTrack {
    /// From when a script may name it. `None` if it always may.
    pub installed: Option<Time>,
    pub story: StoryId,
    /// Its place in its cluster's membership.
    pub seats: Vec<(Time, Option<Seat>)>,
    states: Vec<State>,
    #[serde(flatten)]
    pub log: Log,
    /// When each was sent and answered. One that was never answered stays unknown.
    writes: Vec<(Time, Option<Time>, Fate, StoryId)>,
    #[serde(skip)]
    has_power: bool,
    #[serde(skip)]
    has_run: bool,
    #[serde(skip)]
    is_erased: bool,
}

#[derive(Clone, PartialEq, Serialize)]
struct State {
    at: Time,
    condition: Condition,
    role: Role,
    term: u64,
    leader: Option<Name>,
    stalled: bool,
    cluster: ClusterId,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Condition {
    Absent,
    Running,
    Frozen,
    Off,
    Stopped,
    Removed,
    Wiped,
    Crashed,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Fate {
    Committed,
    Failed,
    Unknown,
}

impl MemberTrack {
    pub fn new(start: Time, story: StoryId) -> Self {
        let unstarted = State {
            at: start,
            condition: Condition::Absent,
            role: Role::Learner,
            term: 0,
            leader: None,
            stalled: false,
            cluster: ClusterId(0),
        };
        let (states, log, writes) = (vec![unstarted], Log::default(), Vec::new());
        Self {
            installed: None,
            story,
            seats: Vec::new(),
            states,
            log,
            writes,
            has_power: true,
            has_run: false,
            is_erased: false,
        }
    }

    pub fn reported(&mut self, now: Time, report: &Report, settled: &mut Settled) {
        self.log.observe(now, report, settled);
        self.has_run |= *report == Report::Started;
        let (has_power, was_erased) = (self.has_power, self.is_erased);
        if matches!(report, Report::Erased | Report::Recovered { .. }) {
            self.is_erased = *report == Report::Erased;
        }
        self.update(now, |state| match report {
            Report::Started if was_erased => state.condition = Condition::Wiped,
            Report::Recovered { cluster, .. } if was_erased => {
                (state.condition, state.cluster) = (Condition::Running, *cluster);
                (state.role, state.term, state.leader) = (Role::Follower, 0, None);
            }
            Report::Started => {
                // A process begins by believing nothing, whatever its last one did.
                let role = if state.role == Role::Learner { Role::Learner } else { Role::Follower };
                (state.condition, state.role, state.leader) = (Condition::Running, role, None);
            }
            Report::Recovered { cluster, .. } => state.cluster = *cluster,
            Report::Role { role, term, leader } => {
                (state.role, state.term, state.leader) = (*role, *term, leader.clone());
            }
            Report::Erased if has_power => state.condition = Condition::Wiped,
            Report::Down(cause) if has_power => {
                state.condition = match cause {
                    DownCause::PowerCut | DownCause::Stopped | DownCause::StorageFailed => {
                        Condition::Stopped
                    }
                    DownCause::Removed => Condition::Removed,
                    DownCause::Wiped => Condition::Wiped,
                    DownCause::Crashed => Condition::Crashed,
                };
            }
            _ => {}
        });
    }

    pub fn changed(&mut self, now: Time, change: &Change) {
        if let Change::PowerOff(_) | Change::PowerOn(_) = change {
            self.has_power = matches!(change, Change::PowerOn(_));
        }
        let has_run = self.has_run;
        self.update(now, |state| match (change, state.condition) {
            (Change::PowerOff(_), _) => state.condition = Condition::Off,
            (Change::PowerOn(_), Condition::Off) if has_run => state.condition = Condition::Stopped,
            (Change::PowerOn(_), Condition::Off) => state.condition = Condition::Absent,
            (Change::Freeze(_), Condition::Running) => state.condition = Condition::Frozen,
            (Change::Thaw(_), Condition::Frozen) => state.condition = Condition::Running,
            (Change::Disk { fsync, .. }, _) => state.stalled = fsync.is_none(),
            _ => {}
        });
    }

    /// Returns the write's number, for [`Self::answered`].
    pub fn asked_to_write(&mut self, now: Time, story: StoryId) -> usize {
        self.writes.push((now, None, Fate::Unknown, story));
        self.writes.len() - 1
    }

    pub fn answered(&mut self, now: Time, write: usize, answer: &Answer) {
        let (_, answered, fate, _) = &mut self.writes[write];
        *answered = Some(now);
        *fate = match answer {
            Answer::Written { .. } => Fate::Committed,
            Answer::Refused(_) => Fate::Failed,
            _ => Fate::Unknown,
        };
    }

    /// Keeps only the last state of any one moment.
    fn update(&mut self, now: Time, change: impl FnOnce(&mut State)) {
        let last = self.states.last_mut().expect("there is a state from the start");
        let mut next = last.clone();
        change(&mut next);
        if last.at == now {
            *last = next;
        } else if next != *last {
            self.states.push(State { at: now, ..next });
        }
    }
}

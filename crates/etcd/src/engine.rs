//! A sandbox as an [`Engine`]: orders go in, and what comes out is stamped with the time.

use std::collections::VecDeque;
use std::io::{BufReader, BufWriter, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use quorumlab_judge::engine::{Capabilities, ReadBack, StoredWrite, Until};
use quorumlab_judge::{Engine, EngineError, Setup};
use quorumlab_model::Name;
use quorumlab_model::change::{Change, Seat};
use quorumlab_model::event::{Event, EventKind};
use quorumlab_model::request::{Answer, Request, RequestId};
use quorumlab_model::topology::Path;
use serde::Serialize;

use crate::protocol::{self, Brief, Notice, Order};
use crate::stalls::Stalls;

/// For the sandbox to carry out its orders, of which a restore is the slowest.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct SandboxEngine {
    // Dropped first: closing it is what ends the sandbox.
    orders: BufWriter<ChildStdin>,
    sandbox: Sandbox,
    notices: Receiver<(Instant, Notice)>,
    /// Taken from `notices`, but not yet handed on.
    early: VecDeque<(Instant, Notice)>,
    epoch: Instant,
    /// Never ahead of the wall clock. It stands still between calls, and then catches up.
    now: Duration,
    settled: bool,
    stalls: Stalls,
}

struct Sandbox(Child);

impl Drop for Sandbox {
    fn drop(&mut self) {
        _ = self.0.wait();
    }
}

impl SandboxEngine {
    pub fn open(mut command: Command, brief: &Brief, stalls: Stalls) -> Result<Self, EngineError> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // Ctrl-C is for this process alone; a member that saw it would seem to have crashed.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command
            .spawn()
            .map_err(|error| EngineError::Failed(format!("cannot start a sandbox: {error}")))?;
        let orders = BufWriter::new(child.stdin.take().expect("it was piped"));
        let output = BufReader::new(child.stdout.take().expect("it was piped"));
        let (sender, notices) = mpsc::channel();
        thread::spawn(move || {
            let mut read =
                serde_json::Deserializer::from_reader(output).into_iter().map_while(Result::ok);
            read.try_for_each(|notice| sender.send((Instant::now(), notice)).ok())
        });
        let mut engine = Self {
            orders,
            sandbox: Sandbox(child),
            notices,
            early: VecDeque::new(),
            epoch: Instant::now(),
            now: Duration::ZERO,
            settled: false,
            stalls,
        };
        engine.send(brief)?;
        engine.reset_clock()?;
        Ok(engine)
    }

    /// etcd founds a cluster with voters only. So they run for a while before the clock starts,
    /// to register the learner, and are then put back as a run expects to find them.
    pub fn enrol_learners(&mut self, setup: &Setup) -> Result<(), EngineError> {
        let seated = |seat| setup.machines.iter().filter(move |machine| machine.seat == Some(seat));
        let voters: Vec<Name> = seated(Seat::Voter).map(|voter| voter.name.clone()).collect();
        let Some((learner, via)) = seated(Seat::Learner).next().zip(voters.first()) else {
            return Ok(());
        };
        self.join_up(&voters, Some(Path::LOCAL))?;
        voters.iter().try_for_each(|voter| self.change(&Change::Start(voter.clone())))?;
        let add = Request::AddMember { node: learner.name.clone(), seat: Seat::Learner };
        let limit = 4 * setup.settings.request_timeout();
        while let Answer::Refused(why) | Answer::Unknown(why) = self.ask(via, &add)? {
            if self.now > limit {
                return Err(EngineError::Failed(format!("cannot add {}: {why}", learner.name)));
            }
            self.advance(Until::Deadline(self.now + setup.settings.heartbeat), &mut Vec::new())?;
        }
        self.join_up(&voters, None)?;
        for voter in voters {
            self.change(&Change::PowerOff(voter.clone()))?;
            self.change(&Change::PowerOn(voter))?;
        }
        self.reset_clock()
    }

    fn join_up(&mut self, machines: &[Name], path: Option<Path>) -> Result<(), EngineError> {
        let pairs = machines.iter().flat_map(|from| machines.iter().map(move |to| (from, to)));
        pairs.filter(|(from, to)| from != to).try_for_each(|(from, to)| {
            self.change(&Change::Route { from: from.clone(), to: to.clone(), path })
        })
    }

    fn ask(&mut self, via: &Name, request: &Request) -> Result<Answer, EngineError> {
        self.submit(RequestId(u64::MAX), via, request)?;
        loop {
            let mut events = Vec::new();
            self.advance(Until::EventOrDeadline(self.now + PATIENCE), &mut events)?;
            for event in events {
                if let EventKind::Answered { answer, .. } = event.kind {
                    return Ok(answer);
                }
            }
        }
    }

    fn reset_clock(&mut self) -> Result<(), EngineError> {
        self.settle(&mut Vec::new())?;
        (self.epoch, self.now) = (Instant::now(), Duration::ZERO);
        Ok(())
    }

    fn send(&mut self, message: &impl Serialize) -> Result<(), EngineError> {
        protocol::send(&mut self.orders, message).map_err(|_| self.last_words())
    }

    fn flush(&mut self) -> Result<(), EngineError> {
        self.orders.flush().map_err(|_| self.last_words())
    }

    fn receive(&mut self, within: Duration) -> Result<Option<(Instant, Notice)>, EngineError> {
        let asked = Instant::now();
        let received = self.early.pop_front().map_or_else(|| self.notices.recv_timeout(within), Ok);
        self.stalls.note(asked.elapsed().saturating_sub(within));
        match received {
            Ok(notice) => Ok(Some(notice)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(self.last_words()),
        }
    }

    /// Waits for the changes so far. Whatever happens meanwhile belongs to the present instant.
    fn settle(&mut self, events: &mut Vec<Event>) -> Result<(), EngineError> {
        self.send(&Order::Settle)?;
        self.flush()?;
        while !self.settled {
            match self.receive(PATIENCE)? {
                Some((_, Notice::Event(kind))) => events.push(Event { at: self.now, kind }),
                Some((_, Notice::Settled)) => self.settled = true,
                Some((_, Notice::ReadBack(_))) | None => return Err(no_answer()),
            }
        }
        Ok(())
    }

    /// What the sandbox said as it ended. This waits for that end.
    fn last_words(&mut self) -> EngineError {
        let mut words = String::new();
        if let Some(mut errors) = self.sandbox.0.stderr.take() {
            _ = errors.read_to_string(&mut words);
        }
        EngineError::Failed(match words.trim() {
            "" => "etcd's sandbox was killed".into(),
            words => words.into(),
        })
    }
}

fn no_answer() -> EngineError {
    EngineError::Failed("etcd's sandbox does not answer".into())
}

impl Engine for SandboxEngine {
    fn now(&self) -> Duration {
        self.now
    }

    fn change(&mut self, change: &Change) -> Result<(), EngineError> {
        self.settled = false;
        self.send(&Order::Change(change.clone()))
    }

    fn submit(&mut self, id: RequestId, via: &Name, request: &Request) -> Result<(), EngineError> {
        self.send(&Order::Submit { id, via: via.clone(), request: request.clone() })
    }

    fn advance(&mut self, until: Until, events: &mut Vec<Event>) -> Result<(), EngineError> {
        let (Until::Deadline(deadline) | Until::EventOrDeadline(deadline)) = until;
        let earlier = events.len();
        // An action that changed nothing was a request, and what follows must know of its commit.
        if deadline <= self.now && std::mem::replace(&mut self.settled, false) {
            self.send(&Order::Sample)?;
        }
        if self.settled {
            self.flush()?
        } else {
            self.settle(events)?
        }
        while until == Until::Deadline(deadline) || events.len() == earlier {
            match self.receive(deadline.saturating_sub(self.epoch.elapsed()))? {
                Some((at, Notice::Event(kind))) if at - self.epoch <= deadline => {
                    self.now = self.now.max(at - self.epoch);
                    events.push(Event { at: self.now, kind });
                }
                later => {
                    later.into_iter().for_each(|notice| self.early.push_front(notice));
                    self.now = self.now.max(deadline);
                    break;
                }
            }
        }
        Ok(())
    }

    fn read_back(&mut self, writes: &[StoredWrite]) -> Result<Vec<ReadBack>, EngineError> {
        self.send(&Order::ReadBack(writes.to_vec()))?;
        self.flush()?;
        loop {
            match self.notices.recv_timeout(PATIENCE) {
                Ok((_, Notice::ReadBack(found))) => return Ok(found),
                Ok(notice) => self.early.push_back(notice),
                Err(RecvTimeoutError::Timeout) => return Err(no_answer()),
                Err(RecvTimeoutError::Disconnected) => return Err(self.last_words()),
            }
        }
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { storage: false, registers: true, compare_and_swap: true }
    }

    fn traffic_hash(&self) -> u64 {
        0
    }
}

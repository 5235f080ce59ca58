//! One etcd process, and the tasks that watch it.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::{self, Signal};
use nix::unistd::Pid;
use quorumlab_model::Name;
use quorumlab_model::event::{LogId, Report};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::client::{Client, Status};
use super::fleet::{Inbox, Input};
use super::log::Log;
use super::network::MachineId;
use super::report;

pub const SAMPLE_EVERY: Duration = Duration::from_millis(100);

/// Names one process. A machine's next one has another number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Launch {
    pub host: MachineId,
    pub number: u64,
}

pub enum Sign {
    Logged(String),
    Sampled(Status),
    /// It has had long enough to stop.
    Overdue,
    Ended,
}

pub struct EtcdProcess {
    pub launch: Launch,
    pub client: Client,
    pub log: Log,
    /// `Report::Recovered` is out.
    pub recovered: bool,
    pub stopping: bool,
    /// Whether requests may reach it.
    pub open: watch::Sender<bool>,
    /// Whether its progress is being sampled.
    pub sampled: watch::Sender<bool>,
    /// The last report of each kind.
    reported: Vec<Report>,
    child: Child,
    inbox: Inbox,
    watchers: JoinSet<()>,
}

impl EtcdProcess {
    pub fn spawn(
        mut command: Command,
        launch: Launch,
        client: Client,
        inbox: Inbox,
    ) -> io::Result<Self> {
        client.network.enter()?;
        command.env_clear().stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn()?;
        let mut lines = BufReader::new(child.stderr.take().expect("it was piped")).split(b'\n');
        let mut watchers = JoinSet::new();
        let log_inbox = inbox.clone();
        watchers.spawn(async move {
            while let Ok(Some(line)) = lines.next_segment().await {
                let line = String::from_utf8_lossy(&line).into_owned();
                _ = log_inbox.send(Input::Sign(launch, Sign::Logged(line)));
            }
            _ = log_inbox.send(Input::Sign(launch, Sign::Ended));
        });
        let (sampler, sample_inbox) = (client.clone(), inbox.clone());
        let (sampled, allowed) = watch::channel(true);
        watchers.spawn(async move {
            loop {
                tokio::time::sleep(SAMPLE_EVERY).await;
                if *allowed.borrow()
                    && let Some(status) = sampler.status().await
                {
                    _ = sample_inbox.send(Input::Sign(launch, Sign::Sampled(status)));
                }
            }
        });
        let (log, open, reported) = Default::default();
        let (recovered, stopping) = (false, false);
        Ok(Self {
            launch,
            client,
            log,
            recovered,
            stopping,
            open,
            sampled,
            reported,
            child,
            inbox,
            watchers,
        })
    }

    pub fn signal(&self, signal: Signal) {
        if let Some(id) = self.child.id() {
            _ = signal::kill(Pid::from_raw(id.cast_signed()), signal);
        }
    }

    /// A frozen process is killed in the end, as a service manager would.
    pub fn stop(&mut self, patience: Duration) {
        self.stopping = true;
        self.signal(Signal::SIGTERM);
        let (launch, inbox) = (self.launch, self.inbox.clone());
        self.watchers.spawn(async move {
            tokio::time::sleep(patience).await;
            _ = inbox.send(Input::Sign(launch, Sign::Overdue));
        });
    }

    /// Returns once its ports and files are free.
    pub async fn kill(mut self) -> io::Result<()> {
        self.child.kill().await
    }

    pub fn report_progress(&mut self, name: &Name, term: u64, committed: u64, applied: u64) {
        let at = |index| LogId::new(term, index);
        self.report_if_new(name, Report::Committed { upto: at(committed), term });
        self.report_if_new(name, Report::Applied { id: at(applied), digest: 0, state: None });
    }

    pub fn report_if_new(&mut self, name: &Name, news: Report) {
        if self.recovered && !self.reported.contains(&news) {
            self.reported
                .retain(|old| std::mem::discriminant(old) != std::mem::discriminant(&news));
            self.reported.push(news.clone());
            report(name, news);
        }
    }
}

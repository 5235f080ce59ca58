//! The inside of a sandbox. One thread runs the members and their clients; it steps into a
//! machine's network to start a process or open a socket there.

mod client;
mod fleet;
mod kubernetes;
mod lifecycle;
mod log;
mod network;
mod process;
mod read_back;
mod requests;
mod signs;
mod switch;

use std::io::{self, Write};
use std::process::Output;
use std::thread;

use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use quorumlab_model::Name;
use quorumlab_model::event::{EventKind, Report};
use tokio::sync::mpsc;

use self::fleet::{Fleet, Input};
use crate::protocol::{self, Brief, Notice};

/// The sandbox mounts its own file system over this folder, which every Linux has.
const DISKS: &str = "/dev/shm";

pub fn serve() -> io::Result<()> {
    if std::process::id() != 1 {
        return Err(io::Error::other("this command is only for quorumlab's own use"));
    }
    isolate().map_err(|errno| io::Error::other(format!("cannot make namespaces: {errno}")))?;
    let mut lines = io::stdin().lines();
    let brief: Brief = serde_json::from_str(&lines.next().transpose()?.unwrap_or_default())?;
    drop(lines);

    let (inbox, mut inputs) = mpsc::unbounded_channel();
    let orders = inbox.clone();
    thread::spawn(move || {
        let read = serde_json::Deserializer::from_reader(io::stdin().lock()).into_iter();
        read.map_while(Result::ok).for_each(|order| _ = orders.send(Input::Order(order)));
        // Whatever the other thread is waiting for: this takes every process here with it.
        std::process::exit(0)
    });
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut fleet = Fleet::new(brief, inbox).await?;
        while let Some(input) = inputs.recv().await {
            fleet.handle(input).await?;
        }
        Ok(())
    })
}

fn isolate() -> nix::Result<()> {
    const NONE: Option<&str> = None;
    unshare(CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWNET)?;
    mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_PRIVATE, NONE)?;
    // On tmpfs, each member's two preallocated logs would take 128 MB of real memory.
    mount(Some("ramfs"), DISKS, Some("ramfs"), MsFlags::empty(), NONE)?;
    // Every probe that hangs holds a socket.
    let (_, most) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, most, most)
}

fn tell(notice: &Notice) {
    let mut out = io::stdout().lock();
    // If nobody is listening, standard input is about to end too.
    _ = protocol::send(&mut out, notice).and_then(|()| out.flush());
}

fn emit(event: EventKind) {
    tell(&Notice::Event(event));
}

fn report(node: &Name, report: Report) {
    emit(EventKind::Member { node: node.clone(), report });
}

/// Runs a tool in the network that this thread is in at the call, and returns what it prints.
fn run(command: &mut tokio::process::Command) -> impl Future<Output = io::Result<Vec<u8>>> + use<> {
    let program = command.as_std().get_program().display().to_string();
    let running =
        command.env_clear().stdin(std::process::Stdio::null()).kill_on_drop(true).output();
    async move {
        let Output { status, stdout, stderr } = running.await?;
        if status.success() {
            return Ok(stdout);
        }
        let errors = String::from_utf8_lossy(&stderr);
        let last = errors.lines().last().unwrap_or("no message");
        Err(io::Error::other(format!("{program} failed: {last}")))
    }
}

//! What `run` and `compare` share for running real etcd.

use std::path::PathBuf;
use std::time::Duration;

use quorumlab_etcd::Etcd;
use quorumlab_judge::{EngineError, Lab};
use quorumlab_model::{Plan, Setting};
use quorumlab_report::text::duration;

use crate::exit::Exit;
use crate::output;

/// A run on real etcd takes real time.
pub const USUAL_REPEATS: u64 = 1;
/// Ten seconds of the usual load write this many entries, so a real cluster can stand in for it.
const YOUNG_LOG: u64 = 100;
/// etcd's usual heartbeat interval.
const TOLERABLE_STALL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Program {
    /// The etcd program, 3.4 to 3.6 [default: the one on PATH]
    #[arg(long, value_name = "PATH")]
    pub etcd: Option<PathBuf>,
    /// The folder of kube-apiserver, kube-controller-manager and kubectl, for scenarios that ask
    /// about the API [default: those on PATH]
    #[arg(long, value_name = "DIR")]
    pub kubernetes: Option<PathBuf>,
}

impl Program {
    pub fn find(&self) -> Result<Etcd, EngineError> {
        Ok(Etcd::find(self.etcd.as_deref())?.with_kubernetes(self.kubernetes.as_deref()))
    }

    /// The flags with which `run` uses the same etcd.
    pub fn words(&self) -> impl Iterator<Item = String> {
        ["--engine".into(), "etcd".into()].into_iter().chain(self.path_words())
    }

    pub fn path_words(&self) -> impl Iterator<Item = String> {
        let flags = [("--etcd", &self.etcd), ("--kubernetes", &self.kubernetes)].into_iter();
        flags
            .filter_map(|(flag, path)| Some([flag.into(), path.as_ref()?.display().to_string()]))
            .flatten()
    }
}

/// The entries of a new cluster: each member's seat and its name, the first leader's empty entry,
/// and the cluster's version.
pub fn log_index(members: usize) -> u64 {
    2 * members as u64 + 2
}

/// Why real etcd cannot run it. The default log is long too, but nobody has asked for that one.
pub fn unsupported(etcd: &Etcd, plan: &Plan, flags: &[Setting]) -> Option<String> {
    let own = plan.scenario.settings.iter().map(|setting| &setting.value);
    let mut given = plan.topology.settings.iter().chain(own).chain(flags);
    let long = given.rfind(|it| matches!(it, Setting::LogIndex(_)));
    let long = long.is_some_and(|it| matches!(it, Setting::LogIndex(index) if *index > YOUNG_LOG));
    let reason = "it needs a long log (`log-index`), and a real cluster starts with a new one";
    etcd.unsupported(plan).or_else(|| long.then(|| reason.into()))
}

pub fn busy_warning(etcd: &Etcd) -> Option<String> {
    (etcd.longest_stall() > TOLERABLE_STALL).then(|| {
        format!(
            "this machine was so busy that a run stood still for {}, which can change etcd's \
             timings and verdicts. Stop other work, or lower --jobs",
            duration(etcd.longest_stall())
        )
    })
}

/// The parent process quotes what this one says, so it is said bare.
pub fn serve_sandbox() -> Exit {
    quorumlab_etcd::serve_sandbox().map_or_else(
        |error| {
            output::eprint(&format!("{error}\n"));
            Exit::BadInput
        },
        |()| Exit::Held,
    )
}

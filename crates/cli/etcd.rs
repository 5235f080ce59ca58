//! What `run` and `compare` share for running real etcd.

use std::path::PathBuf;
use std::time::Duration;

use quorumlab_etcd::Etcd;
use quorumlab_judge::EngineError;
use quorumlab_report::text::duration;

use crate::exit::Exit;
use crate::output;

/// A run on real etcd takes real time.
pub const USUAL_REPEATS: u64 = 1;
/// etcd's usual heartbeat interval.
const TOLERABLE_STALL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Program {
    /// The etcd program, 3.4 to 3.6 [default: the one on PATH]
    #[arg(long, value_name = "PATH")]
    pub etcd: Option<PathBuf>,
}

impl Program {
    pub fn find(&self) -> Result<Etcd, EngineError> {
        Etcd::find(self.etcd.as_deref())
    }

    /// The flags with which `run` uses the same etcd.
    pub fn words(&self) -> impl Iterator<Item = String> {
        let path = self.etcd.iter().flat_map(|path| ["--etcd".into(), path.display().to_string()]);
        ["--engine".into(), "etcd".into()].into_iter().chain(path)
    }
}

pub fn warn_if_busy(etcd: &Etcd) {
    if etcd.longest_stall() > TOLERABLE_STALL {
        let warning = format!(
            "this machine was so busy that a run stood still for {}, which can change etcd's \
             timings and verdicts. Stop other work, or lower --jobs",
            duration(etcd.longest_stall())
        );
        output::warn(&warning);
    }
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

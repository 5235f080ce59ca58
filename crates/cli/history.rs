use std::path::PathBuf;

use quorumlab_judge::history::{Verdict, judge_text};
use quorumlab_model::Source;
use quorumlab_report::history as report;

use crate::exit::{Error, Exit};
use crate::flags::Json;
use crate::output;

/// Judge a recorded client history for linearizability
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// A Jepsen history of one register, or a trace from `run --trace`; `-` is standard input
    #[arg(value_name = "FILE")]
    file: PathBuf,
    #[command(flatten)]
    json: Json,
}

const AFTER_HELP: &str = "\
Examples:
  quorumlab history jepsen.log
  quorumlab run vpn.scenario --set shared-requests=50/s --trace vpn.jsonl
  quorumlab history vpn.jsonl

Exits 0 if it is linearizable, 3 if it is not, and 1 if the search could not tell.";

pub fn execute(args: Args) -> Result<Exit, Error> {
    let source = Source::read(&args.file)?;
    let judgement = judge_text(&source)?;
    output::print(&if args.json.json {
        report::json(&judgement)
    } else {
        report::terminal(&source, &judgement)
    })?;
    Ok(match judgement.verdict {
        Verdict::Linearizable => Exit::Held,
        Verdict::NotLinearizable(_) => Exit::Broken,
        Verdict::Unknown => Exit::Failed,
    })
}

use clap::value_parser;
use quorumlab_import::FilesRead;
use quorumlab_report::sizes as report;
use quorumlab_study::sizes::sizes;

use crate::exit::{Error, Exit};
use crate::flags::share;
use crate::output;
use crate::study::Study;

/// Measure the quorum, tolerated failures and write latency of 1 to 7 voters
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quorumlab sizes
  quorumlab sizes --availability 99.9% --max 9 --set fsync=8ms")]
pub struct Args {
    /// The share of the time that each member is up, as 99.9% or 0.999
    #[arg(long, value_name = "SHARE", default_value = "99%", value_parser = share)]
    availability: f64,
    /// The most voters to try
    #[arg(long, value_name = "N", default_value_t = 7, value_parser = value_parser!(u8).range(1..=15))]
    max: u8,
    #[command(flatten)]
    study: Study,
}

pub fn execute(args: Args) -> Result<Exit, Error> {
    let mut outputs = args.study.outputs(&FilesRead::default())?;
    let (sizes, effort) =
        args.study.conduct(&[], |bench, flags| sizes(bench, args.max.into(), flags))?;
    let document = report::document(&sizes, args.availability, &effort);
    output::print(&if args.study.runs.wants_json() {
        report::json(&sizes, args.availability, &effort)
    } else {
        document.terminal()
    })?;
    let scenarios = sizes.sizes.iter().map(|size| &size.scenario);
    args.study.save(scenarios, &effort, &mut outputs)?;
    Ok(Exit::of(true, !effort.breaches.is_empty()))
}

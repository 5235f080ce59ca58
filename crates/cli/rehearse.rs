use std::path::PathBuf;

use quorumlab_report::{Replay, rehearse as report};
use quorumlab_sim::Simulator;
use quorumlab_study::rehearse::{phases, rehearse};

use crate::exit::{Error, Exit};
use crate::flags::{Html, Junit, Runs};
use crate::output::{self, Outputs};
use crate::progress::{self, Timed};

const SEEDS: u64 = 3;

/// Run a runbook, then again with one more failure at each step
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quorumlab rehearse replace-a3.scenario
  quorumlab rehearse replace-a3.scenario --set preset=kubespray --set detect-dead=2m")]
#[command(mut_arg("seeds", |arg| arg.help(format!("How many seeds to run [default: {SEEDS}]"))))]
pub struct Args {
    /// A scenario file; it needs no `expect` line
    file: PathBuf,
    #[command(flatten)]
    runs: Runs,
    #[command(flatten)]
    junit: Junit,
    #[command(flatten)]
    html: Html,
}

pub fn execute(args: Args) -> Result<Exit, Error> {
    let (plan, files) = quorumlab_import::load_plan(&args.file, &args.runs.overrides.settings()?)?;
    output::warn_of_drift(&files);
    let seeds = args.runs.seeds.range(SEEDS, plan.settings.seed)?;
    let mut outputs = Outputs::sparing(files.paths());
    let junit = outputs.optional(&args.junit.junit)?;
    let html = outputs.optional(&args.html.html)?;
    args.runs.jobs.apply()?;

    let bar = progress::bar(phases(&plan)? * (seeds.end - seeds.start), "steps");
    let simulator = Simulator::default();
    let rehearsal = rehearse(&Timed::new(&simulator, &bar), &plan, seeds, &|| bar.inc(1))?;
    drop(bar);

    let replay = Replay::new("rehearse", &plan.scenario.source.name, args.runs.overrides.words());
    let document = report::document(&plan, &rehearsal, &replay);
    output::print(&if args.runs.wants_json() {
        report::json(&plan, &rehearsal)
    } else {
        document.terminal()
    })?;
    if let Some(file) = junit {
        file.write(report::junit(&plan, &rehearsal))?;
    }
    if let Some(file) = html {
        file.write(quorumlab_web::study_page(&document))?;
    }
    Ok(Exit::of(rehearsal.passed(), !rehearsal.violations.is_empty()))
}

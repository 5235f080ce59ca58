use std::path::PathBuf;

use clap::value_parser;
use quorumlab_judge::Lab;
use quorumlab_model::{Plan, Setting};
use quorumlab_report::compare::{self as report, Comparison, Pair};
use quorumlab_report::run::Status;
use quorumlab_study::sweep::Recording;

use crate::batch::{self, Job};
use crate::exit::{Error, Exit};
use crate::flags::{Html, MAX_SEEDS, Runs, Seeds};
use crate::output::{self, Outputs};
use crate::{etcd, scenarios};

/// Run scenarios on the simulator and on real etcd, side by side
#[derive(clap::Args)]
#[command(
    mut_arg("seeds", |arg| arg.help("How many times to run each scenario on etcd [default: 1]")),
    after_help = "Examples:
  quorumlab compare vpn.scenario                  do both give the same verdicts?
  quorumlab compare vpn.scenario --seeds 40       enough runs to compare the medians
  quorumlab compare scenarios/ --etcd ./etcd --jobs 4

It needs Linux, etcd and iproute2. It exits 1 if the two disagree, and 0 if both fail alike."
)]
pub struct Args {
    /// Scenario files or folders
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    program: etcd::Program,
    #[command(flatten)]
    runs: Runs,
    /// How many seeds to simulate [default: 20, or --seeds if that is more]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=MAX_SEEDS))]
    #[arg(display_order = 2)] // Beside --seeds.
    sim_seeds: Option<u64>,
    #[command(flatten)]
    html: Html,
}

pub fn execute(args: Args) -> Result<Exit, Error> {
    let (plans, files) = scenarios::load(&args.paths, &args.runs.overrides.settings()?)?;
    let html = Outputs::sparing(files.paths().chain(args.program.etcd.as_deref()))
        .optional(&args.html.html)?;
    let comparison = compare(plans, &args)?;
    let document = report::document(&comparison);
    output::print(&if args.runs.wants_json() {
        report::json(&comparison)
    } else {
        document.terminal()
    })?;
    if let Some(file) = html {
        file.write(quorumlab_web::study_page(&document))?;
    }
    let mut runs = comparison.scenarios.iter().flat_map(|pair| [&pair.sim, &pair.etcd]);
    Ok(Exit::of(comparison.agrees(), runs.any(|run| run.status() == Status::Broken)))
}

fn compare(plans: Vec<Plan>, args: &Args) -> Result<Comparison, Error> {
    let etcd = args.program.find()?;
    let etcd_version = etcd.version();
    args.runs.jobs.apply()?;
    let repeats = args.runs.seeds.seeds.unwrap_or(etcd::USUAL_REPEATS);
    let sim_seeds =
        Seeds { seeds: args.sim_seeds.or(Some(repeats.max(Seeds::USUAL))), ..args.runs.seeds };

    let (mut simulated, mut real) = (Vec::new(), Vec::new());
    for mut plan in plans {
        let (pinned, skipped) = (plan.settings.seed.take(), etcd.unsupported(&plan));
        // Pre-vote stays as the scenario has it, whatever this version's default: etcd is told too.
        plan.settings.etcd_version = etcd_version;
        let same = [Setting::EtcdVersion(etcd_version), Setting::PreVote(plan.settings.pre_vote)];
        let same =
            same.iter().flat_map(|it| ["--set".into(), it.to_string().replacen(' ', "=", 1)]);
        simulated.push(Job {
            plan: plan.clone(),
            seeds: sim_seeds.range(Seeds::USUAL, pinned)?,
            skipped: skipped.clone(),
            flags: args.runs.overrides.words().chain(same).collect(),
        });
        let flags = args.program.words().chain(args.runs.overrides.words()).collect();
        real.push(Job { plan, seeds: args.runs.seeds.range(repeats, None)?, skipped, flags });
    }
    // One after the other, since a busy processor would slow etcd down.
    let simulated = batch::run(None, simulated, Recording::Never)?;
    let real = batch::run(Some(&etcd), real, Recording::Never)?;
    let scenarios = simulated.into_iter().zip(real).map(|(sim, etcd)| Pair { sim, etcd }).collect();
    Ok(Comparison { etcd_version, scenarios })
}

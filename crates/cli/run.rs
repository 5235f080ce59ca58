use std::path::PathBuf;

use quorumlab_model::{InputError, Plan, trace};
use quorumlab_report::run::{self as report, Run, Status};
use quorumlab_sim::Simulator;
use quorumlab_study::sweep::Recording;

use crate::batch::{Batch, Job};
use crate::exit::{Error, Exit};
use crate::flags::{Jobs, Json, Junit, Overrides, Seeds};
use crate::output::{self, OutputFile, Outputs};
use crate::{etcd, scenarios};

/// Run scenario files, or every *.scenario below a folder
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quorumlab run scenarios/                          every scenario, 20 seeds each
  quorumlab run vpn.scenario --seed 7 --seeds 1     one seed, told as a timeline
  quorumlab run vpn.scenario --set pre-vote=off     the same faults under another setting
  quorumlab run vpn.scenario --engine etcd          the same script on real etcd
  RUST_LOG=openraft=debug quorumlab run vpn.scenario --seeds 1")]
pub struct Args {
    /// Scenario files or folders
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    seeds: Seeds,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    json: Json,
    #[command(flatten)]
    junit: Junit,
    /// Write every event of one seed as JSON Lines: the first that fails, or else the first
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// What runs the members [default: sim, or etcd with --etcd]
    #[arg(long, value_enum)]
    engine: Option<Engine>,
    #[command(flatten)]
    program: etcd::Program,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Engine {
    /// The simulator
    Sim,
    /// Real etcd processes, in real time; --seeds counts repeats, and defaults to 1
    Etcd,
}

pub fn execute(args: Args) -> Result<Exit, Error> {
    let plans = scenarios::load(&args.paths, &args.overrides.settings()?)?;
    if args.trace.is_some() && plans.len() > 1 {
        let message = format!("--trace takes one scenario, and there are {}", plans.len());
        return Err(InputError::new(message).with_help("name a single file").into());
    }
    let mut outputs = Outputs::sparing(plans.iter().flat_map(scenarios::files_of));
    let junit = outputs.optional(&args.junit.junit)?;
    let trace = outputs.optional(&args.trace)?;
    args.jobs.apply()?;

    let wants_timeline = plans.len() == 1 && !args.json.json;
    let recording = match trace {
        Some(_) => Recording::Always,
        None if args.json.json && junit.is_none() => Recording::Never,
        None => Recording::IfShort { lone_pass: wants_timeline },
    };
    let runs = run_all(plans, recording, &args)?;

    output::print(&if args.json.json { report::json(&runs) } else { report::terminal(&runs) })?;
    if let Some(file) = junit {
        file.write(report::junit(&runs))?;
    }
    if let Some(file) = trace {
        write_trace(&file, &runs[0])?;
    }
    let any = |status| runs.iter().any(|run| run.status() == status);
    // Where every scenario was skipped, nothing has held.
    Ok(Exit::of(any(Status::Passed) && !any(Status::Failed), any(Status::Broken)))
}

fn run_all(plans: Vec<Plan>, recording: Recording, args: &Args) -> Result<Vec<Run>, Error> {
    let mut flags: Vec<_> = args.overrides.words().collect();
    let (batch, usual_seeds) = match (args.engine, &args.program.etcd) {
        (Some(Engine::Sim), Some(_)) => {
            let error = InputError::new("--etcd names a program, but --engine sim runs none");
            return Err(error.with_help("leave one of them out").into());
        }
        (Some(Engine::Sim) | None, None) => {
            (Batch { lab: &Simulator::default(), etcd: None, recording }, Seeds::USUAL)
        }
        (Some(Engine::Etcd), _) | (None, Some(_)) => {
            flags.extend(args.program.words());
            let lab = args.program.find()?;
            let etcd = Some(lab.version());
            (Batch { lab: &{ lab }, etcd, recording: Recording::Live }, etcd::USUAL_REPEATS)
        }
    };
    let mut jobs = Vec::new();
    for mut plan in plans {
        let seeds = args.seeds.range(usual_seeds, plan.settings.seed.take())?;
        jobs.push(Job { skipped: batch.lab.unsupported(&plan), plan, seeds, flags: flags.clone() });
    }
    batch.run(jobs)
}

fn write_trace(file: &OutputFile, run: &Run) -> Result<(), InputError> {
    let Some(recorded) = &run.recorded else { return Ok(()) };
    let header = trace::Header {
        file: run.file().into(),
        seed: recorded.seed,
        behaviour: run.plan.settings.behaviour.to_string(),
        script_start: recorded.script_start,
        steps: run.plan.scenario.steps.iter().map(|step| step.value.to_string()).collect(),
    };
    file.write_with(|out| trace::write(out, &header, &recorded.events))
}

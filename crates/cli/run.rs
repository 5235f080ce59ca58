use std::path::PathBuf;

use quorumlab_model::{InputError, Plan, trace};
use quorumlab_report::Replay;
use quorumlab_report::run::{self as report, Run, Status};
use quorumlab_sim::Simulator;
use quorumlab_study::sweep::Recording;

use crate::batch::{self, Job};
use crate::exit::{Error, Exit};
use crate::flags::{Html, Junit, Runs, Seeds};
use crate::lessons::Builtin;
use crate::output::{self, OutputFile, Outputs};
use crate::{etcd, scenarios};

/// Run scenario files, or every *.scenario below a folder
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quorumlab run scenarios/                          every scenario, 20 seeds each
  quorumlab run vpn.scenario --seed 7 --seeds 1     one seed, told as a timeline
  quorumlab run vpn.scenario --set pre-vote=off     the same faults under another setting
  quorumlab run vpn.scenario --engine etcd          the same script on real etcd
  quorumlab run vpn.scenario --html vpn.html        a replay to scrub, in one file
  quorumlab run lesson:majority                     the first of the built-in lessons
  RUST_LOG=openraft=debug quorumlab run vpn.scenario --seeds 1")]
pub struct Args {
    /// Scenario files or folders, or lesson:NAME
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    runs: Runs,
    #[command(flatten)]
    junit: Junit,
    #[command(flatten)]
    html: Html,
    /// Write every event of one seed as JSON Lines: the first that fails, or else the first
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// What runs the members [default: sim, or etcd with --etcd or --kubernetes]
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
    let (plans, files) = scenarios::load(&args.paths, &args.runs.overrides.settings()?)?;
    if args.trace.is_some() && plans.len() > 1 {
        let message = format!("--trace takes one scenario, and there are {}", plans.len());
        return Err(InputError::new(message).with_help("name a single file").into());
    }
    let mut outputs = Outputs::sparing(files.paths().chain(args.program.etcd.as_deref()));
    let junit = outputs.optional(&args.junit.junit)?;
    let trace = outputs.optional(&args.trace)?;
    let html = outputs.optional(&args.html.html)?;
    args.runs.jobs.apply()?;

    let lesson = match args.paths.as_slice() {
        [path] if !args.runs.wants_json() && html.is_none() => Builtin::named(path)?,
        _ => None,
    };
    let guess = lesson.map(Builtin::ask).transpose()?.flatten();

    let wants_timeline = plans.len() == 1 && !args.runs.wants_json();
    let recording = match trace {
        Some(_) => Recording::Always,
        None if args.runs.wants_json() && junit.is_none() => Recording::Never,
        None => Recording::IfShort { lone_pass: wants_timeline },
    };
    let sim_seeds = if lesson.is_some() { 1 } else { Seeds::USUAL };
    let runs = run_all(plans, sim_seeds, recording, &args)?;

    output::print(&if args.runs.wants_json() {
        report::json(&runs)
    } else {
        report::terminal(&runs)
    })?;
    if let Some(lesson) = lesson {
        lesson.explain(guess)?;
    }
    if let Some(file) = junit {
        file.write(report::junit(&runs))?;
    }
    if let Some(file) = trace {
        write_trace(&file, &runs[0])?;
    }
    if let Some(file) = html {
        write_replay(&file, &runs)?;
    }
    let any = |status| runs.iter().any(|run| run.status() == status);
    // Where every scenario was skipped, nothing has held.
    Ok(Exit::of(any(Status::Passed) && !any(Status::Failed), any(Status::Broken)))
}

fn run_all(
    plans: Vec<Plan>,
    sim_seeds: u64,
    recording: Recording,
    args: &Args,
) -> Result<Vec<Run>, Error> {
    let mut flags: Vec<_> = args.runs.overrides.words().collect();
    let (real, usual_seeds, recording) = match (args.engine, args.program.path_words().next()) {
        (Some(Engine::Sim), Some(flag)) => {
            let error =
                InputError::new(format!("{flag} names a program, but --engine sim runs none"));
            return Err(error.with_help("leave one of them out").into());
        }
        (Some(Engine::Sim) | None, None) => (None, sim_seeds, recording),
        (Some(Engine::Etcd), _) | (None, Some(_)) => {
            flags.extend(args.program.words());
            (Some(args.program.find()?), etcd::USUAL_REPEATS, Recording::Live)
        }
    };
    let (overrides, mut jobs) = (args.runs.overrides.settings()?, Vec::new());
    for mut plan in plans {
        // No seed makes real etcd repeat itself.
        let pinned = plan.settings.seed.take().filter(|_| real.is_none());
        let seeds = args.runs.seeds.range(usual_seeds, pinned)?;
        let skipped = real.as_ref().and_then(|etcd| etcd::unsupported(etcd, &plan, &overrides));
        let replay = Replay::new("run", &plan.scenario.source.name, flags.clone());
        jobs.push(Job { plan, seeds, skipped, replay });
    }
    batch::run(real.as_ref(), jobs, recording)
}

/// Of the first scenario that failed, or else of the first that ran.
fn write_replay(file: &OutputFile, runs: &[Run]) -> Result<(), Error> {
    let ran = runs.iter().filter(|run| run.status() != Status::Skipped);
    let Some(run) = ran.min_by_key(|run| run.status() == Status::Passed) else { return Ok(()) };
    let seed = run.summary.failed_seeds.first().unwrap_or(&run.first_seed);
    let recorded = match &run.recorded {
        Some(recorded) => recorded,
        // Real etcd is always recorded as it runs.
        None => &quorumlab_judge::record(&Simulator::default(), &run.plan, *seed)?,
    };
    Ok(file.write(quorumlab_web::replay_page(&run.plan, recorded, &run.summary, run.etcd))?)
}

fn write_trace(file: &OutputFile, run: &Run) -> Result<(), InputError> {
    let Some(recorded) = &run.recorded else { return Ok(()) };
    let header = trace::Header::new(&run.plan, recorded.seed, recorded.script_start);
    file.write_with(|out| trace::write(out, &header, &recorded.events))
}

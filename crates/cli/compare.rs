use std::cmp::Reverse;
use std::ops::Range;
use std::path::PathBuf;

use clap::value_parser;
use quorumlab_etcd::Etcd;
use quorumlab_model::{Plan, Setting};
use quorumlab_report::Replay;
use quorumlab_report::compare::{self as report, Case, Comparison, Pair};
use quorumlab_report::run::{Run, Status};
use quorumlab_sim::Simulator;
use quorumlab_study::cases;
use quorumlab_study::sweep::Recording;
use rayon::prelude::*;

use crate::batch::{self, Job};
use crate::exit::{Error, Exit};
use crate::flags::{Html, MAX_SEEDS, Runs, Seeds};
use crate::output::{self, OutputFile, Outputs};
use crate::{etcd, progress, scenarios};

const MAX_CASES: u64 = 10_000;
const BEST_OF_FOR_CASES: u8 = 3;

/// Run scenarios on the simulator and on real etcd, side by side
#[derive(clap::Args)]
#[command(
    mut_arg("seed", |arg| arg.help("The first seed, and the number of the first case [default: 0]")),
    mut_arg("seeds", |arg| arg.help("How many times to run each scenario on etcd [default: 1]")),
    after_help = "Examples:
  quorumlab compare vpn.scenario                  do both give the same verdicts?
  quorumlab compare vpn.scenario --seeds 40       enough runs to compare the medians
  quorumlab compare scenarios/ --etcd ./etcd --jobs 4
  quorumlab compare --cases 100 --jobs 8 --save found/

It needs Linux, etcd and iproute2. It exits 1 if the two disagree, and 0 if both fail alike."
)]
pub struct Args {
    /// Scenario files or folders
    #[arg(required_unless_present = "cases", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare this many generated scenarios
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=MAX_CASES))]
    cases: Option<u64>,
    /// Keep the generated scenarios that differ in this folder
    #[arg(long, value_name = "DIR", requires = "cases")]
    save: Option<PathBuf>,
    /// Repeat a scenario that differs on etcd, and go by the majority of N attempts
    /// [default: 1, or 3 with --cases]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=99))]
    best_of: Option<u8>,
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

/// What is to run on etcd and, if it was generated, where it goes should it differ.
struct Subject {
    job: Job,
    case: Option<u64>,
    file: Option<OutputFile>,
}

pub fn execute(args: Args) -> Result<Exit, Error> {
    let overrides = args.runs.overrides.settings()?;
    let (plans, files) = scenarios::load(&args.paths, &overrides)?;
    let numbers =
        Seeds { seeds: Some(args.cases.unwrap_or(0)), ..args.runs.seeds }.range(0, None)?;
    args.save.as_deref().map(output::make_folder).transpose()?;
    let mut outputs = Outputs::sparing(files.paths().chain(args.program.etcd.as_deref()));
    let html = outputs.optional(&args.html.html)?;
    let saved = numbers.clone().map(|it| outputs.optional(&args.saved_as(it)));
    let saved = saved.collect::<Result<Vec<_>, _>>()?;
    let etcd = args.program.find()?;
    args.runs.jobs.apply()?;

    let cases = generate(&etcd, numbers.clone(), &overrides, &args)?;
    let cases = cases.into_iter().zip(numbers).zip(saved);
    let cases = cases.map(|((plan, number), file)| (plan, Some(number), file));
    let (mut simulated, mut subjects) = (Vec::new(), Vec::new());
    for (plan, case, file) in plans.into_iter().map(|plan| (plan, None, None)).chain(cases) {
        let [sim, job] = jobs(&etcd, plan, case, &overrides, &args)?;
        simulated.push(sim);
        subjects.push(Subject { job, case, file });
    }
    // One engine after the other, since a busy processor would slow etcd down.
    let simulated = batch::run(None, simulated, Recording::Never)?;
    let best_of = args.best_of.unwrap_or(if args.cases.is_some() { BEST_OF_FOR_CASES } else { 1 });
    let scenarios = confirm_all(&etcd, simulated, subjects, best_of.into())?;
    let busy = etcd::busy_warning(&etcd);
    busy.iter().filter(|_| args.runs.wants_json()).for_each(|warning| output::warn(warning));
    let comparison =
        Comparison { etcd_version: etcd.version(), best_of: best_of.into(), scenarios, busy };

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

impl Args {
    fn saved_as(&self, case: u64) -> Option<PathBuf> {
        self.save.as_ref().map(|folder| folder.join(file_name(case)))
    }
}

fn file_name(case: u64) -> String {
    format!("case-{case}.scenario")
}

fn generate(
    etcd: &Etcd,
    numbers: Range<u64>,
    overrides: &[Setting],
    args: &Args,
) -> Result<Vec<Plan>, Error> {
    let bar = progress::bar(numbers.end - numbers.start, "cases written");
    let numbers: Vec<_> = numbers.collect();
    let plans = numbers.into_par_iter().with_max_len(1).map(|number| {
        let name = args.saved_as(number).map_or(file_name(number), |it| it.display().to_string());
        let settings = |voters| {
            let real =
                [Setting::EtcdVersion(etcd.version()), Setting::LogIndex(etcd::log_index(voters))];
            [overrides, &real].concat()
        };
        cases::case(&Simulator::default(), number, &name, settings).inspect(|_| bar.inc(1))
    });
    // Gathered first, so that the error reported does not depend on which thread was quicker.
    Ok(plans.collect::<Vec<_>>().into_iter().collect::<Result<_, _>>()?)
}

/// For the simulator and for etcd.
fn jobs(
    etcd: &Etcd,
    mut plan: Plan,
    case: Option<u64>,
    overrides: &[Setting],
    args: &Args,
) -> Result<[Job; 2], Error> {
    let (pinned, skipped) = (plan.settings.seed.take(), etcd::unsupported(etcd, &plan, overrides));
    let log_index = etcd::log_index(plan.topology.members().len());
    // Pre-vote stays as the scenario has it, whatever this version's default: etcd is told too.
    let settings = &mut plan.settings;
    (settings.etcd_version, settings.etcd_version_given) = (etcd.version(), true);
    settings.log_index = log_index;
    let same = [
        Setting::EtcdVersion(etcd.version()),
        Setting::PreVote(settings.pre_vote),
        Setting::LogIndex(log_index),
    ];
    let same = same.iter().flat_map(|it| ["--set".into(), it.to_string().replacen(' ', "=", 1)]);
    let (file, flags) = (&plan.scenario.source.name, || args.runs.overrides.words());
    let [sim_replay, etcd_replay] = match case {
        Some(number) => {
            let replay = Replay::of_case(number, args.program.path_words().chain(flags()));
            [replay.clone(), replay]
        }
        None => [
            Replay::new("run", file, flags().chain(same)),
            Replay::new("run", file, args.program.words().chain(flags())),
        ],
    };

    // A case's expectations were written from the first seeds.
    let seed = args.runs.seeds.seed.filter(|_| case.is_none());
    let repeats = args.runs.seeds.seeds.unwrap_or(etcd::USUAL_REPEATS);
    let sim_seeds = args.sim_seeds.unwrap_or(repeats.max(Seeds::USUAL));
    let seeds = |count, pinned| Seeds { seed, seeds: Some(count) }.range(count, pinned);
    let job = |seeds, replay| Job { plan: plan.clone(), seeds, skipped: skipped.clone(), replay };
    Ok([job(seeds(sim_seeds, pinned)?, sim_replay), job(seeds(repeats, None)?, etcd_replay)])
}

fn confirm_all(
    etcd: &Etcd,
    simulated: Vec<Run>,
    subjects: Vec<Subject>,
    best_of: usize,
) -> Result<Vec<Pair>, Error> {
    let bar = progress::bar(subjects.iter().map(|it| it.job.runs()).sum(), "runs on etcd");
    let mut queue: Vec<_> = simulated.into_iter().zip(subjects).enumerate().collect();
    // The longest go first, so that none is left to run alone at the end.
    queue.sort_by_key(|(_, (sim, _))| Reverse(sim.plan.fixed_time()));
    let pairs = queue.into_iter().par_bridge().map(|(place, (sim, subject))| {
        let Subject { job, case, file } = subject;
        let attempt = || job.run(Some(etcd), Recording::Never, &bar);
        let confirm = || -> Result<Pair, Error> {
            let mut pair = Pair::new(sim, attempt()?);
            while pair.wants_repeat(best_of) {
                bar.inc_length(job.runs());
                pair.add_attempt(attempt()?, best_of);
            }
            // Saved at once, so that a long search that is interrupted keeps its finds.
            let file = file.filter(|_| pair.agrees() == Some(false));
            file.iter().try_for_each(|file| file.write(job.plan.scenario.to_string()))?;
            pair.case = case.map(|number| Case { number, saved: file.is_some() });
            if case.is_some() {
                bar.suspend(|| output::eprint(&report::progress_line(&pair)));
            }
            Ok(pair)
        };
        (place, confirm())
    });
    let mut pairs: Vec<_> = pairs.collect();
    drop(bar);
    pairs.sort_by_key(|(place, _)| *place);
    pairs.into_iter().map(|(_, pair)| pair).collect()
}

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clap::value_parser;
use indicatif::ProgressBar;
use quorumlab_import::{FilesRead, load_cluster};
use quorumlab_model::scenario::Cluster;
use quorumlab_model::units::parse_duration;
use quorumlab_model::{InputError, Setting};
use quorumlab_report::explore::{self as report, Conclusion};
use quorumlab_search::{Failure, Finding, Search, Shard, Space, Watcher};
use quorumlab_sim::Simulator;
use signal_hook::consts::TERM_SIGNALS;

use crate::exit::{Error, Exit};
use crate::flags::{Jobs, Json, Junit, Overrides};
use crate::output::{self, Outputs};
use crate::progress;

const USUAL_CASES: u64 = 1000;

/// Search random fault schedules, and shrink a failing one to a scenario file
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A shorthand, a topology or an operator's files [default: each case draws its own]
    #[arg(value_name = "CLUSTER")]
    cluster: Vec<String>,

    /// How many cases, over all shards [default: 1000, or no limit with --time]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    cases: Option<u64>,

    /// Stop after this much wall time, even in the middle of a case or of shrinking
    #[arg(long, value_name = "D", value_parser = parse_duration)]
    time: Option<Duration>,

    /// Where to write a finding [default: PROPERTY-CASE.scenario]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Run every Nth case; number the shards from 0 or from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// The seed of the first case
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Also wipe disks, restore backups and force new clusters, which Raft does not cover
    #[arg(long)]
    beyond_raft: bool,

    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    json: Json,
    #[command(flatten)]
    junit: Junit,
}

const EXAMPLES: &str = "\
Examples:
  quorumlab explore --time 1m                     random clusters, settings and faults
  quorumlab explore cluster.toml --cases 200      random faults on your cluster
  quorumlab explore --set defect=leader-restore   watch it find and shrink a real bug

Ctrl-C ends the search or the shrinking, and keeps what was found. A second one ends the process.";

pub fn execute(args: Args) -> Result<Exit, Error> {
    let (cluster, files) = args.cluster()?;
    let search = args.search(cluster)?;
    let mut outputs = Outputs::sparing(files.paths());
    let out = outputs.optional(&args.out)?;
    let junit = outputs.optional(&args.junit.junit)?;
    args.jobs.apply()?;

    let bar = match args.time {
        Some(_) => progress::counter("cases"),
        None => progress::bar(search.shard.of(search.seeds.clone()).size_hint().0 as u64, "cases"),
    };
    let onlooker = Onlooker { bar, interrupted: catch_interrupts()? };
    let exploration = search.run_watched(&Simulator::default(), &onlooker)?;
    onlooker.bar.finish_and_clear();

    let written = exploration.finding.as_ref().map(|finding| {
        let path = args.out.clone().unwrap_or_else(|| unused_name(finding));
        out.map_or_else(|| outputs.reserve(&path), Ok)?.write(report::scenario_file(finding))?;
        Ok::<_, InputError>(path.display().to_string())
    });
    let conclusion = Conclusion {
        exploration: &exploration,
        file: written.as_ref().and_then(|it| it.as_deref().ok()),
        settings: &search.space.settings,
        interrupted: onlooker.interrupted.load(Ordering::Relaxed),
    };
    // The report comes first, so that a finding that could not be written is not lost.
    output::print(&if args.json.json {
        report::json(conclusion)
    } else {
        report::terminal(conclusion)
    })?;
    let exit = Exit::of(conclusion.is_clean(), exploration.finding.is_some());
    let reported = junit.and_then(|file| file.write(report::junit(conclusion)).err());
    let errors: Vec<_> = written.and_then(Result::err).into_iter().chain(reported).collect();
    // A file that could not be written does not hide a finding from the exit code.
    Ok(if errors.is_empty() { exit } else { Error::from(errors).report().max(exit) })
}

impl Args {
    fn search(&self, cluster: Option<Cluster>) -> Result<Search, InputError> {
        let settings = self.overrides.settings()?;
        let pinned = settings.iter().rev().find_map(|setting| match setting {
            Setting::Seed(seed) => Some((*seed, 1)),
            _ => None,
        });
        let usual = if self.time.is_some() { u64::MAX } else { USUAL_CASES };
        let (first, cases) = pinned.unwrap_or((self.seed, self.cases.unwrap_or(usual)));
        let (seeds, shard) = (first..first.saturating_add(cases), self.shard.unwrap_or_default());
        if shard.of(seeds.clone()).next().is_none() {
            let help = "give at least as many --cases as there are shards, or a smaller --seed";
            return Err(InputError::new("there is no case to run").with_help(help));
        }
        let space = Space { undrawn: Vec::new(), cluster, settings, beyond_raft: self.beyond_raft };
        Ok(Search { space, seeds, shard, time: self.time })
    }

    fn cluster(&self) -> Result<(Option<Cluster>, FilesRead), InputError> {
        Ok(match &self.cluster[..] {
            [] => (None, FilesRead::default()),
            [one] if let Some(sizes) = Cluster::parse_shorthand(one) => {
                (Some(Cluster::Shorthand(sizes?)), FilesRead::default())
            }
            files => {
                let loaded = load_cluster(files, Path::new(""), &[])?.refuse_if_sick()?;
                (Some(Cluster::Inline(loaded.topology)), loaded.files)
            }
        })
    }
}

fn unused_name(finding: &Finding) -> PathBuf {
    let stem = format!("{}-{}", finding.failure.property, finding.case);
    let mut path = PathBuf::from(format!("{stem}.scenario"));
    let mut copy = 1;
    while path.symlink_metadata().is_ok() {
        copy += 1;
        path = format!("{stem}-{copy}.scenario").into();
    }
    path
}

fn catch_interrupts() -> Result<Arc<AtomicBool>, InputError> {
    let caught = Arc::new(AtomicBool::new(false));
    for &signal in TERM_SIGNALS {
        // A second one ends the process at once, in case a case never returns.
        signal_hook::flag::register_conditional_default(signal, caught.clone())
            .and_then(|_| signal_hook::flag::register(signal, caught.clone()))
            .map_err(|error| InputError::new(format!("cannot catch Ctrl-C: {error}")))?;
    }
    Ok(caught)
}

struct Onlooker {
    bar: ProgressBar,
    interrupted: Arc<AtomicBool>,
}

impl Watcher for Onlooker {
    fn case_done(&self) {
        self.bar.inc(1);
    }

    fn shrinking(&self, failure: &Failure) {
        self.bar.finish_and_clear();
        output::eprint(&format!("A case breaks {}. Shrinking it...\n", failure.property));
    }

    fn shrinking_cut_off(&self, finding: &Finding) {
        output::warn(&format!(
            "shrinking was cut short. To finish it, search again with the same flags and no --time, \
             and with enough --cases to get to case {}",
            finding.case
        ));
    }

    fn interrupt(&self) -> Arc<AtomicBool> {
        self.interrupted.clone()
    }
}

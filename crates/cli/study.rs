//! What the studies share: their flags, their bench, and saving their scenarios.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use quorumlab_import::{FilesRead, Loaded, SiteRule, load_cluster};
use quorumlab_judge::outcome::RunError;
use quorumlab_model::{InputError, Scenario, Setting, Settings};
use quorumlab_sim::Simulator;
use quorumlab_study::bench::{Bench, Effort, Progress};

use crate::exit::Error;
use crate::flags::{Runs, Seeds};
use crate::output::{self, Outputs};
use crate::progress;

/// A study holds what each seed of each row measured.
const MAX_SEEDS: u64 = 100_000;

#[derive(clap::Args)]
pub struct ClusterArgs {
    /// A shorthand such as 2+1, a topology file, or operator files; `-` is standard input
    #[arg(required = true, value_name = "CLUSTER")]
    pub cluster: Vec<String>,
    /// Put the machines that match a host glob or a CIDR in a site; may be repeated
    #[arg(long, value_name = "NAME=PATTERN")]
    site: Vec<SiteRule>,
}

impl ClusterArgs {
    pub fn load(&self) -> Result<Loaded, InputError> {
        self.load_other(&self.cluster)
    }

    /// The `--site` flags again, for a command that repeats a study.
    pub fn site_words(&self) -> impl Iterator<Item = String> {
        self.site.iter().flat_map(|rule| ["--site".into(), rule.to_string()])
    }

    /// Another cluster, placed by the same `--site` flags.
    pub fn load_other(&self, cluster: &[String]) -> Result<Loaded, InputError> {
        load_cluster(cluster, Path::new(""), &self.site)
    }
}

#[derive(clap::Args)]
pub struct Study {
    /// Write each row as a scenario in this folder, for `quorumlab run DIR`
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    #[command(flatten)]
    pub runs: Runs,
}

impl Study {
    /// Gives `work` a bench and the `--set` flags. `own` is the topology's settings.
    pub fn conduct<T>(
        &self,
        own: &[Setting],
        work: impl FnOnce(&Bench<'_>, &[Setting]) -> Result<T, RunError>,
    ) -> Result<(T, Effort), Error> {
        self.conduct_on(Seeds::USUAL, own, work)
    }

    /// As [`Self::conduct`], on this many seeds unless the flags say otherwise.
    pub fn conduct_on<T>(
        &self,
        seeds: u64,
        own: &[Setting],
        work: impl FnOnce(&Bench<'_>, &[Setting]) -> Result<T, RunError>,
    ) -> Result<(T, Effort), Error> {
        let flags = self.runs.overrides.settings()?;
        let seeds = self.runs.seeds.range(seeds, Settings::resolve(own, &[], &flags)?.seed)?;
        if seeds.end - seeds.start > MAX_SEEDS {
            let error = InputError::new(format!("this command takes at most {MAX_SEEDS} --seeds"));
            let help = "for more, --save its scenarios and give them to `quorumlab run`";
            return Err(error.with_help(help).into());
        }
        self.runs.jobs.apply()?;
        let bar = progress::bar(0, "runs");
        let on_progress = |progress| match progress {
            Progress::Planned { runs } => bar.inc_length(runs),
            Progress::Ran => bar.inc(1),
        };
        let simulator = Simulator::default();
        let lab = progress::Timed::new(&simulator, &bar);
        let bench = Bench::new(&lab, seeds, &on_progress);
        Ok((work(&bench, &flags)?, bench.effort()))
    }

    /// Makes the folder of `--save` first, since other outputs may go into it.
    pub fn outputs(&self, inputs: &FilesRead) -> Result<Outputs, InputError> {
        self.save.as_deref().map_or(Ok(()), output::make_folder)?;
        Ok(Outputs::sparing(inputs.paths()))
    }

    pub fn save<'a>(
        &self,
        scenarios: impl IntoIterator<Item = &'a Scenario>,
        effort: &Effort,
        outputs: &mut Outputs,
    ) -> Result<(), InputError> {
        let Some(folder) = &self.save else { return Ok(()) };
        let found = scenarios.into_iter().map(|it| (it.source.name.to_string(), it.to_string()));
        let broken =
            effort.breaches.iter().map(|it| (it.file_name(), it.pinned_scenario().to_string()));
        let files = BTreeMap::from_iter(found.chain(broken));
        // All are vetted first, so that a refusal leaves no mixture of old and new rows.
        let places = files.keys().map(|name| outputs.reserve(&folder.join(name)));
        let places = places.collect::<Result<Vec<_>, _>>()?;
        places.iter().zip(files.values()).try_for_each(|(place, text)| place.write(text))
    }
}

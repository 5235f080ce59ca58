//! The flags that several commands share.

use std::ops::Range;
use std::path::PathBuf;

use clap::value_parser;
use quorumlab_model::{InputError, Setting};

pub const MAX_SEEDS: u64 = 10_000_000;
const MAX_JOBS: i64 = 256;

/// The flags of every command that runs scenarios over a range of seeds.
#[derive(clap::Args)]
pub struct Runs {
    #[command(flatten)]
    pub seeds: Seeds,
    #[command(flatten)]
    pub jobs: Jobs,
    #[command(flatten)]
    pub overrides: Overrides,
    #[command(flatten)]
    json: Json,
}

impl Runs {
    pub fn wants_json(&self) -> bool {
        self.json.json
    }
}

#[derive(clap::Args)]
pub struct Json {
    /// Print JSON instead of the report
    #[arg(long)]
    pub json: bool,
}

#[derive(clap::Args)]
pub struct Html {
    /// Also write a self-contained web page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Junit {
    /// Also write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
}

/// A command with another default changes the help with `#[command(mut_arg("seeds", ..))]`.
#[derive(clap::Args)]
pub struct Seeds {
    /// The first seed [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,

    /// How many seeds to run [default: 20]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=MAX_SEEDS))]
    pub seeds: Option<u64>,
}

impl Seeds {
    pub const USUAL: u64 = 20;

    /// `pinned` is the `seed` setting. Only `--seed` overrides it, since a scenario that names
    /// its seed may hold on no other.
    pub fn range(&self, default_count: u64, pinned: Option<u64>) -> Result<Range<u64>, InputError> {
        let (first, count) = match (self.seed, pinned) {
            (None, Some(seed)) => (seed, 1),
            (Some(seed), Some(_)) => (seed, self.seeds.unwrap_or(1)),
            (seed, None) => (seed.unwrap_or(0), self.seeds.unwrap_or(default_count)),
        };
        first.checked_add(count).map(|end| first..end).ok_or_else(|| {
            let message = format!("the seeds from {first} on run past the last, {}", u64::MAX - 1);
            InputError::new(message).with_help("start from a smaller seed")
        })
    }
}

#[derive(clap::Args)]
pub struct Jobs {
    /// How many runs at a time; results do not depend on it [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MAX_JOBS))]
    jobs: Option<u16>,
}

impl Jobs {
    /// Sizes the thread pool. Call it once, before anything runs.
    pub fn apply(&self) -> Result<(), InputError> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.jobs.map_or(0, usize::from));
        pool.build_global().map_err(|error| {
            InputError::new(format!("cannot start the threads: {error}")).with_help("lower --jobs")
        })
    }
}

#[derive(clap::Args)]
pub struct Overrides {
    /// Override a setting, such as election=2s or pre-vote=off; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl Overrides {
    pub fn settings(&self) -> Result<Vec<Setting>, InputError> {
        self.set.iter().map(|text| text.parse()).collect()
    }

    /// The same flags again, for a command that replays a run.
    pub fn words(&self) -> impl Iterator<Item = String> {
        self.set.iter().flat_map(|text| ["--set".into(), text.clone()])
    }
}

/// From 0 to 1.
pub fn share(text: &str) -> Result<f64, &'static str> {
    let (number, whole) =
        text.trim().strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let share = number.trim().parse::<f64>().ok().map(|number| number / whole);
    share.filter(|it| (0.0..=1.0).contains(it)).ok_or("give 0% to 100%, as in 99.9%, or 0 to 1")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_seed_flag_overrides_a_pinned_seed() {
        let range = |seed, seeds, pinned| Seeds { seed, seeds }.range(20, pinned).ok();
        assert_eq!(range(None, None, None), Some(0..20));
        assert_eq!(range(Some(5), Some(2), None), Some(5..7));
        assert_eq!(range(None, Some(200), Some(7)), Some(7..8));
        assert_eq!(range(Some(3), None, Some(7)), Some(3..4));
        assert_eq!(range(Some(3), Some(2), Some(7)), Some(3..5));
        assert_eq!(range(Some(u64::MAX - 5), None, None), None);
    }
}

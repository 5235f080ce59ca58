//! What each number of voters tolerates and costs, found by cutting their power one by one.

use quorumlab_judge::Spread;
use quorumlab_judge::outcome::RunError;
use quorumlab_model::scenario::{Action, Counter, Target, Traffic};
use quorumlab_model::{InputError, Plan, Scenario, Setting, Topology, limits};

use crate::bench::Bench;
use crate::script::{Mark, Readings, Script};
use crate::subject::Subject;

/// How long the background writes are timed, in election timeouts.
const TIMED_FOR: u32 = 3;

#[derive(Clone, Debug)]
pub struct Sizes {
    /// Three voters in one site, for the settings and assumptions that all sizes share.
    pub subject: Subject,
    pub seeds: u64,
    /// From one voter up.
    pub sizes: Vec<Size>,
}

#[derive(Clone, Debug)]
pub struct Size {
    pub voters: usize,
    /// How many leaders in a row can lose power with writes resuming, on every seed.
    pub tolerated_failures: usize,
    /// Each seed's median over writes through every voter, all in one site. `None` if on some
    /// seed none committed.
    pub write_latency: Option<Spread>,
    /// The same, with each voter in a site of its own.
    pub write_latency_across_sites: Option<Spread>,
    /// The failures that were tolerated and the one that was not, with their expectations.
    pub scenario: Scenario,
}

impl Size {
    /// The fewest voters that still committed.
    pub fn quorum(&self) -> usize {
        self.voters - self.tolerated_failures
    }

    /// The share of time without a quorum, if each voter is up for the share `up` of the time,
    /// independently of the others.
    pub fn unavailability(&self, up: f64) -> f64 {
        let ways = |down: usize| {
            (0..down).map(|k| (self.voters - k) as f64 / (k + 1) as f64).product::<f64>()
        };
        let chance =
            |down| ways(down) * (1.0 - up).powi(down as i32) * up.powi((self.voters - down) as i32);
        (self.tolerated_failures + 1..=self.voters).map(chance).sum()
    }
}

pub fn sizes(bench: &Bench<'_>, most_voters: usize, flags: &[Setting]) -> Result<Sizes, RunError> {
    let subject = |layout: &[usize]| Subject::new(&Topology::shorthand(layout), flags);
    let usual = subject(&[3])?;
    if usual.settings.writes.interval().is_none() {
        let error = InputError::new("with no background writes there is no latency to measure");
        return Err(error.with_help("leave `writes` above 0/s").into());
    }
    let mut sizes = Vec::new();
    for voters in 1..=most_voters {
        let together = subject(&[voters])?;
        let (near, near_marks) = trial(&together, &format!("voters-{voters}"), voters)?;
        let (far, far_marks) = trial(&subject(&vec![1; voters])?, &format!("sites-{voters}"), 0)?;
        let runs = bench.run_all(&[near, far], bench.seeds.clone())?;
        let tolerated = |run| near_marks.resumed.iter().map_while(|it| it.time(run)).count();
        let tolerated_failures = runs[0].iter().map(tolerated).min().unwrap_or(0);
        sizes.push(Size {
            voters,
            tolerated_failures,
            write_latency: near_marks.latency(&runs[0]),
            write_latency_across_sites: far_marks.latency(&runs[1]),
            scenario: findings(&together, voters, tolerated_failures)?,
        });
    }
    Ok(Sizes { subject: usual, seeds: bench.seeds.end - bench.seeds.start, sizes })
}

struct Marks {
    latency: Mark,
    /// One for each power cut.
    resumed: Vec<Mark>,
}

impl Marks {
    fn latency(&self, runs: &[Readings]) -> Option<Spread> {
        Spread::of(self.latency.times(runs)?)
    }
}

/// Once there is no leader left to cut, the step is refused and the run ends.
fn trial(subject: &Subject, name: &str, cuts: usize) -> Result<(Plan, Marks), InputError> {
    let mut script = Script::default();
    let each_voter = subject.settings.writes.interval().unwrap_or_default()
        * subject.topology.nodes.len() as u32;
    script
        .wait(each_voter + (TIMED_FOR * subject.settings.election).max(subject.advised_election()));
    let latency = script.write_latency(Target::All, limits::DELAY);
    let resumed = (0..cuts).map(|_| script.fail_over(subject.patience())).collect();
    Ok((subject.plan(name, script)?, Marks { latency, resumed }))
}

fn findings(subject: &Subject, voters: usize, tolerated: usize) -> Result<Scenario, InputError> {
    let mut script = Script::default();
    (0..tolerated).for_each(|_| _ = script.fail_over(subject.patience()));
    script.say("One failure too many.".into());
    script.act(Action::PowerOff(Target::Leader.into()));
    if tolerated + 1 < voters {
        script.fail(Traffic::Writes, Target::All, subject.patience());
    }
    script.none_of(Counter::LostWrites);
    Ok(subject.plan(&format!("voters-{voters}"), script)?.scenario)
}

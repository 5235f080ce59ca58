//! Everything that can be found wrong with a scenario before it runs.

mod names;
mod roster;
mod steps;

use std::time::Duration;

use crate::scenario::{Cluster, Expectation, Step, find_word};
use crate::{InputError, Scenario, Setting, Settings, Source, Topology};

/// A scenario with its cluster loaded, its settings resolved and its names checked: ready to run.
#[derive(Clone, Debug)]
pub struct Plan {
    pub scenario: Scenario,
    pub topology: Topology,
    pub settings: Settings,
}

impl Plan {
    /// Names that were typed in another letter case are spelt as declared in the plan's steps.
    pub fn new(
        mut scenario: Scenario,
        topology: Topology,
        flags: &[Setting],
    ) -> Result<Self, InputError> {
        let source = scenario.source.clone();
        topology.validate().map_err(|error| error.at(&source, scenario.cluster.bytes.clone()))?;
        let settings = resolve_settings(&scenario, &topology, flags)?;

        let mut checker = steps::Checker::new(&topology, &settings);
        let mut steps = scenario.steps.iter_mut().peekable();
        while let Some(step) = steps.next() {
            let next = steps.peek().map(|next| &next.value);
            let refusal_expected = matches!(next, Some(Step::Expect(Expectation::Refused(_))));
            checker.step(&mut step.value, refusal_expected).map_err(|objection| {
                let word = objection.word.as_deref().unwrap_or_default();
                objection.error.at(&source, find_word(&source, step.bytes.clone(), word))
            })?;
        }
        Ok(Self { scenario, topology, settings })
    }

    /// The waits and the `for`s together: the least that a run which passes can take.
    pub fn fixed_time(&self) -> Duration {
        let times = self.scenario.steps.iter().filter_map(|step| match step.value {
            Step::Wait(during)
            | Step::Expect(
                Expectation::NoLeader { during, .. }
                | Expectation::SucceedFor { during, .. }
                | Expectation::FailFor { during, .. }
                | Expectation::ApiDown { during, .. }
                | Expectation::NodesReady { during, .. },
            ) => Some(during.resolve(self.settings.election)),
            Step::Expect(Expectation::ApiSteady { .. }) => Some(crate::kubernetes::STEADY_FOR),
            _ => None,
        });
        times.sum()
    }

    /// For a scenario whose cluster is a shorthand or inline.
    pub fn self_contained(text: &str, flags: &[Setting]) -> Result<Self, InputError> {
        Self::without_files(Source::new("<scenario>", text), flags)
    }

    /// The same, for text that has a name.
    pub fn without_files(source: Source, flags: &[Setting]) -> Result<Self, InputError> {
        Self::parse(source, flags, |_| {
            Err(InputError::new("a cluster cannot be read from a file here")
                .with_help("use a shorthand such as `2+1`, or `cluster inline`"))
        })
    }

    /// `load` is given the paths on the `cluster` line, if it has any. An error of its own that has
    /// no place is put on that line.
    pub fn parse(
        source: Source,
        flags: &[Setting],
        load: impl FnOnce(&[String]) -> Result<Topology, InputError>,
    ) -> Result<Self, InputError> {
        let scenario = Scenario::parse(source)?;
        let topology = match &scenario.cluster.value {
            Cluster::Shorthand(sizes) => Topology::shorthand(sizes),
            Cluster::Inline(topology) => topology.clone(),
            Cluster::Files(paths) => load(paths).map_err(|error| match error.place {
                Some(_) => error,
                None => error.at(&scenario.source, scenario.cluster.bytes.clone()),
            })?,
        };
        Self::new(scenario, topology, flags)
    }
}

fn resolve_settings(
    scenario: &Scenario,
    topology: &Topology,
    flags: &[Setting],
) -> Result<Settings, InputError> {
    flags.iter().try_for_each(Setting::check)?;
    let own: Vec<_> = scenario.settings.iter().map(|setting| setting.value.clone()).collect();
    // Each setting is sound alone, so only the two timeouts can still be at odds.
    Settings::resolve(&topology.settings, &own, flags).map_err(|error| {
        if Settings::resolve(&topology.settings, &own, &[]).is_ok() {
            return error;
        }
        let last = |wanted: fn(&Setting) -> bool| {
            scenario.settings.iter().rfind(|setting| wanted(&setting.value))
        };
        let line = last(Setting::is_timeout).or(last(|it| matches!(it, Setting::Preset(_))));
        error.at(&scenario.source, line.map_or(&scenario.cluster.bytes, |it| &it.bytes).clone())
    })
}

/// An error in a step, and the word to point at if one is to blame.
struct Objection {
    error: InputError,
    word: Option<String>,
}

type Checked<T = ()> = Result<T, Objection>;

impl From<InputError> for Objection {
    fn from(error: InputError) -> Self {
        Self { error, word: None }
    }
}

impl Objection {
    fn to(word: impl ToString, error: InputError) -> Self {
        Self { error, word: Some(word.to_string()) }
    }
}

//! The proptest strategies that draw a case.

mod cast;
mod clusters;
mod faults;
mod kinds;
mod membership;
mod schedule;
mod settings;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use quorumlab_model::scenario::Cluster;
use quorumlab_model::{InputError, Name, Setting, Settings};

use self::cast::Cast;
use self::kinds::Kind;
pub(crate) use self::schedule::ELECTION_ENDS;
use crate::Case;
use crate::case::topology_of;
use crate::ending::Ending;

/// What a search may vary, and what is given.
#[derive(Clone, Debug, Default)]
pub struct Space {
    /// A shorthand or an inline topology. With `None`, each case draws its own.
    pub cluster: Option<Cluster>,
    /// These hold in every case.
    pub settings: Vec<Setting>,
    /// The keys of further settings that no case draws.
    pub undrawn: Vec<&'static str>,
    /// Also draw `wipe`, `restore` and `force-new-cluster`.
    pub beyond_raft: bool,
}

impl Space {
    /// Cases for a property test of your own.
    pub fn strategy(&self) -> BoxedStrategy<Case> {
        let clusters = self.cluster.clone().map_or_else(clusters::any, |given| Just(given).boxed());
        let space = self.clone();
        let cases = clusters.prop_flat_map(move |cluster| {
            // A cluster that cannot be loaded is reported by `Case::plan`.
            let topology = topology_of(&cluster).unwrap_or_default();
            let space = space.clone();
            settings::any(&topology, &space.settings, &space.undrawn).prop_flat_map(move |drawn| {
                let settings = Settings::resolve(&topology.settings, &drawn, &space.settings);
                let menu = Kind::menu(&settings.unwrap_or_default(), space.beyond_raft);
                let (cluster, given) = (cluster.clone(), space.settings.clone());
                let parts = (schedule::any(Cast::of(&topology), menu), endings(), any::<u32>());
                parts.prop_map(move |(faults, ending, seed)| {
                    let (cluster, drawn, given) = (cluster.clone(), drawn.clone(), given.clone());
                    Case { cluster, drawn, given, faults, ending, seed: seed.into() }
                })
            })
        });
        cases.boxed()
    }

    /// The case that this seed stands for.
    pub fn case(&self, seed: u64) -> Case {
        Case { seed, ..draw(self.strategy(), seed) }
    }

    /// Cases that go on from where this one's faults end, with the same run up to there. Their
    /// faults favour `member`, and some have none: a state may be one that never recovers.
    pub(crate) fn sequel(&self, case: Case, member: &Name) -> impl Strategy<Value = Case> + use<> {
        let topology = topology_of(&case.cluster).unwrap_or_default();
        let settings = Settings::resolve(&topology.settings, &case.drawn, &case.given);
        let menu = Kind::menu(&settings.unwrap_or_default(), self.beyond_raft);
        let faults = schedule::sequel(Cast::of(&topology).starring(member), menu);
        let more = prop_oneof![
            5 => (faults, endings()),
            1 => (Just(Vec::new()), minority_apart()),
        ];
        more.prop_map(move |(faults, ending)| Case {
            faults: [case.faults.clone(), faults].concat(),
            ending,
            ..case.clone()
        })
    }

    pub(crate) fn is_of_application(&self) -> bool {
        self.settings.iter().any(|setting| matches!(setting, Setting::Application(_)))
    }

    /// Finds fault with the given parts before any case is blamed for it.
    pub(crate) fn check(&self) -> Result<(), InputError> {
        let topology = self.cluster.as_ref().map(topology_of).transpose()?;
        topology.iter().try_for_each(|topology| topology.validate())?;
        Settings::resolve(&topology.unwrap_or_default().settings, &[], &self.settings).map(drop)
    }
}

fn endings() -> impl Strategy<Value = Ending> {
    prop_oneof![
        3 => Just(Ending::Healed),
        1 => minority_apart(),
        1 => Just(Ending::LeaderApart),
    ]
}

fn minority_apart() -> impl Strategy<Value = Ending> {
    (0..7_usize).prop_map(Ending::MinorityApart)
}

/// The value that this seed stands for.
pub(crate) fn draw<S: Strategy>(strategy: S, seed: u64) -> S::Value {
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    let mut runner = TestRunner::new_with_rng(Config::default(), random);
    strategy.new_tree(&mut runner).expect("no strategy here rejects a value").current()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::time::Duration;

    use quorumlab_model::settings::Behaviour;

    use super::*;

    fn verbs(space: &Space) -> BTreeSet<String> {
        let scenarios = (0..1000).map(|seed| space.case(seed).plan().unwrap().scenario);
        let steps =
            scenarios.flat_map(|scenario| scenario.steps).map(|step| step.value.to_string());
        steps
            .filter_map(|step| step.trim_start_matches("try ").split(' ').next().map(String::from))
            .collect()
    }

    #[test]
    fn every_verb_is_drawn_and_those_beyond_raft_only_when_asked_for() {
        let usual = verbs(&Space::default());
        assert_eq!(
            Vec::from_iter(usual.clone()).join(" "),
            "add burst change-membership clock cut disk elect expect fail flap freeze get heal \
             isolate link messages power-off power-on promote put remove repair start stop thaw \
             trigger wait"
        );
        let all = verbs(&Space { beyond_raft: true, ..Space::default() });
        assert_eq!(
            Vec::from_iter(all.difference(&usual)),
            ["backup", "force-new-cluster", "restore", "wipe"]
        );
    }

    #[test]
    fn spikes_and_large_values_are_drawn() {
        let space = Space::default();
        let all: String =
            (0..1000).map(|seed| space.case(seed).plan().unwrap().scenario.to_string()).collect();
        assert!(all.contains(" spikes ") && all.contains("set value-size"));
    }

    #[test]
    fn most_cases_are_of_plain_openraft() {
        let behaviours =
            (0..200).map(|seed| Space::default().case(seed).plan().unwrap().settings.behaviour);
        assert!((110..160).contains(&behaviours.filter(|it| *it == Behaviour::Openraft).count()));
    }

    #[test]
    fn given_settings_hold_in_every_case() {
        let heartbeat = Duration::from_millis(190);
        let settings = vec![Setting::Heartbeat(heartbeat), Setting::PreVote(false)];
        let space = Space { settings, ..Space::default() };
        for settings in (0..50).map(|seed| space.case(seed).plan().unwrap().settings) {
            assert_eq!((settings.heartbeat, settings.pre_vote), (heartbeat, false));
        }
    }
}

//! The nodes never see the quorum arithmetic, so the two are independent opinions.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use quorumlab_judge::outcome::RunOptions;
use quorumlab_model::quorum::{Failure, possible_leaders};
use quorumlab_model::scenario::Cluster;
use quorumlab_model::topology::{Domain, DomainKind, Link};
use quorumlab_model::{Name, Plan, Topology};
use quorumlab_sim::Simulator;

/// Whether any voter acknowledges a write once the cluster has had time to recover.
fn survives(topology: &Topology, failures: &[Failure], seed: u64) -> bool {
    let mut text = format!("cluster {}\nset writes 0/s\n", Cluster::Inline(topology.clone()));
    for failure in failures {
        text += &match failure {
            Failure::Member(name) | Failure::Site(name) => format!("power-off {name}\n"),
            Failure::Link(name) | Failure::Domain(name) => format!("fail {name}\n"),
        };
    }
    text += "wait 6E\n";
    text.extend(topology.voters().iter().map(|voter| format!("put k v via {voter}\n")));
    let plan = Plan::self_contained(&text, &[]).unwrap();
    let options = RunOptions { keep_going: true, ..RunOptions::default() };
    let outcome = quorumlab_judge::run(&Simulator::default(), &plan, seed, options).unwrap();
    assert_eq!(outcome.violations, [], "{text}");
    outcome.steps[failures.len() + 1..].iter().any(|put| put.verdict.passed())
}

#[test]
fn no_split_over_two_sites_survives_the_loss_of_either() {
    for voters in 2..=7 {
        for in_a in 1..voters {
            let (topology, in_b) = (Topology::shorthand(&[in_a, voters - in_a]), voters - in_a);
            let survived =
                ["a", "b"].map(|site| survives(&topology, &[Failure::Site(site.into())], 0));
            assert_eq!(survived, [in_b > in_a, in_a > in_b], "{in_a}+{in_b}");
        }
    }
}

/// Sites in a mesh or a chain, with one domain around some of the nodes.
fn layouts() -> impl Strategy<Value = Topology> {
    let sizes = prop::collection::vec(1..=2_usize, 1..=4);
    let drawn = (sizes, any::<bool>(), select(DomainKind::ALL.to_vec()), any::<u8>());
    drawn.prop_map(|(sizes, chained, kind, inside)| {
        let (mut topology, domain) = (Topology::shorthand(&sizes), Name::from("shared"));
        for (place, node) in topology.nodes.values_mut().enumerate() {
            node.domains.extend((place == 0 || inside >> place & 1 == 1).then(|| domain.clone()));
        }
        topology.domains.insert(domain, Domain { kind, within: Vec::new() });
        for pair in topology.sites().windows(2).filter(|_| chained) {
            let link = Link::between(pair[0].clone(), pair[1].clone());
            topology.links.insert(format!("to-{}", pair[1]).into(), link);
        }
        topology
    })
}

fn damaged() -> impl Strategy<Value = (Topology, Vec<Failure>)> {
    layouts().prop_flat_map(|topology| {
        let mut failures: Vec<_> = topology.voters().into_iter().map(Failure::Member).collect();
        failures.extend(topology.sites().into_iter().map(Failure::Site));
        failures.extend(topology.effective_links().into_keys().map(Failure::Link));
        failures.extend(topology.domains.keys().cloned().map(Failure::Domain));
        (Just(topology), subsequence(failures, 1..=3))
    })
}

proptest! {
    #![proptest_config(Config {
        cases: 60,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 20,
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn writes_resume_exactly_where_some_voter_reaches_a_quorum(
        (topology, failures) in damaged(),
        seed in 0..1000_u64,
    ) {
        let predicted = !possible_leaders(&topology, &failures).is_empty();
        prop_assert_eq!(survives(&topology, &failures, seed), predicted);
    }
}

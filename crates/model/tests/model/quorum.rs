use proptest::prelude::*;
use quorumlab_model::quorum::{
    Failure, possible_leaders, quorum, tolerated_failures, voter_groups,
};
use quorumlab_model::topology::{Domain, DomainKind, Link};
use quorumlab_model::{Name, Topology};

#[test]
fn a_quorum_is_the_smallest_set_that_meets_every_other() {
    for voters in 1..20 {
        assert_eq!(Some(quorum(voters)), (1..).find(|size| size + size > voters));
        assert_eq!(tolerated_failures(voters), (voters - 1) / 2);
    }
}

/// Sites in a row, joined by `l0`, `l1`, ... The domain `inner` is within `outer`.
fn row(sizes: &[usize], kind: DomainKind, in_domain: &[bool]) -> Topology {
    let mut topology = Topology::shorthand(sizes);
    for (index, ends) in topology.sites().windows(2).enumerate() {
        let link = Link::between(ends[0].clone(), ends[1].clone());
        topology.links.insert(format!("l{index}").into(), link);
    }
    topology.domains.insert("inner".into(), Domain { kind, within: vec!["outer".into()] });
    topology.domains.insert("outer".into(), Domain { kind: DomainKind::Power, within: vec![] });
    for (node, _) in topology.nodes.values_mut().zip(in_domain).filter(|it| *it.1) {
        node.domains.push("inner".into());
    }
    topology
}

/// In a row, each working voter can simply be labelled with the stretch that it is confined to.
fn naive_groups(topology: &Topology, kind: DomainKind, failures: &[Failure]) -> Vec<Vec<Name>> {
    let mut groups = std::collections::BTreeMap::<String, Vec<Name>>::new();
    let domain_failed = failures.iter().any(|it| matches!(it, Failure::Domain(_)));
    let mut stretch = 0;
    for (index, site) in topology.sites().into_iter().enumerate() {
        let site_down = failures.contains(&Failure::Site(site.clone()));
        let mut up = topology.nodes_in(&site);
        up.retain(|name| !site_down && !failures.contains(&Failure::Member(name.clone())));
        let hit = |name: &Name| domain_failed && !topology.nodes[name].domains.is_empty();
        for name in &up {
            let label = match kind.as_str() {
                "switch" if hit(name) => name.to_string(),
                "nat" | "vpn" | "carrier" if up.iter().all(hit) => site.to_string(),
                "host" | "rack" | "power" | "storage" if hit(name) => continue,
                _ => stretch.to_string(),
            };
            groups.entry(label).or_default().push(name.clone());
        }
        if site_down || failures.contains(&Failure::Link(format!("l{index}").into())) {
            stretch += 1;
        }
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
    groups
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn groups_match_a_naive_twin(
        sizes in prop::collection::vec(1..4_usize, 1..5),
        kind in prop::sample::select(&DomainKind::ALL[..]),
        in_domain in prop::collection::vec(any::<bool>(), 12),
        failures in prop::collection::vec(prop_oneof![
            "[a-d][1-3]".prop_map(|name| Failure::Member(name.into())),
            "[a-d]".prop_map(|name| Failure::Site(name.into())),
            "l[0-2]".prop_map(|name| Failure::Link(name.into())),
            "inner|outer".prop_map(|name| Failure::Domain(name.into())),
        ], 0..4),
    ) {
        let topology = row(&sizes, kind, &in_domain);
        prop_assert_eq!(voter_groups(&topology, &failures), naive_groups(&topology, kind, &failures));
    }
}

#[test]
fn only_a_voter_that_reaches_a_quorum_itself_can_lead() {
    let failures = ["a-b", "a-c"].map(|link| Failure::Link(link.into()));
    let topology = Topology::shorthand(&[1, 1, 1, 1]);
    assert_eq!(voter_groups(&topology, &failures).len(), 1);
    assert_eq!(possible_leaders(&topology, &failures).join(" "), "b1 c1 d1");
}

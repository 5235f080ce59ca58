mod application;
mod log;
mod machine;

use application::{Bank, Bug};
use quorumlab_sim::{Finding, Scenario, Search, Simulator};

fn find(bug: Bug) -> Finding {
    let simulator = Simulator::of(Bank(Some(bug)));
    let finding = simulator.explore(&Search::default(), 0..500).unwrap().finding.unwrap();
    assert!(!simulator.run(&finding.scenario, 0..1).unwrap().passed(), "{finding:?}");
    assert!(finding.steps <= 8, "{finding:?}");
    finding
}

#[test]
fn the_total_holds_through_a_partition_and_a_blackout() {
    let scenario = Scenario::on("2+1")
        .set("snapshot-every", 20)
        .step("elect b1")
        .step("cut a b")
        .expect("writes commit via a within 5s")
        .expect("writes fail via b for 5s")
        .step("power-off all")
        .step("heal")
        .step("power-on all")
        .expect("converged within 10s")
        .build()
        .unwrap();
    let [first, again] = [(); 2].map(|()| Simulator::of(Bank(None)).run(&scenario, 0..5).unwrap());
    first.assert_passed();
    assert_eq!(first.trace_hash(), again.trace_hash());
}

#[test]
fn a_search_finds_nothing_wrong_with_the_bank() {
    Simulator::of(Bank(None)).explore(&Search::default(), 0..30).unwrap().assert_nothing_found();
}

#[test]
fn money_from_nowhere_breaks_the_banks_own_invariant() {
    let finding = find(Bug::RefusedTransferIsPaid);
    assert_eq!(finding.invariant, "application");
    assert!(finding.detail.contains("the total is"), "{finding:?}");
}

#[test]
fn a_snapshot_that_omits_an_account_makes_members_differ() {
    assert_eq!(find(Bug::SnapshotOmitsAnAccount).invariant, "state-machine-safety");
}

#[test]
fn a_store_that_never_answers_is_a_finding_and_not_a_hang() {
    let finding = find(Bug::AppendIsNeverAcknowledged);
    assert!(["majority-commits", "converges"].contains(&&*finding.invariant), "{finding:?}");
}

#[test]
fn a_store_that_panics_or_spins_is_a_violation() {
    let discards_an_entry =
        "cluster 2+1\nelect b1\ncut a b\nwait 3s\nheal\nexpect converged within 9s";
    let scenario = Scenario::parse(discards_an_entry).unwrap();
    for (bug, said) in [(Bug::TruncationPanics, "log.rs"), (Bug::TruncationSpins, "no progress")] {
        let outcome = Simulator::of(Bank(Some(bug))).run(&scenario, 0..1).unwrap();
        assert!(outcome.violations()[0].detail.contains(said), "{outcome}");
    }
}

//! The library, as an application with stores of its own uses it.

mod findings;
mod real_stores;
mod stores;

use quorumlab_sim::{Outcome, Scenario, Simulator};

use self::stores::{Quirk, Quirky};

/// a3 misses a snapshot's worth of entries, and then everyone restarts.
const CATCH_UP: &str = "cluster 3; set snapshot-every 5; elect a1; power-off a3; put colour blue via a1; \
    wait 3s; power-on a3; expect converged within 10s; power-off all; power-on all; expect converged within 10s";

fn adapter(quirk: Quirk) -> Quirky {
    Quirky { quirk, commands: 0.into(), opened: Default::default() }
}

fn scenario(text: &str) -> Scenario {
    text.replace("; ", "\n").parse().unwrap()
}

fn run(quirk: Quirk, text: &str) -> Outcome {
    Simulator::adapt(adapter(quirk)).run(&scenario(text), 0..1).unwrap()
}

#[track_caller]
fn assert_breaks(quirk: Quirk, text: &str, invariant: &str, cause: &str) {
    let outcome = run(quirk, text);
    let violation = outcome.violations().into_iter().next().unwrap_or_else(|| panic!("{outcome}"));
    assert!(!outcome.passed() && outcome.failed_seeds() == [0]);
    assert!(violation.invariant == invariant && violation.detail.contains(cause), "{outcome}");
}

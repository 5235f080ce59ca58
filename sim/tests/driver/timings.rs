//! Holds the simulated timings against what etcd 3.5.16 was measured to do on a local network.

use std::time::Duration;

use quorumlab_sim::{Simulator, Spread};

fn measure(steps: &str) -> Vec<Spread> {
    let scenario = format!("cluster 2+1\nset rtt 1ms\n{steps}").parse().unwrap();
    let outcome = Simulator::default().run(&scenario, 0..100).unwrap();
    outcome.assert_passed();
    outcome.expectations().iter().map(|expectation| expectation.elapsed.unwrap()).collect()
}

/// `etcd` is its shortest, median and longest time, in milliseconds.
#[track_caller]
fn assert_like(simulated: Spread, etcd: [u64; 3]) {
    let [shortest, median, longest] = etcd.map(Duration::from_millis);
    let medians = simulated.median.div_duration_f64(median);
    assert!((0.85..=1.15).contains(&medians), "{simulated:?} against {etcd:?}");
    // etcd's range is of 20 to 40 runs, so it is a rougher figure than its median.
    let widths = (simulated.p99 - simulated.min).div_duration_f64(longest - shortest);
    assert!((0.67..=1.5).contains(&widths), "{simulated:?} against {etcd:?}");
}

#[test]
fn failover_after_a_power_cut_takes_as_long_as_on_etcd() {
    let measured = measure("power-off leader\nexpect writes commit via all within 10s");
    assert_like(measured[0], [890, 1205, 1797]);
}

#[test]
fn a_vpn_cut_deposes_and_replaces_the_leader_as_fast_as_on_etcd() {
    let measured = measure(
        "elect b1\ncut a b\nexpect steps-down b1 within 3s\nexpect writes commit via a within 10s",
    );
    assert_like(measured[0], [1182, 1445, 1932]);
    assert_like(measured[1], [895, 1175, 1758]);
}

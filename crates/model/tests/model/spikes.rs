//! Spikes, wherever they can be written.

use quorumlab_model::{Plan, Source, Topology};

#[test]
fn those_of_a_node_and_of_the_setting_round_trip() {
    let text = "settings.spikes = '80 ms EVERY 1m'\nnodes.a.spikes = '3s every 20s'";
    let topology = Topology::parse(&Source::new("x", text)).unwrap();
    let printed = topology.to_toml();
    assert!(printed.contains(r#"spikes = "80ms every 1m""#), "{printed}");
    assert!(printed.contains(r#"spikes = "3s every 20s""#), "{printed}");
    assert_eq!(Topology::parse(&Source::new("x", &printed)), Ok(topology));
}

#[test]
fn senseless_ones_are_refused_with_the_cause() {
    let node = |keys: &str| format!("cluster inline\nnodes.a = {{ {keys} }}\nend");
    let line = |line: &str| format!("cluster 3\n{line}");
    for (text, cause) in [
        (line("disk a fsync 2ms spikes 3s"), "expected `every`"),
        (line("disk a fsync 2ms spikes 3s every 0s"), "interval between spikes must be at least"),
        (line("disk a fsync 2s spikes 0.5E every 9s"), "500ms is shorter than the fsync of 2s"),
        (line("set spikes 3s"), "have no interval"),
        (line("set spikes 0s every 1s"), "a spike must be at least 1ms"),
        (line("set spikes 3 every 20s"), "has no unit"),
        (node("spikes = '3s every -1s'"), "is negative"),
        (node("fsync = '1s', spikes = '5ms every 1s'"), "shorter than the fsync"),
    ] {
        let error = Plan::self_contained(&text, &[]).map(drop).unwrap_err();
        assert!(error.message.contains(cause) && error.place.is_some(), "{text}: {error}");
    }
}

use crate::support::Folder;

#[test]
fn a_nearby_cluster_keeps_the_defaults() {
    let folder = Folder::new();
    folder.run("tune 3 --seeds 2 --watch 5s --save rows").exits(0).fits_a_terminal().prints(&[
        "Keep heartbeat 100ms and election 1s",
        "below-default",
        "recommended (now)",
        "--heartbeat-interval=100 --election-timeout=1000",
    ]);
    folder.run("run rows --seeds 2").exits(0);
}

#[test]
fn a_poor_path_needs_longer_timeouts_and_pays_in_failover_time() {
    let topology = r#"
        nodes = { n1.site = "a", n2.site = "b", n3.site = "c" }
        links.ab = { between = ["a", "b"], rtt = "400ms", jitter = "300ms", loss = "10%" }
        links.ac = { between = ["a", "c"], rtt = "400ms", jitter = "300ms", loss = "10%" }
        links.bc = { between = ["b", "c"], rtt = "400ms", jitter = "300ms", loss = "10%" }
    "#;
    let folder = Folder::new().with("far.toml", topology);
    let report = folder.run("tune far.toml --seeds 2 --json").exits(0).json();
    let (shortest, best) = (&report["candidates"][0], &report["recommended"]);
    assert_eq!(shortest["fit"], "unsteady");
    assert!(shortest["needless_elections"].as_u64() > Some(0), "{shortest}");
    assert_eq!(
        (best["needless_elections"].as_u64(), best["election_ms"].as_f64()),
        (Some(0), Some(10_000.0))
    );
    assert!(best["failover_ms"]["min"].as_f64() > Some(8000.0));
}

#[test]
fn a_slow_disk_counts_like_a_slow_link() {
    let ran = Folder::new().run("tune 3 --seeds 1 --watch 10s --set fsync=150ms --set writes=2/s");
    ran.exits(0).prints(&["Use heartbeat 200ms and election 2s"]);
}

#[test]
fn without_a_spare_voter_there_is_no_failover_and_without_a_quorum_no_advice() {
    Folder::new().run("tune 2 --seeds 1 --watch 2s").exits(0).prints(&["no voter to fail over to"]);
    let folder = Folder::new().with("stuck.toml", "nodes = { a = {}, b.started = false }");
    folder.run("tune stuck.toml --seeds 1 --watch 2s").exits(1).prints(&["No timeouts suit"]);
    folder.run("tune 3 --set writes=0/s").refuses(&["no background write"]);
}

#[test]
fn spikes_are_watched_for_and_outwaited() {
    let ran = Folder::new().run("tune 3 --seeds 2 --json --set 'spikes=2.5s every 20s'");
    let report = ran.exits(0).json();
    assert_eq!(report["watched_ms"], 60_000.0);
    assert_eq!(report["watch_too_short"], false);
    assert!(report["candidates"][1]["needless_elections"].as_u64() > Some(0), "{report}");
    assert_eq!(report["recommended"]["election_ms"], 5000.0);
}

#[test]
fn a_spike_too_rare_to_be_met_still_rules_out_the_timeouts_that_it_outlasts() {
    let spikes = "--seeds 1 --set 'spikes=6s every 10d'";
    let ran = Folder::new().run(&format!("tune 3 --watch 5s {spikes}"));
    ran.exits(0).fits_a_terminal().prints(&["election 10s", "too short", "spike-outlasts (now)"]);
    let ran = Folder::new().run(&format!("check 3 {spikes}"));
    ran.exits(0).prints(&["timeouts-too-tight", "spike of 6s"]);
}

#[test]
fn it_works_from_a_members_metrics() {
    let metrics = include_str!("../../crates/import/tests/import/fixtures/metrics-3.5-cp2.txt");
    let folder = Folder::new().with("cp2.txt", metrics).with("cut.txt", &metrics[..2000]);
    let ran = folder.run("tune cp2.txt --seeds 1 --watch 5s");
    ran.exits(0).prints(&["Use heartbeat 300ms and election 3s", "spikes of 2.1s every 29s"]);
    folder.run("tune cut.txt").refuses(&["cut short"]);
}

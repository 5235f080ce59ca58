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

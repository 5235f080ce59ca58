//! Each limit in the reference admits its own figure, and refuses the next by name.

use quorumlab_model::Plan;

/// `text` gives a scenario that goes as far as the number.
#[track_caller]
fn assert_limit(says: &str, limit: usize, text: impl Fn(usize) -> String) {
    if let Err(error) = Plan::self_contained(&text(limit), &[]) {
        panic!("{limit} is within the limit: {error}");
    }
    let error = Plan::self_contained(&text(limit + 1), &[]).map(drop).unwrap_err().message;
    assert!(error.contains(says) && error.contains("over the limit"), "{error}");
}

/// One voter, and `count` tables beside it.
fn topology(count: usize, table: impl Fn(usize) -> String) -> String {
    let tables: String = (0..count).map(table).collect();
    format!("cluster inline\n[nodes.only]\n{tables}end")
}

#[test]
fn of_a_scenario() {
    assert_limit("members", 64, |n| format!("cluster {n}"));
    assert_limit("members", 64, |n| format!("cluster {}\nadd voter x in a", n - 1));
    assert_limit("steps", 100_000, |n| format!("cluster 3\n{}", "heal\n".repeat(n)));
    assert_limit("simulated time", 30, |n| format!("cluster 3\n{}", "wait 1d\n".repeat(n)));
    assert_limit("requests", 5000, |n| format!("cluster 3\nset writes 10000/s\nwait {n}s"));
    assert_limit("mtu", 65_535, |n| format!("cluster 3\nlink a1 a2 mtu {n}"));
    assert_limit("rtt", 3600, |n| format!("cluster 3\nlink a1 a2 rtt {n}s"));
    assert_limit("spike", 3600, |n| format!("cluster 3\ndisk a fsync 0s spikes {n}s every 1d"));
    assert_limit("interval", 30, |n| format!("cluster 3\nset spikes 1s every {n}d"));
    assert_limit("size", 8 << 20, |n| format!("cluster 3 {}", "#".repeat(n - 10)));
}

#[test]
fn of_a_setting() {
    for (key, limit, unit) in [
        ("election", 50, "s"),
        ("rtt", 3600, "s"),
        ("fsync", 3600, "s"),
        ("local-rtt", 3600, "s"),
        ("value-size", 1535, "KiB"),
        ("writes", 10_000, "/s"),
        ("shared-requests", 10_000, "/s"),
        ("data", 1024, "GiB"),
        ("quota", 1024, "GiB"),
        ("snapshot-every", 4_294_967_295, ""),
        ("detect-dead", 30, "d"),
        ("node-grace", 3600, "s"),
        ("probe-every", 10, "s"),
    ] {
        assert_limit(key, limit, |n| format!("cluster 3\nset {key} {n}{unit}"));
    }
}

#[test]
fn of_a_topology() {
    let worker = |n| format!("[nodes.w{n}]\nroles = 'worker'\n");
    let rack = |n| format!("[domains.d{n}]\nkind = 'rack'\n");
    let link = |n| format!("[links.l{n}]\nbetween = ['x', 'y']\n");
    let nested = |n: usize| match n {
        0 => rack(0),
        _ => format!("{}within = 'd{}'\n", rack(n), n - 1),
    };
    assert_limit("nodes", 20_000, |n| topology(n - 1, worker));
    assert_limit("sites", 64, |n| topology(n, |n| format!("{}site = 's{n}'\n", worker(n))));
    assert_limit("domains", 20_000, |n| topology(n, rack));
    assert_limit("links", 2016, |n| topology(n, link));
    assert_limit("nesting", 32, |n| topology(n, nested));
    assert_limit("commas and dots", 500_000, |n| topology(n - 2, |_| "#.\n".into()));
    assert_limit("name", 253, |n| topology(1, |_| format!("[nodes.{}]\n", "x".repeat(n))));
}

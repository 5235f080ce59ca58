use serde_json::{Value, json};

use crate::support::Folder;

const MINUTES_A_YEAR: f64 = 525_600.0;
const ONLY_SITES: &str = "--availability member=100% --availability LINK=1";

fn layouts(folder: &Folder, arguments: &str) -> Value {
    folder.run(&format!("layouts {arguments} --seeds 1 --json")).exits(0).json()["layouts"].take()
}

#[track_caller]
fn assert_share(layout: &Value, share: f64) {
    let minutes = layout["write_downtime_minutes_per_year"].as_f64().unwrap();
    assert!((minutes / (share * MINUTES_A_YEAR) - 1.0).abs() < 1e-6, "{layout}");
}

#[test]
fn independent_sites_agree_with_the_closed_form() {
    let all =
        layouts(&Folder::new(), &format!("2+1 1+1+1 1+1 --availability site=99% {ONLY_SITES}"));
    let (down, up) = (0.01_f64, 0.99_f64);
    assert_share(&all[0], down);
    assert_share(&all[1], 3.0 * down * down * up + down.powi(3));
    assert_share(&all[2], 1.0 - up * up);
    assert_eq!((&all[0]["name"], &all[0]["worst_cause"]), (&json!("2+1"), &json!("site a")));
    assert_eq!(all[1]["worst_cause"], "site a + site b, or 2 like it");
}

#[test]
fn what_shares_a_domain_fails_together_and_a_name_beats_its_kind() {
    let shared = "nodes.n1 = { site = 'dc', domains = ['vm1'] }\nnodes.n2 = { site = 'dc', domains = ['vm2'] }\n\
                  nodes.n3.site = 'dc'\ndomains.feed.kind = 'power'\n\
                  domains.vm1 = { kind = 'host', within = ['feed'] }\ndomains.vm2 = { kind = 'host', within = ['feed'] }";
    let flags = format!(
        "{ONLY_SITES} --availability site=100% --availability feed=98% --availability power=50% --availability host=90%"
    );
    let all = layouts(&Folder::new().with("c.toml", shared), &format!("c.toml {flags}"));
    assert_share(&all[0], 0.02 + 0.98 * 0.01);
    assert_eq!(all[0]["worst_cause"], "power feed");
}

#[test]
fn the_runs_decide_where_the_arithmetic_is_too_kind() {
    // Across this link no leader holds on, though any two voters are a quorum.
    let all = layouts(
        &Folder::new(),
        "2+1 --set rtt=8s --availability site=100% --availability link=100%",
    );
    assert!(
        all[0]["write_downtime_minutes_per_year"].as_f64() > Some(0.009 * MINUTES_A_YEAR),
        "{all}"
    );
}

#[test]
fn the_report_ranks_them_and_says_what_it_assumes() {
    let folder = Folder::new().with("hosts.toml", "nodes = { a = {}, b = {}, c = {} }");
    folder.run("layouts 2+1 1+1+1 hosts.toml --seeds 1").exits(0).fits_a_terminal().prints(&[
        "1+1+1 is expected to be without writes for",
        "2+1 is down for",
        "times as long",
        "hosts.toml is down for at least",
        "Writes stop after 1 of 6 single failures: site a.",
        "ms from a;",
        "[unknown-placement]",
        "member 99.5% (a default)",
        "Failovers and the API's outages come on top",
    ]);
}

#[test]
fn a_bad_availability_or_an_oversized_layout_is_refused() {
    for (arguments, says) in [
        ("3 --availability stie=99%", "did you mean `site`?"),
        ("3 --availability site=101%", "0% to 100%"),
        ("3 --availability site=NaN", "0% to 100%"),
        ("3 --availability 99%", "site=99.9%"),
        ("3 16", "voters in 16"),
    ] {
        Folder::new().run(&format!("layouts {arguments}")).refuses(&[says]);
    }
}

//! A suggestion of `check` states all that it changed, wherever it is shown.

use serde_json::json;

use crate::support::Folder;

/// Two voters are guests of one server, which a battery feeds. The third is behind a slow link.
const GUESTS: &str = "
nodes.n1 = { site = 'shop', domains = ['server'] }
nodes.n2 = { site = 'shop', domains = ['server'] }
nodes.n3.site = 'depot'
domains.server = { kind = 'host', within = ['battery'] }
domains.battery.kind = 'power'
links.radio = { between = ['shop', 'depot'], rtt = '45ms', jitter = '5ms' }
";

#[test]
fn every_output_names_each_domain_that_is_left_and_what_a_new_link_is_like() {
    let folder = Folder::new().with("cluster.toml", GUESTS);
    let stated = [
        "n2 off host server and power battery",
        "nothing else depends on what n2 uses instead",
        "with its own link to each of depot and shop",
        "move n2 to new-site, which takes it off host server and power battery",
        "a new link fails on its own, and has a 45ms round trip",
    ];
    let check = |flags| folder.run(&format!("check cluster.toml --seeds 1 {flags}")).exits(0);
    check("--html page.html --runbook book.md").prints(&stated).fits_a_terminal();
    let json = check("--json").json()["suggestions"].to_string();
    for shown in [folder.read("page.html"), folder.read("book.md"), json] {
        stated.iter().for_each(|part| assert!(shown.contains(part), "no {part:?} in:\n{shown}"));
    }
}

#[test]
fn a_voter_stays_on_a_domain_that_it_need_not_leave() {
    let topology = "
        nodes.n1 = { site = 'dc', domains = ['array'] }
        nodes.n2 = { site = 'dc', domains = ['array'] }
        nodes.n3 = { site = 'dc', domains = ['server'] }
        domains.server = { kind = 'host', within = ['array', 'battery'] }
        domains.array.kind = 'storage'
        domains.battery.kind = 'power'";
    let folder = Folder::new().with("cluster.toml", topology);
    let report = folder.run("check cluster.toml --seeds 1 --json").exits(0).json();
    assert_eq!(
        report["suggestions"][0]["changes"],
        json!([
            "take n3 off host server and storage array, leaving it on power battery",
            "take n2 off storage array",
        ])
    );
}

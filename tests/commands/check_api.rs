//! What `check` says of the API's clients and of the nodes.

use serde_json::{Value, json};

use crate::check::{check, codes, failure, shorthand};
use crate::support::Folder;

const ONE_SITE: &str = "nodes = { n1.site = 'dc', n2.site = 'dc', n3.site = 'dc' }\n";
const TWO_SITES: &str = "nodes = { a1.site = 'a', a2.site = 'a', b1.site = 'b' }\n";
/// Each member's disk is on an array of its own.
const ARRAYS: &str = "
nodes.n1 = { site = 'dc', domains = ['array'] }
nodes.n2.site = 'dc'
nodes.n3.site = 'dc'
domains.array.kind = 'storage'
balancer = { kind = 'haproxy', site = 'dc', check = 'readyz' }
";

#[track_caller]
fn assert_seconds(millis: &Value, range: std::ops::Range<f64>) {
    assert!(millis.as_f64().is_some_and(|it| range.contains(&(it / 1000.0))), "{millis}");
}

#[test]
fn a_dead_host_unsettles_the_api_for_as_long_as_its_clients_health_check_takes() {
    let report = shorthand("2+1");
    assert_seconds(&failure(&report, "member", "a1")["api_outage_ms"]["max"], 43.0..47.0);
    assert_eq!(failure(&report, "site", "a")["api_outage_ms"], Value::Null);

    let sites = &failure(&report, "link", "a-b")["sides"][0]["sites"];
    let (near, far) = (&sites[0], &sites[1]);
    assert_eq!((&near["reaches_quorum"], &near["evicted_ms"]), (&json!(true), &Value::Null));
    assert_eq!((&far["name"], &far["reaches_quorum"]), (&json!("b"), &json!(false)));
    assert_seconds(&far["not_ready_ms"], 40.0..60.0);
    assert_seconds(&far["evicted_ms"], 340.0..360.0);
}

#[test]
fn the_first_line_is_not_good_news_while_a_site_loses_the_api() {
    let topology = "nodes = { a1.site = 'a', b1.site = 'b', c1.site = 'c' }\n\
                    balancer = { kind = 'haproxy', site = 'a' }";
    let ran = Folder::new().with("c.toml", topology).run("check c.toml --seeds 1");
    let lead = "The quorum holds but the API is lost with site a (in b, c)";
    assert!(ran.stdout.starts_with(lead), "{}", ran.stdout);
    ran.exits(0).fits_a_terminal().prints(&["FOR GOOD", "go NotReady", "were not measured"]);
}

#[test]
fn the_api_is_required_wherever_the_quorum_is_in_reach() {
    let behind = |site| format!("{TWO_SITES}balancer = {{ kind = 'haproxy', site = '{site}' }}");
    let folder = Folder::new()
        .with("near.toml", &behind("a"))
        .with("far.toml", &behind("b"))
        .with("unplaced.toml", "nodes = { a = {}, b = {}, c = {} }")
        .with("none.toml", "nodes.a = { site = 'dc', roles = ['voter'] }");
    let gate = |file: &str| folder.run(&format!("check {file} --seeds 1 --require api"));
    gate("2+1").exits(0).prints(&["PASS --require api", "steady within 4"]);
    gate("near.toml").exits(0);
    gate("far.toml").exits(1).prints(&["FAIL --require api", "never steady", "site b (in a)"]);
    gate("unplaced.toml").exits(1).prints(&["FAIL", "is unknown"]);
    gate("none.toml").exits(1).prints(&["FAIL", "no API server is listed"]);
}

#[test]
fn closing_sessions_is_suggested_where_it_frees_stranded_clients() {
    let report = check(ARRAYS, "");
    assert_eq!(failure(&report, "storage", "array")["api_outage_ms"], Value::Null);
    let gain = &report["api_suggestion"]["gains"][0];
    assert_eq!((&gain["name"], &gain["before_ms"]), (&json!("array"), &Value::Null));

    let changed =
        check(&ARRAYS.replace("'readyz'", "'readyz', close-sessions = true"), "--require api");
    assert_seconds(&failure(&changed, "storage", "array")["api_outage_ms"]["max"], 5.0..25.0);
    assert_eq!(changed["api_suggestion"], Value::Null);
}

#[test]
fn a_virtual_address_waits_for_its_lease_and_needs_one_network() {
    let talos = check(&format!("{ONE_SITE}balancer.kind = 'vip'"), "--set preset=talos");
    assert_seconds(&failure(&talos, "member", "n2")["api_outage_ms"]["max"], 58.0..80.0);
    assert!(codes(&talos).is_empty());

    let spread = |balancer| check(&format!("{TWO_SITES}balancer = {{ {balancer} }}"), "");
    assert!(codes(&spread("kind = 'vip'")).contains(&"vip-across-sites"));
    assert!(!codes(&spread("kind = 'vip', site = 'a'")).contains(&"vip-across-sites"));
}

const EXTERNAL: &str = "
nodes.e1 = { site = 'c', roles = ['voter'] }
nodes.e2 = { site = 'c', roles = ['voter'] }
nodes.e3 = { site = 'c', roles = ['voter'] }
nodes.p1 = { site = 'a', roles = ['api'] }
nodes.w = { site = 'a', roles = ['worker'] }
";

#[test]
fn a_lone_api_server_or_a_lone_voter_meets_no_requirement_on_the_api() {
    let folder = Folder::new().with("c.toml", EXTERNAL);
    let gate = |cluster: &str| folder.run(&format!("check {cluster} --seeds 1 --require api"));
    gate("c.toml").exits(1).prints(&["FAIL", "api-server p1 (in a)"]);
    gate("1").exits(1).prints(&["FAIL", "no single failure leaves both a quorum and workers"]);
}

#[test]
fn a_virtual_address_is_put_where_the_workers_lose_it_and_its_rows_replay() {
    let topology =
        format!("{EXTERNAL}nodes.p2 = {{ site = 'b', roles = ['api'] }}\nbalancer.kind = 'vip'");
    let folder = Folder::new().with("c.toml", &topology);
    let report = folder.run("check c.toml --seeds 1 --json --save rows").exits(0).json();
    assert_eq!(failure(&report, "link", "a-b")["api_outage_ms"], Value::Null);
    folder.run("run rows --seed 7 --seeds 1").exits(0);
}

#[test]
fn no_node_is_called_safe_that_may_not_be() {
    let says = |topology: &str, words: &[&str]| {
        Folder::new().with("c.toml", topology).run("check c.toml --seeds 1").prints(words);
    };
    says(&format!("{ONE_SITE}balancer = {{ kind = 'vip', lease = '6m' }}"), &["would be evicted"]);
    says(&format!("{ONE_SITE}settings.preset = 'kubespray'"), &["Which nodes", "Without member"]);
    let behind_vpn = "nodes.w = { site = 'b', roles = ['worker'], domains = ['gate'] }\n\
                      nodes.cp.site = 'a'\ndomains.gate.kind = 'vpn'";
    says(behind_vpn, &["vpn gate", "unknown unknown", "Without vpn gate: the workers behind it"]);
}

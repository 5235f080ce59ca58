//! Each limit in the reference is refused by name.

use quorumlab_import::SiteRule;

use crate::assert_refused;

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

#[test]
fn an_inventory_can_be_too_large() {
    for (text, cause) in [
        ("[etcd]\nn[1:65]\n".into(), "members: 65 is over the limit of 64"),
        ("[etcd]\na\nn[1:20000]\n".into(), "file1:3: hosts: 20001 is over"),
        (lines(11, |n| format!("[g{n}]\nn[1:20000]\n")), "file1:22: hosts listed in groups"),
        (format!("[etcd]\nn[1:9999] {}\n", "a=b ".repeat(200)), "variables of hosts"),
        (format!("[etcd]\n{}", "a\n".repeat(200_000)), "file1:200001: lines"),
        (format!("[etcd]\na x={}\n", "y".repeat(70_000)), "bytes in a line"),
        (lines(2_001, |n| format!("[g{n}]\n")), "file1:2001: groups"),
        (format!("[etcd:children]\n{}", "g\n".repeat(10_001)), "file1:10002: child groups"),
        (lines(100, |n| format!("[g{n}:children]\ng{}\n", n + 1)) + "[g100]\n", "nest deeper"),
    ] {
        assert_refused(&text, cause);
    }
}

#[test]
fn the_widest_row_that_is_admitted_may_hold_a_tab() {
    assert_refused(&format!("NAME  STATUS  ROLES\n{}\tx\n", "n".repeat(65_530)), "file1:2");
}

#[test]
fn a_site_rule_cannot_pad_a_range_past_the_longest_name() {
    let rule = |zeros: usize| format!("a=n[{0}1:{0}2]", "0".repeat(zeros)).parse::<SiteRule>();
    assert!(rule(2).is_ok() && rule(70_000).is_err());
}

#[test]
fn a_session_can_hold_too_many_outputs() {
    let output = "$ etcdctl member list\na1, started, cp1, http://a:1, http://a:2, false\n";
    assert_refused(&output.repeat(257), "outputs of commands: 257 is over the limit of 256");
}

#[test]
fn a_document_can_hold_too_many_values() {
    let list = "null,".repeat(4_000_000);
    assert_refused(&format!("{{\"a\": [{list}null]}}"), "the limit of 4000000 values");
}

#[test]
fn what_takes_more_memory_than_a_value_is_counted_before_it_is_built() {
    let list = |key: &str, item: &str, count| format!("{key}:\n{}", item.repeat(count));
    assert_refused(&list("all", "- &a x\n", 100_001), "file1:100002: anchors");
    assert_refused(&list("members", "- ID: 1\n", 65), "file1:1: members: 65 is over");
    assert_refused(&list("items", "- kind: Node\n", 20_001), "file1:1: nodes: 20001 is over");
}

#[test]
fn bombs_and_deep_nesting_are_refused() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
    assert_refused(&format!("a0: &a0 x\n{}", (1..30).map(level).collect::<String>()), "aliases");
    assert_refused("all: &a\n  children: *a\n", "alias");
    assert_refused(&format!("all: {}", "[".repeat(100_000)), "limit");
    assert_refused(&"{\"a\":".repeat(100_000), "nested deeper");
    let link = |n: usize| format!("a{n}: &a{n} [[[[[[[[*a{}]]]]]]]]\n", n - 1);
    assert_refused(
        &format!("a0: &a0 x\n{}", (1..900).map(link).collect::<String>()),
        "nested deeper",
    );
}

use quorumlab_model::Plan;

use crate::{OFFICE, assert_blames};

fn plan(steps: &str) -> Result<Plan, quorumlab_model::InputError> {
    Plan::self_contained(&format!("cluster 2+1\n{}", steps.replace("; ", "\n")), &[])
}

#[test]
fn the_last_step_is_refused_at_its_word() {
    for (steps, word, says) in [
        ("isolat a", "isolat", "did you mean `isolate`?"),
        ("wait 5", "5", "has no unit"),
        ("wait 5s please", "please", "the end of the line"),
        ("say \"oops", "\"oops", "never closed"),
        ("wait 1s; set rtt 1ms", "set", "after a step"),
        ("set election 400ms", "set election 400ms", "five heartbeats"),
        ("link a b loss 101%", "101%", "more than 100%"),
        ("expect writes fail via a within 1s", "within", "expected `for`"),
        ("cut a1,b11 a2", "b11", "did you mean `b1`?"),
        ("stop leadr", "leadr", "did you mean `leader`?"),
        ("fail a", "a", "that is a site"),
        ("add voter a1 in a", "a1", "used twice"),
        ("add learner x in a; add learner x in a", "x", "used twice"),
        ("remove a1; add voter a1 in b", "b", "stands in `a`"),
        ("let a = leader", "a", "used twice"),
        ("let x = leader; let x = a1", "x", "used twice"),
        ("let leader = a1", "leader", "a new name"),
        ("promote a1", "a1", "already a voter"),
        ("add learner x in a; promote x; promote x", "x", "already a voter"),
        ("restore night onto a", "night", "no backup"),
        ("backup n from a1; backup n from a2", "n", "used twice"),
        ("expect value 1", "value", "no `get`"),
        ("stop a1; wait 1s; expect refused", "refused", "no action"),
        ("flap a b down 0s up 1s", "0s", "at least 1ms"),
        ("wait 20d; wait 20d", "wait 20d", "over the limit of 30d"),
    ] {
        assert_blames(&plan(steps).unwrap_err(), 1 + steps.split("; ").count(), word, says);
    }
}

#[test]
fn steps_may_build_on_earlier_ones() {
    for steps in [
        "remove a1; add learner a1 in a; promote a1",
        "let old = leader; remove old; add voter b1 in b",
        "add voter x in a; expect refused; add voter x in a",
        "try add voter x in a; add learner x in a; promote x; expect refused; promote x",
        "add voter c1 in c; fail a-c; expect api up from c within 1s",
        "backup n from a1; restore n onto b; add voter a1 in a",
        "wait 1d",
    ] {
        plan(steps).unwrap_or_else(|error| panic!("{steps}: {error}"));
    }
}

#[test]
fn names_are_respelt_only_when_one_fits() {
    assert_eq!(plan("cut A1 B").unwrap().scenario.steps[0].value.to_string(), "cut a1 b");
    let twins = "cluster inline\n[nodes.ab]\n[nodes.AB]\nend\nstop AB\nstop Ab";
    assert_blames(&Plan::self_contained(twins, &[]).unwrap_err(), 6, "Ab", "did you mean");
}

#[test]
fn an_inline_cluster_keeps_its_lines_and_its_links() {
    let inline = |body: &str, step: &str| {
        Plan::self_contained(&format!("cluster inline\n{body}end\n{step}"), &[])
    };
    inline(OFFICE, "add learner spare in home\nstop 10.0.0.1:2379,ZOË,ups").unwrap();
    assert_blames(&inline(OFFICE, "add voter x in hom").unwrap_err(), 50, "hom", "`home`");
    assert_blames(&inline("[nodes.a]\nsit = 1\n", "").unwrap_err(), 3, "sit", "`site`");
}

#[test]
fn the_examples_in_the_reference_are_valid() {
    let docs = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs");
    for (page, fence, before, after) in
        [("scenarios", "```text\n", "", ""), ("topology", "```toml\n", "cluster inline\n", "end")]
    {
        let page = std::fs::read_to_string(format!("{docs}/{page}.md")).unwrap();
        assert!(page.contains(fence));
        for block in page.split(fence).skip(1) {
            let example = block.split("```").next().unwrap();
            Plan::self_contained(&format!("{before}{example}{after}"), &[]).unwrap();
        }
    }
}

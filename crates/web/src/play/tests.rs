use quorumlab_engine::BuiltInLab;
use quorumlab_model::Source;
use serde_json::{Value, json};

use super::*;

const CHALLENGE: &str = "# Stop it\n#\n# Challenge: Stop writes.\n# Hint: Two of three.\n\
    # Moves: power-off, wipe\n# Most moves: 1\n\ncluster 2+1\nset writes 1/s\nwait 1s\n\n\
    # Solution:\npower-off a\n\n# Goal:\nexpect writes fail via all for 3s\n";

fn playground(challenge: &str) -> Result<Playground, InputError> {
    let mut course = Course::default();
    course.add("stop", &Source::new("stop.scenario", challenge))?;
    Ok(Playground { script: String::new(), course })
}

fn reply(request: Value) -> Value {
    let request = serde_json::from_value(request).unwrap();
    json!(playground(CHALLENGE).unwrap().reply(&BuiltInLab, request))
}

fn problem(script: &str) -> Value {
    reply(json!({ "script": script }))["problem"].take()
}

#[test]
fn a_mistake_is_placed_as_a_browser_counts() {
    let problem = problem("cluster 3 # 😀\ncutt a b");
    assert_eq!((&problem["line"], &problem["span"]), (&json!(2), &json!([15, 19])));
}

#[test]
fn a_script_cannot_name_a_file() {
    let message = &problem("cluster Cargo.toml\nwait 1s")["message"];
    assert_eq!(message, "a cluster cannot be read from a file here");
}

#[test]
fn simulated_time_is_capped() {
    let problem = problem("cluster 1\nset writes 0/s\nwait 16m");
    assert!(problem["message"].as_str().unwrap().contains("15m of simulated time"), "{problem}");
}

#[test]
fn a_script_comes_back_with_its_seed_and_a_closing_that_is_true() {
    let script = |request| reply(request)["played"]["replay"]["script"].take();
    let seed =
        json!({ "script": "cluster 1\nwait 1s", "edit": { "seed": " 18446744073709551615" } });
    assert_eq!(
        script(seed),
        "cluster 1\nset seed 18446744073709551615\nwait 1s\nexpect lost-writes = 0\n"
    );
    let wiped = json!({ "script": "cluster 1\nset seed 3\nwait 1s\nwipe a1", "edit": "close" });
    assert_eq!(
        script(wiped),
        "cluster 1\nset seed 3\nwait 1s\nwipe a1\nwait 30s\nexpect lost-writes > 0\n"
    );
}

#[test]
fn a_challenge_is_solved_only_by_its_goal_and_within_its_rules() {
    let setup = "cluster 2+1\nset writes 1/s\nwait 1s";
    for (script, solved, saying) in [
        (format!("{setup}\nPOWER-OFF A"), true, "after 1 move"),
        ("cluster 2+1\nset writes 1/s\nset seed 4\nwait 1s\npower-off a".into(), true, "on seed 4"),
        (format!("{setup}\npower-off b"), false, "a write through a"),
        (
            format!("{setup}\npower-off b\n# goal:\nexpect elections >= 0"),
            false,
            "a write through a",
        ),
        (format!("{setup}\npower-off a1,b1"), false, "took 2 moves"),
        (format!("{setup}\nwipe a"), false, "took 2 moves"),
        (format!("{setup}\npower-off all"), false, "`all` is more than one"),
        (format!("{setup}\nlet both = a1,a2\npower-off both"), false, "`let` is not among"),
        (format!("{setup}\nfreeze a"), false, "`freeze` is not among"),
        (
            "cluster 1\nset writes 1/s\nwait 1s\npower-off a".into(),
            false,
            "The cluster is no longer",
        ),
        ("cluster 2+1\nwait 1s\npower-off a".into(), false, "The settings are no longer"),
        ("cluster 2+1\nset writes 1/s\npower-off a".into(), false, "no longer begins with"),
    ] {
        let ruling =
            reply(json!({ "script": script, "challenge": "stop" }))["played"]["ruling"].take();
        assert_eq!(ruling["solved"], solved, "{script}: {ruling}");
        assert!(ruling["text"].as_str().unwrap().contains(saying), "{script}: {ruling}");
    }
}

#[test]
fn a_challenge_must_be_whole_solvable_and_not_solved_already() {
    let flaw = |from: &str, to: &str| {
        let playground = playground(&CHALLENGE.replace(from, to)).map_err(RunError::from)?;
        playground.prove(&BuiltInLab, "stop")
    };
    assert!(flaw("\n", "\r\n").is_ok() && flaw("# Most moves:", "#most  MOVES :").is_ok());
    for (from, to, cause) in [
        ("# Hint:", "# Tip:", "no `# Hint:`"),
        ("# Solution:", "", "no `# Solution:`"),
        ("# Most moves:", "# Most move:", "`most`, after `# Moves:`, is no verb"),
        ("moves: 1", "moves: one", "takes a number"),
        ("expect writes fail via all for 3s", "wait 1s", "no `expect` line"),
        ("power-off a\n", "power-off b\n", "does not solve it"),
        ("wait 1s\n", "power-off a\n", "with no move at all"),
    ] {
        let error = flaw(from, to).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

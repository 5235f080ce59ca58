//! What a run is said to show, held against what it did.

use std::time::Duration;

use proptest::prelude::*;
use quorumlab_judge::explain::{Explanations, Track};
use quorumlab_judge::{Outcome, record};
use quorumlab_model::event::{EventKind, Report};
use quorumlab_model::request::Answer;
use quorumlab_sim::Simulator;

use crate::plan;
use crate::properties::{config, troubled_cluster};

fn explained(text: &str, seed: u64) -> (Outcome, Explanations) {
    let plan = plan(text);
    let outcome = record(&Simulator::default(), &plan, seed).unwrap();
    let why = Explanations::of(&plan, &outcome);
    (outcome, why)
}

/// Each of these is said in turn.
#[track_caller]
fn tells(track: &Track<String>, parts: &[&str]) {
    let mut said = track.changes().iter().map(|(_, text)| text).peekable();
    for part in parts {
        while said.next_if(|text| !text.contains(part)).is_some() {}
        assert!(said.peek().is_some(), "{part:?} is not said in turn in {track:#?}");
    }
}

/// Of the last step that sent a request.
#[track_caller]
fn request_tells(text: &str, parts: &[&str]) {
    let (_, why) = explained(text, 1);
    tells(&why.requests[why.step_requests.values().last().unwrap()], parts);
}

#[test]
fn a_cut_off_leader_holds_a_write_that_never_commits() {
    request_tells(
        "cluster 2+1; elect b1; cut a b; try put k v via b1; wait 9s; heal; wait 20s",
        &[
            "b1 holds this entry, but only 1 of 3 voters has it on disk, and it needs 2. Meanwhile \
             a1 and a2 are cut off from b1.",
            "it can never commit: one of term 3",
            "no answer after 7.00 s",
            "b1 dropped the last copy",
        ],
    );
}

#[test]
fn a_write_that_waited_says_for_what() {
    let waits = "cluster 2+1; elect a1; cut a b; try put k v via b1; wait 3s; heal; wait 5s";
    let parts = ["a1 is cut off from b1", "s later, once the path between a1 and b1 had reopened"];
    request_tells(waits, &parts);
    let elects = "cluster 3; elect a1; power-off a1,a2; wait 3s; try put k v via a3; wait 1s; power-on a2; wait 6s";
    request_tells(elects, &["a3 knows no leader", "once a2 had started and a", "2 of 3 voters"]);
}

#[test]
fn a_write_that_timed_out_may_have_committed() {
    request_tells(
        "cluster 2+1; elect a1; cut a -> b; try put k v via b1; wait 8s",
        &["has not heard so: packets from a1 to b1 are dropped", "committed all the same"],
    );
}

#[test]
fn a_stale_read_says_how_far_behind_it_is() {
    let cut = "cluster 2+1; elect a1; cut a b; wait 2s";
    request_tells(&format!("{cut}; get k via b1 stale"), &["b1 had applied the log only up to"]);
    request_tells(&format!("{cut}; get k via a2"), &["a2 had applied all that was committed"]);
    request_tells(&format!("{cut}; try get k via b1; wait 8s"), &["b1 knew no leader"]);
}

#[test]
fn a_refusal_names_its_cause() {
    for (steps, saying) in [
        ("stop b1; start b1; wait 3s; add voter a3 in a", "and etcd wants 5 s"),
        ("stop b1; wait 1s; add voter a3 in a", "a1 had no connection to b1"),
        ("remove a2; add voter a3 in a broken; add voter a4 in a", "a3 had never started"),
        ("add learner a3 in a; add learner a4 in a", "a3 was a learner already"),
        ("add learner a3 in a; wait 2s; put k v via a3", "a learner serves only local reads"),
        ("add learner a3 in a broken; promote a3", "a3 held none of the log"),
        ("stop a2; put k v via a2", "a2 stopped at"),
    ] {
        request_tells(
            &format!("cluster 2+1; set etcd-version 3.5.16; elect a1; {steps}"),
            &[saying],
        );
    }
}

#[test]
fn a_member_says_what_it_can_count_on() {
    let text = "cluster 2+1; elect b1; freeze b1; cut a b; wait 5s; thaw b1; wait 4s; power-off b; wait 1s";
    let (_, why) = explained(text, 1);
    tells(
        &why.members["b1"],
        &[
            "b1 won term 2 with the votes of",
            "b1 has been frozen since",
            "It has yet to learn that a",
            "It can count on only 1 of 3 voters, and needs 2: a1 and a2 are cut off from b1.",
            "by `power-off b`. It counts as a voter all the same, so a majority is 2 of 3.",
        ],
    );
    tells(&why.members["a1"], &["a1 still follows b1, though b1 is frozen"]);
    tells(&why.cluster, &["No running member leads", "b1 still claims the older term 2"]);
}

#[test]
fn probes_that_commit_after_their_line_are_accounted_for() {
    let text = "cluster 2+1; elect a1; cut a b; expect writes fail via b for 2s; heal; wait 6s";
    let (_, why) = explained(text, 1);
    assert!(why.late_probes[&2].1.contains("probes of line 4 had no answer when that line held"));
    assert!(explained(&text.replace("heal", "wait 1s"), 1).1.late_probes.is_empty());
}

#[test]
fn a_voter_that_runs_but_cannot_vote_is_not_counted_on() {
    for (steps, why) in [
        ("wipe a2; wipe a3", "only 1 of 3 voters, and needs 2: a2 and a3"),
        ("power-off a3; wait 2s; add voter a4 in a", "a3 has no power; a4 is still starting"),
        ("link a1 a2,a3 loss 100%", "a2 and a3 are cut off from a1"),
        ("disk a2 fsync 3s", "An fsync on a2 takes 3.00 s"),
    ] {
        tells(&explained(&format!("cluster 3; elect a1; {steps}; wait 3s"), 1).1.cluster, &[why]);
    }
}

#[test]
fn the_founding_entry_is_not_said_to_have_been_committed_by_a_joiner() {
    let (_, why) = explained("cluster 3; add learner a4 in a; wait 2s", 1);
    let first = why.entries.values().next().unwrap().changes();
    assert!(first.iter().all(|(_, text)| text.contains("names the first members")), "{first:?}");
}

/// Each text that holds the part, with the times from which and until which it stood.
fn spells<'a>(
    track: &'a Track<String>,
    part: &'a str,
) -> impl Iterator<Item = (Duration, Duration, &'a str)> {
    let ends = track.changes().iter().skip(1).map(|(at, _)| *at).chain([Duration::MAX]);
    let all = track.changes().iter().zip(ends).map(|((from, text), until)| (*from, until, &**text));
    all.filter(move |(.., text)| text.contains(part))
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn no_explanation_is_contradicted_by_its_run(cluster in troubled_cluster(), seed in 0..100_u64) {
        let text = format!("{cluster}; try burst 3 via all; wait 3s; heal; power-on all; thaw all; wait 9s");
        let (outcome, why) = explained(&text, seed);
        let answer = |wanted| outcome.events.iter().find_map(|event| match &event.kind {
            EventKind::Answered { id, answer } if *id == wanted => Some((event.at, answer)),
            _ => None,
        });
        let applied = |(id, digest)| outcome.events.iter().find(|event| matches!(
            event.kind,
            EventKind::Member { report: Report::Applied { id: it, digest: its, .. }, .. } if (it, its) == (id, digest)
        ));
        for (key, track) in &why.entries {
            let is_ruled_out = track.changes().iter().any(|(_, text)| text.contains("never commit"));
            let last = &track.changes().last().unwrap().1;
            prop_assert!(applied(*key).is_none() || !is_ruled_out && (last.contains("was committed when") || last.contains("first members")), "{last}");
            prop_assert!(!last.contains("committed when") || !(last.contains("only") || last.contains("nobody")), "{last}");
        }
        for event in &outcome.events {
            let EventKind::Proposed { id, node, entry } = &event.kind else { continue };
            let Some((at, Answer::Written { position, .. })) = answer(*id) else { continue };
            prop_assert_eq!(*position, entry.index);
            for (from, until, text) in spells(&why.cluster, "can commit nothing new") {
                let is_inside = from <= event.at && at < until;
                prop_assert!(!(is_inside && text.starts_with(&**node)), "{text}");
            }
        }
    }
}

//! Under openraft's default leader id, a candidate with a higher node id may take over within a term.

use quorumlab_model::event::{Entry, LogId, Report, Vote};

use super::script::{Script, entry};

const NODES: [&str; 3] = ["a", "b", "c"];

fn vote(node_id: u64, won: bool) -> Report {
    Report::Voted(Vote { term: 1, node_id, candidate: NODES[node_id as usize - 1].into(), won })
}

fn elect(run: &mut Script, node_id: u64, voters: &str) {
    run.report(voters, vote(node_id, false)).report(voters, vote(node_id, true));
    run.lead(NODES[node_id as usize - 1], 1);
}

fn store(run: &mut Script, nodes: &str, node_id: u64, index: u64) -> LogId {
    let id = LogId { term: 1, node_id, index };
    let entry = Entry { id, digest: node_id, ..entry(1, index) };
    run.report(nodes, Report::Appended(entry)).report(nodes, Report::Flushed(id));
    id
}

#[test]
fn two_leaders_of_one_term_may_write_the_same_index() {
    let mut run = Script::three();
    elect(&mut run, 1, "a b");
    store(&mut run, "a", 1, 1);
    elect(&mut run, 3, "b c");
    let upto = store(&mut run, "b c", 3, 1);
    run.report("c", Report::Committed { upto, term: 1 }).assert_clean();
}

#[test]
fn the_later_leader_of_a_term_must_hold_what_the_earlier_committed() {
    let mut run = Script::three();
    elect(&mut run, 1, "a b");
    let upto = store(&mut run, "a b", 1, 1);
    run.report("a", Report::Committed { upto, term: 1 });
    elect(&mut run, 3, "b c");
    assert_eq!(run.broken(), ["leader-completeness", "elected-by-quorum"]);
}

#[test]
fn an_entry_of_another_leader_does_not_count_towards_a_commit() {
    let mut run = Script::three();
    store(&mut run, "a", 1, 1);
    let upto = store(&mut run, "c", 3, 1);
    assert_eq!(run.report("c", Report::Committed { upto, term: 1 }).broken(), ["durable-commit"]);
}

#[test]
fn a_vote_may_not_go_back_to_a_lower_node_id() {
    let mut run = Script::three();
    run.report("b", vote(3, false)).report("b", vote(1, true));
    assert_eq!(run.broken(), ["durable-vote"]);
}

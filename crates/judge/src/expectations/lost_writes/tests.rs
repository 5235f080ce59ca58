use crate::engine::Found;
use crate::expectations::trace::Trace;

const LINE: &str = "expect lost-writes = 0";

/// Everyone has write 1, and a3 has missed write 2.
fn two_writes() -> Trace {
    let mut run = Trace::new(LINE);
    run.replicate("a1 a2 a3", 1, 1).write("a1", 1).replicate("a1 a2", 1, 2).write("a1", 2);
    run
}

#[test]
fn with_nothing_written_nothing_is_lost() {
    Trace::new(LINE).reach().holds("no write was acknowledged");
}

#[test]
fn a_disk_keeps_its_writes_without_power() {
    two_writes().power_cut("a1 a2").reach().holds("2 writes acknowledged, all found");
    two_writes().wipe("a1").power_cut("a2").reach().holds("all found among a2, a3");
}

#[test]
fn a_write_is_lost_with_its_last_copy() {
    two_writes().wipe("a1 a2").reach().fails("2 writes acknowledged, 1 on no remaining disk");
    two_writes().wipe("a1 a2 a3").reach().fails("2 on no remaining disk");
}

#[test]
fn another_entry_at_the_same_index_is_no_copy() {
    two_writes().append("a3", 1, 2).wipe("a1 a2").reach().holds("all found among a3");
    two_writes().append("a3", 9, 2).wipe("a1 a2").reach().fails("1 on no remaining disk");
}

#[test]
fn nor_is_one_that_was_not_flushed_before_a_power_cut() {
    two_writes()
        .append("a3", 1, 2)
        .power_cut("a3")
        .wipe("a1 a2")
        .reach()
        .fails("1 on no remaining");
}

#[test]
fn a_serving_cluster_must_have_every_write() {
    two_writes().found("a3", 1).reach().fails("1 missing from the cluster served by a3");
}

#[test]
fn a_member_that_is_left_without_a_quorum_serves_nothing() {
    let mut run = two_writes();
    run.power_cut("a1").found("a2", 2).replicate("a2", 1, 3).write("a2", 3);
    run.reach().holds("3 writes acknowledged, all found");
}

#[test]
fn members_whose_storage_is_unseen_are_asked() {
    let asked = || {
        let mut run = Trace::without_storage(LINE);
        run.write("a1", 1).write("a1", 2).reach().undecided().probe("a1 a2 a3");
        run
    };
    let (both, first) = (Found::Each(vec![true, true]), Found::Each(vec![true, false]));
    asked().succeed("a2").read_back(2, [("a1", first.clone()), ("a2", both)]).holds("all found");
    asked().succeed("a2").read_back(2, [("a2", first.clone())]).fails("1 on no remaining disk");
    // With no quorum, a member that does not answer is credited with what it last showed.
    let silent = |position| [("a1", Found::LastSeenAt(position)), ("a3", first.clone())];
    asked().pass("7s").read_back(2, silent(2)).holds("all found");
    asked().pass("7s").read_back(2, silent(1)).fails("1 on no remaining disk");
}

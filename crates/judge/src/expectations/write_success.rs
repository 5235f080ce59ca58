//! The metric `write-success via WHO`

use quorumlab_model::units::Share;

use super::background::Tally;
use super::fold::Ruling;
use crate::outcome::Measure;
use crate::words::counted;

pub fn share(&Tally { sent, committed, .. }: &Tally) -> Ruling {
    // Neither 0% nor 100% may come of rounding.
    let per_million = (committed * 1_000_000 / sent).max(committed.min(1)) as u32;
    let evidence = format!("{committed} of {} committed", counted(sent, "write"));
    Ruling::measured(Measure::Share(Share { per_million }), evidence)
}

#[cfg(test)]
mod tests {
    use super::super::trace::Trace;

    const LINE: &str = "expect write-success via all = 100%";

    #[test]
    fn a_write_in_flight_is_followed_and_a_later_one_is_not_counted() {
        let waiting = || {
            let mut run = Trace::new(LINE);
            run.background("a1 a2").succeed("a1").pass("1s").reach().undecided();
            run.background("a3").time_out("a3").undecided();
            run
        };
        waiting().succeed("a2").holds("2 of 2 writes committed");
        waiting().time_out("a2").fails("1 of 2 writes committed");
    }

    #[test]
    fn writes_from_before_the_action_are_no_evidence() {
        let mut run = Trace::after(LINE, |run| run.background("a1"));
        run.succeed("a1").pass("1s").reach().fails("nothing was observed");
    }

    #[test]
    fn a_node_that_is_named_must_have_been_tried() {
        let mut run = Trace::new("expect write-success via a1,a3 = 100%");
        run.background("a1").succeed("a1").reach().fails("no background write was sent through a3");
    }
}

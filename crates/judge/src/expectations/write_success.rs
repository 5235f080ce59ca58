//! The metric `write-success via WHO`

use quorumlab_model::units::Share;

use super::background::Tally;
use super::fold::Ruling;
use crate::outcome::Measure;
use crate::words::counted;

pub fn share(&Tally { sent, committed, .. }: &Tally) -> Ruling {
    let evidence = format!("{committed} of {} committed", counted(sent, "write"));
    Ruling::measured(share_of(committed, sent), evidence)
}

/// Neither 0% nor 100% comes of rounding.
pub fn share_of(part: u64, whole: u64) -> Measure {
    Measure::Share(Share { per_million: (part * 1_000_000 / whole).max(part.min(1)) as u32 })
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

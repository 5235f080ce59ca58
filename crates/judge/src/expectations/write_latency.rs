//! The metric `write-latency via WHO`

use super::background::Tally;
use super::fold::Ruling;
use crate::outcome::Measure;
use crate::words::{counted, time};

/// A write that failed ranks as slower than any that committed.
pub fn median(tally: &Tally) -> Ruling {
    let (half, mut ranked) = (tally.sent.div_ceil(2), 0);
    let median = tally.latencies.iter().find_map(|(&latency, count)| {
        ranked += count;
        (ranked >= half).then_some(latency)
    });
    let (writes, failed) = (counted(tally.sent, "write"), tally.sent - tally.committed);
    let Some(median) = median else {
        return Ruling::failed(format_args!("{failed} of {writes} failed, so there is no median"));
    };
    let failures = if failed > 0 { format!("; {failed} failed") } else { String::new() };
    let evidence = format!("the median of {writes} was {}{failures}", time(median));
    Ruling::measured(Measure::Latency(median), evidence)
}

#[cfg(test)]
mod tests {
    use super::super::trace::Trace;

    fn one_quick_of_three() -> Trace {
        let mut run = Trace::new("expect write-latency via all < 50ms");
        run.background("a1 a2 a3").pass("5ms").succeed("a1").reach().undecided();
        run
    }

    #[test]
    fn writes_in_flight_count_once_they_are_answered() {
        one_quick_of_three().pass("5ms").succeed("a2").time_out("a3").holds("was 10ms; 1 failed");
        one_quick_of_three().pass("995ms").succeed("a2 a3").fails("the median of 3 writes was 1s");
    }

    #[test]
    fn the_few_that_commit_do_not_speak_for_the_rest() {
        one_quick_of_three().pass("7s").time_out("a2 a3").fails("2 of 3 writes failed");
    }
}

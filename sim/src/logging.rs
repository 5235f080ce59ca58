//! Where and when a line of a log was written, in simulated terms.

use std::time::Duration;

use quorumlab_model::Name;

use crate::world::World;

/// The simulated time and the running machine, to stamp a `tracing` event with. It is `None`
/// outside a simulation.
///
/// `1.612345s b1` counts from the script's first step, as a timeline does. While the cluster forms
/// there is no such moment yet, and `boot+0.250000s b1` counts from when it was switched on.
///
/// ```
/// use quorumlab_sim::openraft::AsyncRuntime;
/// use quorumlab_sim::{SimRuntime, log_stamp};
///
/// assert_eq!(log_stamp(), None);
/// assert_eq!(SimRuntime::run(async { log_stamp() }).unwrap(), "boot+0.000000s main");
/// ```
pub fn log_stamp() -> Option<String> {
    let (now, machine) = now_running()?;
    Some(match World::with(|world| world.timeline_start.get()) {
        Some(start) => format!("{:>13.6}s {machine}", (now - start).as_secs_f64()),
        None => format!("boot+{:.6}s {machine}", now.as_secs_f64()),
    })
}

/// The time since the machines were switched on, and the one whose task runs on this thread.
#[doc(hidden)]
pub fn now_running() -> Option<(Duration, Name)> {
    World::if_current(|world| Some((world.clock.now(), world.running_machine()?))).flatten()
}

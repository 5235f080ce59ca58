//! Where and when a line of a log was written, in simulated terms.

use std::time::Duration;

use quorumlab_model::Name;

use crate::real_storage::StoreThreads;
use crate::world::World;

/// The simulated time and the running machine, to stamp a `tracing` event with. It is `None`
/// outside a simulation.
///
/// `1.612345s b1` counts from the script's first step, as a timeline does. While the cluster forms
/// there is no such moment yet, and `boot+0.250000s b1` counts from when it was switched on.
///
/// ```
/// # use quorumlab_engine::{SimRuntime, log_stamp};
/// use openraft::AsyncRuntime;
///
/// assert_eq!(log_stamp(), None);
/// assert_eq!(SimRuntime::run(async { log_stamp() }).unwrap(), "boot+0.000000s main");
/// ```
pub fn log_stamp() -> Option<String> {
    let stamp = World::if_current(Stamp::of).flatten().or_else(|| StoreThreads::current()?.stamp());
    let Stamp { now, timeline_start, machine } = stamp?;
    Some(match timeline_start {
        Some(start) => format!("{:>13.6}s {machine}", (now - start).as_secs_f64()),
        None => format!("boot+{:.6}s {machine}", now.as_secs_f64()),
    })
}

#[derive(Clone)]
pub(crate) struct Stamp {
    now: Duration,
    timeline_start: Option<Duration>,
    machine: Name,
}

impl Stamp {
    pub fn of(world: &World) -> Option<Self> {
        let (now, timeline_start) = (world.clock.now(), world.timeline_start.get());
        Some(Self { now, timeline_start, machine: world.running_machine()? })
    }
}

/// The time since the machines were switched on, and the one whose task runs on this thread.
#[doc(hidden)]
pub fn now_running() -> Option<(Duration, Name)> {
    World::if_current(Stamp::of).flatten().map(|stamp| (stamp.now, stamp.machine))
}

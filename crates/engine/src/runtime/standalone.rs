//! Runs one future outside a scenario, in a world of one machine.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use super::Termination;
use crate::world::World;

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

pub(super) fn block_on<F: Future>(future: F) -> F::Output {
    let world = World::new(0, false);
    let _entered = world.enter();
    let machine = world.add_machine("main".into());
    let process = world.executor.start_process(machine, |_, termination| {
        if let Termination::Panicked(message) = termination {
            panic!("{message}");
        }
    });
    let woken = Arc::new(Woken(AtomicBool::new(true)));
    let waker = Waker::from(woken.clone());
    let mut future = pin!(future);
    loop {
        world.executor.set_running(process);
        if woken.0.swap(false, Ordering::Relaxed)
            && let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker))
        {
            return output;
        }
        if let Some(spin) = world.watchdog.spin() {
            panic!("{}", spin.description);
        }
        let waits = world.executor.next_machine().is_none() && !woken.0.load(Ordering::Relaxed);
        let next = world.clock.next_ring().filter(|_| waits);
        assert!(!waits || next.is_some(), "every task waits, and no timer is set");
        world.run_until(next.unwrap_or_default(), false);
        while let Some(machine) = world.next_turn() {
            world.executor.run_turn(&world, machine);
        }
    }
}

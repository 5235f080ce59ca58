//! Plants each kind of spin on one machine of a healthy cluster. The run must end, and name it.

use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;

use openraft::AsyncRuntime;
use quorumlab_judge::{Engine, EngineError, Lab, Outcome, RunOptions, Setup};
use quorumlab_model::Plan;
use quorumlab_model::event::MessageLabel;
use quorumlab_node::Address;
use quorumlab_node::store::KeyValue;
use quorumlab_node::wire::Lane;

use super::Simulation;
use crate::built_in::BuiltIn;
use crate::defects::Flawed;
use crate::net::{Payload, Port, Socket};
use crate::world::World;
use crate::{BuiltInLab, SimRuntime};

const A1: Address = Address(0);
const A2: Address = Address(1);
/// The cluster has formed by then.
const ONSET: Duration = Duration::from_secs(12);
const MICROSECOND: Duration = Duration::from_micros(1);

struct Planted(fn(&World));

impl Lab for Planted {
    fn open(&self, setup: &Setup) -> Result<Box<dyn Engine>, EngineError> {
        let service = Flawed { honest: KeyValue::<BuiltIn>::default(), defect: None };
        let simulation = Simulation::open(service, setup)?;
        simulation.world.clock.call_at(ONSET, A2, self.0);
        Ok(Box::new(simulation))
    }
}

fn run(lab: &dyn Lab, text: &str) -> Outcome {
    let plan = Plan::self_contained(text, &[]).unwrap();
    quorumlab_judge::run(lab, &plan, 0, RunOptions::default()).unwrap()
}

fn run_with(plant: fn(&World)) -> Outcome {
    run(&Planted(plant), "cluster 3\nwait 60s\nexpect elections = 0")
}

#[track_caller]
fn assert_spins(plant: fn(&World), cause: &str) -> String {
    let outcome = run_with(plant);
    let [violation] = &outcome.violations[..] else { panic!("{:?}", outcome.violations) };
    let detail = &violation.detail;
    assert_eq!(violation.invariant, "no-panic");
    assert!(detail.contains(cause) && detail.contains("no progress"), "{detail}");
    assert!(!outcome.passed());
    detail.clone()
}

fn spawn(world: &World, machine: Address, task: impl Future<Output = ()> + 'static) {
    world.executor.spawn(world.executor.start_process(machine, |_, _| ()), Box::pin(task));
}

fn sleep_for_ever(world: &World, pause: Duration) {
    spawn(world, A2, async move {
        loop {
            SimRuntime::sleep(pause).await;
        }
    });
}

#[test]
fn a_task_that_only_yields() {
    let plant = |world: &World| {
        let task = poll_fn(|context| {
            context.waker().wake_by_ref();
            Poll::Pending
        });
        spawn(world, A2, task);
    };
    assert!(assert_spins(plant, "tasks keep running").starts_with("a2"));
}

#[test]
fn a_loop_around_a_sleep_of_no_time() {
    assert_spins(|world| sleep_for_ever(world, Duration::ZERO), "keep sleeping");
}

#[test]
fn a_loop_around_an_fsync_of_nothing() {
    let plant = |world: &World| {
        spawn(world, A1, async {
            let disk = SimRuntime::empty_disk();
            loop {
                disk.sync().await;
            }
        });
    };
    assert_spins(plant, "keep syncing");
}

#[test]
fn a_timer_that_sets_itself_again_in_the_same_instant() {
    fn again(world: &World) {
        world.clock.call_at(world.clock.now(), A2, again);
    }
    assert!(assert_spins(again, "keep setting timers").starts_with("a2"));
}

#[test]
fn time_that_creeps_ends_the_run_at_the_same_step_each_time() {
    let creep = || assert_spins(|world| sleep_for_ever(world, MICROSECOND), "keep sleeping");
    assert_eq!(creep(), creep());
}

#[test]
fn a_storm_of_messages() {
    fn send(world: &World, from: Socket, to: Socket) {
        let (lane, label) = (Lane::Control, MessageLabel::Presence);
        let payload = Payload { bytes: Vec::new(), padding: 0, lane, label };
        world.net.borrow_mut().send(world, from, to, payload);
    }
    let plant = |world: &World| {
        let [one, other] = [A1, A2].map(|machine| Socket { machine, port: Port::Api });
        for here in [one, other] {
            let echo = world.executor.start_process(here.machine, |_, _| ());
            world.net.borrow_mut().listen(here, crate::net::Retries::TCP, move |from, _| {
                let answer = async move { World::with(|world| send(world, here, from)) };
                World::with(|world| world.executor.spawn(echo, Box::pin(answer)));
            });
        }
        (0..2000).for_each(|_| send(world, other, one));
    };
    assert_spins(plant, "storm of messages");
}

#[test]
#[should_panic(expected = "no progress")]
fn a_spin_outside_a_scenario_panics() {
    SimRuntime::run(async {
        loop {
            SimRuntime::sleep(Duration::ZERO).await;
        }
    })
}

#[test]
fn a_store_that_polls_ten_thousand_times_a_second_is_only_busy() {
    let plant = |world: &World| sleep_for_ever(world, 100 * MICROSECOND);
    let outcome = run(&Planted(plant), "cluster 3\nwait 5m\nexpect elections = 0");
    assert!(outcome.passed(), "{:?}", outcome.violations);
}

#[test]
fn the_highest_load_on_the_fastest_machines_is_only_busy() {
    let scenario = "cluster 1+1+1
        set writes 10000/s
        set rtt 0s
        set fsync 0s
        set heartbeat 1ms
        set election 100ms
        wait 10s
        expect elections = 0";
    let outcome = run(&BuiltInLab, scenario);
    assert!(outcome.passed(), "{:?}", outcome.violations);
}

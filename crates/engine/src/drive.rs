//! A disk whose fsync takes time, and whose unsynced tail is lost in a power cut.

use std::collections::VecDeque;
use std::future::pending;
use std::mem;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::FutureExt;
use quorumlab_model::units::{Share, Spikes};
use quorumlab_node::{Address, Disk, DiskWrite, Drive, Files, Synced, lock};
use rand::RngExt;
use tokio::sync::oneshot;

use crate::runtime::Work;
use crate::world::World;

/// What a member does this soon after an fsync began belongs to the same batch, and is not held
/// up by it. openraft itself takes a microsecond to notice a completed write.
const SAME_BATCH: Duration = Duration::from_micros(10);

#[derive(Clone)]
pub(crate) struct SimDrive(Arc<Mutex<State>>);

struct State {
    machine: Address,
    /// `None` while it is stalled.
    fsync: Option<Duration>,
    spikes: Option<Spikes>,
    errors: Share,
    late_flushes: Duration,
    /// The spikes that began before this have been drawn.
    drawn_until: Duration,
    durable: Files,
    volatile: VecDeque<DiskWrite>,
    under_way: Option<Fsync>,
    /// Waiting for the fsync after that, which they share.
    queued: Vec<oneshot::Sender<()>>,
    /// Tells the timer of an fsync that was cut short from the current one.
    timers_set: u64,
}

struct Fsync {
    began: Duration,
    meets_spike: bool,
    covers: usize,
    waiting: Vec<oneshot::Sender<()>>,
}

impl State {
    fn persist(&mut self, count: usize) {
        self.volatile.drain(..count).for_each(|write| write.apply_to(&mut self.durable));
    }

    /// Whether an fsync that begins now meets a spike. Spikes come as a Poisson process in time, so
    /// one draw covers all the time since the last. One that is over by now went unnoticed.
    fn draw_spike(&mut self, world: &World) -> bool {
        let Some(Spikes { length, every }) = self.spikes else { return false };
        let now = world.clock.now();
        let exposed = (now - mem::replace(&mut self.drawn_until, now)).min(length);
        let chance = 1.0 - (-exposed.div_duration_f64(every)).exp();
        world.draw(self.machine, |rng| rng.random::<f64>()) < chance
    }

    fn forget_the_rest(&mut self) {
        self.volatile.clear();
        self.queued.clear();
        self.under_way = None;
        self.timers_set += 1;
    }
}

fn wait_in(waiting: &mut Vec<oneshot::Sender<()>>) -> Synced {
    let (done, synced) = oneshot::channel();
    waiting.push(done);
    Box::pin(synced.map(drop))
}

impl SimDrive {
    pub fn new(machine: Address, fsync: Duration) -> Self {
        Self(Arc::new(Mutex::new(State {
            machine,
            fsync: Some(fsync),
            spikes: None,
            errors: Share::default(),
            late_flushes: Duration::ZERO,
            drawn_until: Duration::ZERO,
            durable: Files::new(),
            volatile: VecDeque::new(),
            under_way: None,
            queued: Vec::new(),
            timers_set: 0,
        })))
    }

    pub fn disk(&self) -> Disk {
        Disk::on(Arc::new(self.clone()))
    }

    /// An fsync that is under way goes on at the new speed.
    pub fn set_speed(&self, world: &World, fsync: Option<Duration>, spikes: Option<Spikes>) {
        let mut state = lock(&self.0);
        (state.fsync, state.spikes, state.drawn_until) = (fsync, spikes, world.clock.now());
        self.set_timer(world, &mut state);
    }

    pub fn set_errors(&self, errors: Share) {
        lock(&self.0).errors = errors;
    }

    pub fn set_late_flushes(&self, up_to: Duration) {
        lock(&self.0).late_flushes = up_to;
    }

    pub fn lose_power(&self, world: &World) {
        let mut state = lock(&self.0);
        let kept =
            world.draw(state.machine, |rng| rng.random_range(0..=state.volatile.len() as u64));
        state.persist(kept as usize);
        state.forget_the_rest();
    }

    pub fn erase(&self) {
        let mut state = lock(&self.0);
        state.durable.clear();
        state.forget_the_rest();
    }

    fn begin_next(&self, world: &World, state: &mut State) {
        if state.under_way.is_none() && !state.queued.is_empty() {
            let (covers, waiting) = (state.volatile.len(), mem::take(&mut state.queued));
            let meets_spike = state.draw_spike(world);
            state.under_way =
                Some(Fsync { began: world.clock.now(), meets_spike, covers, waiting });
            self.set_timer(world, state);
        }
    }

    fn set_timer(&self, world: &World, state: &mut State) {
        state.timers_set += 1;
        let (Some(under_way), Some(usual)) = (&state.under_way, state.fsync) else { return };
        let takes = Spikes::slowest_fsync(state.spikes.filter(|_| under_way.meets_spike), usual);
        let (drive, timer) = (self.clone(), state.timers_set);
        world.clock.call_at(under_way.began + takes, state.machine, move |world| {
            let mut state = lock(&drive.0);
            let current = state.timers_set == timer;
            let Some(fsync) = state.under_way.take_if(|_| current) else { return };
            state.persist(fsync.covers);
            fsync.waiting.into_iter().for_each(|done| _ = done.send(()));
            drive.begin_next(world, &mut state);
        });
    }
}

impl Drive for SimDrive {
    fn write(&self, write: DiskWrite) {
        lock(&self.0).volatile.push_back(write);
    }

    fn read(&self, name: &str) -> Vec<Vec<u8>> {
        let state = lock(&self.0);
        let mut found = state.durable.get(name).cloned().unwrap_or_default();
        for write in &state.volatile {
            match write {
                DiskWrite::Append { file, record } if file == name => found.push(record.clone()),
                DiskWrite::Replace { file, records } if file == name => found.clone_from(records),
                DiskWrite::EraseAll => found.clear(),
                DiskWrite::Append { .. } | DiskWrite::Replace { .. } => {}
            }
        }
        found
    }

    fn sync(&self) -> Synced {
        let state = &mut *lock(&self.0);
        match &mut state.under_way {
            None if state.volatile.is_empty() => {
                // A loop around this would never yield.
                match World::if_current(|world| world.step(state.machine, Work::IdleSync)) {
                    Some(false) => Box::pin(pending()),
                    Some(true) | None => Box::pin(async {}),
                }
            }
            Some(fsync) if fsync.covers == state.volatile.len() => wait_in(&mut fsync.waiting),
            _ => {
                let synced = wait_in(&mut state.queued);
                World::with(|world| self.begin_next(world, state));
                synced
            }
        }
    }

    fn busy(&self) -> Option<Synced> {
        let mut state = lock(&self.0);
        let fsync = state.under_way.as_mut()?;
        let lasted = World::with(|world| world.clock.now()) - fsync.began;
        (lasted > SAME_BATCH).then(|| wait_in(&mut fsync.waiting))
    }

    fn fails(&self) -> bool {
        let State { machine, errors, .. } = *lock(&self.0);
        World::with(|world| world.happens(machine, errors))
    }

    fn flush_delay(&self) -> Duration {
        let State { machine, late_flushes, .. } = *lock(&self.0);
        World::with(|world| world.draw_up_to(machine, late_flushes))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use openraft::AsyncRuntime;

    use super::*;
    use crate::SimRuntime;

    const FSYNC: Duration = Duration::from_millis(8);

    #[test]
    fn a_power_cut_keeps_what_was_synced_and_any_prefix_of_the_rest() {
        let survivors: BTreeSet<Vec<u8>> = SimRuntime::run(async {
            let mut survivors = BTreeSet::new();
            for _ in 0..50 {
                let drive = SimDrive::new(Address(0), FSYNC);
                let disk = drive.disk();
                disk.append("log", vec![1]);
                disk.sync().await;
                disk.append("log", vec![2]);
                disk.append("log", vec![3]);
                drop(disk.sync());
                assert_eq!(disk.read("log").concat(), [1, 2, 3]);
                World::with(|world| drive.lose_power(world));
                survivors.insert(disk.read("log").concat());
            }
            survivors
        });
        assert_eq!(survivors, [vec![1], vec![1, 2], vec![1, 2, 3]].into());
    }

    /// How many fsyncs are slow in an hour, with this pause after each.
    fn spikes_met(pause: Duration) -> usize {
        SimRuntime::run(async move {
            let drive = SimDrive::new(Address(0), FSYNC);
            let spikes: Spikes = "1s every 20s".parse().unwrap();
            World::with(|world| drive.set_speed(world, Some(FSYNC), Some(spikes)));
            let (disk, now) = (drive.disk(), || World::with(|world| world.clock.now()));
            let mut slow = 0;
            while now() < Duration::from_secs(3600) {
                let began = now();
                disk.replace("log", Vec::new());
                disk.sync().await;
                assert!([FSYNC, spikes.length].contains(&(now() - began)));
                slow += usize::from(now() - began == spikes.length);
                SimRuntime::sleep(pause).await;
            }
            slow
        })
    }

    #[test]
    fn spikes_come_with_time_and_pass_an_idle_disk_by() {
        let [busy, quiet, idle] = [20, 500, 60_000].map(Duration::from_millis).map(spikes_met);
        assert!([busy, quiet].iter().all(|met| (140..220).contains(met)), "{busy}, {quiet}");
        assert!(idle < 10, "{idle}");
    }

    #[test]
    fn writes_made_during_an_fsync_share_the_next() {
        SimRuntime::run(async {
            let disk = SimDrive::new(Address(0), FSYNC).disk();
            let syncs = [1, 2, 3].map(|byte| {
                disk.append("log", vec![byte]);
                disk.sync()
            });
            for (sync, fsyncs) in syncs.into_iter().zip([1, 2, 2]) {
                sync.await;
                assert_eq!(World::with(|world| world.clock.now()), FSYNC * fsyncs);
            }
        });
    }
}

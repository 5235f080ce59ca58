//! Runs tasks in a fixed order, grouped into processes that can be frozen and killed.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use futures_util::future::LocalBoxFuture;
use quorumlab_model::event::DownCause;
use quorumlab_node::{Address, lock};
use slab::Slab;

use super::{Work, panics};
use crate::world::World;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ProcessId {
    number: u64,
    machine: u16,
}

pub(crate) enum Termination {
    Down(DownCause),
    Panicked(String),
}

type OnEnd = Box<dyn FnOnce(&World, Termination)>;

struct Process {
    /// Its tasks that were woken while it was frozen; `None` while it runs.
    parked: Option<Vec<TaskId>>,
    on_end: OnEnd,
}

/// The serial number tells a finished task from a later one in the same slot.
#[derive(Clone, Copy)]
struct TaskId {
    slot: usize,
    serial: u64,
}

/// The tasks that were woken from another thread, which cannot reach their world.
type Mailbox = Arc<Mutex<Vec<TaskId>>>;

struct TaskWaker(TaskId, Mailbox);

impl Wake for TaskWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let Self(task, mailbox) = &**self;
        let enqueue = |World { executor, .. }: &World| {
            Arc::ptr_eq(&executor.mailbox, mailbox)
                .then(|| executor.state.borrow_mut().enqueue(*task))
        };
        if World::if_current(enqueue).flatten().is_none() {
            lock(mailbox).push(*task);
        }
    }
}

struct Task {
    serial: u64,
    process: ProcessId,
    queued: bool,
    /// `None` while it is being polled.
    work: Option<(LocalBoxFuture<'static, ()>, Waker)>,
}

#[derive(Default)]
struct Turn {
    ready: VecDeque<TaskId>,
    poked: bool,
}

#[derive(Default)]
struct State {
    tasks: Slab<Task>,
    processes: BTreeMap<ProcessId, Process>,
    turns: Vec<Turn>,
    serials: u64,
}

#[derive(Default)]
pub(crate) struct Executor {
    state: RefCell<State>,
    running: Cell<ProcessId>,
    exit: Cell<Option<DownCause>>,
    mailbox: Mailbox,
    /// The running task must go on outside turmoil's step, before any other does.
    is_suspended: Cell<bool>,
}

impl State {
    fn task(&mut self, id: TaskId) -> Option<&mut Task> {
        self.tasks.get_mut(id.slot).filter(|task| task.serial == id.serial)
    }

    fn enqueue(&mut self, id: TaskId) {
        if let Some(task) = self.task(id)
            && !mem::replace(&mut task.queued, true)
        {
            let machine = usize::from(task.process.machine);
            self.turns[machine].ready.push_back(id);
        }
    }

    fn next_task(&mut self, machine: Address) -> Option<(TaskId, &mut Task)> {
        loop {
            let id = self.turns[usize::from(machine.0)].ready.pop_front()?;
            let Some(process) = self.task(id).map(|task| task.process) else { continue };
            match self.processes.get_mut(&process).and_then(|process| process.parked.as_mut()) {
                Some(parked) => parked.push(id),
                None => return Some((id, &mut self.tasks[id.slot])),
            }
        }
    }
}

impl Executor {
    pub fn add_machine(&self) {
        self.state.borrow_mut().turns.push(Turn::default());
    }

    pub fn start_process(
        &self,
        machine: Address,
        on_end: impl FnOnce(&World, Termination) + 'static,
    ) -> ProcessId {
        let mut state = self.state.borrow_mut();
        state.serials += 1;
        let id = ProcessId { number: state.serials, machine: machine.0 };
        state.processes.insert(id, Process { parked: None, on_end: Box::new(on_end) });
        id
    }

    pub fn is_alive(&self, process: ProcessId) -> bool {
        self.state.borrow().processes.contains_key(&process)
    }

    pub fn running(&self) -> ProcessId {
        self.running.get()
    }

    pub fn running_on(&self) -> Address {
        Address(self.running().machine)
    }

    pub(super) fn set_running(&self, process: ProcessId) {
        self.running.set(process);
    }

    pub fn spawn(&self, process: ProcessId, future: LocalBoxFuture<'static, ()>) {
        if !self.is_alive(process) {
            return;
        }
        let mut state = self.state.borrow_mut();
        state.serials += 1;
        let id = TaskId { slot: state.tasks.vacant_key(), serial: state.serials };
        let work = Some((future, Waker::from(Arc::new(TaskWaker(id, self.mailbox.clone())))));
        state.tasks.insert(Task { serial: id.serial, process, queued: false, work });
        state.enqueue(id);
    }

    /// Queues the tasks that other threads have woken, oldest task first. Says on which machine the
    /// first of them is.
    pub fn take_foreign_wakes(&self) -> Option<Address> {
        let (mut woken, mut state) =
            (mem::take(&mut *lock(&self.mailbox)), self.state.borrow_mut());
        woken.sort_by_key(|id| id.serial);
        woken.iter().for_each(|id| state.enqueue(*id));
        woken.iter().find_map(|id| Some(Address(state.task(*id)?.process.machine)))
    }

    /// Ends the turn once the running task yields. The next begins with that task.
    pub fn suspend_turn(&self) {
        self.is_suspended.set(true);
    }

    pub fn is_suspended(&self) -> bool {
        self.is_suspended.get()
    }

    pub fn take_suspended(&self) -> Option<Address> {
        self.is_suspended.take().then(|| self.running_on())
    }

    pub fn freeze(&self, process: ProcessId) {
        if let Some(process) = self.state.borrow_mut().processes.get_mut(&process) {
            process.parked.get_or_insert_default();
        }
    }

    pub fn thaw(&self, id: ProcessId) {
        let mut state = self.state.borrow_mut();
        let parked = state.processes.get_mut(&id).and_then(|process| process.parked.take());
        state.turns[usize::from(id.machine)].ready.extend(parked.unwrap_or_default());
    }

    /// Ends the running process once its task yields.
    pub fn exit(&self, cause: DownCause) {
        self.exit.set(Some(cause));
    }

    pub fn kill(&self, world: &World, id: ProcessId, termination: Termination) {
        let mut doomed = Vec::new();
        let Some(process) = self.state.borrow_mut().processes.remove(&id) else { return };
        self.state.borrow_mut().tasks.retain(|_, task| {
            doomed.extend(task.work.take_if(|_| task.process == id));
            task.process != id
        });
        // Destructors may wake, spawn or panic, so they run with nothing borrowed.
        let outer = self.running.replace(id);
        doomed.into_iter().for_each(|work| drop(panics::catch(|| drop(work))));
        self.running.set(outer);
        (process.on_end)(world, termination);
    }

    pub fn kill_all(&self, world: &World, on: impl Fn(Address) -> bool, cause: DownCause) {
        let processes: Vec<ProcessId> = self.state.borrow().processes.keys().copied().collect();
        for process in processes.into_iter().filter(|process| on(Address(process.machine))) {
            self.kill(world, process, Termination::Down(cause));
        }
    }

    /// Gives a machine a turn even if no task of its is ready.
    pub fn poke(&self, machine: Address) {
        self.state.borrow_mut().turns[usize::from(machine.0)].poked = true;
    }

    pub fn is_poked(&self, machine: Address) -> bool {
        self.state.borrow().turns[usize::from(machine.0)].poked
    }

    pub fn take_poke(&self, machine: Address) -> bool {
        mem::take(&mut self.state.borrow_mut().turns[usize::from(machine.0)].poked)
    }

    pub fn next_machine(&self) -> Option<Address> {
        let state = self.state.borrow();
        let next = state.turns.iter().position(|turn| turn.poked || !turn.ready.is_empty())?;
        Some(Address(next as u16))
    }

    /// Polls the machine's tasks until none is ready.
    pub fn run_turn(&self, world: &World, machine: Address) {
        loop {
            let mut state = self.state.borrow_mut();
            let Some((id, task)) = state.next_task(machine) else { return };
            task.queued = false;
            let (process, Some((mut future, waker))) = (task.process, task.work.take()) else {
                continue;
            };
            drop(state);

            self.running.set(process);
            let polled = panics::catch(|| future.as_mut().poll(&mut Context::from_waker(&waker)));
            let termination = match polled {
                Ok(Poll::Pending) => {
                    let mut state = self.state.borrow_mut();
                    state.tasks[id.slot].work = Some((future, waker));
                    if self.is_suspended() {
                        state.tasks[id.slot].queued = true;
                        return state.turns[usize::from(machine.0)].ready.push_front(id);
                    }
                    None
                }
                finished => {
                    self.state.borrow_mut().tasks.remove(id.slot);
                    finished.and(panics::catch(|| drop(future))).err().map(Termination::Panicked)
                }
            };
            let exit = self.exit.take().map(Termination::Down);
            if let Some(termination) = termination.or(exit) {
                self.kill(world, process, termination);
            }
            if !world.step(machine, Work::Poll) {
                return;
            }
        }
    }
}

//! A member's process: it boots, runs openraft, and takes whatever arrives.

mod clients;
mod connections;
mod dispatch;
mod election_timer;
mod hand_over;
mod leading;
mod plain;
mod reconfigure;
mod snapshot_guards;
mod view;

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::error::Error;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{Either, select};
use openraft::async_runtime::WatchReceiver;
use openraft::type_config::TypeConfigExt;
use openraft::type_config::alias::{InstantOf, VoteOf};
use openraft::{Instant, Raft, RaftMetrics};
use quorumlab_model::Name;
use quorumlab_model::event::{DownCause, Report};
use quorumlab_model::settings::Defect;
use tokio::sync::{Mutex, Notify, mpsc};
use tracing::info;

use self::election_timer::{ElectionTimer, StepDownCause};
use self::view::View;
use crate::boot::{Booted, boot};
use crate::joining::Joiner;
use crate::network::Network;
use crate::observed::{ObservedLog, ObservedMachine, Reporter, SharedMachine, StorageFaults};
use crate::peers::Peers;
use crate::presence::Presence;
use crate::roster::Roster;
use crate::send_buffers::SendBuffers;
use crate::wire::{Envelope, Message};
use crate::{Address, Boot, Disk, Environment, Identity, Input, MemberId, Rules, Service, Types};

/// All that a member's process is started with.
pub struct Launch<A: Service> {
    pub service: A,
    pub identity: Identity,
    pub boot: Boot,
    /// The other members, as its command line lists them. Only a joiner needs them.
    pub peers: Vec<Address>,
    pub rules: Arc<Rules>,
    pub disk: Disk,
    pub environment: Arc<dyn Environment<A::Types>>,
    pub inbox: mpsc::UnboundedReceiver<Input<A::Types>>,
}

/// The process's main task. It runs until its machine drops it.
pub async fn run_member<A: Service>(launch: Launch<A>) {
    let (environment, faults) = (launch.environment.clone(), StorageFaults::of(&launch.disk));
    if let Err(error) = Member::run(launch, faults.clone()).await {
        crash(&*environment, &faults, &*error);
    }
}

/// To stop is the right answer to a disk's error, and a bug after anything else.
fn crash<C: Types>(environment: &dyn Environment<C>, faults: &StorageFaults, error: &dyn Error) {
    if faults.has_failed() {
        info!(%error, "exits: its storage failed");
        return environment.exit(DownCause::StorageFailed);
    }
    environment.report(Report::Panicked(error.to_string()));
    environment.exit(DownCause::Crashed);
}

/// Does `work`, or gives it up once `interruption` completes.
async fn unless<T>(interruption: impl Future, work: impl Future<Output = T>) -> Option<T> {
    match select(pin!(work), pin!(interruption)).await {
        Either::Left((done, _)) => Some(done),
        Either::Right(_) => None,
    }
}

type RaftOf<A> = Raft<<A as Service>::Types, ObservedMachine<A>>;
type Failure = Box<dyn Error>;

struct Member<A: Service> {
    identity: Identity,
    rules: Arc<Rules>,
    disk: Disk,
    faults: StorageFaults,
    reporter: Reporter<A::Types>,
    peers: Arc<Peers<A::Types>>,
    log: ObservedLog<A::Types, A::Log>,
    machine: Arc<SharedMachine<A>>,
    raft: RefCell<RaftOf<A>>,
    started_at: InstantOf<A::Types>,
    roster: RefCell<Roster>,
    presence: RefCell<Presence>,
    send_buffers: RefCell<SendBuffers>,
    election_timer: RefCell<ElectionTimer>,
    view: RefCell<View>,
    view_changed: Notify,
    /// The bytes of the entries that it has proposed or forwarded since its last tick.
    proposed: Cell<u64>,
    /// Until when it drops proposals, because it is handing over.
    transfer_ends: Cell<Duration>,
    /// Membership changes go one at a time.
    reconfiguring: Mutex<()>,
    calls: Cell<u64>,
    /// How many snapshots are waiting for lost entries to be discarded.
    discarding: Cell<u32>,
    /// The latest candidate that it turned down though its term was higher.
    outbid_by: RefCell<Option<VoteOf<A::Types>>>,
}

impl<A: Service<Types = C>, C: Types> Member<A> {
    async fn run(launch: Launch<A>, faults: StorageFaults) -> Result<(), Failure> {
        let Launch { service, identity, boot: how, peers, rules, disk, environment, mut inbox } =
            launch;
        let mut held = VecDeque::new();
        match how {
            Boot::Join if rules.as_etcd => {
                let (rules, environment, inbox, held) =
                    (&*rules, &*environment, &mut inbox, &mut held);
                Joiner { identity, rules, environment, inbox, held }.inquire(peers).await;
            }
            Boot::Resume | Boot::Restore { .. } | Boot::TakeOver
                if !rules.restart_pause().is_zero() =>
            {
                C::sleep(rules.restart_pause()).await;
            }
            _ => {}
        }
        let reporter = Reporter::new(environment.clone(), &service.profile());
        let Some(booted) = boot(&service, &disk, identity, how, &reporter).await? else {
            await_contact(&*environment, inbox).await;
            return Ok(());
        };
        let Booted { log, machine, roster, term } = booted;
        let mut log = ObservedLog::new(reporter.clone(), faults.clone(), log, term);
        log.forgets_leader = rules.as_etcd.then_some(identity.id);
        let machine =
            SharedMachine::new(service, machine, reporter.clone(), faults.clone()).await?;
        let peers = Peers::new(identity, environment, rules.as_etcd.then(|| disk.clone()));
        let network =
            Network { peers: peers.clone(), machine: machine.clone(), rules: rules.clone() };
        let member = Rc::new(Self {
            raft: RefCell::new(start_raft(identity.id, network, log.share()).await?),
            started_at: C::now(),
            roster: RefCell::new(roster),
            presence: RefCell::new(Presence::new(rules.detect_dead)),
            send_buffers: RefCell::default(),
            election_timer: RefCell::new(ElectionTimer::new::<C>(rules.election_ticks())),
            view: RefCell::default(),
            view_changed: Notify::new(),
            proposed: Cell::default(),
            transfer_ends: Cell::default(),
            reconfiguring: Mutex::new(()),
            calls: Cell::default(),
            discarding: Cell::default(),
            outbid_by: RefCell::default(),
            identity,
            rules,
            disk,
            faults,
            reporter,
            peers,
            log,
            machine,
        });
        member.watch_raft().await;
        member.spawn(member.clone().keep_alive());
        if member.rules.as_etcd {
            member.spawn(member.clone().keep_ticking());
        }
        held.into_iter().for_each(|input| member.take(input));
        while let Some(input) = inbox.recv().await {
            member.take(input);
        }
        Ok(())
    }

    /// openraft has no call that makes a leader a follower in the same term. A new `Raft` on the
    /// same stores is exactly that.
    async fn step_down(self: &Rc<Self>, cause: StepDownCause) {
        drop(self.raft().shutdown().await);
        self.disk.sync().await;
        let (peers, machine, mut rules) =
            (self.peers.clone(), self.machine.clone(), self.rules.clone());
        // Restoring the leader would undo the step.
        Arc::make_mut(&mut rules).unguarded.take_if(|it| *it == Defect::LeaderRestore);
        match start_raft(self.id(), Network { peers, machine, rules }, self.log.share()).await {
            Ok(raft) => {
                self.raft.replace(raft);
                self.watch_raft().await;
                // Only now is it a follower, which can be an fsync later than the decision.
                info!(term = self.view.borrow().term(), "steps down: {cause}");
            }
            Err(error) => crash(self.environment(), &self.faults, &*error),
        }
    }

    /// Ends the process as a signal would: peers see its connections close.
    fn exit(&self, cause: DownCause) {
        self.others().into_iter().for_each(|peer| self.peers.send(peer, Message::Farewell));
        self.environment().exit(cause);
    }

    fn id(&self) -> MemberId {
        self.identity.id
    }

    fn environment(&self) -> &dyn Environment<C> {
        &*self.peers.environment
    }

    fn name_of(&self, id: MemberId) -> Name {
        self.environment().name_of(id)
    }

    fn raft(&self) -> RaftOf<A> {
        self.raft.borrow().clone()
    }

    fn uptime(&self) -> Duration {
        self.started_at.elapsed()
    }

    fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        self.environment().spawn(Box::pin(task));
    }

    fn metrics<T>(&self, read: impl FnOnce(&RaftMetrics<C>) -> T) -> T {
        read(&self.raft.borrow().metrics().borrow_watched())
    }

    /// `None` if this `Raft` stops first.
    async fn until(&self, holds: impl Fn(&RaftMetrics<C>) -> bool) -> Option<()> {
        let mut metrics = self.raft.borrow().metrics();
        while !holds(&metrics.borrow_and_update()) {
            metrics.changed().await.ok()?;
        }
        Some(())
    }
}

async fn start_raft<A: Service>(
    id: MemberId,
    network: Network<A>,
    log: ObservedLog<A::Types, A::Log>,
) -> Result<RaftOf<A>, Failure> {
    let config = Arc::new(network.rules.openraft_config()?);
    let machine = network.machine.lend().await;
    Ok(Raft::new(id, config, network, log, machine).await?)
}

/// A wiped member has forgotten its votes and its log, so it must be gone before it answers.
async fn await_contact<C: Types>(
    environment: &dyn Environment<C>,
    mut inbox: mpsc::UnboundedReceiver<Input<C>>,
) {
    while let Some(input) = inbox.recv().await {
        match input {
            Input::Message(Envelope { from, .. }) => {
                let peer = environment.name_of(from);
                info!(%peer, "exits: a peer knows it as a member, but its disk is empty");
                return environment.exit(DownCause::Wiped);
            }
            Input::Stop => return environment.exit(DownCause::Stopped),
            Input::Reset { .. } | Input::Refused(_) | Input::Client(..) => {}
        }
    }
}

//! Calls to other members, matched with their replies.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::{Arc, Mutex};

use openraft::AsyncRuntime;
use rand::RngExt;
use tokio::sync::oneshot;

use crate::trimming::Trimming;
use crate::wire::{Call, Envelope, Message, Reply};
use crate::{Address, Disk, Environment, Identity, MemberId, Types, lock};

pub(crate) struct Peers<C: Types> {
    identity: Identity,
    pub environment: Arc<dyn Environment<C>>,
    /// etcd sends from the loop that also waits for fsync, so this disk holds its messages back.
    gate: Option<Disk>,
    pub trimming: Arc<Trimming>,
    state: Mutex<State<C>>,
}

struct State<C: Types> {
    next_call: u64,
    awaited: BTreeMap<u64, (Address, oneshot::Sender<Reply<C>>)>,
    held: Vec<(MemberId, Message<C>)>,
    spoken_to: BTreeSet<MemberId>,
}

/// Forgets a call whose caller has stopped waiting.
struct Awaited<C: Types>(Arc<Peers<C>>, u64);

impl<C: Types> Drop for Awaited<C> {
    fn drop(&mut self) {
        lock(&self.0.state).awaited.remove(&self.1);
    }
}

impl<C: Types> Peers<C> {
    pub fn new(
        identity: Identity,
        environment: Arc<dyn Environment<C>>,
        gate: Option<Disk>,
    ) -> Arc<Self> {
        let state = State {
            // A late reply to this member's previous life must match no call of this one.
            next_call: C::AsyncRuntime::thread_rng().random_range(0..1 << 48),
            awaited: BTreeMap::new(),
            held: Vec::new(),
            spoken_to: BTreeSet::new(),
        };
        Arc::new(Self {
            identity,
            environment,
            gate,
            trimming: Arc::default(),
            state: Mutex::new(state),
        })
    }

    /// Sends at once, and yields `None` if the connection breaks before the reply.
    pub fn call(
        self: &Arc<Self>,
        to: MemberId,
        call: Call<C>,
    ) -> impl Future<Output = Option<Reply<C>>> + use<C> {
        let (sender, reply) = oneshot::channel();
        let number = {
            let mut state = lock(&self.state);
            let number = state.next_call;
            state.next_call += 1;
            state.awaited.insert(number, (Address::of(to), sender));
            number
        };
        self.send_in_turn(to, Message::Call(number, call));
        let awaited = Awaited(self.clone(), number);
        async move {
            let _awaited = awaited;
            reply.await.ok()
        }
    }

    pub fn reply(self: &Arc<Self>, to: MemberId, number: u64, reply: Reply<C>) {
        self.send_in_turn(to, Message::Reply(number, reply));
    }

    pub fn on_reply(&self, number: u64, reply: Reply<C>) {
        if let Some((_, caller)) = lock(&self.state).awaited.remove(&number) {
            drop(caller.send(reply));
        }
    }

    pub fn on_reset(&self, machine: Address) {
        lock(&self.state).awaited.retain(|_, (callee, _)| *callee != machine);
    }

    /// Whom a message went to since this was last asked.
    pub fn take_spoken_to(&self) -> BTreeSet<MemberId> {
        mem::take(&mut lock(&self.state).spoken_to)
    }

    /// Sends whatever the disk is doing, as etcd's transport does with its own messages.
    pub fn send(&self, to: MemberId, message: Message<C>) {
        let Identity { cluster, id: from } = self.identity;
        self.environment.send(Envelope { cluster, from, to, message });
    }

    fn send_in_turn(self: &Arc<Self>, to: MemberId, message: Message<C>) {
        let mut state = lock(&self.state);
        if state.held.is_empty() {
            let Some(fsync) = self.gate.as_ref().and_then(Disk::busy) else {
                state.spoken_to.insert(to);
                return self.send(to, message);
            };
            let peers = self.clone();
            self.environment.spawn(Box::pin(async move {
                fsync.await;
                let held = mem::take(&mut lock(&peers.state).held);
                held.into_iter().for_each(|(to, message)| peers.send(to, message));
            }));
        }
        state.held.push((to, message));
    }
}

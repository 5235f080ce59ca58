//! A process of the API layer: its tasks, its sockets, and the questions that it answers.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use quorumlab_model::event::{EventKind, MessageLabel};
use quorumlab_model::kubernetes::ApiReport;
use quorumlab_model::request::Answer;
use quorumlab_node::codec::{decode, encode};
use quorumlab_node::wire::Lane;
use quorumlab_node::{Address, ClientCall};
use serde::{Deserialize, Serialize};

use crate::net::{Delivery, Payload, Port, Retries, Socket};
use crate::runtime::ProcessId;
use crate::world::World;

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Question {
    /// The first on a connection. A balancer is to use the `wanted` server, or none.
    Connect {
        wanted: Option<Address>,
    },
    Ping,
    /// An API server's `/readyz`.
    Ready,
    Store(ClientCall),
    /// The sender holds the virtual address.
    Announce,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Reply {
    /// The machine at the far end of the connection, past any balancer.
    Connected(Address),
    Answer(Answer),
}

/// The first number is the connection's. Sockets are used again, and those numbers are not.
#[derive(Serialize, Deserialize)]
pub(super) enum Message {
    Question(u64, u64, Question),
    Reply(u64, u64, Reply),
    Close(u64),
}

/// The far end of a connection that was accepted.
#[derive(Clone, Copy)]
pub(super) struct Caller {
    pub socket: Socket,
    pub connection: u64,
    here: Socket,
}

impl Caller {
    pub fn hang_up(self) {
        send(self.here, self.socket, &Message::Close(self.connection));
    }
}

pub(super) struct Process {
    pub machine: Address,
    id: ProcessId,
    sockets: Rc<RefCell<BTreeSet<Socket>>>,
    /// Shared by all processes, since those of one machine take over each other's sockets.
    connections: Rc<Cell<u64>>,
}

impl Process {
    pub fn start(world: &World, machine: Address, connections: Rc<Cell<u64>>) -> Rc<Self> {
        let sockets = Rc::<RefCell<BTreeSet<Socket>>>::default();
        let open = sockets.clone();
        let id = world.executor.start_process(machine, move |world, termination| {
            open.take().into_iter().for_each(|socket| world.net.borrow_mut().close(socket));
            world.report_panic(machine, termination);
        });
        Rc::new(Self { machine, id, sockets, connections })
    }

    pub fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        World::with(|world| world.executor.spawn(self.id, Box::pin(task)));
    }

    pub fn report(&self, report: ApiReport) {
        World::with(|world| {
            world.emit(EventKind::Api { node: world.name_of(self.machine), report })
        });
    }

    pub fn number_connection(&self) -> u64 {
        self.connections.replace(self.connections.get() + 1)
    }

    pub fn open(&self, socket: Socket, listener: impl Fn(Socket, Delivery<'_>) + 'static) {
        self.sockets.borrow_mut().insert(socket);
        World::with(|world| world.net.borrow_mut().listen(socket, Retries::TCP, listener));
    }

    /// Drops whatever the socket has yet to deliver, and hears no more on it.
    pub fn silence(&self, socket: Socket) {
        self.open(socket, |_, _| {});
    }

    /// A process that has ended has lost its sockets, which may be another's by now.
    pub fn close(&self, socket: Socket) {
        let is_alive = World::if_current(|world| world.executor.is_alive(self.id)) == Some(true);
        if is_alive && self.sockets.borrow_mut().remove(&socket) {
            World::with(|world| world.net.borrow_mut().close(socket));
        }
    }

    /// Where the handler gives no reply, the connection is closed.
    pub fn serve(
        self: &Rc<Self>,
        port: Port,
        handler: impl AsyncFn(Caller, Question) -> Option<Reply> + 'static,
    ) {
        let (process, handler) = (self.clone(), Rc::new(handler));
        let here = Socket { machine: self.machine, port };
        self.open(here, move |socket, delivery| {
            if let Delivery::Bytes(bytes) = delivery
                && let Ok(Message::Question(connection, number, question)) = decode(bytes)
            {
                let (handler, caller) = (handler.clone(), Caller { socket, here, connection });
                process.spawn(async move {
                    match handler(caller, question).await {
                        Some(reply) => {
                            send(here, socket, &Message::Reply(connection, number, reply))
                        }
                        None => caller.hang_up(),
                    }
                });
            }
        });
    }
}

pub(super) fn send(from: Socket, to: Socket, message: &Message) {
    let label = match message {
        Message::Question(..) => MessageLabel::Request,
        Message::Reply(..) | Message::Close(_) => MessageLabel::Reply,
    };
    let payload = Payload { bytes: encode(message), padding: 0, lane: Lane::Control, label };
    World::with(|world| world.net.borrow_mut().send(world, from, to, payload));
}

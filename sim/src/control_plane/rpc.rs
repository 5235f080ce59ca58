//! Questions and answers between the control plane's processes.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use quorumlab_model::event::MessageLabel;
use quorumlab_model::request::Answer;
use quorumlab_node::ClientCall;
use quorumlab_node::codec::{decode, encode};
use quorumlab_node::wire::Lane;
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use crate::net::{Delivery, Payload, Retries, Socket};
use crate::runtime::{ProcessId, within};
use crate::world::World;

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Question {
    /// Opens a connection.
    Connect,
    /// An API server's `/readyz`.
    Ready,
    Store(ClientCall),
    /// The sender now holds the virtual address.
    Announce,
}

#[derive(Serialize, Deserialize)]
enum Message {
    Question(u64, Question),
    Answer(u64, Answer),
}

/// A process that listens on one socket.
pub(super) struct Rpc {
    pub socket: Socket,
    process: ProcessId,
    asked: Cell<u64>,
    awaited: RefCell<BTreeMap<u64, oneshot::Sender<Answer>>>,
}

impl Rpc {
    pub fn start(world: &World, socket: Socket) -> Rc<Self> {
        let process = world.executor.start_process(socket.machine, move |world, termination| {
            world.net.borrow_mut().close(socket);
            world.report_panic(socket.machine, termination);
        });
        Rc::new(Self { socket, process, asked: Cell::new(0), awaited: RefCell::default() })
    }

    /// Opens the socket. Nothing can be asked or answered before.
    pub fn serve(self: &Rc<Self>, handler: impl AsyncFn(Socket, Question) -> Answer + 'static) {
        let (rpc, handler) = (self.clone(), Rc::new(handler));
        let listener = move |from, delivery: Delivery<'_>| {
            // A broken connection shows as a question that times out.
            let Delivery::Bytes(bytes) = delivery else { return };
            match decode(bytes) {
                Ok(Message::Question(number, question)) => {
                    let (answering, handler) = (rpc.clone(), handler.clone());
                    rpc.spawn(async move {
                        let answer = handler(from, question).await;
                        answering.send(from, &Message::Answer(number, answer));
                    });
                }
                Ok(Message::Answer(number, answer)) => {
                    if let Some(asker) = rpc.awaited.borrow_mut().remove(&number) {
                        drop(asker.send(answer));
                    }
                }
                Err(_) => {}
            }
        };
        World::with(|world| world.net.borrow_mut().listen(self.socket, Retries::QUICK, listener));
    }

    pub fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        World::with(|world| world.executor.spawn(self.process, Box::pin(task)));
    }

    /// `None` if no answer comes in time.
    pub async fn ask(&self, to: Socket, question: Question, patience: Duration) -> Option<Answer> {
        let number = self.asked.replace(self.asked.get() + 1);
        let (sender, answer) = oneshot::channel();
        self.awaited.borrow_mut().insert(number, sender);
        self.send(to, &Message::Question(number, question));
        let answer = within(patience, answer).await;
        self.awaited.borrow_mut().remove(&number);
        answer?.ok()
    }

    fn send(&self, to: Socket, message: &Message) {
        let label = match message {
            Message::Question(..) => MessageLabel::Request,
            Message::Answer(..) => MessageLabel::Reply,
        };
        let payload = Payload { bytes: encode(message), padding: 0, lane: Lane::Control, label };
        World::with(|world| world.net.borrow_mut().send(world, self.socket, to, payload));
    }
}

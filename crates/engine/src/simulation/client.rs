//! Clients, each on the machine of the one member that it talks to.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use quorumlab_judge::EngineError;
use quorumlab_model::Name;
use quorumlab_model::change::Seat;
use quorumlab_model::event::{ClusterId, EventKind};
use quorumlab_model::request::{Answer, Request, RequestId};
use quorumlab_node::wire::Reconfiguration;
use quorumlab_node::{Address, ClientCall, Identity, Input, Response, Service, Types, Write};
use rand::Rng;
use tokio::sync::{mpsc, oneshot};

use super::Simulation;
use crate::control_plane::{AskMember, Worker};
use crate::defects;
use crate::runtime::within;
use crate::world::World;

pub(crate) const TIMED_OUT: &str = "etcdserver: request timed out";
pub(crate) const NOT_LISTENING: &str = "connection refused";
pub(crate) const BROKEN: &str = "connection reset";

type Asked = LocalBoxFuture<'static, Answer>;

/// A member's client port, which outlives its processes.
#[derive(Clone, Default)]
pub(crate) struct MemberPort<C: Types>(Rc<RefCell<Option<mpsc::UnboundedSender<Input<C>>>>>);

impl<C: Types> MemberPort<C> {
    pub fn open(&self, member: mpsc::UnboundedSender<Input<C>>) {
        self.0.replace(Some(member));
    }

    /// False if no member is running.
    pub fn push(&self, input: Input<C>) -> bool {
        self.0.borrow().as_ref().is_some_and(|member| member.send(input).is_ok())
    }

    /// The port as API servers use it.
    pub fn for_others(self, timeout: Duration) -> AskMember {
        Rc::new(move |call| {
            let port = self.clone();
            Box::pin(async move { port.ask(call, timeout).await.into_answer() })
        })
    }

    pub async fn ask(&self, call: ClientCall, timeout: Duration) -> Response {
        let (reply, response) = oneshot::channel();
        if !self.push(Input::Client(call, reply)) {
            return Response::Answer(Answer::Refused(NOT_LISTENING.into()));
        }
        match within(timeout, response).await {
            Some(Ok(response)) => response,
            Some(Err(_)) => Response::Answer(Answer::Unknown(BROKEN.into())),
            None => Response::Answer(Answer::Unknown(TIMED_OUT.into())),
        }
    }
}

/// Makes sure that a request is answered, even if its client's machine loses power.
struct Outstanding {
    id: RequestId,
    answer: Option<Answer>,
}

impl Outstanding {
    fn new(world: &World, id: RequestId) -> Self {
        world.watchdog.request_began();
        Self { id, answer: None }
    }

    fn answer(mut self, answer: Answer) {
        self.answer = Some(answer);
    }
}

impl Drop for Outstanding {
    fn drop(&mut self) {
        let answer = self.answer.take().unwrap_or_else(|| Answer::Unknown(BROKEN.into()));
        World::if_current(|world| {
            world.watchdog.request_ended();
            world.emit(EventKind::Answered { id: self.id, answer });
        });
    }
}

impl<A: Service> Simulation<A> {
    pub(super) fn send_request(
        &mut self,
        id: RequestId,
        via: Address,
        request: &Request,
    ) -> Result<(), EngineError> {
        let outstanding = Outstanding::new(&self.world, id);
        let config = self.computer(via).config.as_ref();
        let cluster = config.map(|config| config.identity.cluster).unwrap_or_default();
        let call = self.call_for(id, via, cluster, request)?;
        if !self.hosts.has_power(via) {
            outstanding.answer(Answer::Refused(NOT_LISTENING.into()));
            return Ok(());
        }
        let answer: Asked = match (request, call) {
            (Request::ApiPut { key, client, .. }, Some(call)) => {
                let (worker, client) = (self.worker(via)?, *client);
                let control_plane = self.control_plane.iter().filter(|_| client.is_kubelet());
                control_plane.for_each(|it| it.register(via, client, key));
                Box::pin(async move { worker.write(client, call).await })
            }
            (Request::ApiConnect { client, server }, _) => {
                let (worker, client, server) = (self.worker(via)?, *client, self.address(server)?);
                Box::pin(async move { worker.connect_to(client, server).await })
            }
            (Request::Backup { name }, Some(call)) => {
                self.take_backup(via, call, name.clone(), cluster)
            }
            (_, Some(call)) => Box::pin(self.ask_member(via, call).map(Response::into_answer)),
            (_, None) => return Err(EngineError::Failed("no member takes this request".into())),
        };
        let clients = self.computer(via).clients;
        self.world.executor.spawn(clients, Box::pin(answer.map(|it| outstanding.answer(it))));
        Ok(())
    }

    fn ask_member(
        &mut self,
        via: Address,
        call: ClientCall,
    ) -> impl Future<Output = Response> + use<A> {
        defects::ask(self.computer(via).port.clone(), call, &self.settings)
    }

    fn worker(&self, via: Address) -> Result<Rc<Worker>, EngineError> {
        let worker = self.control_plane.as_ref().and_then(|plane| plane.worker(via));
        worker.ok_or_else(|| EngineError::Failed("no workers run there".into()))
    }

    fn take_backup(&mut self, via: Address, call: ClientCall, name: Name, of: ClusterId) -> Asked {
        let backups = self.backups.clone();
        Box::pin(self.ask_member(via, call).map(move |response| {
            if let Response::Backup(taken) = &response {
                backups.borrow_mut().insert(name, (of, taken.clone()));
            }
            response.into_answer()
        }))
    }

    /// `None` for a request that never comes to a member.
    fn call_for(
        &mut self,
        id: RequestId,
        via: Address,
        cluster: ClusterId,
        request: &Request,
    ) -> Result<Option<ClientCall>, EngineError> {
        let write = |key: &str, value: &str| {
            let entropy = self.world.draw(via, Rng::next_u64);
            if let Some(writes) = &self.world.recorded_writes {
                writes.borrow_mut().insert(entropy, id);
            }
            Write::new(key, value, entropy)
        };
        Ok(Some(match request {
            Request::ApiConnect { .. } => return Ok(None),
            Request::Put { key, value } | Request::ApiPut { key, value, .. } => {
                ClientCall::Write(write(key, value))
            }
            Request::CompareAndSwap { key, expected, value } => {
                let mut write = write(key, value);
                write.only_if = Some(expected.clone());
                ClientCall::Write(write)
            }
            Request::Get { key, stale } => ClientCall::Read { key: key.clone(), stale: *stale },
            Request::AddMember { node, seat } => {
                let member = self.id_to_add(self.address(node)?, cluster);
                self.joining.insert(id, Identity { cluster, id: member });
                ClientCall::Reconfigure(match seat {
                    Seat::Voter => Reconfiguration::AddVoter(member),
                    Seat::Learner => Reconfiguration::AddLearner(member),
                })
            }
            Request::Promote { node } => {
                ClientCall::Reconfigure(Reconfiguration::Promote(self.address(node)?))
            }
            Request::RemoveMember { node } => {
                self.retire_id(self.address(node)?);
                ClientCall::Reconfigure(Reconfiguration::Remove(self.address(node)?))
            }
            Request::ChangeMembership { voters, retain } => {
                let voters =
                    voters.iter().map(|it| self.address(it)).collect::<Result<Vec<_>, _>>()?;
                let left_out = self.addresses.values().filter(|it| !retain && !voters.contains(it));
                left_out.copied().collect::<Vec<_>>().into_iter().for_each(|it| self.retire_id(it));
                ClientCall::ChangeMembership { voters, retain: *retain }
            }
            Request::Trigger { trigger, node } => {
                ClientCall::Trigger(*trigger, self.address(node)?)
            }
            Request::Transfer { to } => ClientCall::HandOver(self.address(to)?),
            Request::Backup { .. } => ClientCall::Backup,
        }))
    }
}

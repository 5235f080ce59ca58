//! A site's workers, as client-go's clients of the API.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use quorumlab_model::kubernetes::{ApiClient, ApiReport, WRITE_TIMEOUT};
use quorumlab_model::request::Answer;
use quorumlab_node::{Address, ClientCall};

use super::connection::{Connection, KeepAlive};
use super::process::{Process, Question, Reply};
use super::proxy::Balancing;
use crate::net::{Port, Socket};
use crate::runtime::within;
use crate::simulation::{BROKEN, NOT_LISTENING};
use crate::world::World;

const HEALTH_CHECK: KeepAlive =
    KeepAlive { idle: Duration::from_secs(30), timeout: Duration::from_secs(15) };
const TIMED_OUT: &str = "context deadline exceeded";

pub(super) enum Way {
    LocalProxy(Rc<Balancing>),
    FrontEnd(Socket),
    /// It leads to whoever announced it last.
    VirtualAddress(Cell<Option<Address>>),
}

pub(crate) struct Worker {
    process: Rc<Process>,
    way: Way,
    kept: RefCell<BTreeMap<ApiClient, Rc<Connection>>>,
}

impl Worker {
    pub(super) fn start(process: Rc<Process>, way: Way) -> Rc<Self> {
        let worker = Rc::new(Self { process, way, kept: RefCell::default() });
        let listening = worker.clone();
        worker.process.serve(Port::Worker, async move |caller, _| {
            listening.hear_of_holder(caller.socket.machine);
            Some(Reply::Answer(Answer::Done))
        });
        worker
    }

    fn hear_of_holder(&self, holder: Address) {
        if let Way::VirtualAddress(known) = &self.way
            && known.replace(Some(holder)) != Some(holder)
        {
            self.kept.borrow().values().for_each(Connection::close_at_next_sending);
        }
    }

    pub async fn write(&self, client: ApiClient, call: ClientCall) -> Answer {
        let writing = async {
            let kept = self.kept.borrow().get(&client).filter(|it| !it.is_closed()).cloned();
            let connection = match kept {
                Some(kept) => kept,
                None => self.connect(client, None).await?,
            };
            match connection.ask(Question::Store(call)).await {
                Some(Reply::Answer(answer)) => Ok(answer),
                Some(Reply::Connected(_)) | None => Err(Answer::Unknown(BROKEN.into())),
            }
        };
        let answer = within(WRITE_TIMEOUT, writing).await;
        answer.map_or(Answer::Unknown(TIMED_OUT.into()), |it| it.unwrap_or_else(|error| error))
    }

    pub async fn connect_to(&self, client: ApiClient, server: Address) -> Answer {
        if matches!(&self.way, Way::VirtualAddress(holder) if holder.get().is_none()) {
            return Answer::Unknown("nobody holds the virtual address yet".into());
        }
        match within(WRITE_TIMEOUT, self.connect(client, Some(server))).await {
            Some(connected) => connected.map_or_else(|refusal| refusal, |_| Answer::Done),
            None => Answer::Refused(TIMED_OUT.into()),
        }
    }

    async fn connect(
        &self,
        client: ApiClient,
        wanted: Option<Address>,
    ) -> Result<Rc<Connection>, Answer> {
        let refused = || Answer::Refused(NOT_LISTENING.into());
        let dial = async |there| {
            let connection = Connection::new(&self.process, there);
            match connection.connect(wanted, WRITE_TIMEOUT).await.ok_or_else(refused)? {
                Reply::Connected(_) => Ok(connection),
                Reply::Answer(refusal) => Err(refusal),
            }
        };
        let connection = match &self.way {
            Way::LocalProxy(proxy) => proxy.open(wanted).await?,
            Way::FrontEnd(balancer) => dial(*balancer).await?,
            Way::VirtualAddress(holder) => {
                let holder = holder.get().filter(|it| wanted.is_none_or(|wanted| wanted == *it));
                dial(Socket { machine: holder.ok_or_else(refused)?, port: Port::Api }).await?
            }
        };
        let server = connection.server.get().ok_or_else(refused)?;
        let server = World::with(|world| world.name_of(server));
        self.process.report(ApiReport::Connected { client, server });
        if client != ApiClient::Fresh {
            connection.keep_alive(HEALTH_CHECK);
            self.kept.borrow_mut().insert(client, connection.clone());
        }
        Ok(connection)
    }
}

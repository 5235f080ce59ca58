//! The baseline: our own members on one paused tokio runtime, with no turmoil and no checks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use openraft::EmptyNode;
use openraft::impls::leader_id_std::LeaderId;
use quorumlab_model::event::{ClusterId, DownCause, LogId, Report};
use quorumlab_model::request::Answer;
use quorumlab_model::{Name, Settings};
use quorumlab_node::codec::{decode, encode};
use quorumlab_node::store::{Command, KeyValue};
use quorumlab_node::wire::Envelope;
use quorumlab_node::{
    Address, Boot, ClientCall, Disk, DiskWrite, Drive, Environment, Files, Identity, Input, Launch,
    MemberId, Response, Rules, Synced, Write, lock, run_member,
};
use tokio::sync::{mpsc, oneshot};
use tokio::task::{LocalSet, spawn_local};
use tokio::time::{Instant, sleep, sleep_until};

openraft::declare_raft_types!(
    OnTokio: D = Command, R = bool, Node = EmptyNode, LeaderId = LeaderId<u64, u64>
);

/// The least that tokio's timer can wait.
const LATENCY: Duration = Duration::from_millis(1);

struct Wires(BTreeMap<MemberId, mpsc::UnboundedSender<(Instant, Vec<u8>)>>);

impl Environment<OnTokio> for Wires {
    fn send(&self, envelope: Envelope<OnTokio>) {
        drop(self.0[&envelope.to].send((Instant::now() + LATENCY, encode(&envelope))));
    }

    fn unanswered_for(&self, _: Address) -> Option<Duration> {
        None
    }

    fn redial(&self, _: Address) {}

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        spawn_local(task);
    }

    fn name_of(&self, id: MemberId) -> Name {
        id.to_string().into()
    }

    fn report(&self, _: Report) {}

    fn is_recorded(&self) -> bool {
        false
    }

    fn proposed(&self, _: u64, _: LogId) {}

    fn took_over(&self, _: u64) {}

    fn exit(&self, cause: DownCause) {
        panic!("a member went down with no fault: {cause:?}");
    }
}

struct Memory {
    files: Mutex<Files>,
    fsync: Duration,
}

impl Drive for Memory {
    fn write(&self, write: DiskWrite) {
        write.apply_to(&mut lock(&self.files));
    }

    fn read(&self, file: &str) -> Vec<Vec<u8>> {
        lock(&self.files).get(file).cloned().unwrap_or_default()
    }

    fn sync(&self) -> Synced {
        Box::pin(sleep(self.fsync))
    }

    fn busy(&self) -> Option<Synced> {
        None
    }
}

fn start_members(voters: u64) -> Vec<mpsc::UnboundedSender<Input<OnTokio>>> {
    let settings = Settings::default();
    let ids: BTreeSet<MemberId> = (1..=voters).collect();
    let (wires, ends): (BTreeMap<_, _>, Vec<_>) = (ids.iter())
        .map(|&id| {
            let (wire, end) = mpsc::unbounded_channel();
            ((id, wire), end)
        })
        .unzip();
    let environment = Arc::new(Wires(wires));
    let start = |(&id, mut end): (&MemberId, mpsc::UnboundedReceiver<(Instant, Vec<u8>)>)| {
        let (member, inbox) = mpsc::unbounded_channel();
        let arrivals = member.clone();
        spawn_local(async move {
            while let Some((at, bytes)) = end.recv().await {
                sleep_until(at).await;
                drop(arrivals.send(Input::Message(decode(&bytes).unwrap())));
            }
        });
        spawn_local(run_member(Launch {
            service: KeyValue::default(),
            identity: Identity { cluster: ClusterId(0), id },
            boot: Boot::Found { voters: ids.clone(), learners: BTreeSet::new() },
            peers: Vec::new(),
            rules: Arc::new(Rules::new(&settings)),
            disk: Disk::on(Arc::new(Memory { files: Mutex::default(), fsync: settings.fsync })),
            environment: environment.clone(),
            inbox,
        }));
        member
    };
    ids.iter().zip(ends).map(start).collect()
}

/// Sends writes round the voters, and panics unless every one commits.
pub fn run(voters: u64, writes_per_second: u32, simulated: Duration) {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    LocalSet::new().block_on(&runtime.unwrap(), async {
        let (members, start) = (start_members(voters), Instant::now());
        let writes = writes_per_second * simulated.as_secs() as u32;
        for (number, member) in (0..writes).zip(members.iter().cycle()) {
            sleep_until(start + Duration::from_secs(number.into()) / writes_per_second).await;
            let write = Write::new(format!("load/{}", number % 16), number.to_string(), 0);
            let (client, response) = oneshot::channel();
            drop(member.send(Input::Client(ClientCall::Write(write), client)));
            assert!(matches!(response.await, Ok(Response::Answer(Answer::Written { .. }))));
        }
        sleep_until(start + simulated).await;
    });
}

//! Bugs planted by `set defect`, to prove the checkers. Each is a wrapper around honest code, and
//! with no defect set every wrapper passes all calls through.

mod client;
mod log;
mod machine;
mod network;

use std::io;

use openraft::type_config::alias::{DOf, NodeOf, ROf};
use quorumlab_model::Settings;
use quorumlab_model::settings::Defect;
use quorumlab_node::{Profile, Rules, Service, Start, Write};

pub(crate) use self::client::ask;
use self::log::FlawedLog;
use self::machine::FlawedMachine;
pub(crate) use self::network::Tampering;

/// openraft's own bugs need no wrapper: it is enough that the member does not guard against them.
pub(crate) fn rules(settings: &Settings) -> Rules {
    let mut rules = Rules::new(settings);
    rules.unguarded = settings.defect;
    rules
}

#[derive(Clone)]
pub(crate) struct Flawed<A> {
    pub honest: A,
    pub defect: Option<Defect>,
}

impl<A: Service> Service for Flawed<A> {
    type Types = A::Types;
    type Log = FlawedLog<A::Types, A::Log>;
    type Machine = FlawedMachine<A::Machine>;

    fn profile(&self) -> Profile<A::Types> {
        self.honest.profile()
    }

    async fn open(&self, start: &Start) -> io::Result<(Self::Log, Self::Machine)> {
        let (log, machine) = self.honest.open(start).await?;
        let machine = FlawedMachine { honest: machine, defect: self.defect };
        Ok((FlawedLog::open(log, self.defect, start).await?, machine))
    }

    fn node(&self, id: u64) -> NodeOf<A::Types> {
        self.honest.node(id)
    }

    fn command(&self, write: &Write) -> DOf<A::Types> {
        self.honest.command(write)
    }

    fn changed(&self, response: &ROf<A::Types>) -> bool {
        self.honest.changed(response)
    }

    async fn read(&self, machine: &Self::Machine, key: &str) -> Result<Option<String>, String> {
        self.honest.read(&machine.honest, key).await
    }

    async fn check(&self, machine: &Self::Machine) -> Result<(), String> {
        self.honest.check(&machine.honest).await
    }

    async fn fingerprint(&self, machine: &Self::Machine) -> Result<Option<u64>, String> {
        self.honest.fingerprint(&machine.honest).await
    }

    fn size(&self, machine: &Self::Machine) -> u64 {
        self.honest.size(&machine.honest)
    }
}

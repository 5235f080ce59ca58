use std::io;

use quorumlab_sim::{Adapter, Member, Write};

use crate::{Bug, Command, LogStore, Operation, StateMachine, Types};

pub struct Registry(pub Option<Bug>);

impl Adapter for Registry {
    type Types = Types;
    type Log = LogStore;
    type Machine = StateMachine;
    const REGISTERS: bool = true;

    fn config(&self) -> openraft::Config {
        crate::config()
    }

    async fn open(&self, member: &Member) -> io::Result<(LogStore, StateMachine)> {
        crate::open(member.folder(), self.0).await
    }

    fn command(&self, write: &Write) -> Command {
        let [taken, freed, ..] = write.entropy.to_le_bytes().map(|it| format!("lock/{}", it % 4));
        let put = |key: &str| Operation::Put { key: key.into(), value: write.value.clone() };
        let operations = vec![put(&write.key), put(&taken), Operation::Delete { key: freed }];
        Command { only_if: None, operations }
    }

    async fn state(&self, machine: &StateMachine) -> io::Result<impl serde::Serialize> {
        machine.list()
    }

    async fn read(&self, machine: &StateMachine, key: &str) -> io::Result<Option<String>> {
        machine.get(key)
    }
}

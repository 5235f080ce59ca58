//! Looks acknowledged writes up in each member's own store. Nothing here compacts it, so etcd
//! still has every revision.

use std::sync::Arc;
use std::time::Duration;

use quorumlab_judge::engine::{Found, ReadBack, StoredWrite};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::client::Client;
use super::fleet::Fleet;
use super::process::Launch;
use super::tell;
use crate::protocol::Notice;

/// etcd's limit on the operations in one transaction.
const BATCH: usize = 128;
/// A member that is frozen, or has restarted without a quorum, never answers.
const PATIENCE: Duration = Duration::from_secs(2);

impl Fleet {
    pub fn note_revision(&mut self, launch: Launch, revision: u64) {
        let computer = &mut self.computers[launch.host.0];
        if computer.member.as_ref().is_some_and(|member| member.launch == launch) {
            computer.revision = computer.revision.max(Some(revision));
        }
    }

    pub fn read_back(&self, writes: Vec<StoredWrite>) {
        let (writes, mut asking) = (Arc::new(writes), JoinSet::new());
        for computer in &self.computers {
            let (member, writes) = (computer.name.clone(), writes.clone());
            let last_seen = computer.revision.map(Found::LastSeenAt);
            let running =
                computer.member.as_ref().filter(|it| it.recovered && *it.sampled.borrow());
            let client = running.map(|member| member.client.clone());
            asking.spawn(async move {
                let returned = async { look_up(&client?, &writes).await }.await;
                Some(ReadBack { member, found: returned.map(Found::Each).or(last_seen)? })
            });
        }
        tokio::spawn(async move {
            tell(&Notice::ReadBack(asking.join_all().await.into_iter().flatten().collect()));
        });
    }
}

async fn look_up(client: &Client, writes: &[StoredWrite]) -> Option<Vec<bool>> {
    let revision = timeout(PATIENCE, client.status()).await.ok()??.revision;
    let is_past = |write: &&StoredWrite| write.position <= revision;
    let mut found = Vec::new();
    for batch in writes.iter().filter(is_past).collect::<Vec<_>>().chunks(BATCH) {
        found.extend(timeout(PATIENCE, client.holds(batch)).await.ok()??);
    }
    let mut found = found.into_iter();
    Some(writes.iter().map(|write| is_past(&write) && found.next() == Some(true)).collect())
}

//! A client on a member's machine, speaking to etcd's JSON gateway.

use std::io;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use quorumlab_judge::engine::StoredWrite;
use quorumlab_model::event::ClusterId;
use quorumlab_model::request::Answer;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::process::Command;

use super::network::{CLIENT_ADDRESS, MachineId, Network};

pub const NOT_LISTENING: &str = "connection refused";

/// gRPC's codes for an invalid argument, not found, exhausted and a failed precondition.
const REFUSING_CODES: [u64; 4] = [3, 5, 8, 9];
/// Refusals that share their code with errors that leave the outcome open.
const REFUSING_WORDS: [&str; 4] = [
    "unhealthy cluster",
    "not supported for learner",
    "re-configuration failed",
    "proposal dropped",
];

/// A request, with members known by their ids.
#[derive(Clone)]
pub enum Call {
    Put { key: String, value: String },
    CompareAndSwap { key: String, expected: Option<String>, value: String },
    Get { key: String, stale: bool },
    Add { host: MachineId, learner: bool },
    Promote(u64),
    Remove(u64),
    Transfer(u64),
    Backup { etcdctl: PathBuf, file: PathBuf },
}

pub struct Status {
    pub term: u64,
    pub committed: u64,
    pub applied: u64,
    pub revision: u64,
}

#[derive(Clone)]
pub struct Client {
    pub network: Network,
    pub cluster: ClusterId,
}

impl Client {
    pub async fn status(&self) -> Option<Status> {
        let reply = self.post("maintenance/status", json!({})).await.ok()?;
        Some(Status {
            term: number(&reply["raftTerm"]),
            committed: number(&reply["raftIndex"]),
            applied: number(&reply["raftAppliedIndex"]),
            revision: number(&reply["header"]["revision"]),
        })
    }

    pub async fn call(&self, call: Call) -> Answer {
        let cluster = self.cluster;
        let written = |reply: Value, changed| {
            let position = number(&reply["header"]["revision"]);
            Answer::Written { cluster, position, changed }
        };
        let done = async |path, body| self.post(path, body).await.map(|_| Answer::Done);
        let answer = match call {
            Call::Put { key, value } => {
                self.post("kv/put", put(&key, &value)).await.map(|reply| written(reply, true))
            }
            Call::CompareAndSwap { key, expected, value } => {
                let holds = match expected {
                    Some(old) => {
                        json!({ "key": bytes(&key), "target": "VALUE", "value": bytes(&old) })
                    }
                    None => json!({ "key": bytes(&key), "target": "VERSION", "version": "0" }),
                };
                let swap = json!({ "compare": [holds], "success": [{ "request_put": put(&key, &value) }] });
                self.post("kv/txn", swap).await.map(|reply| {
                    let changed = reply["succeeded"] == true;
                    written(reply, changed)
                })
            }
            Call::Get { key, stale } => {
                self.get(&key, stale).await.map(|value| Answer::Read { cluster, value })
            }
            Call::Add { host, learner } => {
                let member = json!({ "peerURLs": [host.peer_url()], "isLearner": learner });
                done("cluster/member/add", member).await
            }
            Call::Promote(id) => {
                done("cluster/member/promote", json!({ "ID": id.to_string() })).await
            }
            Call::Remove(id) => {
                done("cluster/member/remove", json!({ "ID": id.to_string() })).await
            }
            Call::Transfer(id) => {
                done("maintenance/transfer-leadership", json!({ "targetID": id.to_string() })).await
            }
            Call::Backup { etcdctl, file } => {
                let saved = self.back_up(etcdctl, file).await;
                saved.map(|()| Answer::Done).map_err(|error| Answer::Refused(error.to_string()))
            }
        };
        answer.unwrap_or_else(|failure| failure)
    }

    async fn get(&self, key: &str, stale: bool) -> Result<Option<String>, Answer> {
        let reply = loop {
            match self.post("kv/range", json!({ "key": bytes(key), "serializable": stale })).await {
                // etcd's own clients try such a read again, unseen.
                Err(Answer::Unknown(error)) if error.contains("leader changed") => {}
                reply => break reply?,
            }
        };
        Ok(reply["kvs"].get(0).map(|pair| {
            let value = BASE64_STANDARD.decode(pair["value"].as_str().unwrap_or_default());
            String::from_utf8_lossy(&value.unwrap_or_default()).into_owned()
        }))
    }

    /// Whether its own store has each of these at its revision, which must not lie in its future.
    pub async fn holds(&self, writes: &[&StoredWrite]) -> Option<Vec<bool>> {
        let range = |StoredWrite { position, key, .. }: &&StoredWrite| {
            let revision = position.to_string();
            json!({ "request_range": { "key": bytes(key), "revision": revision, "serializable": true } })
        };
        let ranges: Vec<_> = writes.iter().map(range).collect();
        let reply = self.post("kv/txn", json!({ "success": ranges })).await.ok()?;
        let found = writes.iter().enumerate().map(|(place, write)| {
            let pair = &reply["responses"][place]["response_range"]["kvs"][0];
            number(&pair["mod_revision"]) == write.position
                && pair["value"].as_str().unwrap_or_default() == bytes(&write.value)
        });
        Some(found.collect())
    }

    async fn back_up(&self, etcdctl: PathBuf, file: PathBuf) -> io::Result<()> {
        self.network.enter()?;
        let endpoint = format!("--endpoints={CLIENT_ADDRESS}");
        super::run(Command::new(etcdctl).args([&endpoint, "snapshot", "save"]).arg(file)).await?;
        Ok(())
    }

    /// With a connection each, no request waits behind another. Under HTTP/1.0 the body is simply
    /// the rest of the stream, and the gateway repeats any error there.
    async fn post(&self, path: &str, body: Value) -> Result<Value, Answer> {
        self.network.enter().map_err(|error| Answer::Refused(error.to_string()))?;
        let connected = TcpStream::connect(CLIENT_ADDRESS).await;
        let mut stream = connected.map_err(|_| Answer::Refused(NOT_LISTENING.into()))?;
        let body = body.to_string();
        let head = format!("POST /v3/{path} HTTP/1.0\r\nHost: localhost\r\nContent-Length:");
        let mut response = String::new();
        if stream.write_all(format!("{head} {}\r\n\r\n{body}", body.len()).as_bytes()).await.is_ok()
        {
            _ = stream.read_to_string(&mut response).await;
        }
        read_response(&response)
    }
}

fn read_response(response: &str) -> Result<Value, Answer> {
    let body = response.split_once("\r\n\r\n").and_then(|(_, body)| body.parse::<Value>().ok());
    let body = body.ok_or_else(|| Answer::Unknown("connection reset".into()))?;
    let Some(code) = body["code"].as_u64() else { return Ok(body) };
    let error = body["message"].as_str().unwrap_or_default().to_owned();
    let refused =
        REFUSING_CODES.contains(&code) || REFUSING_WORDS.iter().any(|words| error.contains(words));
    Err(if refused { Answer::Refused(error) } else { Answer::Unknown(error) })
}

fn put(key: &str, value: &str) -> Value {
    json!({ "key": bytes(key), "value": bytes(value) })
}

fn bytes(text: &str) -> String {
    BASE64_STANDARD.encode(text)
}

/// The gateway writes 64-bit numbers as text, and leaves out zeros.
fn number(field: &Value) -> u64 {
    field.as_str().and_then(|text| text.parse().ok()).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_errors_that_rule_out_an_effect_are_refusals() {
        let refused = |code: u8, message: &str| {
            let body = json!({ "code": code, "message": message });
            matches!(read_response(&format!("HTTP/1.0 503\r\n\r\n{body}")), Err(Answer::Refused(_)))
        };
        assert!(refused(9, "etcdserver: too many learner members in cluster"));
        assert!(refused(14, "etcdserver: unhealthy cluster"));
        assert!(!refused(14, "etcdserver: request timed out"));
        assert!(matches!(read_response("HTTP/1.0 200\r\n\r\n{\"head"), Err(Answer::Unknown(_))));
    }
}

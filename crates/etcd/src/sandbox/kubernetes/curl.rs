//! One request to the API, on a connection of its own.

use quorumlab_model::kubernetes::WRITE_TIMEOUT;
use quorumlab_model::request::Answer;
use serde_json::Value;
use tokio::process::Command;

use super::super::network::{MachineId, Network};
use super::{Layer, TOKEN};

/// Each API server puts its machine's number in this header, the only one that a flag can set.
const SIGNATURE: &str = "strict-transport-security: max-age=";

pub struct Response {
    pub server: Option<MachineId>,
    status: u16,
    body: String,
}

impl Response {
    /// `Done` and not `Written`, since etcd holds the write under a key and in a form of its own.
    pub fn answer(&self) -> Answer {
        if (200..300).contains(&self.status) {
            return Answer::Done;
        }
        let body = self.body.parse::<Value>().unwrap_or_default();
        let message = body["message"].as_str().unwrap_or(self.body.trim());
        Answer::Unknown(format!("{} {message}", self.status).trim().into())
    }
}

/// With an object it is a server-side apply, which creates or changes it; without one it is a read.
pub async fn request(
    layer: &Layer,
    network: &Network,
    url: &str,
    object: Option<Value>,
) -> Result<Response, Answer> {
    let mut curl = Command::new(&layer.brief.programs.curl);
    curl.args(["--disable", "--silent", "--show-error", "--insecure", "--include", "--max-time"]);
    curl.args([&WRITE_TIMEOUT.as_secs().to_string(), "--oauth2-bearer", TOKEN]);
    match object {
        Some(object) => curl
            .args(["--request", "PATCH", "--header", "Content-Type: application/apply-patch+yaml"])
            .args([
                "--data",
                &object.to_string(),
                &format!("{url}?fieldManager=quorumlab&force=true"),
            ]),
        None => curl.arg(url),
    };
    let failure = |error: std::io::Error| {
        let error = error.to_string();
        Answer::Unknown(error.split_once(") ").map_or(&*error, |(_, cause)| cause).into())
    };
    network.enter().map_err(failure)?;
    let output = super::super::run(&mut curl).await.map_err(failure)?;
    Ok(read(&String::from_utf8_lossy(&output)))
}

fn read(response: &str) -> Response {
    let (head, body) = response.split_once("\r\n\r\n").unwrap_or((response, ""));
    let head = head.to_lowercase();
    let server = head.lines().find_map(|line| line.strip_prefix(SIGNATURE)?.trim().parse().ok());
    let status = head.split(' ').nth(1).and_then(|status| status.parse().ok()).unwrap_or(0);
    Response { server: server.map(MachineId), status, body: body.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_success_is_done_and_any_answer_names_its_server() {
        let head =
            |status| format!("HTTP/2 {status} \r\nStrict-Transport-Security: max-age=2\r\n\r\n");
        assert_eq!(read(&head(201)).answer(), Answer::Done);
        let failed = read(&(head(500) + r#"{"message":"etcdserver: no leader"}"#));
        assert_eq!(failed.answer(), Answer::Unknown("500 etcdserver: no leader".into()));
        assert_eq!(failed.server, Some(MachineId(2)));
        assert_ne!(read("").answer(), Answer::Done);
    }
}

//! The playground's server. It has one page and one call, and answers only that page, on loopback.

use std::io::{self, Read};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use oxhttp::ListeningServer;
use oxhttp::model::header::{CACHE_CONTROL, CONTENT_TYPE, HOST, ORIGIN};
use oxhttp::model::header::{X_CONTENT_TYPE_OPTIONS, X_FRAME_OPTIONS};
use oxhttp::model::{Body, Method, Request, Response, StatusCode};
use quorumlab_judge::Lab;

use crate::Playground;

const REQUEST_BYTES: usize = 1 << 20;
const CONNECTIONS: usize = 64;
const IDLE: Duration = Duration::from_secs(60);

pub struct Server {
    address: SocketAddr,
    listening: ListeningServer,
}

impl Server {
    /// Port 0 stands for any free one.
    pub fn start(
        port: u16,
        lab: impl Lab + Send + 'static,
        playground: Playground,
    ) -> io::Result<Self> {
        // oxhttp cannot say which port it was given, so a free one is found first.
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?.local_addr()?;
        let site = Site { page: playground.page(), playground, lab: Mutex::new(lab) };
        let listening = oxhttp::Server::new(move |request| site.answer(request))
            .bind(address)
            .with_global_timeout(IDLE)
            .with_max_concurrent_connections(CONNECTIONS)
            .spawn()?;
        Ok(Self { address, listening })
    }

    pub fn url(&self) -> String {
        format!("http://{}/", self.address)
    }

    /// Serves until the process ends.
    pub fn wait(self) -> io::Result<()> {
        self.listening.join()
    }
}

struct Site<L> {
    page: String,
    playground: Playground,
    /// One run at a time, so that the bounds on a run bound the server.
    lab: Mutex<L>,
}

impl<L: Lab> Site<L> {
    fn answer(&self, request: &mut Request<Body>) -> Response<Body> {
        if !is_local(request) {
            return refusal(StatusCode::FORBIDDEN, "only the playground's own page may call it");
        }
        match (request.method(), request.uri().path()) {
            (&Method::GET, "/") => response(StatusCode::OK, "text/html", self.page.clone()),
            (&Method::POST, "/run") => self.run(request.body_mut()),
            _ => refusal(StatusCode::NOT_FOUND, "there is only `GET /` and `POST /run`"),
        }
    }

    fn run(&self, body: &mut Body) -> Response<Body> {
        let mut json = Vec::new();
        if let Err(error) = body.take(REQUEST_BYTES as u64 + 1).read_to_end(&mut json) {
            return refusal(StatusCode::BAD_REQUEST, &error.to_string());
        }
        if json.len() > REQUEST_BYTES {
            return refusal(StatusCode::PAYLOAD_TOO_LARGE, "the script is over the limit of 1MiB");
        }
        let request = match serde_json::from_slice(&json) {
            Ok(request) => request,
            Err(error) => return refusal(StatusCode::BAD_REQUEST, &error.to_string()),
        };
        let lab = self.lab.lock().unwrap_or_else(PoisonError::into_inner);
        let reply = self.playground.reply(&*lab, request);
        let json = serde_json::to_string(&reply).expect("every key is a string");
        response(StatusCode::OK, "application/json", json)
    }
}

/// `Host` stops a foreign name that resolves to loopback, and `Origin` a foreign page. Any port
/// will do in `Host`, since an SSH tunnel may change it.
fn is_local(request: &Request<Body>) -> bool {
    let Some(host) = request.headers().get(HOST).and_then(|it| it.to_str().ok()) else {
        return false;
    };
    let name = host.rsplit_once(':').map_or(host, |(name, _)| name);
    let own_origin = format!("http://{host}");
    matches!(name, "127.0.0.1" | "localhost")
        && request.headers().get_all(ORIGIN).iter().all(|origin| *origin == *own_origin)
}

fn refusal(status: StatusCode, why: &str) -> Response<Body> {
    response(status, "text/plain", why.into())
}

fn response(status: StatusCode, kind: &str, body: String) -> Response<Body> {
    Response::builder()
        .status(status)
        .header(CONTENT_TYPE, format!("{kind}; charset=utf-8"))
        .header(CACHE_CONTROL, "no-store")
        .header(X_CONTENT_TYPE_OPTIONS, "nosniff")
        .header(X_FRAME_OPTIONS, "DENY")
        .body(body.into())
        .expect("the headers are fixed")
}

#[cfg(test)]
mod tests {
    use quorumlab_engine::BuiltInLab;

    use super::*;

    fn status(method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> u16 {
        let playground = Playground { script: String::new(), course: Default::default() };
        let site = Site { page: String::new(), playground, lab: Mutex::new(BuiltInLab) };
        let request = Request::builder().method(method).uri(path);
        let request = headers.iter().fold(request, |it, (name, value)| it.header(*name, *value));
        site.answer(&mut request.body(body.to_owned().into()).unwrap()).status().as_u16()
    }

    const OWN: (&str, &str) = ("host", "127.0.0.1:7000");

    #[test]
    fn only_its_own_page_is_answered() {
        let post = |headers: &[_]| status("POST", "/run", headers, r#"{"script": "cluster 1"}"#);
        assert_eq!(post(&[OWN, ("origin", "http://127.0.0.1:7000")]), 200);
        assert_eq!(post(&[("host", "localhost:80")]), 200);
        assert_eq!(post(&[]), 403);
        assert_eq!(post(&[("host", "localhost.example:7000")]), 403);
        for origin in ["null", "http://other.example", "http://127.0.0.1:7001"] {
            assert_eq!(post(&[OWN, ("origin", origin)]), 403, "{origin}");
        }
    }

    #[test]
    fn no_path_names_a_file() {
        assert_eq!(status("GET", "/", &[OWN], ""), 200);
        for path in ["/Cargo.toml", "/../Cargo.toml", "/run"] {
            assert_eq!(status("GET", path, &[OWN], ""), 404, "{path}");
        }
    }

    #[test]
    fn a_script_has_a_largest_size() {
        let post = |bytes: usize| {
            status("POST", "/run", &[OWN], &format!(r#"{{"script":"{}"}}"#, "#".repeat(bytes - 13)))
        };
        assert_eq!([post(REQUEST_BYTES), post(REQUEST_BYTES + 1)], [200, 413]);
        assert_eq!(status("POST", "/run", &[OWN], "cluster 1"), 400);
    }
}

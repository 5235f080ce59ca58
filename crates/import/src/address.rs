//! Hosts and ports out of URLs. They are compared and printed, never contacted or resolved.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr};

use crate::names::is_host_name;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub host: String,
    pub port: Option<u16>,
}

impl Address {
    /// Reads `host`, `host:port` or a URL, and drops any user and password.
    /// `None` for what is masked, templated or otherwise no address.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let text = text.split_once("://").map_or(text, |(_, rest)| rest);
        let text = text.rsplit('@').next()?.split('/').next()?;
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !text.ends_with(']') && text.parse::<Ipv6Addr>().is_err() => {
                (host, Some(port.parse().ok()?))
            }
            _ => (text, None),
        };
        let host = host.trim_matches(['[', ']']);
        let host = host.parse::<IpAddr>().map_or(host.to_owned(), |ip| ip.to_string());
        is_host_name(&host).then_some(Self { host, port })
    }

    /// The addresses in a comma list of URLs.
    pub fn list(text: &str) -> impl Iterator<Item = Self> {
        text.split(',').filter_map(Self::parse)
    }

    /// Whether it means "this machine", and so tells no machine from another.
    pub fn is_local(&self) -> bool {
        self.host.eq_ignore_ascii_case("localhost")
            || self.host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.port {
            Some(port) if self.host.contains(':') => write!(f, "[{}]:{port}", self.host),
            Some(port) => write!(f, "{}:{port}", self.host),
            None => f.write_str(&self.host),
        }
    }
}

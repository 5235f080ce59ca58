//! Writing a topology file.

use super::{Topology, VERSION};
use crate::Name;
use crate::units::format_duration;

impl Topology {
    /// TOML that [`Topology::parse`] reads back as this topology.
    pub fn to_toml(&self) -> String {
        let mut file = File(format!("version = {VERSION}\n"));
        if !self.settings.is_empty() {
            file.0.push_str("\n[settings]\n");
        }
        for (index, setting) in self.settings.iter().enumerate() {
            let (key, value) = setting.key_and_value();
            let overridden = self.settings[index + 1..].iter().any(|later| later.key() == key);
            file.text(key, (!overridden).then_some(value));
        }
        for (name, node) in &self.nodes {
            file.heading("nodes", name);
            file.text("site", node.site.as_ref());
            file.list("roles", &node.roles);
            file.names("domains", &node.domains);
            file.text("address", node.address.as_ref());
            file.text("fsync", node.fsync.map(format_duration));
            file.text("spikes", node.spikes);
            if !node.started {
                file.entry("started", false);
            }
            if !node.holds.is_empty() {
                file.list("holds", &node.holds);
            }
        }
        for (name, domain) in &self.domains {
            file.heading("domains", name);
            file.text("kind", Some(domain.kind));
            file.names("within", &domain.within);
        }
        for (name, link) in &self.links {
            file.heading("links", name);
            file.names("between", &link.between);
            file.text("rtt", link.rtt.map(format_duration));
            file.text("jitter", link.jitter.map(format_duration));
            file.text("loss", link.loss);
            file.text("bandwidth", link.bandwidth);
            file.names("domains", &link.domains);
        }
        if let Some(balancer) = &self.balancer {
            file.0.push_str("\n[balancer]\n");
            file.text("kind", Some(balancer.kind));
            file.text("site", balancer.site.as_ref());
            file.text("check", balancer.check);
            file.text("lease", balancer.lease.map(format_duration));
            if balancer.close_sessions {
                file.entry("close-sessions", true);
            }
        }
        file.0
    }
}

struct File(String);

impl File {
    fn heading(&mut self, table: &str, name: &str) {
        // The library knows when a key needs quotes, but only prints one with its value.
        let entry = toml::Table::from_iter([(name.to_owned(), 0.into())]).to_string();
        self.0.push_str(&format!("\n[{table}.{}]\n", entry.trim_end_matches(" = 0\n")));
    }

    fn entry(&mut self, key: &str, value: impl Into<toml::Value>) {
        self.0.push_str(&format!("{key} = {}\n", value.into()));
    }

    fn text(&mut self, key: &str, value: Option<impl ToString>) {
        if let Some(value) = value {
            self.entry(key, value.to_string());
        }
    }

    fn list(&mut self, key: &str, values: impl IntoIterator<Item = impl ToString>) {
        self.entry(key, values.into_iter().map(|value| value.to_string()).collect::<Vec<_>>());
    }

    fn names(&mut self, key: &str, names: &[Name]) {
        if !names.is_empty() {
            self.list(key, names);
        }
    }
}

//! The defaults that a result rests on, in words.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{Path, Topology};
use crate::Settings;
use crate::units::format_duration;

impl Topology {
    /// What a run takes for granted because the topology does not say.
    pub fn assumptions(&self, settings: &Settings) -> Vec<String> {
        let mut assumptions = Vec::new();
        let mut assume = |time: Duration, what: &str| {
            let time = format_duration(time);
            let (number, unit) = time.split_at(time.find(char::is_alphabetic).unwrap_or(0));
            assumptions.push(format!("{number} {unit} {what}"));
        };
        let places: BTreeSet<_> = self.nodes.values().map(|node| &node.site).collect();
        if places.len() < self.nodes.len() {
            assume(settings.local_rtt, "round trip inside a site");
        }
        let unplaced = self.nodes_where(|node| node.site.is_none());
        let links = self.effective_links();
        if links.values().any(|link| link.rtt.is_none())
            || (!unplaced.is_empty() && places.len() > 1)
        {
            assume(settings.rtt, "round trip between sites");
        }
        if self.nodes.values().any(|node| node.is_member() && node.fsync.is_none()) {
            assume(settings.fsync, "fsync");
        }
        if self.nodes.values().any(|node| node.is_member() && node.spikes.is_none()) {
            assumptions.extend(settings.spikes.map(|spikes| format!("fsync spikes of {spikes}")));
        }
        let is_bulky = settings.data.bytes > 0 || settings.value_size.bytes > 0;
        if is_bulky && links.values().any(|link| link.bandwidth.is_none()) {
            assumptions.push(format!("{} between sites", Path::LOCAL.bandwidth));
        }
        if !unplaced.is_empty() {
            let count = unplaced.len();
            let nodes = if count > 5 { format!("{count} nodes") } else { unplaced.join(", ") };
            assumptions.push(format!("the site of {nodes} is unknown, and taken to be one place"));
        }
        assumptions
    }
}

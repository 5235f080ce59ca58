//! How the standing clients of the Kubernetes API are faring.

use std::collections::BTreeSet;

use quorumlab_model::kubernetes::ApiClient;

use super::facts::Facts;
use crate::words::{counted, joined};

/// A sentence for each site's workers. Empty in a run that has none.
pub fn clients(facts: &Facts) -> String {
    let api = &facts.seen.api;
    let each = api.workers().filter_map(|workers| {
        let kept = api.clients(workers).filter(|(client, _)| matches!(client, ApiClient::Kept(_)));
        let failing = kept.clone().filter(|(_, state)| state.last_failed);
        let servers = BTreeSet::from_iter(failing.clone().flat_map(|(_, it)| &it.server));
        let clients = counted(kept.clone().count() as u64, "standing client");
        kept.clone().next()?;
        Some(match failing.count() {
            0 => format!("Of the {clients} of the {workers}, none has had its last write fail."),
            failed => format!(
                "Of the {clients} of the {workers}, {failed} had the last write fail, connected to {}.",
                joined(servers)
            ),
        })
    });
    Vec::from_iter(each).join(" ")
}

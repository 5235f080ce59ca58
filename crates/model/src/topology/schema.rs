//! The JSON Schema of topology files, for editors.

use serde_json::{Value, json};

use super::{BalancerKind, DomainKind, HealthCheck, Holding, NodeRole, Topology, VERSION};
use crate::settings::{Behaviour, Defect, Preset};

impl Topology {
    /// Describes files in their usual form, with keys and keywords in lower case.
    pub fn json_schema() -> Value {
        let mut schema = table(
            &["nodes"],
            json!({
                "version": { "const": VERSION },
                "settings": settings(),
                "nodes": named("The machines, by name", node()),
                "domains": named("Things that fail as one, by name", domain()),
                "links": named("With none, every pair of sites has a default link", link()),
                "balancer": table(&[], json!({
                    "kind": one_of(&BalancerKind::ALL),
                    "site": text("Where it runs"),
                    "check": one_of(&HealthCheck::ALL),
                    "lease": duration("How long a virtual address stays with a silent holder"),
                    "close-sessions": { "type": "boolean", "default": false },
                })),
            }),
        );
        schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
        schema["title"] = "quorumlab topology".into();
        schema
    }
}

fn settings() -> Value {
    let switch = json!({ "enum": ["on", "off", true, false] });
    let size = json!({ "type": ["string", "integer"], "examples": ["2GiB"] });
    let count = json!({ "type": ["string", "integer"], "pattern": "^[0-9]+$", "minimum": 0 });
    table(
        &[],
        json!({
            "preset": one_of(&Preset::ALL),
            "heartbeat": duration("The heartbeat interval"),
            "election": duration("The election timeout: at least five heartbeats"),
            "pre-vote": switch,
            "strict-reconfig": switch,
            "etcd-version": text("Such as 3.5.16"),
            "behaviour": one_of(&Behaviour::ALL),
            "writes": text("Background writes, such as 10/s"),
            "shared-requests": text("Concurrent requests on a few keys, such as 20/s"),
            "rtt": duration("The round trip of a link that gives none"),
            "fsync": duration("The fsync of a node that gives none"),
            "spikes": text("The spikes of a node that gives none, such as 3s every 20s"),
            "local-rtt": duration("The round trip inside a site"),
            "value-size": size,
            "data": size,
            "quota": size,
            "snapshot-every": count,
            "detect-dead": duration("How long a silent peer still counts as connected"),
            "longest-retry": duration("The longest pause between retransmissions"),
            "probe-every": duration("How often an expectation sends a request through each member"),
            "log-index": count,
            "start-up": duration("How long a restarted member takes to open its store"),
            "node-grace": duration("How long a node may be silent before it is marked NotReady"),
            "lease-reads": switch,
            "max-payload-entries": count,
            "max-append-entries": count,
            "max-in-snapshot-log-to-keep": count,
            "purge-batch-size": count,
            "defect": one_of(&Defect::ALL),
            "application": { "type": "string" },
            "seed": count,
        }),
    )
}

fn node() -> Value {
    table(
        &[],
        json!({
            "site": text("Unknown if left out"),
            "roles": { "type": "array", "items": one_of(&NodeRole::ALL), "default": ["voter", "api"] },
            "domains": names("The domains that it depends on"),
            "address": text("For the reader; never contacted"),
            "fsync": duration("How long its disk takes to make a write durable"),
            "spikes": text("Its occasional slow fsyncs, such as 3s every 20s"),
            "started": { "type": "boolean", "default": true },
            "holds": { "type": "array", "items": one_of(&Holding::ALL) },
        }),
    )
}

fn domain() -> Value {
    let within = names("It fails whenever one of these does");
    table(&["kind"], json!({ "kind": one_of(&DomainKind::ALL), "within": within }))
}

fn link() -> Value {
    table(
        &["between"],
        json!({
            "between": { "type": "array", "items": text("A site"), "minItems": 2, "maxItems": 2 },
            "rtt": duration("The round trip"),
            "jitter": duration("How far the round trip varies either way"),
            "loss": text("Such as 0.1%"),
            "bandwidth": text("Such as 100Mbit"),
            "domains": names("The domains that it depends on"),
        }),
    )
}

fn table(required: &[&str], keys: Value) -> Value {
    json!({ "type": "object", "properties": keys, "required": required, "additionalProperties": false })
}

fn named(description: &str, each: Value) -> Value {
    json!({ "type": "object", "description": description, "additionalProperties": each })
}

fn one_of(words: &[impl ToString]) -> Value {
    json!({ "enum": words.iter().map(ToString::to_string).collect::<Vec<_>>() })
}

fn text(description: &str) -> Value {
    json!({ "type": "string", "description": description })
}

fn names(description: &str) -> Value {
    json!({ "type": "array", "items": { "type": "string" }, "description": description })
}

fn duration(description: &str) -> Value {
    let pattern = "^[0-9.]+ ?(ns|us|µs|ms|s|m|min|h|d)$";
    json!({ "type": "string", "pattern": pattern, "description": description })
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_setting_is_described() {
        let schema = super::settings();
        for key in crate::Setting::KEYS {
            assert!(schema["properties"][key].is_object(), "{key}");
        }
    }
}

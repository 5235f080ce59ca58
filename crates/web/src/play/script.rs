//! Changes to the text of a script that leave the rest of it, comments included, as it is.

use quorumlab_model::scenario::Cluster;
use quorumlab_model::{Plan, Scenario, Setting, Source, Topology};

/// The plan's script with its cluster's files and the `flags` written into it, so that the server
/// reads no file and a saved copy runs anywhere.
pub fn self_contained(plan: &Plan, flags: &[Setting]) -> Source {
    let scenario = &plan.scenario;
    let mut script = with_settings(scenario, flags);
    if let Cluster::Files(_) = scenario.cluster.value {
        let inline = format!("cluster {}", Cluster::Inline(plan.topology.clone()));
        script.replace_range(scenario.cluster.bytes.clone(), &inline);
    }
    Source::new(&scenario.source.name, &script)
}

fn with_settings(scenario: &Scenario, settings: &[Setting]) -> String {
    let mut script = scenario.source.text.to_string();
    let header_end = scenario.settings.last().map_or(scenario.cluster_end, |it| it.bytes.end);
    let line_end =
        script[header_end..].find(['\r', '\n']).map_or(script.len(), |it| header_end + it);
    let lines: String = settings.iter().map(|setting| format!("\nset {setting}")).collect();
    script.insert_str(line_end, &lines);
    script
}

pub fn with_seed(scenario: &Scenario, seed: u64) -> String {
    let setting = Setting::Seed(seed);
    let Some(old) = scenario.settings.iter().rfind(|it| matches!(it.value, Setting::Seed(_)))
    else {
        return with_settings(scenario, &[setting]);
    };
    let mut script = scenario.source.text.to_string();
    script.replace_range(old.bytes.clone(), &format!("set {setting}"));
    script
}

/// As a shorthand, where one says the same.
pub fn with_topology(scenario: &Scenario, topology: &Topology) -> String {
    let sizes = Vec::from_iter(topology.sites().iter().map(|site| topology.nodes_in(site).len()));
    let cluster = match Topology::shorthand(&sizes) == *topology {
        true => Cluster::Shorthand(sizes),
        false => Cluster::Inline(topology.clone()),
    };
    let mut script = scenario.source.text.to_string();
    script.replace_range(
        scenario.cluster.bytes.start..scenario.cluster_end,
        &format!("cluster {cluster}"),
    );
    script
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_script_takes_in_its_cluster_and_the_flags() {
        let inline = "cluster inline\nnodes.a1.site = \"a\"\nend # mine";
        for cluster in ["cluster sites.toml # two\nset rtt 9ms # near", inline] {
            let text = format!("# Mine\n{cluster}\nwait 1s\n");
            let flags = [Setting::Rtt(Duration::from_millis(70))];
            let load = |_: &[String]| Ok(Topology::shorthand(&[2, 1]));
            let plan = Plan::parse(Source::new("x", &text), &flags, load).unwrap();
            let script = self_contained(&plan, &flags).text;
            let again = Plan::self_contained(&script, &[]).unwrap();
            assert_eq!((again.topology, again.settings), (plan.topology, plan.settings));
            assert!(script.starts_with("# Mine\n") && script.ends_with("wait 1s\n"), "{script}");
        }
    }
}

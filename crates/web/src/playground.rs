//! What the playground opens with, and what comes of a script that it sends.

use std::time::Duration;

use quorumlab_judge::Lab;
use quorumlab_judge::outcome::RunError;
use quorumlab_model::scenario::Cluster;
use quorumlab_model::{InputError, Plan, Setting};
use serde::Serialize;

use crate::bounded::Bounds;
use crate::replay::Replay;
use crate::{Lesson, page};

const BOUNDS: Bounds = Bounds {
    simulated: Duration::from_secs(15 * 60),
    events: 2_000_000,
    wall: Duration::from_secs(30),
};

#[derive(Serialize)]
pub struct Playground {
    script: String,
    lessons: Vec<Lesson>,
}

impl Playground {
    /// Opens with the plan's script. Its cluster's files and the `flags` are written into it, so
    /// that the server reads no file and a saved copy runs anywhere.
    pub fn new(plan: &Plan, flags: &[Setting], lessons: Vec<Lesson>) -> Self {
        let scenario = &plan.scenario;
        let mut script = scenario.source.text.to_string();
        let header_end =
            scenario.settings.last().map_or(&scenario.cluster.bytes, |it| &it.bytes).end;
        let line_end =
            script[header_end..].find(['\r', '\n']).map_or(script.len(), |it| header_end + it);
        let settings: String = flags.iter().map(|flag| format!("\nset {flag}")).collect();
        script.insert_str(line_end, &settings);
        if let Cluster::Files(_) = scenario.cluster.value {
            let inline = format!("cluster {}", Cluster::Inline(plan.topology.clone()));
            script.replace_range(scenario.cluster.bytes.clone(), &inline);
        }
        Self { script, lessons }
    }

    pub(crate) fn page(&self) -> String {
        page::render("play", "Playground", self)
    }
}

/// A mistake in a script is an ordinary reply, which the editor shows in place.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reply {
    Replay(Box<Replay>),
    Problem(Problem),
}

#[derive(Serialize)]
pub struct Problem {
    message: String,
    help: Option<String>,
    line: Option<usize>,
    /// In UTF-16 units, as a browser counts.
    span: Option<[usize; 2]>,
}

pub fn run(lab: &dyn Lab, script: &str) -> Reply {
    let replay = Plan::self_contained(script, &[]).map_err(RunError::from).and_then(|plan| {
        let outcome = BOUNDS.record(lab, &plan, plan.settings.seed.unwrap_or(0))?;
        Ok(Replay::new(&plan, &outcome))
    });
    match replay {
        Ok(replay) => Reply::Replay(Box::new(replay)),
        Err(RunError::Input(error)) => Reply::Problem(error.into()),
        Err(RunError::Engine(error)) => Reply::Problem(InputError::new(error.to_string()).into()),
    }
}

impl From<InputError> for Problem {
    fn from(InputError { message, place, help }: InputError) -> Self {
        let line = place.as_ref().map(|(source, bytes)| source.line_of(bytes.start));
        let span = place.map(|(source, bytes)| {
            let units =
                |at| source.text[..source.text.floor_char_boundary(at)].encode_utf16().count();
            [units(bytes.start), units(bytes.end)]
        });
        Self { message, help, line, span }
    }
}

#[cfg(test)]
mod tests {
    use quorumlab_model::{Scenario, Source, Topology};
    use quorumlab_sim::Simulator;
    use serde_json::{Value, json};

    use super::*;

    fn reply(script: &str) -> Value {
        json!(run(&Simulator::default(), script))
    }

    #[test]
    fn a_mistake_is_placed_as_a_browser_counts() {
        let problem = &reply("cluster 3 # 😀\ncutt a b")["problem"];
        assert_eq!((&problem["line"], &problem["span"]), (&json!(2), &json!([15, 19])));
    }

    #[test]
    fn a_script_cannot_name_a_file() {
        let problem = &reply("cluster Cargo.toml\nwait 1s")["problem"];
        assert_eq!(problem["message"], "a cluster cannot be read from a file here");
    }

    #[test]
    fn simulated_time_is_capped() {
        let problem = &reply("cluster 1\nset writes 0/s\nwait 16m")["problem"];
        assert!(
            problem["message"].as_str().unwrap().contains("15m of simulated time"),
            "{problem}"
        );
    }

    #[test]
    fn the_opening_script_holds_its_cluster_and_the_flags() {
        let text = "# Mine\ncluster sites.toml # two\nset rtt 9ms # near\nwait 1s\n";
        let scenario = Scenario::parse(Source::new("x", text)).unwrap();
        let flags = [Setting::Rtt(Duration::from_millis(70))];
        let plan = Plan::new(scenario, Topology::shorthand(&[2, 1]), &flags).unwrap();
        let script = Playground::new(&plan, &flags, Vec::new()).script;
        let again = Plan::self_contained(&script, &[]).unwrap();
        assert_eq!((again.topology, again.settings), (plan.topology, plan.settings));
        assert!(script.starts_with("# Mine\n") && script.ends_with("wait 1s\n"), "{script}");
    }
}

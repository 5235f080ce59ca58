//! What a result rests on, and how to get it again.

use quorumlab_model::units::format_duration;
use quorumlab_model::{Settings, Topology};

use crate::text::{paragraph, plain};

/// The closing lines of a report: the behaviour, the main settings and what was assumed.
pub fn conditions(topology: &Topology, settings: &Settings) -> String {
    paragraph("Settings: ", &main_settings(settings))
        + &assumed("Assumed:  ", &topology.assumptions(settings))
}

pub(crate) fn main_settings(settings: &Settings) -> String {
    let mut parts = vec![
        format!("behaviour {}", settings.behaviour),
        format!("preset {}", settings.preset),
        format!("heartbeat {}", format_duration(settings.heartbeat)),
        format!("election {}", format_duration(settings.election)),
        format!("pre-vote {}", if settings.pre_vote { "on" } else { "off" }),
    ];
    parts.extend((!settings.strict_reconfig).then(|| "strict-reconfig off".into()));
    parts.extend(settings.defect.map(|defect| format!("defect {defect}")));
    parts.join(", ")
}

pub(crate) fn assumed(lead: &str, assumptions: &[String]) -> String {
    if assumptions.is_empty() { String::new() } else { paragraph(lead, &assumptions.join("; ")) }
}

/// A command line that lacks only its seed.
#[derive(Clone, Debug)]
pub struct Replay {
    words: Vec<String>,
}

impl Replay {
    pub fn new(command: &str, file: &str, flags: impl IntoIterator<Item = String>) -> Self {
        let file =
            if file.starts_with('-') && file != "-" { format!("./{file}") } else { file.into() };
        Self {
            words: ["quorumlab".into(), command.into(), file].into_iter().chain(flags).collect(),
        }
    }

    /// Quoted for a POSIX shell, and never wrapped.
    pub fn of_seed(&self, seed: u64) -> String {
        let words: Vec<_> = self.words.iter().map(|word| plain(word)).collect();
        let command =
            shlex::try_join(words.iter().map(String::as_str)).expect("plain text has no NUL");
        format!("{command} --seed {seed} --seeds 1")
    }
}

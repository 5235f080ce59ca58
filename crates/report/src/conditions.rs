//! What a result rests on, with which every report closes.

use quorumlab_model::units::format_duration;
use quorumlab_model::{Plan, Settings};

use crate::text::paragraph;

pub struct Conditions<'a> {
    pub method: Option<String>,
    pub settings: &'a Settings,
    pub assumed: Vec<String>,
    pub left_out: Option<&'static str>,
}

impl<'a> Conditions<'a> {
    pub fn of(plan: &'a Plan) -> Self {
        let assumed = plan.topology.assumptions(&plan.settings);
        Self { method: None, settings: &plan.settings, assumed, left_out: None }
    }

    pub fn terminal(&self) -> String {
        let line = |lead, text: Option<&str>| text.map_or(String::new(), |it| paragraph(lead, it));
        line("Method:   ", self.method.as_deref())
            + &paragraph("Settings: ", &main_settings(self.settings))
            + &assumed("Assumed:  ", &self.assumed)
            + &line("Left out: ", self.left_out)
    }

    /// For a page or a runbook.
    pub fn sentences(self) -> impl Iterator<Item = String> {
        let sentences = [
            self.method,
            Some(format!("Settings: {}.", main_settings(self.settings))),
            (!self.assumed.is_empty()).then(|| format!("Assumed: {}.", self.assumed.join("; "))),
            self.left_out.map(|it| format!("Left out: {it}.")),
        ];
        sentences.into_iter().flatten()
    }
}

fn main_settings(settings: &Settings) -> String {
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

pub fn assumed(lead: &str, assumptions: &[String]) -> String {
    if assumptions.is_empty() { String::new() } else { paragraph(lead, &assumptions.join("; ")) }
}

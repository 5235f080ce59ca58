//! What a result rests on, with which every report closes.

use quorumlab_model::units::format_duration;
use quorumlab_model::{Plan, Setting, Settings};

use crate::document::{Block, Section};
use crate::version::behaviour_and_version;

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

    pub fn section(self) -> Section {
        Section::titled("What this rests on", [self.fields()])
    }

    pub fn fields(self) -> Block {
        let fields = [
            ("Method", self.method),
            ("Settings", Some(main_settings(self.settings))),
            ("Assumed", (!self.assumed.is_empty()).then(|| self.assumed.join("; "))),
            ("Left out", self.left_out.map(String::from)),
        ];
        let given = fields.into_iter().filter_map(|(name, value)| Some((name, value?.into())));
        Block::Fields(given.collect())
    }
}

pub fn main_settings(settings: &Settings) -> String {
    let mut parts = vec![
        behaviour_and_version(settings),
        format!("preset {}", settings.preset),
        format!("heartbeat {}", format_duration(settings.heartbeat)),
        format!("election {}", format_duration(settings.election)),
        format!("pre-vote {}", if settings.pre_vote { "on" } else { "off" }),
    ];
    parts.extend((!settings.strict_reconfig).then(|| "strict-reconfig off".into()));
    let optional = [
        settings.detect_dead.map(Setting::DetectDead),
        settings.longest_retry.map(Setting::LongestRetry),
        settings.start_up.map(Setting::StartUp),
        settings.node_grace.map(Setting::NodeGrace),
        (settings.probe_every != Settings::default().probe_every)
            .then_some(Setting::ProbeEvery(settings.probe_every)),
        (settings.value_size.bytes > 0).then_some(Setting::ValueSize(settings.value_size)),
        settings.defect.map(Setting::Defect),
    ];
    parts.extend(optional.iter().flatten().map(Setting::to_string));
    parts.join(", ")
}

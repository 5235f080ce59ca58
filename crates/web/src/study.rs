//! The page of `check`, `rehearse`, `tune` or `compare`.

use quorumlab_model::Name;
use quorumlab_report::sheet::{Section, Sheet};
use serde::Serialize;

use crate::layout::Layout;
use crate::page::{self, Heading};

#[derive(Serialize)]
struct Study {
    #[serde(flatten)]
    heading: Heading,
    summary: String,
    layout: Option<Layout>,
    learners: Vec<Name>,
    layout_notes: Vec<String>,
    sections: Vec<Section>,
}

pub fn study_page(sheet: Sheet) -> String {
    let Sheet { title, passed, verdict, summary, settings, layout, mut sections } = sheet;
    sections.retain(|section| !section.is_empty());
    let (topology, layout_notes) = layout.unzip();
    let study = Study {
        heading: Heading::new(title, passed, verdict, settings.as_ref()),
        summary,
        layout: topology.as_ref().map(|it| Layout::new(it, &settings.unwrap_or_default())),
        learners: topology.map(|it| it.learners()).unwrap_or_default(),
        layout_notes: layout_notes.unwrap_or_default(),
        sections,
    };
    page::render("study", &study.heading.title, &study)
}

//! The page of a study, such as `check`, `rehearse` or `plan`.

use quorumlab_model::Name;
use quorumlab_report::document::{Document, Section};
use serde::Serialize;

use crate::layout::Layout;
use crate::page::{self, Heading};

#[derive(Serialize)]
struct Study<'a> {
    #[serde(flatten)]
    heading: Heading,
    layout: Option<Layout>,
    learners: Vec<Name>,
    sections: &'a [Section],
}

pub fn study_page(document: &Document) -> String {
    let Document { title, passed, badge, settings, sections } = document;
    let topology = document.topology();
    let study = Study {
        heading: Heading::new(title, *passed, badge.clone(), settings.as_ref()),
        layout: topology.map(|it| Layout::new(it, &settings.clone().unwrap_or_default())),
        learners: topology.map(|it| it.learners()).unwrap_or_default(),
        sections,
    };
    page::render("study", title, &study)
}

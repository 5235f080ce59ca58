//! No lesson's caption says anything that its run does not bear out.

mod caption;
mod claims;

use std::fs;
use std::path::Path;

use quorumlab_judge::record;
use quorumlab_model::Plan;
use quorumlab_model::event::EventKind;
use quorumlab_model::scenario::Step;
use quorumlab_sim::Simulator;

use self::caption::Caption;
use self::claims::CLAIMS;

/// The captions of a lesson that have no claim, or whose claim is false on this seed.
fn false_captions(text: &str, seed: u64) -> Vec<String> {
    let plan = Plan::self_contained(text, &[]).unwrap();
    let events = record(&Simulator::default(), &plan, seed).unwrap().events;
    let said = events.iter().enumerate().filter_map(|(at, event)| match event.kind {
        EventKind::Step { index } => match &plan.scenario.steps[index].value {
            Step::Say(words) => Some((at, words)),
            _ => None,
        },
        _ => None,
    });
    let said = Vec::from_iter(said);
    let is_false = |place: &usize| {
        let (from, words) = said[*place];
        let previous = place.checked_sub(1).map_or(0, |it| said[it].0);
        let until = said.get(place + 1).map_or(events.len(), |it| it.0);
        let claim = CLAIMS.iter().find(|(caption, _)| caption == words);
        !claim.is_some_and(|(_, holds)| holds(&Caption { events: &events, previous, from, until }))
    };
    (0..said.len())
        .filter(is_false)
        .map(|place| format!("seed {seed}: {}", said[place].1))
        .collect()
}

fn lessons() -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scenarios/lessons");
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    files.map(|file| fs::read_to_string(file).unwrap()).collect()
}

#[test]
fn every_caption_is_borne_out() {
    let lessons = lessons();
    let each = lessons.iter().flat_map(|text| (0..6).flat_map(|seed| false_captions(text, seed)));
    assert_eq!(Vec::from_iter(each), [""; 0]);
    let is_said = |(caption, _): &&(&str, _)| lessons.iter().any(|text| text.contains(caption));
    assert_eq!(CLAIMS.iter().filter(is_said).count(), CLAIMS.len());
}

#[test]
fn a_caption_that_the_run_contradicts_is_caught() {
    let lesson =
        lessons().into_iter().find(|text| text.contains("put owner new via leader")).unwrap();
    let through = |member| false_captions(&lesson.replace("new via leader", member), 0);
    assert!(
        [through("new via a1"), through("new via a2")].concat()[0].contains("Each gets a write")
    );
}

//! What a member serves at `/metrics`: its disk, its round trips, its store and its version.
//!
//! `text` finds each scrape in a file, `member` reads one, and `apply` enters them in a topology.

mod apply;
mod disk;
mod histogram;
mod member;
mod paths;
mod progress_meter;
mod text;

use std::collections::BTreeMap;

use quorumlab_model::InputError;

pub use self::apply::{Origin, apply};
pub use self::member::Measured;
pub use self::progress_meter::without_progress_meter;
pub use self::text::is_metrics;
use crate::paste::Output;
use crate::reading::{Kind, Machine, Reading, Suffrage};

/// Each member that the output measures, and its text with those lines left blank.
pub fn read(output: Output) -> Result<(Vec<Measured>, String), InputError> {
    let (scrapes, rest) = text::split(output)?;
    let alone = scrapes.len() == 1;
    let members = scrapes.iter().map(|scrape| Measured::of(scrape, alone));
    Ok((members.collect::<Result<_, _>>()?, rest))
}

/// The members, for when no other file lists them: those measured, and the peers that they name.
pub fn reading(measured: &[Measured]) -> Option<Reading> {
    let mut reading = Reading::new(Kind::Metrics, &measured.first()?.file);
    let peers = measured.iter().flat_map(|member| &member.peers);
    let mut learners: BTreeMap<u64, bool> = peers.map(|&peer| (peer, false)).collect();
    learners.extend(measured.iter().map(|member| (member.id, member.is_learner)));
    let unmeasured = learners.keys().filter(|&&id| measured.iter().all(|it| it.id != id));
    let unmeasured: Vec<_> = unmeasured.map(|id| format!("{id:x}")).collect();
    reading.assumption = Some("no file lists the members, so they go by their IDs".into());
    if !unmeasured.is_empty() {
        let names = crate::names::some_of(unmeasured.iter().map(String::as_str));
        let doubt = "a peer with no metrics of its own is taken for a voter, but may be a learner \
                     or removed; add the output of `etcdctl member list`";
        reading.warn("incomplete-file", format!("{doubt} ({names})"));
    }
    reading.machines.extend(learners.into_iter().map(|(id, is_learner)| Machine {
        name: format!("{id:x}"),
        member_id: Some(id),
        suffrage: Some(Suffrage::of(is_learner)),
        ..Machine::default()
    }));
    Some(reading)
}

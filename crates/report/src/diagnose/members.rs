//! A line for each member, and the map of them.

use quorumlab_health::{Condition, MemberHealth, size};
use quorumlab_study::diagnose::Diagnosis;

use crate::document::{Block, Damage, Figure, Section, Standing, Table, TableRow};

const COLUMNS: [&str; 8] = ["member", "node", "site", "role", "state", "index", "database", "etcd"];

pub fn section(diagnosis: &Diagnosis) -> Section {
    let (health, subject) = (&diagnosis.health, diagnosis.subject.as_ref());
    if health.members.is_empty() {
        return Section::new([]);
    }
    let cells = |member: &MemberHealth| {
        let status = member.status.as_ref();
        let lag = if member.lags { ", and lags" } else { "" };
        [
            Some(member.name.to_string()),
            (member.node != member.name).then(|| member.node.to_string()),
            subject.and_then(|it| it.site_of(&member.node)).map(ToString::to_string),
            Some(if member.is_learner { "learner" } else { "voter" }.into()),
            Some(format!("{}{lag}", member.condition.phrase())),
            status.and_then(|it| it.index).map(|it| it.to_string()),
            status.and_then(|it| it.size).map(size),
            status.and_then(|it| it.version).map(|it| it.to_string()),
        ]
    };
    let all: Vec<_> = health.members.iter().map(cells).collect();
    let shown: Vec<_> =
        (0..COLUMNS.len()).filter(|&at| all.iter().any(|it| it[at].is_some())).collect();
    let rows = health.members.iter().zip(&all).map(|(member, cells)| TableRow {
        cells: shown.iter().map(|&at| cells[at].clone().unwrap_or("-".into())).collect(),
        good: (member.condition != Condition::Unknown).then(|| member.condition.serves()),
        damage: subject.map(|_| damage(diagnosis)),
    });
    let table = Table::new(&shown.iter().map(|&at| COLUMNS[at]).collect::<Vec<_>>(), rows);
    let map = subject
        .map(|it| Block::Figure(Figure::Map { topology: it.topology.clone(), opening: None }));
    Section::titled("Members", map.into_iter().chain([Block::Table(table)]))
}

fn damage(Diagnosis { health, .. }: &Diagnosis) -> Damage {
    let members = health.members.iter().filter_map(|member| {
        let standing = match member.condition {
            Condition::Unknown | Condition::Unstarted => return None,
            _ if member.is_learner && member.condition.serves() => Standing::Learner,
            condition if condition.serves() && health.state.commits() => Standing::Writable,
            condition if condition.runs() => Standing::Stranded,
            _ => Standing::Down,
        };
        Some((member.node.clone(), standing, member.condition.as_str()))
    });
    let caption = format!("As the files show it: {}", health.state);
    Damage { caption, members: members.collect(), ..Damage::default() }
}

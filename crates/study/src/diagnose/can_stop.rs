//! The gate before a reboot: whether writes commit now, and still would with some things stopped.

use quorumlab_health::{Assessment, Finding, Roster};
use quorumlab_judge::outcome::RunError;
use quorumlab_model::topology::NodeRole;
use quorumlab_model::{InputError, Name, Topology};

use crate::bench::Bench;
use crate::check::{Fault, Kind, Row, try_each};
use crate::subject::Subject;

#[derive(Clone, Debug)]
pub struct CanStop {
    /// As the user named them.
    pub who: Vec<String>,
    /// The run in which writes went on, or why the answer is no.
    pub answer: Result<Row, Objection>,
}

#[derive(Clone, Debug)]
pub enum Objection {
    /// Writes are not known to commit now.
    NotCommitting,
    Doubt(Finding),
    /// The site of these voters is unknown, so they may be among what stops.
    Unplaced(Vec<Name>),
    /// The files cannot tell which members depend on this.
    Untraceable(Name),
    WritesStop(Row),
}

/// `whole` has the workers too. `standing` is `None` unless a quorum serves.
pub(super) fn judge(
    bench: &Bench<'_>,
    health: &Assessment,
    whole: &Topology,
    standing: Option<&Subject>,
    who: &[String],
) -> Result<CanStop, RunError> {
    let mut faults = Vec::new();
    for word in who.iter().filter(|_| health.roster != Roster::Missing) {
        faults.extend(named(word.trim(), health, whole)?);
    }
    faults.sort();
    faults.dedup();
    let answer = match (health.doubt(), standing.filter(|_| health.state.commits())) {
        (Some(doubt), _) if health.state.commits() => Err(Objection::Doubt(doubt.clone())),
        (_, None) => Err(Objection::NotCommitting),
        (_, Some(standing)) => {
            match faults.iter().find_map(|fault| untraceable(fault, health, whole, standing)) {
                Some(objection) => Err(objection),
                None => simulate(bench, standing, faults)?,
            }
        }
    };
    Ok(CanStop { who: who.to_vec(), answer })
}

/// Everything that goes by this name. A machine is a `Member`, whether or not it runs one.
fn named(word: &str, health: &Assessment, whole: &Topology) -> Result<Vec<Fault>, InputError> {
    let of = |kind| move |name: Name| (name.clone(), Fault { kind, name });
    let members = (health.members.iter())
        .map(|it| (it.name.clone(), Fault { kind: Kind::Member, name: it.node.clone() }));
    let all: Vec<_> = members
        .chain(whole.nodes.keys().cloned().map(of(Kind::Member)))
        .chain(whole.sites().into_iter().map(of(Kind::Site)))
        .chain(whole.domains.iter().map(|(name, it)| of(Kind::Domain(it.kind))(name.clone())))
        .chain(whole.effective_links().into_keys().map(of(Kind::Link)))
        .collect();
    let found: Vec<_> =
        all.iter().filter(|(name, _)| **name == *word).map(|it| it.1.clone()).collect();
    if found.is_empty() {
        let mut known: Vec<_> = all.into_iter().map(|(name, _)| name).collect();
        known.sort();
        known.dedup();
        return Err(InputError::unknown("member, site, domain or link", word, known));
    }
    Ok(found)
}

fn untraceable(
    fault: &Fault,
    health: &Assessment,
    whole: &Topology,
    standing: &Subject,
) -> Option<Objection> {
    let node = whole.nodes.get(&fault.name).filter(|_| fault.kind == Kind::Member);
    if node.is_some_and(|node| node.is_member()) {
        return None;
    }
    // With no address to match it by, a control-plane machine may be a member under another name.
    let may_be_a_member =
        node.is_some_and(|it| it.roles.contains(&NodeRole::Api) && it.address.is_none());
    let unplaced = standing.unplaced_voters();
    if may_be_a_member || health.findings.iter().any(|finding| finding.code == "drift") {
        Some(Objection::Untraceable(fault.name.clone()))
    } else {
        (!unplaced.is_empty() && fault.needs_sites(whole)).then_some(Objection::Unplaced(unplaced))
    }
}

fn simulate(
    bench: &Bench<'_>,
    standing: &Subject,
    mut faults: Vec<Fault>,
) -> Result<Result<Row, Objection>, RunError> {
    // What holds only workers has no part in a run.
    let topology = &standing.topology;
    faults.retain(|fault| match fault.kind {
        Kind::Member | Kind::ApiServer => {
            topology.nodes.get(&fault.name).is_some_and(|it| it.is_member() && it.started)
        }
        Kind::Domain(_) => topology.domains.contains_key(&fault.name),
        Kind::Site | Kind::Link => true,
    });
    let row = try_each(bench, standing, vec![faults])?.remove(0);
    Ok(if row.survives() && row.quorum_left { Ok(row) } else { Err(Objection::WritesStop(row)) })
}

//! Which machines a plan needs.

use std::collections::BTreeSet;

use quorumlab_model::change::{Machine, Seat, Service};
use quorumlab_model::scenario::{Action, Step};
use quorumlab_model::topology::{BalancerKind, NodeRole};
use quorumlab_model::{Name, Plan};

/// One for each member, and the API layer's if the scenario asks about it. Every pair of machines
/// has a path, so each one that is left out saves much.
pub fn machines(plan: &Plan) -> Vec<Machine> {
    let with_api = plan.scenario.asks_about_api();
    let joining: BTreeSet<_> = additions(plan).map(|(name, _)| name).collect();
    let mut machines = Vec::new();
    for (name, node) in &plan.topology.nodes {
        let has = |role| node.roles.contains(&role);
        let seat = has(NodeRole::Voter)
            .then_some(Seat::Voter)
            .or(has(NodeRole::Learner).then_some(Seat::Learner));
        if seat.is_some() || (has(NodeRole::Api) && (with_api || joining.contains(name))) {
            machines.push(Machine {
                name: name.clone(),
                site: node.site.clone(),
                seat,
                services: Vec::from_iter((with_api && has(NodeRole::Api)).then_some(Service::Api)),
                fsync: node.fsync.unwrap_or(plan.settings.fsync),
                spikes: node.spikes.or(plan.settings.spikes),
            });
        }
    }
    if with_api {
        let serving = |name, site, service| Machine {
            name,
            site,
            seat: None,
            services: vec![service],
            fsync: plan.settings.fsync,
            spikes: None,
        };
        let unplaced = plan.topology.nodes.values().any(|node| node.site.is_none());
        for site in sites(plan).into_iter().map(Some).chain(unplaced.then_some(None)) {
            machines.push(serving(workers(site.as_ref()), site, Service::Workers));
        }
        let balancer = plan.topology.balancer.as_ref();
        if let Some(haproxy) = balancer.filter(|it| it.kind == BalancerKind::Haproxy) {
            machines.push(serving("the balancer".into(), haproxy.site.clone(), Service::Balancer));
        }
    }
    machines
}

/// The machine for a member that joins. It has an API server if etcd is stacked.
pub fn newcomer(plan: &Plan, name: &Name, site: &Name) -> Machine {
    let mut roles = plan.topology.nodes.values().map(|node| &node.roles);
    let stacked = roles.any(|it| it.contains(&NodeRole::Voter) && it.contains(&NodeRole::Api));
    let declared = plan.topology.nodes.get(name);
    Machine {
        name: name.clone(),
        site: Some(site.clone()),
        seat: None,
        services: Vec::from_iter(
            (stacked && plan.scenario.asks_about_api()).then_some(Service::Api),
        ),
        fsync: declared.and_then(|node| node.fsync).unwrap_or(plan.settings.fsync),
        spikes: declared.and_then(|node| node.spikes).or(plan.settings.spikes),
    }
}

/// False for the machines that stand for workers and the balancer.
pub fn is_node(machine: &Machine) -> bool {
    machine.services.iter().all(|service| *service == Service::Api)
}

/// The machine that stands for a site's workers. The space keeps it apart from users' names.
pub fn workers(site: Option<&Name>) -> Name {
    site.map_or_else(|| "unplaced workers".into(), |site| format!("workers in {site}").into())
}

/// The sites that have a node or get one, and any other whose workers a line asks about.
fn sites(plan: &Plan) -> BTreeSet<Name> {
    let asked = plan.scenario.steps.iter().filter_map(|step| match &step.value {
        Step::Expect(expectation) => expectation.workers_site(),
        _ => None,
    });
    let of_nodes = plan.topology.nodes.values().flat_map(|node| &node.site);
    of_nodes.chain(additions(plan).map(|(_, site)| site)).chain(asked).cloned().collect()
}

/// The name and site of each member that a step adds.
fn additions(plan: &Plan) -> impl Iterator<Item = (&Name, &Name)> {
    plan.scenario.steps.iter().filter_map(|step| match &step.value {
        Step::Act(Action::Add { name, site, .. }) | Step::Try(Action::Add { name, site, .. }) => {
            Some((name, site))
        }
        _ => None,
    })
}

//! `nodes ready in SITE for D` and `nodes not-ready in SITE within D`

use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::event::EventKind;
use quorumlab_model::kubernetes::{ApiReport, RENEW_EVERY};

use super::fold::{Fold, Progress, Ruling};
use super::window::end_of;
use super::within::Within;
use crate::observed::{ClientState, News, Observed};
use crate::words::{counted, time};

/// A site's nodes, and the first that is NotReady from the fold's start on.
struct Nodes {
    workers: Name,
    start: Duration,
    marked: Option<(Duration, String)>,
}

impl Nodes {
    fn new(site: &Name, seen: &Observed) -> Self {
        let workers = seen.inventory.workers_of(site);
        let mut nodes = Self { workers, start: seen.now, marked: None };
        nodes.look(seen);
        nodes
    }

    /// The kubelets that have ever renewed their lease. No other has a node.
    fn registered<'a>(&self, seen: &'a Observed) -> Vec<&'a ClientState> {
        let clients = seen.api.clients(&self.workers);
        let kubelets =
            clients.filter(|(it, state)| it.is_kubelet() && state.last_committed.is_some());
        kubelets.map(|(_, state)| state).collect()
    }

    fn look(&mut self, seen: &Observed) {
        let Some(node) = self.registered(seen).into_iter().find(|it| it.is_not_ready) else {
            return;
        };
        let server = node.server.as_deref().unwrap_or("an API server");
        let what = format!("the node whose kubelet was connected to {server} is marked NotReady");
        self.marked.get_or_insert((seen.now, what));
    }

    fn observe(&mut self, news: &News, seen: &Observed) {
        if let EventKind::Api { report: ApiReport::NodeMarked { .. }, .. } = news.kind {
            self.look(seen);
        }
    }

    /// What shows that none was marked, or else why nothing does.
    fn unmarked(&self, seen: &Observed) -> Result<String, Ruling> {
        let nodes = self.registered(seen);
        if nodes.is_empty() {
            return Err(Ruling::unobserved("no kubelet there has ever reached the API"));
        }
        if !seen.api.has_had_controllers || seen.inventory.running_api_servers().next().is_none() {
            return Err(Ruling::unobserved("no machine is running the controllers"));
        }
        let overdue = seen.plan.settings.node_grace() + RENEW_EVERY;
        if nodes.iter().all(|it| it.last_committed.is_some_and(|at| at + overdue < seen.now)) {
            let why = format!(
                "no kubelet has renewed its lease for {}, and no controller marked one",
                time(overdue)
            );
            return Err(Ruling::unobserved(why));
        }
        let renewed = nodes.iter().filter(|it| it.last_committed >= Some(self.start)).count();
        let nodes = counted(nodes.len() as u64, "node");
        Ok(format!("none of {nodes} was marked NotReady, and {renewed} renewed a lease meanwhile"))
    }
}

pub struct NodesReady {
    nodes: Nodes,
    end: Duration,
}

impl NodesReady {
    pub fn new(site: &Name, during: Duration, seen: &Observed) -> Result<Self, Ruling> {
        Ok(Self { nodes: Nodes::new(site, seen), end: end_of(during, seen)? })
    }
}

impl Fold for NodesReady {
    fn observe(&mut self, news: &News, seen: &Observed) {
        self.nodes.observe(news, seen);
    }

    fn progress(&mut self, seen: &Observed) -> Progress {
        match &self.nodes.marked {
            Some((at, what)) => {
                let after = time(*at - self.nodes.start);
                Ruling::failed(format!("after {after}, {what}")).decided_at(*at).into()
            }
            None if seen.now < self.end => Progress::Probing(self.end),
            None => self.nodes.unmarked(seen).map_or_else(|it| it, Ruling::held).into(),
        }
    }
}

/// The node may be ready again by the time that the line is reached.
pub struct NodesNotReady {
    nodes: Nodes,
    within: Within,
}

impl NodesNotReady {
    pub fn new(site: &Name, within: Within, seen: &Observed) -> Self {
        Self { nodes: Nodes::new(site, seen), within }
    }
}

impl Fold for NodesNotReady {
    fn observe(&mut self, news: &News, seen: &Observed) {
        self.nodes.observe(news, seen);
    }

    fn progress(&mut self, seen: &Observed) -> Progress {
        match &self.nodes.marked {
            Some((at, what)) => self.within.rule(*at, what).into(),
            None if seen.now < self.within.deadline => Progress::Probing(self.within.deadline),
            None => self.nodes.unmarked(seen).map_or_else(|it| it, Ruling::failed).into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use quorumlab_model::kubernetes::ApiClient::Kubelet;
    use quorumlab_model::kubernetes::ApiReport::{ControllersElected, NodeMarked};

    use super::super::trace::Trace;

    const READY: &str = "expect nodes ready in a for 55s";
    const NOT_READY: &str = "expect nodes not-ready in a within 55s";

    fn registered(line: &str) -> Trace {
        let mut run = Trace::new(line);
        run.api("a1", ControllersElected).connect(Kubelet(0), "a2");
        run.api_write(Kubelet(0)).succeed("workers");
        run
    }

    fn mark(run: &mut Trace, ready: bool) -> &mut Trace {
        run.api("workers", NodeMarked { kubelet: Kubelet(0), ready })
    }

    #[test]
    fn a_mark_counts_even_if_it_is_soon_lifted() {
        let blip = |line| {
            let mut run = registered(line);
            mark(mark(run.reach().pass("50s"), false).pass("1s"), true);
            run
        };
        blip(READY).fails("after 50s, the node whose kubelet was connected to a2");
        blip(NOT_READY).holds("is marked NotReady").took("50s");
    }

    #[test]
    fn a_node_that_is_not_ready_at_the_line_fails_it() {
        mark(&mut registered(READY), false).pass("1s").reach().fails("after 0s");
    }

    #[test]
    fn no_mark_shows_something_only_with_nodes_and_controllers() {
        registered(READY).reach().pass("55s").holds("none of 1 node was marked");
        registered(NOT_READY).reach().pass("55s").fails("none of 1 node was marked");
        registered(READY).pass("1s").reach().pass("60s").fails("no kubelet has renewed its lease");
        Trace::new(READY).reach().pass("60s").fails("no kubelet");
        registered(READY).power_cut("a1 a2 a3").reach().pass("60s").fails("nothing was observed");
    }
}

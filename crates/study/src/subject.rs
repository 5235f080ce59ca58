//! The cluster under study, cut down to what a run needs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorumlab_model::kubernetes::RENEW_EVERY;
use quorumlab_model::limits::PROBE_EVERY;
use quorumlab_model::scenario::Cluster;
use quorumlab_model::settings::Preset;
use quorumlab_model::topology::{Node, NodeRole};
use quorumlab_model::units::Spikes;
use quorumlab_model::{InputError, Name, Plan, Scenario, Setting, Settings, Topology};

use crate::script::Script;

#[derive(Clone, Debug)]
pub struct Subject {
    /// The members and API servers, with the domains that they and the links depend on. A site
    /// with none of those keeps one node, so that it still exists.
    pub topology: Topology,
    pub settings: Settings,
    /// How many workers each site has. `None` is an unknown site.
    pub workers: BTreeMap<Option<Name>, usize>,
    /// What the topology and the flags set, one for each key.
    chosen: Vec<Setting>,
}

/// Whether it gets a machine of its own in a run.
pub(crate) fn is_control_plane(node: &Node) -> bool {
    node.is_member() || node.roles.contains(&NodeRole::Api)
}

impl Subject {
    pub(crate) fn new(whole: &Topology, flags: &[Setting]) -> Result<Self, InputError> {
        whole.validate()?;
        let mut topology = Topology {
            links: whole.links.clone(),
            balancer: whole.balancer.clone(),
            ..Topology::default()
        };
        let (control, others): (Vec<_>, Vec<_>) =
            whole.nodes.iter().partition(|(_, node)| is_control_plane(node));
        let mut sites: BTreeSet<_> = control.iter().flat_map(|(_, node)| &node.site).collect();
        for (name, node) in control {
            topology.nodes.insert(name.clone(), node.clone());
        }
        for (name, node) in others {
            if node.site.as_ref().is_some_and(|site| sites.insert(site)) {
                topology.nodes.insert(name.clone(), Node { domains: Vec::new(), ..node.clone() });
            }
        }

        let of_nodes = topology.nodes.values().flat_map(|node| &node.domains);
        let mut needed: Vec<_> =
            of_nodes.chain(whole.links.values().flat_map(|it| &it.domains)).collect();
        while let Some(name) = needed.pop() {
            let domain = &whole.domains[name];
            if topology.domains.insert(name.clone(), domain.clone()).is_none() {
                needed.extend(&domain.within);
            }
        }

        let mut workers = BTreeMap::new();
        for node in whole.nodes.values().filter(|node| node.roles.contains(&NodeRole::Worker)) {
            *workers.entry(node.site.clone()).or_default() += 1;
        }
        Self { topology, settings: Settings::default(), workers, chosen: whole.settings.clone() }
            .with(flags)
    }

    /// The same cluster, with these settings beating its own.
    pub(crate) fn with(&self, more: &[Setting]) -> Result<Self, InputError> {
        let settings = Settings::resolve(&self.chosen, &[], more)?;
        let mut chosen = self.chosen.clone();
        for setting in more {
            chosen.retain(|earlier| earlier.key() != setting.key());
            chosen.push(setting.clone());
        }
        Ok(Self { settings, chosen, ..self.clone() })
    }

    /// The same cluster, with this setting unless the user chose another value for it.
    pub(crate) fn by_default(&self, setting: Setting) -> Result<Self, InputError> {
        let is_open = self.chosen.iter().all(|chosen| chosen.key() != setting.key());
        self.with(is_open.then_some(setting).as_slice())
    }

    /// The same cluster with fewer probes, which are most of what a run costs.
    pub(crate) fn probed(&self, times_an_election: u32) -> Result<Self, InputError> {
        // A kubelet that waits longer than this for its turn would be late with its lease.
        let (least, most) = (*PROBE_EVERY.start(), RENEW_EVERY / 4);
        let every = (self.settings.election / times_an_election).clamp(least, most);
        if every == least { Ok(self.clone()) } else { self.by_default(Setting::ProbeEvery(every)) }
    }

    pub(crate) fn plan(&self, name: &str, script: Script) -> Result<Plan, InputError> {
        // The study picks the seeds.
        let settings = self.chosen.iter().filter(|it| !matches!(it, Setting::Seed(_))).cloned();
        let cluster = Cluster::Inline(self.topology.clone());
        let file = format!("{name}.scenario");
        let scenario = Scenario::from_steps(&file, cluster, settings.collect(), script.steps)?;
        Plan::new(scenario, self.topology.clone(), &[])
    }

    /// `None` if the preset is only the default.
    pub(crate) fn given_preset(&self) -> Option<Preset> {
        self.chosen
            .iter()
            .any(|it| matches!(it, Setting::Preset(_)))
            .then_some(self.settings.preset)
    }

    pub fn site_of(&self, node: &Name) -> Option<&Name> {
        self.topology.nodes.get(node)?.site.as_ref()
    }

    pub(crate) fn started_voters(&self) -> Vec<Name> {
        let mut voters = self.topology.voters();
        voters.retain(|name| self.topology.nodes[name].started);
        voters
    }

    /// The voters whose site is unknown.
    pub fn unplaced_voters(&self) -> Vec<Name> {
        self.topology.voters().into_iter().filter(|name| self.site_of(name).is_none()).collect()
    }

    /// The voters of each site that has any.
    pub fn voters_by_site(&self) -> BTreeMap<Name, Vec<Name>> {
        let mut sites: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for voter in self.topology.voters() {
            if let Some(site) = self.site_of(&voter) {
                sites.entry(site.clone()).or_default().push(voter);
            }
        }
        sites
    }

    /// The longest round trip between two voters, jitter included.
    pub fn slowest_round_trip(&self) -> Duration {
        let voters = self.topology.voters();
        let sites: BTreeSet<_> = voters.iter().map(|voter| self.site_of(voter)).collect();
        let pairs = sites.iter().flat_map(|from| sites.iter().map(move |to| (*from, *to)));
        let paths =
            pairs.filter_map(|(from, to)| self.topology.site_path(&self.settings, from, to));
        paths.map(|path| path.rtt + path.jitter).max().unwrap_or_default()
    }

    pub fn slowest_fsync(&self) -> Duration {
        let fsync = |name| self.topology.nodes[name].fsync.unwrap_or(self.settings.fsync);
        self.topology.voters().iter().map(fsync).max().unwrap_or_default()
    }

    /// Those of each voter's disk that has any.
    pub fn spikes(&self) -> Vec<Spikes> {
        let spikes = |name| self.topology.nodes[name].spikes.or(self.settings.spikes);
        self.topology.voters().iter().filter_map(spikes).collect()
    }

    pub fn longest_spike(&self) -> Option<Duration> {
        self.spikes().iter().map(|spikes| spikes.length).max()
    }

    /// The longest spike, if it can cost a leader its place under these timeouts. The leader may
    /// have been silent for a heartbeat already, and a follower's first tick may come at once.
    pub(crate) fn deposing_spike(
        &self,
        heartbeat: Duration,
        election: Duration,
    ) -> Option<Duration> {
        let silence = |spike: Duration| spike + 2 * heartbeat + self.slowest_round_trip();
        self.longest_spike().filter(|&spike| silence(spike) >= election)
    }

    /// etcd advises ten round trips. A member's ticks wait for its disk, so that counts alike.
    pub(crate) fn advised_election(&self) -> Duration {
        10 * self.slowest_round_trip().max(self.slowest_fsync())
    }

    /// Writes count as stopped when none commits for this long.
    pub fn patience(&self) -> Duration {
        let for_slow_paths = Duration::from_secs((4 * self.advised_election()).as_secs().min(60));
        // Each fsync of an election, and of the write after it, may meet a spike.
        let for_spikes =
            (8 * self.longest_spike().unwrap_or_default()).min(Duration::from_secs(60));
        for_slow_paths.max(10 * self.settings.election) + for_spikes
    }

    /// `wanted`, or that with a number, so that it is nobody's name yet.
    pub(crate) fn unused_name(&self, wanted: &str) -> Name {
        let Topology { nodes, domains, links, .. } = &self.topology;
        let sites = self.topology.sites();
        let used: Vec<_> =
            nodes.keys().chain(domains.keys()).chain(links.keys()).chain(&sites).collect();
        let numbered = (2..).map(|number| format!("{wanted}-{number}"));
        let mut names = [wanted.to_owned()].into_iter().chain(numbered);
        let is_free = |name: &String| !used.iter().any(|it| it.eq_ignore_ascii_case(name));
        names.find(is_free).expect("there is no end of numbers").into()
    }
}

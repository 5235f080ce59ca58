//! What must hold between the parts of a topology.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::{BalancerKind, Holding, NodeRole, Topology};
use crate::{InputError, Name, limits};

/// An error, and the keys that lead to its cause in a topology file.
pub(super) struct Fault {
    pub error: InputError,
    pub keys: Vec<String>,
}

fn under(keys: &[&str]) -> impl FnOnce(InputError) -> Fault {
    move |error| Fault { error, keys: keys.iter().map(|&key| key.to_owned()).collect() }
}

fn refuse<T>(keys: &[&str], message: String, help: &str) -> Result<T, Fault> {
    Err(under(keys)(InputError::new(message).with_help(help)))
}

fn check_delay(keys: [&str; 3], delay: Option<Duration>) -> Result<(), Fault> {
    let checked = limits::no_longer(keys[2], delay.unwrap_or_default(), limits::DELAY);
    checked.map(drop).map_err(under(&keys))
}

impl Topology {
    /// Checks limits, references and nesting. A parsed topology has passed already.
    pub fn validate(&self) -> Result<(), InputError> {
        self.check().map_err(|fault| fault.error)
    }

    pub(super) fn check(&self) -> Result<(), Fault> {
        for (table, what, count, limit) in [
            ("nodes", "nodes", self.nodes.len(), limits::NODES),
            ("nodes", "members", self.members().len(), limits::MEMBERS),
            ("nodes", "sites", self.sites().len(), limits::SITES),
            ("domains", "domains", self.domains.len(), limits::DOMAINS),
            ("links", "links", self.links.len(), limits::LINKS),
        ] {
            limits::at_most(what, count, limit).map_err(under(&[table]))?;
        }
        for setting in &self.settings {
            setting.check().map_err(under(&["settings", setting.key()]))?;
        }
        self.check_nodes()?;
        self.check_domains()?;
        self.check_network()?;
        self.check_lease()?;
        self.check_sessions()?;
        Holding::ALL.into_iter().try_for_each(|it| self.check_holder(it))?;
        self.check_names_differ()?;
        if self.voters().is_empty() {
            let help = "add a node such as [nodes.cp1]; its roles are voter and api unless given";
            return refuse(&["nodes"], "the topology has no voters".into(), help);
        }
        Ok(())
    }

    fn check_nodes(&self) -> Result<(), Fault> {
        for (name, node) in &self.nodes {
            name.check().map_err(under(&["nodes", name]))?;
            node.site.iter().try_for_each(Name::check).map_err(under(&["nodes", name, "site"]))?;
            if node.roles.is_superset(&[NodeRole::Voter, NodeRole::Learner].into()) {
                let message = format!("`{name}` is both a voter and a learner");
                return refuse(&["nodes", name, "roles"], message, "keep one of the two");
            }
            if node.roles.contains(&NodeRole::Spare) && node.roles.len() > 1 {
                let message = format!("`{name}` is a spare, which has no other role yet");
                return refuse(&["nodes", name, "roles"], message, "keep `spare` or the others");
            }
            if node.address.as_ref().is_some_and(|address| address.contains(char::is_control)) {
                let message = format!("the address of `{name}` holds a control character");
                return refuse(&["nodes", name, "address"], message, "remove it");
            }
            check_delay(["nodes", name, "fsync"], node.fsync)?;
            let spikes = node.spikes.map_or(Ok(()), |spikes| spikes.check(node.fsync));
            spikes.map_err(under(&["nodes", name, "spikes"]))?;
            self.check_declared(["nodes", name, "domains"], &node.domains)?;
        }
        Ok(())
    }

    fn check_declared(&self, keys: [&str; 3], domains: &[Name]) -> Result<(), Fault> {
        let Some(missing) = domains.iter().find(|name| !self.domains.contains_key(*name)) else {
            return Ok(());
        };
        let mut error = InputError::unknown("domain", missing, self.domains.keys());
        error.help.get_or_insert_with(|| "declare it under [domains], with its kind".into());
        Err(under(&[keys[0], keys[1], keys[2], missing])(error))
    }

    fn check_domains(&self) -> Result<(), Fault> {
        for (name, domain) in &self.domains {
            name.check().map_err(under(&["domains", name]))?;
            self.check_declared(["domains", name, "within"], &domain.within)?;
        }
        let mut depths = BTreeMap::new();
        self.domains.keys().try_for_each(|name| self.depth(name, &[], &mut depths).map(drop))
    }

    /// How many domains deep `name` lies. `chain` holds the inner domains that led to it.
    fn depth<'a>(
        &'a self,
        name: &'a str,
        chain: &[&'a str],
        depths: &mut BTreeMap<&'a str, usize>,
    ) -> Result<usize, Fault> {
        if let Some(&depth) = depths.get(name) {
            return Ok(depth);
        }
        let keys = ["domains", name, "within"];
        if let Some(start) = chain.iter().position(|&inner| inner == name) {
            let cycle = chain[start..].join(" within ");
            let message = format!("domains form a cycle: {cycle} within {name}");
            return refuse(&keys, message, "no domain can be within itself");
        }
        let check = |depth| {
            limits::at_most("nesting of domains", depth, limits::NESTING).map_err(under(&keys))
        };
        let chain = [chain, &[name]].concat();
        check(chain.len())?;
        let mut depth = 1;
        for outer in &self.domains[name].within {
            depth = depth.max(1 + self.depth(outer, &chain, depths)?);
        }
        depths.insert(name, check(depth)?);
        Ok(depth)
    }

    fn check_network(&self) -> Result<(), Fault> {
        let inhabited: BTreeSet<_> = self.nodes.values().flat_map(|node| &node.site).collect();
        // A site with no node is a hub if it is named twice, and otherwise most likely a typo.
        let check_site = |site: &Name| {
            if inhabited.contains(site)
                || self.sites_of_network().filter(|it| *it == site).count() > 1
            {
                return site.check();
            }
            let mut error = InputError::unknown("site", site, &inhabited);
            error.help.get_or_insert_with(|| "no node says which site it is in".into());
            Err(error)
        };
        for (name, link) in &self.links {
            name.check().map_err(under(&["links", name]))?;
            for site in &link.between {
                check_site(site).map_err(under(&["links", name, "between", site]))?;
            }
            if link.between[0] == link.between[1] {
                let message = format!("the link `{name}` joins `{}` to itself", link.between[0]);
                return refuse(&["links", name, "between"], message, "name two different sites");
            }
            check_delay(["links", name, "rtt"], link.rtt)?;
            check_delay(["links", name, "jitter"], link.jitter)?;
            self.check_declared(["links", name, "domains"], &link.domains)?;
        }
        let mut balancer_site = self.balancer.iter().flat_map(|balancer| &balancer.site);
        balancer_site.try_for_each(check_site).map_err(under(&["balancer", "site"]))
    }

    fn check_lease(&self) -> Result<(), Fault> {
        let keys = ["balancer", "lease"];
        match self.balancer.as_ref().and_then(|it| Some((it.kind, it.lease?))) {
            None => Ok(()),
            Some((BalancerKind::Vip, lease)) if limits::LEASE.contains(&lease) => Ok(()),
            Some((BalancerKind::Vip, _)) => {
                refuse(&keys, "the lease is outside the limit of 1s to 10m".into(), "try `15s`")
            }
            Some(_) => {
                refuse(&keys, "only a virtual address has a lease".into(), "add `kind = \"vip\"`")
            }
        }
    }

    fn check_sessions(&self) -> Result<(), Fault> {
        if self.balancer.as_ref().is_some_and(|it| it.close_sessions && !it.has_checks()) {
            let message = "only an HAProxy with health checks closes sessions".into();
            let help = "use `kind = \"haproxy\"` or `\"local\"`, with `check = \"readyz\"`";
            return refuse(&["balancer", "close-sessions"], message, help);
        }
        Ok(())
    }

    fn check_holder(&self, what: Holding) -> Result<(), Fault> {
        let mut holders = self.nodes.iter().filter(|(_, node)| node.holds.contains(&what));
        let Some((name, node)) = holders.next() else { return Ok(()) };
        let cause = if let Some((other, _)) = holders.next() {
            format!("`{other}` holds it too")
        } else if !node.roles.contains(&NodeRole::Api) {
            "it runs no API server".into()
        } else if what == Holding::Address && !self.may_hold_address(node) {
            "no virtual address can come to it".into()
        } else {
            return Ok(());
        };
        let message = format!("`{name}` cannot hold `{what}`, since {cause}");
        refuse(&["nodes", name, "holds"], message, "remove it")
    }

    /// Steps take a bare name, so two things may share one only if they fail alike.
    fn check_names_differ(&self) -> Result<(), Fault> {
        let clash = |table: &str, name: &str, kinds: &str| {
            let message = format!("the name `{name}` is used twice: for {kinds}");
            refuse(&[table, name], message, "rename one of them")
        };
        let sites = self.sites();
        for site in &sites {
            if self.domains.contains_key(site) {
                return clash("domains", site, "a site and a domain");
            }
            if self.nodes.contains_key(site) && self.nodes_in(site) != std::slice::from_ref(site) {
                return clash("nodes", site, "a site and a node");
            }
        }
        if let Some(name) = self.domains.keys().find(|name| self.nodes.contains_key(*name)) {
            return clash("domains", name, "a node and a domain");
        }
        let links = self.effective_links();
        for (name, link) in links.iter().filter(|(name, _)| self.domains.contains_key(*name)) {
            let users = links.values().filter(|other| other.domains.contains(name)).count();
            let same_failure = link.domains.contains(name)
                && users == 1
                && self.failing_with(name).len() == 1
                && self.nodes_in(name).is_empty();
            if !same_failure {
                return clash("domains", name, "a link and a domain");
            }
        }
        if self.links.is_empty() && links.len() < sites.len() * sites.len().saturating_sub(1) / 2 {
            let message = "two default links would have the same name".into();
            return refuse(&["nodes"], message, "rename a site, or write the links down");
        }
        Ok(())
    }
}

//! The names that a step may use, at its place in the scenario.

use std::collections::BTreeMap;

use super::{Checked, Objection};
use crate::keyword::keywords;
use crate::scenario::{Target, Who};
use crate::{InputError, Name, Topology};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Node,
    Site,
    Domain,
    Link,
    Alias,
    Backup,
}

keywords!(Kind, "kind of name", {
    Node => "node",
    Site => "site",
    Domain => "domain",
    Link => "link",
    Alias => "name given by `let`",
    Backup => "backup",
});

/// The kinds that a WHO can name, and that therefore cannot share a name.
pub(super) const WHO: &[Kind] = &[Kind::Node, Kind::Site, Kind::Domain, Kind::Alias];

#[derive(Default)]
pub(super) struct Names {
    by_lower_case: BTreeMap<String, Vec<(Name, Kind)>>,
}

impl Names {
    pub fn of(topology: &Topology) -> Self {
        let mut names = Self::default();
        topology.nodes.keys().for_each(|name| names.insert(name, Kind::Node));
        topology.sites().iter().for_each(|name| names.insert(name, Kind::Site));
        topology.domains.keys().for_each(|name| names.insert(name, Kind::Domain));
        topology.effective_links().keys().for_each(|name| names.insert(name, Kind::Link));
        names
    }

    pub fn insert(&mut self, name: &Name, kind: Kind) {
        self.by_lower_case.entry(name.to_lowercase()).or_default().push((name.clone(), kind));
    }

    /// Adds a name, unless one of the `rivals` has it.
    pub fn declare(&mut self, name: &Name, kind: Kind, rivals: &[Kind]) -> Checked {
        if let Some((_, rival)) = self.alike(name, rivals).find(|(known, _)| known == name) {
            let message = format!("the name `{name}` is used twice: it is already a {rival}");
            return Err(Objection::to(name, InputError::new(message).with_help("choose another")));
        }
        self.insert(name, kind);
        Ok(())
    }

    fn alike<'a>(
        &'a self,
        name: &str,
        kinds: &'a [Kind],
    ) -> impl Iterator<Item = &'a (Name, Kind)> + use<'a> {
        let alike = self.by_lower_case.get(&name.to_lowercase()).into_iter().flatten();
        alike.filter(|(_, kind)| kinds.contains(kind))
    }

    /// Looks a name up, and corrects its letter case where only one spelling fits.
    pub fn find(&self, name: &mut Name, kinds: &[Kind]) -> Option<Kind> {
        let alike: Vec<_> = self.alike(name, kinds).collect();
        let only = alike.first().filter(|first| alike.iter().all(|other| other.0 == first.0));
        let (spelling, kind) = alike.iter().find(|(known, _)| known == name).or(only)?;
        *name = spelling.clone();
        Some(*kind)
    }

    pub fn resolve(&self, what: &str, name: &mut Name, kinds: &[Kind]) -> Checked<Kind> {
        self.find(name, kinds).ok_or_else(|| self.unknown(what, name, kinds))
    }

    pub fn resolve_who(&self, who: &mut Who) -> Checked {
        for target in &mut who.0 {
            if let Target::Named(name) = target {
                self.resolve("name", name, WHO)?;
            }
        }
        Ok(())
    }

    pub fn all(&self, kinds: &[Kind]) -> Vec<&str> {
        let all = self.by_lower_case.values().flatten();
        all.filter(|(_, kind)| kinds.contains(kind)).map(|(name, _)| &**name).collect()
    }

    fn unknown(&self, what: &str, name: &Name, kinds: &[Kind]) -> Objection {
        let mut known = self.all(kinds);
        if kinds == WHO {
            known.extend(["all", "leader", "follower"]);
        }
        let mut error = InputError::unknown(what, name, known);
        let mut others = self.alike(name, &Kind::ALL);
        if let Some((_, kind)) = others.find(|(_, kind)| !kinds.contains(kind)) {
            error.message.push_str(&format!(": that is a {kind}"));
        }
        Objection::to(name, error)
    }
}

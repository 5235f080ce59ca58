//! Which groups each group belongs to, and the mistakes that make that meaningless.

use std::collections::{BTreeMap, BTreeSet};

use quorumlab_model::InputError;

use super::{BUILT_IN, Inventory, InventoryHost};
use crate::limits;

/// A group's place among the others.
#[derive(Default)]
struct Lineage<'a> {
    /// The longest way down from `all`. A deeper group's variables win.
    depth: usize,
    /// Itself and every group above it.
    groups: BTreeSet<&'a str>,
}

pub struct Hierarchy<'a>(BTreeMap<&'a str, Lineage<'a>>);

impl<'a> Hierarchy<'a> {
    pub fn of(inventory: &'a Inventory) -> Result<Self, InputError> {
        let mut parents: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (parent, group) in &inventory.groups {
            for (child, &place) in &group.children {
                let is_built_in = BUILT_IN.contains(&&**child);
                if inventory.groups[child].declared.is_none() && !is_built_in {
                    let cause = format!("[{parent}:children] names a group that is not defined");
                    let help = "a host belongs under the plain section, without `:children`";
                    return Err(inventory.line(place).refuse_showing(child, cause).with_help(help));
                }
                parents.entry(child).or_default().push(parent);
            }
        }
        let mut hierarchy = Self(BTreeMap::new());
        for name in inventory.groups.keys() {
            hierarchy.trace(inventory, &parents, &mut vec![name])?;
        }
        Ok(hierarchy)
    }

    /// Works out the last group of `path`, in which each group is a child of the next.
    fn trace(
        &mut self,
        inventory: &Inventory,
        parents: &BTreeMap<&'a str, Vec<&'a str>>,
        path: &mut Vec<&'a str>,
    ) -> Result<(), InputError> {
        let Some(&name) = path.last().filter(|name| !self.0.contains_key(*name)) else {
            return Ok(());
        };
        let mut lineage = Lineage { depth: usize::from(name != "all"), groups: [name].into() };
        for &parent in parents.get(name).into_iter().flatten() {
            let line = inventory.line(inventory.groups[parent].children[name]);
            let too_deep =
                || line.refuse(format!("groups nest deeper than the limit of {}", limits::NESTING));
            if let Some(start) = path.iter().position(|group| *group == parent) {
                let cycle: Vec<_> = path[start..].iter().copied().chain([parent]).collect();
                let cause = format!("these groups form a cycle: {}", cycle.join(" in "));
                return Err(line.refuse_showing(name, cause));
            }
            if path.len() > limits::NESTING {
                return Err(too_deep());
            }
            path.push(parent);
            self.trace(inventory, parents, path)?;
            path.pop();
            lineage.depth = lineage.depth.max(self.0[parent].depth + 1);
            lineage.groups.extend(&self.0[parent].groups);
            if lineage.depth > limits::NESTING {
                return Err(too_deep());
            }
        }
        self.0.insert(name, lineage);
        Ok(())
    }

    /// A group, and every group that it is inside.
    pub fn above(&self, group: &str) -> impl Iterator<Item = &'a str> {
        self.0.get(group).into_iter().flat_map(|lineage| lineage.groups.iter().copied())
    }

    pub fn groups_of(&self, host: &InventoryHost) -> BTreeSet<&'a str> {
        let groups = host.groups.keys().flat_map(|group| self.above(group));
        groups.chain(self.above("all")).collect()
    }

    pub fn depth(&self, group: &str) -> usize {
        self.0.get(group).map_or(0, |lineage| lineage.depth)
    }
}

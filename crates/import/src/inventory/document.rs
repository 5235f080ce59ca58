//! Inventories in YAML or JSON, and the output of `ansible-inventory --list`.

use std::collections::BTreeMap;
use std::rc::Rc;

use quorumlab_model::InputError;

use super::Inventory;
use crate::names::is_host_name;
use crate::refusal::Line;
use crate::tree::{Tree, Value};

pub fn is_inventory(document: &Tree) -> bool {
    let is_group = |(name, group): &(Rc<str>, Tree)| {
        ["all", "etcd"].contains(&&**name) || group.get("hosts").or(group.get("children")).is_some()
    };
    document.get("apiVersion").is_none() && document.entries().iter().any(is_group)
}

pub fn read(inventory: &mut Inventory, file: &str, document: &Tree) -> Result<(), InputError> {
    inventory.files.push(file.to_owned());
    let host_variables = document.at(&["_meta", "hostvars"]);
    let mut reader = Reader { inventory, file, is_listing: document.get("_meta").is_some() };
    for (name, group) in reader.distinct(document) {
        if name != "_meta" {
            reader.group(name, group)?;
        }
    }
    for (name, variables) in host_variables.map_or(&[][..], Tree::entries) {
        if let Some(host) = inventory.hosts.get_mut(&**name) {
            host.variables.inline.set(variables);
        }
    }
    Ok(())
}

struct Reader<'a> {
    inventory: &'a mut Inventory,
    file: &'a str,
    /// `ansible-inventory --list` has lists where an inventory must have maps.
    is_listing: bool,
}

impl<'a> Reader<'a> {
    fn line(&self, tree: &Tree) -> Line<'a> {
        Line { file: self.file, number: tree.line }
    }

    /// Of a key that is written twice Ansible keeps only the last, which can drop hosts.
    fn distinct<'t>(&mut self, map: &'t Tree) -> Vec<(&'t str, &'t Tree)> {
        let mut positions = BTreeMap::new();
        let mut entries = Vec::new();
        for (key, value) in map.entries() {
            let position = *positions.entry(key).or_insert(entries.len());
            if position == entries.len() {
                entries.push((&**key, value));
                continue;
            }
            entries[position].1 = value;
            let name = if is_host_name(key) { key } else { "a key" };
            let message = format!("{}: {name} is listed twice; the last counts", self.line(value));
            self.inventory.warn("duplicate-host", message);
        }
        entries
    }

    /// The hosts or children of a group, each with what is written under it.
    fn members(&mut self, section: &Tree) -> Result<Vec<(String, Tree)>, InputError> {
        let bare = |name: &str| (name.to_owned(), Tree { value: Value::Null, line: section.line });
        Ok(match &section.value {
            Value::Text(name) => vec![bare(name)],
            Value::List(names) if self.is_listing => {
                names.iter().filter_map(Tree::text).map(bare).collect()
            }
            Value::List(_) => {
                let refusal = self.line(section).refuse("Ansible needs a mapping here, not a list");
                return Err(refusal.with_help("write each entry as `NAME:`, with no dash"));
            }
            _ => {
                self.distinct(section).into_iter().map(|(k, v)| (k.to_owned(), v.clone())).collect()
            }
        })
    }

    fn group(&mut self, name: &str, group: &Tree) -> Result<(), InputError> {
        self.inventory.declare(self.line(group), name)?;
        if matches!(group.value, Value::Text(_) | Value::List(_)) {
            self.skip(group, name);
        }
        for (key, section) in self.distinct(group) {
            match &*key.to_lowercase() {
                "vars" => {
                    let line = self.line(section);
                    self.inventory.group(line, name)?.variables.inline.set(section);
                }
                "hosts" => {
                    for (pattern, variables) in self.members(section)? {
                        self.check_is_host(&pattern, &variables)?;
                        self.inventory.add_hosts(
                            self.line(&variables),
                            name,
                            &pattern,
                            &variables,
                        )?;
                    }
                }
                "children" => {
                    for (child, content) in self.members(section)? {
                        self.inventory.add_child(self.line(&content), name, &child)?;
                        self.group(&child, &content)?;
                    }
                }
                _ => self.skip(section, name),
            }
        }
        Ok(())
    }

    /// One level of indentation is all that parts a variable from an extra voter.
    fn check_is_host(&self, name: &str, variables: &Tree) -> Result<(), InputError> {
        let has_value = variables.text().is_some_and(|text| !text.is_empty())
            || matches!(variables.value, Value::List(_));
        if has_value || ["vars", "children", "hosts"].contains(&&*name.to_lowercase()) {
            let refusal = self.line(variables).refuse("this stands under `hosts`, but is no host");
            return Err(refusal.with_help("check its indentation"));
        }
        Ok(())
    }

    fn skip(&mut self, tree: &Tree, group: &str) {
        let cause = format!("Ansible skips this: {group} may hold only hosts, children and vars");
        self.inventory.warn("skipped-entry", format!("{}: {cause}", self.line(tree)));
    }
}

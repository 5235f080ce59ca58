//! Inventory folders, and the `group_vars` and `host_vars` beside an inventory.

use std::path::{Path, PathBuf};

use quorumlab_model::{InputError, Source};

use super::{Inventory, is_encrypted};
use crate::limits;
use crate::refusal::read_source;
use crate::tree::{Tree, yaml};

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or(".")
}

fn extension(path: &Path) -> &str {
    path.extension().and_then(|extension| extension.to_str()).unwrap_or_default()
}

/// What a folder holds, by name, without hidden files and editors' backups.
fn entries(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    let unreadable = |error| InputError::new(format!("cannot read {}: {error}", folder.display()));
    let entries = std::fs::read_dir(folder).map_err(unreadable)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<Result<Vec<_>, _>>().map_err(unreadable)?;
    paths.retain(|path| !file_name(path).starts_with('.') && !file_name(path).ends_with('~'));
    paths.sort();
    Ok(paths)
}

/// The files of a folder that may be inventories. Its subfolders hold other things.
pub fn inventory_files(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    let mut files = entries(folder)?;
    files.retain(|path| {
        path.is_file() && ["", "ini", "yml", "yaml", "json"].contains(&extension(path))
    });
    Ok(files)
}

/// Whether it has a line that only an inventory would. A playbook's `hosts:` has a value.
pub fn may_be_inventory(source: &Source) -> bool {
    let is_sign = |line: &str| {
        let key =
            line.split('#').next().unwrap_or_default().trim().trim_end_matches([' ', '{', '}']);
        super::ini::is_section(line)
            || is_encrypted(line)
            || ["all:", "hosts:", "children:"].contains(&key)
            || ["\"hosts\":", "\"children\":", "hosts: {", "children: {"]
                .iter()
                .any(|key| line.contains(key))
                && !line.contains("{{")
    };
    source.text.lines().any(is_sign)
}

/// Reads the variables of the groups and hosts that the inventory names, and no other file.
pub fn read_variables(inventory: &mut Inventory, folder: &Path) -> Result<(), InputError> {
    inventory.groups.entry("all".to_owned()).or_default();
    for kind in ["group_vars", "host_vars"] {
        let folder = folder.join(kind);
        if !folder.is_dir() {
            continue;
        }
        let mut owners = std::collections::BTreeMap::new();
        for path in entries(&folder)? {
            let name = file_name(&path);
            let stem = [".yml", ".yaml", ".json"].iter().find_map(|end| name.strip_suffix(end));
            // Ansible reads only the first of NAME, NAME.yml, NAME.yaml and NAME.json.
            let rank = ["", "yml", "yaml", "json"]
                .iter()
                .position(|e| stem.is_none() || *e == extension(&path));
            let best =
                owners.entry(stem.unwrap_or(name).to_owned()).or_insert((rank, path.clone()));
            *best = (rank, path).min(best.clone());
        }
        for (owner, (_, path)) in owners {
            let is_named = match kind {
                "group_vars" => inventory.groups.contains_key(&owner),
                _ => inventory.hosts.contains_key(&owner),
            };
            if !is_named {
                continue;
            }
            let maps = read_maps(inventory, &path, 0)?;
            let layers = match kind {
                "group_vars" => &mut inventory.groups.entry(owner).or_default().variables,
                _ => &mut inventory.hosts.entry(owner).or_default().variables,
            };
            maps.iter().for_each(|map| layers.from_folder.set(map));
        }
    }
    Ok(())
}

fn read_maps(
    inventory: &mut Inventory,
    path: &Path,
    depth: usize,
) -> Result<Vec<Tree>, InputError> {
    if path.is_dir() {
        if depth >= limits::FOLDER_NESTING {
            let cause = format!("folders nest deeper than the limit of {}", limits::FOLDER_NESTING);
            return Err(InputError::new(format!("{}: {cause}", path.display())));
        }
        let mut maps = Vec::new();
        for entry in entries(path)? {
            if ["", "yml", "yaml", "json"].contains(&extension(&entry)) {
                maps.extend(read_maps(inventory, &entry, depth + 1)?);
            }
        }
        return Ok(maps);
    }
    let source = read_source(path)?;
    if is_encrypted(&source.text) {
        let cause = "it is encrypted, so a zone or a timeout set in it is not seen";
        inventory.warn("unread-variable", format!("{}: {cause}", source.name));
        return Ok(Vec::new());
    }
    yaml::parse(&source.name, &source.text)
}

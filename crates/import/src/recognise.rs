//! Hands each file, and each output within it, to the reader of its kind.

use quorumlab_model::limits::at_most;
use quorumlab_model::{InputError, Source};

use crate::etcd::{fields, members, status};
use crate::inventory::{self, Inventory};
use crate::kubernetes::{nodes, pods};
use crate::limits;
use crate::metrics::{self, Measured};
use crate::paste::{self, Output};
use crate::reading::{Kind, Reading};
use crate::refusal::{Line, USE_MEMBER_LIST, as_template};
use crate::sniff::{has_extension, is_ini, is_json, is_yaml, starts_json};
use crate::table::{self, Table};
use crate::tree::{Tree, json, yaml};

const KNOWN: &str = "quorumlab reads a topology, a kubespray inventory, and the output of \
    `etcdctl member list`, `etcdctl endpoint status`, `talosctl etcd members`, \
    `talosctl etcd status`, `kubectl get nodes` and `kubectl get pods -o wide`, and what \
    etcd serves at /metrics";

/// What the operator's files have said so far.
#[derive(Default)]
pub struct Findings {
    pub readings: Vec<Reading>,
    /// Inventory files add up to one inventory, as they do for Ansible.
    pub inventory: Inventory,
    pub measured: Vec<Measured>,
}

impl Findings {
    /// Returns whether the file is an inventory.
    pub fn read(&mut self, source: &Source) -> Result<bool, InputError> {
        let file = &*source.name;
        let text = paste::clean(&source.text);
        let whole = Output { file, text: &text, lines_above: 0 };
        if metrics::is_metrics(whole) {
            return self.read_metrics(source).map(|()| false);
        }
        let Some((line, first)) = whole.lines().next() else {
            return Err(InputError::new(format!("{file} is empty")).with_help(KNOWN));
        };
        if inventory::is_encrypted(first) {
            let refusal = line.refuse("the file is encrypted with Ansible Vault");
            return Err(refusal.with_help("pipe `ansible-vault view FILE` to `-`"));
        }
        let (inventories, readings) = (self.inventory.files.len(), self.readings.len());
        if is_yaml(whole) {
            self.read_documents(line, &yaml::parse(file, &text)?)?;
            if has_extension(file, "ini") && self.inventory.files.len() > inventories {
                let advice = "it holds YAML, which Ansible will not read until it is named .yaml";
                self.inventory.warn("misnamed-file", format!("{file}: {advice}"));
            }
        } else if is_ini(whole) {
            inventory::ini::read(&mut self.inventory, whole)?;
        } else {
            self.read_session(whole)?;
        }
        let is_inventory = self.inventory.files.len() > inventories;
        if is_inventory || self.readings.len() > readings {
            return Ok(is_inventory);
        }
        let unknown = || line.refuse("this is no kind of file that shows etcd members");
        Err(as_template(file, &text).unwrap_or_else(|| unknown().with_help(KNOWN)))
    }

    /// Other commands' output may be pasted beside them.
    fn read_metrics(&mut self, source: &Source) -> Result<(), InputError> {
        let text = paste::clean(&metrics::without_progress_meter(&source.text));
        let whole = Output { file: &source.name, text: &text, lines_above: 0 };
        let (measured, rest) = metrics::read(whole)?;
        self.measured.extend(measured);
        at_most("outputs of commands", self.measured.len(), limits::OUTPUTS)?;
        self.read_session(Output { text: &rest, ..whole })
    }

    /// A terminal session may hold other commands too; they matter only if nothing else is there.
    fn read_session(&mut self, session: Output) -> Result<(), InputError> {
        let before = self.readings.len();
        let mut look_alike = None;
        for output in session.split() {
            let first = self.readings.len();
            // JSON can run to millions of lines, which need not be searched for a header.
            let tables = if is_json(output) { Vec::new() } else { table::tables(output)? };
            for table in &tables {
                self.readings.extend(read_table(table).transpose()?);
                look_alike = look_alike.or_else(|| refuse_look_alike(table));
            }
            if tables.is_empty() {
                self.read_untabled(output)?;
            }
            at_most("outputs of commands", self.readings.len(), limits::OUTPUTS)?;
            let complaint = || status::complaint(output);
            match self.readings[first..].iter_mut().find(|reading| reading.kind == Kind::Status) {
                Some(status) => status.doubt = complaint(),
                None => look_alike = look_alike.or_else(complaint),
            }
        }
        look_alike.filter(|_| self.readings.len() == before).map_or(Ok(()), Err)
    }

    fn read_untabled(&mut self, output: Output) -> Result<(), InputError> {
        for (line, text) in output.lines() {
            if starts_json(text) {
                let start = text.as_ptr().addr() - output.text.as_ptr().addr();
                let rest =
                    Output { text: &output.text[start..], lines_above: line.number - 1, ..output };
                return self.read_documents(line, &json::parse(rest)?);
            } else if fields::field(text).is_some() {
                return self.read_documents(line, &[fields::document(output)?]);
            } else if members::is_simple_row(text) {
                self.readings.push(members::from_simple(output)?);
                break;
            } else if status::is_simple_row(text) {
                self.readings.push(status::from_simple(output)?);
                break;
            } else if text.split_whitespace().nth(1).is_some_and(|word| word.ends_with("Ready")) {
                let refusal = line.refuse("this list of nodes has no header line");
                return Err(refusal.with_help("run `kubectl get nodes` without `--no-headers`"));
            }
        }
        Ok(())
    }

    fn read_documents(&mut self, line: Line, documents: &[Tree]) -> Result<(), InputError> {
        let (mut node_objects, mut pod_objects) = (Vec::new(), Vec::new());
        for document in documents {
            let listed = document.get("items").unwrap_or(document).items();
            if document.get("members").is_some_and(|members| !members.items().is_empty()) {
                self.readings.push(members::from_document(line, document)?);
            } else if listed
                .iter()
                .any(|entry| entry.get("Endpoint").and(entry.get("Status")).is_some())
            {
                self.readings.push(status::from_document(line, listed)?);
            } else if inventory::document::is_inventory(document) {
                inventory::document::read(&mut self.inventory, line.file, document)?;
            }
            at_most("outputs of commands", self.readings.len(), limits::OUTPUTS)?;
            for object in std::iter::once(document).chain(listed) {
                // The API server's own lists give the kind once, as `NodeList`.
                let list_kind = || document.text_at(&["kind"])?.strip_suffix("List");
                match object.text_at(&["kind"]).or_else(list_kind) {
                    Some("Node") => node_objects.push(object),
                    Some("Pod") => pod_objects.push(object),
                    _ => {}
                }
            }
        }
        if !node_objects.is_empty() {
            self.readings.push(nodes::from_objects(line, &node_objects)?);
        }
        if !pod_objects.is_empty() {
            self.readings.push(pods::from_objects(line, &pod_objects));
        }
        Ok(())
    }
}

fn read_table(table: &Table) -> Option<Result<Reading, InputError>> {
    Some(if table.has(&["ID", "PEER ADDRS"]) || table.has(&["ID", "PEER URLS"]) {
        members::from_table(table)
    } else if table.has(&["ENDPOINT", "ID"]) || table.has(&["NODE", "MEMBER", "LEADER"]) {
        status::from_table(table)
    } else if table.has(&["NAME", "READY", "RESTARTS"]) {
        pods::from_table(table)
    } else if table.has(&["NAME", "ROLES"]) || table.has(&["NAME", "STATUS", "VERSION"]) {
        nodes::from_table(table)
    } else {
        return None;
    })
}

fn refuse_look_alike(table: &Table) -> Option<InputError> {
    let cause = if table.has(&["NAMESPACE", "TYPE", "ID"]) {
        "this is `talosctl get`, which lists machines and not etcd members"
    } else if table.has(&["ENDPOINT", "HEALTH"]) {
        "this is `endpoint health`, which does not say who votes"
    } else {
        return None;
    };
    Some(table.line.refuse(cause).with_help(USE_MEMBER_LIST))
}

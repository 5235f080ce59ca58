//! Inventories in Ansible's INI dialect.

use quorumlab_model::InputError;

use super::{BUILT_IN, Inventory};
use crate::names::is_host_name;
use crate::paste::Output;
use crate::refusal::{Line, is_templated};
use crate::tree::{Tree, Value};

#[derive(Clone, Copy)]
enum Section {
    Hosts,
    Children,
    Variables,
}

fn uncommented(text: &str) -> &str {
    text.split(['#', ';']).next().unwrap_or_default().trim()
}

/// The group and the section's kind in `[group]` or `[group:kind]`.
fn header(text: &str) -> Option<(&str, &str)> {
    let inside = uncommented(text).strip_prefix('[')?.strip_suffix(']')?;
    let (group, kind) = inside.split_once(':').unwrap_or((inside, "hosts"));
    (!inside.contains(['[', '"', ','])).then_some((group.trim(), kind.trim()))
}

pub fn is_section(text: &str) -> bool {
    header(text).is_some_and(|(group, _)| is_host_name(group))
}

pub fn read(inventory: &mut Inventory, output: Output) -> Result<(), InputError> {
    output.check_size()?;
    inventory.files.push(output.file.to_owned());
    let (mut group, mut section) = ("ungrouped", Section::Hosts);
    let mut variable_sections = Vec::new();
    for (line, text) in output.lines() {
        let first_word = text.split_whitespace().next().unwrap_or_default();
        if is_templated(first_word.split('=').next().unwrap_or_default()) {
            return Err(line.refuse_template());
        }
        if let Some((name, kind)) = header(text) {
            group = BUILT_IN.into_iter().find(|it| it.eq_ignore_ascii_case(name)).unwrap_or(name);
            section = match &*kind.to_lowercase() {
                "hosts" => Section::Hosts,
                "children" => Section::Children,
                "vars" => Section::Variables,
                _ => return Err(line.refuse("a section is [NAME], [NAME:children] or [NAME:vars]")),
            };
            match section {
                Section::Variables => variable_sections.push((line, group)),
                _ => inventory.declare(line, group)?,
            }
            continue;
        }
        match section {
            Section::Hosts => read_host(inventory, line, group, text)?,
            Section::Children => inventory.add_child(line, group, uncommented(text))?,
            Section::Variables => {
                let expected = || line.refuse("expected KEY=VALUE in a :vars section");
                let (key, value) = text.split_once('=').ok_or_else(expected)?;
                let variable = variables(line, [(key.trim(), value)]);
                inventory.group(line, group)?.variables.inline.set(&variable);
            }
        }
    }
    for (line, group) in variable_sections {
        if inventory.group(line, group)?.declared.is_none() && !BUILT_IN.contains(&group) {
            let cause = format!("[{group}:vars] is for a group that is not defined");
            return Err(line.refuse_showing(group, cause));
        }
    }
    Ok(())
}

/// Ansible ends a host's line at any unquoted `#`, where a shell needs a space before it.
fn before_comment(text: &str) -> &str {
    let (mut quote, mut escaped) = (None, false);
    for (at, c) in text.char_indices() {
        match c {
            _ if escaped => escaped = false,
            '\\' if quote != Some('\'') => escaped = true,
            '"' | '\'' if quote.is_none() => quote = Some(c),
            '#' if quote.is_none() => return &text[..at],
            _ if quote == Some(c) => quote = None,
            _ => {}
        }
    }
    text
}

fn read_host(
    inventory: &mut Inventory,
    line: Line,
    group: &str,
    text: &str,
) -> Result<(), InputError> {
    let words =
        shlex::split(before_comment(text)).ok_or_else(|| line.refuse("a quote is never closed"))?;
    let Some((pattern, assignments)) = words.split_first() else { return Ok(()) };
    if pattern.contains('=') || assignments.first().is_some_and(|word| word.starts_with('=')) {
        let advice = format!("Ansible takes this variable for a host; move it to [{group}:vars]");
        inventory.warn("misplaced-variable", format!("{line}: {advice}"));
        return Ok(());
    }
    let pairs = assignments.iter().map(|word| word.split_once('=')).collect::<Option<Vec<_>>>();
    let pairs = pairs.ok_or_else(|| match is_templated(text) {
        true => line.refuse_template(),
        false => line.refuse("expected a host, then KEY=VALUE pairs with no space around `=`"),
    })?;
    inventory.add_hosts(line, group, pattern, &variables(line, pairs))
}

fn variables<'a>(line: Line, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Tree {
    let entries = pairs.into_iter().map(|(key, value)| {
        let text = value.split(" #").next().unwrap_or_default().trim().trim_matches(['"', '\'']);
        (key.into(), Tree { value: Value::Text(text.into()), line: line.number })
    });
    Value::Map(entries.collect()).into()
}

//! Reading a topology file. It walks the TOML tree itself, so that every error has its place and
//! keys can be in any letter case.

use std::collections::BTreeMap;
use std::ops::Range;
use std::str::FromStr;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Balancer, Domain, DomainKind, Link, Node, Topology, VERSION};
use crate::input_error::excerpt;
use crate::keyword::keyword;
use crate::units::{parse_count, parse_duration};
use crate::{InputError, Name, Setting, Settings, Source, limits};

type Parsed<T> = Result<T, InputError>;

impl Topology {
    /// Reads and validates a topology in TOML.
    pub fn parse(source: &Source) -> Parsed<Self> {
        source.check_document_size()?;
        let marks = source.text.matches(['[', '{', ',', '.']).count();
        limits::at_most("opening brackets, commas and dots", marks, limits::PUNCTUATION)
            .map_err(|error| error.at(source, 0..0))?;
        let document = DeTable::parse(&source.text).map_err(|error| invalid(source, &error))?;
        let document = Spanned::new(0..0, DeValue::Table(document.into_inner()));
        let root = Item { source, key: "the file", key_bytes: 0..0, value: &document };

        let topology = root.topology()?;
        topology.check().map_err(|fault| root.descend(&fault.keys).blame(fault.error))?;
        Settings::resolve(&topology.settings, &[], &[]).map_err(|error| {
            let timeout = topology.settings.iter().rfind(|setting| setting.is_timeout());
            root.descend(&["settings", timeout.map_or("", Setting::key)]).blame(error)
        })?;
        Ok(topology)
    }
}

fn invalid(source: &Source, error: &toml::de::Error) -> InputError {
    let bytes = error.span().unwrap_or(0..0);
    // Copied from a web page, and on the screen no different from a space.
    let line = source.text.lines().nth(source.line_of(bytes.start) - 1).unwrap_or_default();
    let help = line.contains('\u{a0}').then(|| "retype this line's no-break space".into());
    let error = InputError::new(format!("invalid TOML: {}", error.message()));
    InputError { help, ..error.at(source, bytes) }
}

/// A value in the file, with the key that it stands under.
#[derive(Clone)]
struct Item<'a> {
    source: &'a Source,
    key: &'a str,
    key_bytes: Range<usize>,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Item<'a> {
    fn topology(&self) -> Parsed<Topology> {
        // The version comes first, since a newer file may well have keys that are unknown here.
        if let Some(version) = self.child("version") {
            version.parsed(check_version)?;
        }
        let mut topology = Topology::default();
        let keys = ["version", "settings", "nodes", "domains", "links", "balancer"];
        for (key, item) in self.fields(&keys)? {
            match key {
                "settings" => {
                    for (key, item) in item.fields_named("setting", &Setting::KEYS)? {
                        topology.settings.push(item.parsed(|text| Setting::parse(key, text))?);
                    }
                }
                "nodes" => item.add_each(&mut topology.nodes, Item::node)?,
                "domains" => item.add_each(&mut topology.domains, Item::domain)?,
                "links" => item.add_each(&mut topology.links, Item::link)?,
                "balancer" => topology.balancer = Some(item.balancer()?),
                _ => {}
            }
        }
        Ok(topology)
    }

    fn node(&self) -> Parsed<Node> {
        let mut node = Node::default();
        let keys = ["site", "roles", "domains", "address", "fsync", "spikes", "started", "holds"];
        for (key, item) in self.fields(&keys)? {
            match key {
                "site" => node.site = Some(item.text()?.into()),
                "roles" => {
                    node.roles = item.list().iter().map(Item::value).collect::<Parsed<_>>()?
                }
                "domains" => node.domains = item.names()?,
                "address" => node.address = Some(item.text()?.into()),
                "fsync" => node.fsync = Some(item.parsed(parse_duration)?),
                "spikes" => node.spikes = Some(item.value()?),
                "holds" => {
                    node.holds = item.list().iter().map(Item::value).collect::<Parsed<_>>()?
                }
                _ => node.started = item.is_true()?,
            }
        }
        Ok(node)
    }

    fn is_true(&self) -> Parsed<bool> {
        Ok(self.parsed(|word| keyword("value", word, &["true", "false"]))? == "true")
    }

    fn domain(&self) -> Parsed<Domain> {
        let (mut kind, mut within) = (None, Vec::new());
        for (key, item) in self.fields(&["kind", "within"])? {
            match key {
                "kind" => kind = Some(item.value()?),
                _ => within = item.names()?,
            }
        }
        let kinds = || format!("one of: {}", DomainKind::ALL.map(DomainKind::as_str).join(", "));
        Ok(Domain { kind: kind.ok_or_else(|| self.lacks("kind").with_help(kinds()))?, within })
    }

    fn link(&self) -> Parsed<Link> {
        let help = r#"write it like `between = ["office", "colo"]`"#;
        let fields = self.fields(&["between", "rtt", "jitter", "loss", "bandwidth", "domains"])?;
        let ends = self.child("between").ok_or_else(|| self.lacks("between").with_help(help))?;
        let [a, b] = ends.names()?.try_into().map_err(|_| {
            ends.blame(InputError::new("a link joins exactly two sites").with_help(help))
        })?;
        let mut link = Link::between(a, b);
        for (key, item) in fields {
            match key {
                "rtt" => link.rtt = Some(item.parsed(parse_duration)?),
                "jitter" => link.jitter = Some(item.parsed(parse_duration)?),
                "loss" => link.loss = Some(item.value()?),
                "bandwidth" => link.bandwidth = Some(item.value()?),
                "domains" => link.domains = item.names()?,
                _ => {}
            }
        }
        Ok(link)
    }

    fn balancer(&self) -> Parsed<Balancer> {
        let mut balancer = Balancer::default();
        for (key, item) in self.fields(&["kind", "site", "check", "lease", "close-sessions"])? {
            match key {
                "kind" => balancer.kind = item.value()?,
                "site" => balancer.site = Some(item.text()?.into()),
                "lease" => balancer.lease = Some(item.parsed(parse_duration)?),
                "close-sessions" => balancer.close_sessions = item.is_true()?,
                _ => balancer.check = Some(item.value()?),
            }
        }
        Ok(balancer)
    }

    fn add_each<T>(&self, all: &mut BTreeMap<Name, T>, read: fn(&Self) -> Parsed<T>) -> Parsed<()> {
        for item in self.entries()? {
            if all.insert(item.key.into(), read(&item)?).is_some() {
                return Err(item.repeated());
            }
        }
        Ok(())
    }

    /// A table's entries, in the order of the file.
    fn entries(&self) -> Parsed<Vec<Self>> {
        let DeValue::Table(table) = self.value.get_ref() else {
            let error = InputError::new(format!("{} must be a table", excerpt(self.key)));
            return Err(self.blame(error.with_help("a table has a heading such as [nodes.cp1]")));
        };
        let mut entries: Vec<_> = table
            .iter()
            .map(|(key, value)| Item { key: key.get_ref(), key_bytes: key.span(), value, ..*self })
            .collect();
        entries.sort_by_key(|item| item.key_bytes.start);
        Ok(entries)
    }

    fn fields(&self, known: &[&'static str]) -> Parsed<Vec<(&'static str, Self)>> {
        self.fields_named("key", known)
    }

    fn fields_named(
        &self,
        what: &str,
        known: &[&'static str],
    ) -> Parsed<Vec<(&'static str, Self)>> {
        let mut fields: Vec<(&str, Self)> = Vec::new();
        for item in self.entries()? {
            let key = keyword(what, item.key, known).map_err(|error| item.blame_key(error))?;
            let merges = matches!(key, "nodes" | "links" | "domains") && item.is_table();
            if !merges && fields.iter().any(|(earlier, _)| *earlier == key) {
                return Err(item.repeated());
            }
            fields.push((key, item));
        }
        Ok(fields)
    }

    /// An array's elements. A single value stands for a list of one.
    fn list(&self) -> Vec<Self> {
        match self.value.get_ref() {
            DeValue::Array(all) => all.iter().map(|value| Item { value, ..self.clone() }).collect(),
            _ => vec![self.clone()],
        }
    }

    fn names(&self) -> Parsed<Vec<Name>> {
        self.list().iter().map(|item| item.text().map(Name::from)).collect()
    }

    /// A string's content, or a number or boolean as it was written.
    fn text(&self) -> Parsed<&'a str> {
        match self.value.get_ref() {
            DeValue::String(text) => Ok(text),
            DeValue::Integer(number) if number.radix() == 10 => Ok(number.as_str()),
            DeValue::Array(_) | DeValue::Table(_) => {
                Err(self
                    .blame(InputError::new(format!("{} takes a plain value", excerpt(self.key)))))
            }
            _ => Ok(&self.source.text[self.value.span()]),
        }
    }

    fn parsed<T>(&self, parse: impl FnOnce(&str) -> Parsed<T>) -> Parsed<T> {
        parse(self.text()?).map_err(|error| self.blame(error))
    }

    fn value<T: FromStr<Err = InputError>>(&self) -> Parsed<T> {
        self.parsed(str::parse)
    }

    fn is_table(&self) -> bool {
        matches!(self.value.get_ref(), DeValue::Table(_))
    }

    /// The entry with this key, or the element with this text.
    fn child(&self, word: &str) -> Option<Self> {
        if !self.is_table() {
            return self.list().into_iter().find(|item| item.text().is_ok_and(|text| text == word));
        }
        let entries = self.entries().ok()?.into_iter();
        entries
            .filter(|item| item.key.eq_ignore_ascii_case(word))
            .min_by_key(|item| item.key != word)
    }

    /// Follows the keys as far as they lead.
    fn descend(&self, keys: &[impl AsRef<str>]) -> Self {
        let child = keys.first().and_then(|key| self.child(key.as_ref()));
        child.map_or_else(|| self.clone(), |child| child.descend(&keys[1..]))
    }

    fn blame(&self, error: InputError) -> InputError {
        if self.is_table() {
            self.blame_key(error)
        } else {
            error.at(self.source, self.value.span())
        }
    }

    fn blame_key(&self, error: InputError) -> InputError {
        error.at(self.source, self.key_bytes.clone())
    }

    fn lacks(&self, key: &str) -> InputError {
        self.blame(InputError::new(format!("{} has no `{key}`", excerpt(self.key))))
    }

    fn repeated(&self) -> InputError {
        self.blame_key(InputError::new(format!("{} is given twice", excerpt(self.key))))
    }
}

fn check_version(text: &str) -> Parsed<()> {
    match parse_count(text)? {
        VERSION => Ok(()),
        0 => Err(InputError::new("there is no version 0").with_help("write `version = 1`")),
        newer => Err(InputError::new(format!(
            "this topology is version {newer}, and this quorumlab reads version {VERSION}"
        ))
        .with_help("install a newer quorumlab")),
    }
}

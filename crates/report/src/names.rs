//! Members' names without what they share, for tables, timelines and diagrams.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use quorumlab_model::Name;

/// A name of this many characters fits a member's card, and is left alone.
const SHORT: usize = 11;
const SEPARATORS: [char; 3] = ['-', '.', '_'];

/// No two members ever get the same short name.
#[derive(Clone, Debug, Default)]
pub struct ShortNames(BTreeMap<Name, String>);

impl ShortNames {
    pub fn of(names: impl IntoIterator<Item = Name>) -> Self {
        let names = BTreeSet::from_iter(names);
        let (long, short): (Vec<&str>, Vec<&str>) =
            names.iter().map(|name| &**name).partition(|name| is_long(name));
        let mut labels = long.clone();
        while labels.iter().any(|label| is_long(label)) {
            let are_distinct = |labels: &Vec<&str>| {
                BTreeSet::from_iter(labels.iter().chain(&short)).len() == names.len()
            };
            let cuts =
                [without_domains(&labels), without_beginning(&labels), without_ending(&labels)];
            match cuts.into_iter().flatten().find(|cut| *cut != labels && are_distinct(cut)) {
                Some(cut) => labels = cut,
                None => break,
            }
        }
        let changed = long.into_iter().zip(labels).filter(|(name, label)| name != label);
        Self(changed.map(|(name, label)| (name.into(), label.into())).collect())
    }

    pub fn get<'a>(&'a self, name: &'a str) -> &'a str {
        self.0.get(name).map_or(name, String::as_str)
    }

    /// Shortens each name that stands in the text as a word of its own.
    pub fn within(&self, text: &str) -> String {
        if self.0.is_empty() {
            return text.into();
        }
        let words = text.split_inclusive([' ', ',', '\n', '(']).map(|word| {
            let bare = word.trim_end_matches([' ', ',', '\n', '.', ':', ';', ')', '*', '`']);
            let bare = bare.strip_suffix("'s").unwrap_or(bare);
            format!("{}{}", self.get(bare), &word[bare.len()..])
        });
        words.collect()
    }

    /// What a reader must be told, if any name is shortened.
    pub fn note(&self) -> Option<String> {
        let (name, label) = self.0.first_key_value()?;
        Some(format!("Names are shortened here, as in {label} for {name}."))
    }
}

fn is_long(name: &str) -> bool {
    name.chars().count() > SHORT
}

fn without_domains<'a>(names: &[&'a str]) -> Option<Vec<&'a str>> {
    let host = |name: &&'a str| match name.parse::<IpAddr>() {
        Ok(_) => Some(*name),
        Err(_) => name.split('.').next().filter(|host| !host.is_empty()),
    };
    names.iter().map(host).collect()
}

fn without_ending<'a>(names: &[&'a str]) -> Option<Vec<&'a str>> {
    without_shared(names, |name| name.rsplit_once(SEPARATORS))
}

fn without_beginning<'a>(names: &[&'a str]) -> Option<Vec<&'a str>> {
    without_shared(names, |name| name.split_once(SEPARATORS).map(|(first, rest)| (rest, first)))
}

/// `split` gives what would stay of a name, and what would go.
fn without_shared<'a>(
    names: &[&'a str],
    split: fn(&'a str) -> Option<(&'a str, &'a str)>,
) -> Option<Vec<&'a str>> {
    let parts: Vec<_> = names.iter().map(|name| split(name)).collect::<Option<_>>()?;
    let is_shared =
        parts.len() > 1 && parts.iter().all(|it| it.1 == parts[0].1 && !it.0.is_empty());
    is_shared.then(|| parts.into_iter().map(|(kept, _)| kept).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shortened(names: &str) -> String {
        ShortNames::of(names.split(' ').map(Name::from)).within(names)
    }

    #[test]
    fn long_names_lose_what_they_share_until_they_fit() {
        for (names, expected) in [
            ("cp1.lan cp2.lan", "cp1.lan cp2.lan"),
            (
                "ip-10-0-12-134.eu-west-1.compute.internal ip-10-0-47-134.eu-west-1.compute.internal a4",
                "10-0-12-134 10-0-47-134 a4",
            ),
            ("etcd-master-01.prod.example etcd-master-02.prod.example", "master-01 master-02"),
            ("etcd.paris.example.org etcd.london.example.org", "paris london"),
            ("192.168.100.101 192.168.100.102", "168.100.101 168.100.102"),
            ("the-only-member-there-is", "the-only-member-there-is"),
        ] {
            assert_eq!(shortened(names), expected);
        }
    }

    #[test]
    fn a_short_name_is_never_another_members() {
        assert_eq!(shortened("cp1 cp1.example.org cp2.example.org"), "cp1 cp1.example cp2.example");
    }

    #[test]
    fn only_whole_words_change() {
        let names = ShortNames::of(["one.example.org", "two.example.org"].map(Name::from));
        let text =
            "one.example.org's disk (two.example.org), not someone.example.org: two.example.org.";
        assert_eq!(names.within(text), "one's disk (two), not someone.example.org: two.");
    }
}

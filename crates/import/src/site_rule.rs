//! `--site NAME=PATTERN`, for the many files that name no sites.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use glob::{MatchOptions, Pattern};
use ipnet::IpNet;
use quorumlab_model::InputError;

use crate::Warning;
use crate::inventory::range;
use crate::names::is_host_name;
use crate::reading::Machine;

/// Puts machines in a site: `office=cp[12],worker-*` by name or address, `colo=10.2.0.0/16`
/// by network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SiteRule {
    written: String,
    site: String,
    globs: Vec<Pattern>,
    networks: Vec<IpNet>,
}

impl fmt::Display for SiteRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

impl FromStr for SiteRule {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let refuse = |cause: &str| {
            InputError::new(format!("`{text}` is not a site rule: {cause}"))
                .with_help("write NAME=PATTERN, such as `office=cp*` or `colo=10.2.0.0/16`")
        };
        let (site, patterns) = text.split_once('=').ok_or_else(|| refuse("it has no `=`"))?;
        let site = site.trim().to_owned();
        if !is_host_name(&site) {
            return Err(refuse("a site's name is made of letters, digits, `-`, `_` and `.`"));
        }
        let mut rule =
            Self { written: text.to_owned(), site, globs: Vec::new(), networks: Vec::new() };
        for pattern in patterns.split(',').map(str::trim) {
            if pattern.is_empty() {
                return Err(refuse("a pattern is empty"));
            }
            if pattern.contains('/') {
                rule.networks
                    .push(pattern.parse().map_err(|_| refuse("the network is not valid"))?);
                continue;
            }
            // As a glob, an inventory's `node[1:3]` would silently leave out node2.
            let globs = if pattern.contains(':') && pattern.contains('[') {
                range::names(pattern).map_err(|error| refuse(&error.to_string()))?
            } else {
                vec![pattern.to_owned()]
            };
            for glob in globs {
                rule.globs.push(Pattern::new(&glob).map_err(|error| refuse(error.msg))?);
            }
        }
        Ok(rule)
    }
}

impl SiteRule {
    fn matches(&self, label: &str) -> bool {
        let any_case = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
        let is_inside = |ip: IpAddr| self.networks.iter().any(|network| network.contains(&ip));
        label.parse().is_ok_and(is_inside)
            || self.globs.iter().any(|glob| glob.matches_with(label, any_case))
    }
}

/// Gives each machine the site of the first rule that matches it, whatever its file said.
pub fn place(rules: &[SiteRule], machines: &mut [Machine]) -> Vec<Warning> {
    let mut used = vec![false; rules.len()];
    for machine in machines {
        let matches = |rule: &SiteRule| machine.labels().any(|label| rule.matches(label));
        if let Some(position) = rules.iter().position(matches) {
            machine.site = Some(rules[position].site.clone());
            used[position] = true;
        }
    }
    let unused = rules.iter().zip(used).filter(|(_, used)| !used);
    let cause = "matches no machine, or none that an earlier rule has not placed";
    unused
        .map(|(rule, _)| {
            Warning::new("unused-site-rule", format!("--site {} {cause}", rule.written))
        })
        .collect()
}

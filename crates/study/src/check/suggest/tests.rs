use std::collections::BTreeMap;

use quorumlab_model::topology::{Link, Node, NodeRole};
use quorumlab_model::{Source, Topology};

use super::*;

const DOMAINS: &str = "
domains.vm = { kind = 'host', within = ['shelf', 'array'] }
domains.shelf = { kind = 'rack', within = ['feed'] }
domains.tor = { kind = 'switch', within = ['feed'] }
domains.feed.kind = 'power'
domains.array.kind = 'storage'
domains.gate = { kind = 'vpn', within = ['shelf'] }
";

fn subject(text: &str) -> Subject {
    let source = Source::new("cluster.toml", &format!("{text}\n{DOMAINS}"));
    Subject::new(&Topology::parse(&source).unwrap(), &[]).unwrap()
}

/// Three or four voters, in every mix of some nested domains, sites and links.
fn subjects() -> Vec<Subject> {
    let domains = ["", "'vm'", "'vm', 'tor'", "'feed'"];
    let networks = [
        (["x", "x", "x"], ""),
        (["x", "x", "y"], "nodes.w = { site = 'far', roles = ['worker'] }"),
        (["x", "x", "y"], "links.l = { between = ['x', 'y'], rtt = '3ms', domains = ['gate'] }"),
        (
            ["x", "y", "z"],
            "links.l = { between = ['x', 'y'], rtt = '3ms', domains = ['gate'] }\n\
             links.m = { between = ['y', 'z'], loss = '1%', domains = ['gate', 'tor'] }",
        ),
    ];
    let mut all = Vec::new();
    for (sites, rest) in networks {
        for fourth in ["", "nodes.n3 = { site = 'x', started = false }"] {
            for mix in 0..domains.len().pow(3) {
                let nodes = sites.iter().zip(0..).map(|(site, index)| {
                    let own = domains[mix / domains.len().pow(index) % domains.len()];
                    format!("nodes.n{index} = {{ site = '{site}', domains = [{own}] }}\n")
                });
                all.push(subject(&format!("{}{fourth}\n{rest}", nodes.collect::<String>())));
            }
        }
    }
    all
}

/// All that a run depends on. Each `domains` lists every domain whose failure reaches it.
#[derive(Debug, PartialEq)]
struct Facts {
    nodes: BTreeMap<Name, Node>,
    /// By their ends, since a suggestion does not name a new link.
    links: BTreeMap<BTreeSet<Name>, Link>,
}

impl Facts {
    fn of(Subject { topology, settings, .. }: &Subject) -> Self {
        let reaching = |own: &[Name]| -> Vec<Name> {
            let reaches = |it: &&Name| topology.failing_with(it).iter().any(|it| own.contains(it));
            topology.domains.keys().filter(reaches).cloned().collect()
        };
        let mut facts = Self { nodes: topology.nodes.clone(), links: BTreeMap::new() };
        facts.nodes.values_mut().for_each(|node| node.domains = reaching(&node.domains));
        for link in topology.effective_links().into_values() {
            let rtt = link.rtt.or(Some(settings.rtt));
            facts.add(Link { rtt, domains: reaching(&link.domains), ..link });
        }
        facts
    }

    fn add(&mut self, mut link: Link) {
        link.between.sort();
        assert_eq!(self.links.insert(link.between.clone().into(), link), None);
    }

    /// Does what the edit says, as its reader would, and nothing else.
    fn follow(&mut self, edit: Edit, before: &Topology) {
        let leave = |domains: &mut Vec<Name>, leaves: Vec<Fault>| {
            for left in leaves {
                domains.remove(domains.iter().position(|it| *it == left.name).unwrap());
            }
        };
        let link = |one, other, rtt| Link { rtt: Some(rtt), ..Link::between(one, other) };
        match edit {
            Edit::Start { voter } => self.nodes.get_mut(&voter).unwrap().started = true,
            Edit::NewSite { site, linked_to, rtt } => {
                linked_to.into_iter().for_each(|other| self.add(link(site.clone(), other, rtt)));
            }
            Edit::Add { voter, site } => {
                let node = Node { site, roles: [NodeRole::Voter].into(), ..Node::default() };
                assert_eq!(self.nodes.insert(voter, node), None);
            }
            Edit::Move { voter, site, leaves } => {
                let node = self.nodes.get_mut(&voter).unwrap();
                node.site = Some(site);
                leave(&mut node.domains, leaves);
            }
            Edit::Detach { dependent: Fault { kind, name }, leaves, stays_on } => {
                let domains = if kind == Kind::Link {
                    let ends = BTreeSet::from(before.links[&name].between.clone());
                    &mut self.links.get_mut(&ends).unwrap().domains
                } else {
                    &mut self.nodes.get_mut(&name).unwrap().domains
                };
                leave(domains, leaves);
                assert!(stays_on.iter().all(|it| domains.contains(&it.name)));
            }
            Edit::Link { between: [one, other], rtt } => self.add(link(one, other, rtt)),
        }
    }
}

#[test]
fn following_the_stated_edits_gives_the_draft_that_is_run() {
    let mut kinds = Vec::new();
    for subject in subjects() {
        for draft in drafts(&subject) {
            let mut facts = Facts::of(&subject);
            draft.edits.iter().for_each(|edit| facts.follow(edit.clone(), &subject.topology));
            assert_eq!(facts, Facts::of(&draft.subject), "{:?}\n{subject:?}", draft.edits);
            assert_eq!(draft.subject.topology.domains, subject.topology.domains);
            for kind in draft.edits.iter().map(std::mem::discriminant) {
                kinds.extend((!kinds.contains(&kind)).then_some(kind));
            }
        }
    }
    assert_eq!(kinds.len(), 6, "every kind of edit was drafted");
}

#[test]
fn a_voter_that_leaves_a_host_stays_on_what_the_host_is_within() {
    let before = subject("nodes = { a.domains = ['vm'], b = {}, c = {} }");
    let mut draft = Draft { subject: before, edits: Vec::new() };
    draft.detach(Fault { kind: Kind::Member, name: "a".into() }, &["vm".into()].into());
    assert_eq!(draft.subject.topology.nodes["a"].domains, ["shelf".into(), "array".into()]);
}

#[test]
fn every_layout_can_be_spread_until_no_single_failure_is_fatal() {
    for layout in
        [&[1][..], &[2], &[3], &[5], &[1, 1], &[2, 1], &[2, 2], &[4, 3], &[2, 1, 1], &[5, 1, 1]]
    {
        let subject = Subject::new(&Topology::shorthand(layout), &[]).unwrap();
        assert!(drafts(&subject).iter().any(|draft| draft.fatal().is_empty()), "{layout:?}");
    }
}

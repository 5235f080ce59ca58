//! The commented topology that `quorumlab import` prints, to finish by hand.

use quorumlab_model::topology::{BalancerKind, Node, NodeRole};

use crate::Loaded;

const WIDTH: usize = 98;

const DOMAINS: &str = "\
# To do: name what machines share. Add `domains = [\"hypervisor-1\"]` to each node that is on it.
# Kinds: host, rack, power, switch, storage, nat, vpn, carrier.
#
# [domains.hypervisor-1]
# kind = \"host\"
";

impl Loaded {
    /// The topology as a file, with comments on what is missing. It parses back to the same.
    pub fn to_commented_toml(&self) -> String {
        let mut text =
            comment("A quorumlab topology. Finish it by hand, then run `quorumlab check` on it.");
        for warning in &self.warnings {
            text += &comment(&format!("Warning ({}): {}.", warning.code, warning.message));
        }
        for note in &self.notes {
            text += &comment(&format!("Note: {note}."));
        }
        let topology = &self.topology;
        if topology.nodes.values().any(lacks_site) {
            text += &comment(
                "To do: say where each machine stands, below or with `--site NAME=PATTERN`. \
                 Until then there is no verdict on sites.",
            );
        }
        text.push('\n');
        let mut nodes = topology.nodes.values();
        let unplaced_balancer = topology.balancer.as_ref().filter(|b| b.site.is_none());
        for line in topology.to_toml().lines() {
            text += line;
            text.push('\n');
            let needs_site = match line {
                "[balancer]" => unplaced_balancer.is_some_and(|b| b.kind == BalancerKind::Haproxy),
                _ => line.starts_with("[nodes.") && nodes.next().is_some_and(lacks_site),
            };
            if needs_site {
                text += "# site = \"\"\n";
            }
        }
        if topology.domains.is_empty() {
            text += &format!("\n{DOMAINS}");
        }
        if let ([a, b, ..], true) = (&topology.sites()[..], topology.links.is_empty()) {
            text.push('\n');
            text += &comment(
                "To do: describe the links. With none, each pair of sites has a default one.",
            );
            text += &format!(
                "#\n# [links.tunnel]\n# between = [{:?}, {:?}]\n# rtt = \"20ms\"\n",
                &**a, &**b
            );
        }
        text
    }
}

/// Thousands of plain workers would drown the reminders that matter.
fn lacks_site(node: &Node) -> bool {
    node.site.is_none()
        && node.roles.iter().any(|role| !matches!(role, NodeRole::Worker | NodeRole::Spare))
}

/// Wraps the text. A line break in a file's name must not end the comment.
fn comment(text: &str) -> String {
    let layout = textwrap::Options::new(WIDTH).initial_indent("# ").subsequent_indent("#   ");
    let layout = layout.word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&text.replace(char::is_control, " "), layout.break_words(false)) + "\n"
}

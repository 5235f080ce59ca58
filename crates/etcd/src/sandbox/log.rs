//! What a member's log says about it. Its API lags behind the log, and is closed until the member
//! has seen a quorum.

use std::collections::BTreeMap;

use quorumlab_model::event::Role;
use serde_json::Value;

use super::network::MachineId;

/// Which machine each member id was given to.
pub type Directory = BTreeMap<u64, MachineId>;

/// The fields in which a line pairs an id with its peer URLs.
const INTRODUCTIONS: [(&str, &str); 3] = [
    ("added-peer-id", "added-peer-peer-urls"),
    ("recovered-remote-peer-id", "recovered-remote-peer-urls"),
    ("remote-peer-id", "remote-peer-urls"),
];

/// One process's log so far.
#[derive(Debug, Default)]
pub struct Log {
    id: u64,
    /// `None` until Raft has started.
    role: Option<Role>,
    pub term: u64,
    leader: Option<u64>,
    pub voters: Vec<u64>,
    pub learners: Vec<u64>,
    pub removed: bool,
    /// The index of a snapshot that it has just taken on. Its API may stay closed for seconds yet.
    pub installed: Option<u64>,
    /// The first sign of why it ended.
    pub fatal: Option<String>,
}

impl Log {
    pub fn read(&mut self, line: &str, host: MachineId, directory: &mut Directory) {
        let Ok(entry) = serde_json::from_str::<Value>(line) else {
            // Go's runtime and the flag parser write plain text, and only when they give up.
            if line.starts_with("panic") || line.starts_with("fatal") || line.starts_with("flag") {
                self.fatal.get_or_insert(line.into());
            }
            return;
        };
        let text = |field: &str| entry[field].as_str().unwrap_or_default();
        for (id, urls) in INTRODUCTIONS {
            directory.extend(
                hex(text(id)).zip(entry[urls][0].as_str().and_then(MachineId::of_peer_url)),
            );
        }
        // It is told so, or it applies its own removal, and may then panic before it can exit.
        self.removed |= line.contains("has been permanently removed from the cluster")
            || (text("msg") == "removed member"
                && hex(text("removed-remote-peer-id")) == Some(self.id));
        if matches!(text("level"), "fatal" | "panic") || text("msg") == "failed to verify flags" {
            self.fatal.get_or_insert(format!("{} {}", text("msg"), text("error")).trim().into());
        }
        if text("msg") == "applied snapshot" {
            self.installed = entry["incoming-leader-snapshot-index"].as_u64();
        }
        self.read_raft(text("msg"));
        if self.role.is_some() {
            directory.insert(self.id, host);
        }
    }

    fn read_raft(&mut self, message: &str) -> Option<()> {
        match message.split(' ').collect::<Vec<_>>()[..] {
            [id, "became", role, "at", "term", term] => {
                (self.id, self.term) = (hex(id)?, term.parse().ok()?);
                self.role = Some(match role {
                    "leader" => Role::Leader,
                    "candidate" => Role::Candidate,
                    "pre-candidate" => Role::PreCandidate,
                    _ => Role::Follower,
                });
            }
            ["raft.node:", _, "lost", "leader", ..] => self.leader = None,
            ["raft.node:", _, "elected" | "changed", "leader", .., leader, "at", "term", _] => {
                self.leader = hex(leader);
            }
            [_, "switched", "to", "configuration", ..] => {
                (self.voters, self.learners) =
                    (ids(message, "voters=("), ids(message, "learners=("));
            }
            _ => {}
        }
        Some(())
    }

    pub fn role(&self) -> Option<Role> {
        if self.learners.contains(&self.id) { Some(Role::Learner) } else { self.role }
    }

    /// The line that names a leader comes a moment after the change of role.
    pub fn leader(&self) -> Option<u64> {
        match self.role? {
            Role::Leader => Some(self.id),
            Role::Follower => self.leader.filter(|&leader| leader != self.id),
            _ => None,
        }
    }

    pub fn members(&self) -> impl Iterator<Item = u64> {
        self.voters.iter().chain(&self.learners).copied()
    }
}

fn hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text, 16).ok()
}

/// The numbers between `opening` and the next closing bracket.
fn ids(message: &str, opening: &str) -> Vec<u64> {
    let list = message.split_once(opening).and_then(|(_, rest)| rest.split(')').next());
    list.unwrap_or_default().split(' ').filter_map(|id| id.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn after(messages: &[&str]) -> Log {
        let mut log = Log::default();
        for message in messages {
            log.read(&json!({ "msg": message }).to_string(), MachineId(0), &mut Directory::new());
        }
        log
    }

    #[test]
    fn roles_terms_and_leaders_follow_the_log() {
        let story = [
            "1a became leader at term 2",
            "raft.node: 1a elected leader 1a at term 2",
            "1a became follower at term 3",
            "raft.node: 1a changed leader from 1a to 2b at term 3",
            "1a became pre-candidate at term 3",
        ];
        let belief = |lines| {
            let log = after(&story[..lines]);
            (log.role(), log.term, log.leader())
        };
        assert_eq!(belief(0), (None, 0, None));
        assert_eq!(belief(1), (Some(Role::Leader), 2, Some(0x1a)));
        assert_eq!(belief(3), (Some(Role::Follower), 3, None));
        assert_eq!(belief(4), (Some(Role::Follower), 3, Some(0x2b)));
        assert_eq!(belief(5), (Some(Role::PreCandidate), 3, None));
    }

    #[test]
    fn a_follower_among_the_learners_is_a_learner() {
        let log = after(&[
            "1a became follower at term 1",
            "1a switched to configuration voters=(7 8) learners=(26)",
        ]);
        assert_eq!((log.role(), &log.voters[..]), (Some(Role::Learner), &[7, 8][..]));
    }

    #[test]
    fn only_its_own_removal_makes_it_removed() {
        let mut log = after(&["1a became follower at term 1"]);
        for (id, removed) in [("2b", false), ("1a", true)] {
            let line = json!({ "msg": "removed member", "removed-remote-peer-id": id });
            log.read(&line.to_string(), MachineId(0), &mut Directory::new());
            assert_eq!(log.removed, removed);
        }
    }

    #[test]
    fn peers_and_the_cause_of_death_are_noted() {
        let (mut log, mut directory) = (Log::default(), Directory::new());
        let added =
            json!({ "added-peer-id": "2b", "added-peer-peer-urls": [MachineId(4).peer_url()] });
        let fatal = json!({ "level": "fatal", "msg": "discovery failed", "error": "no peers" });
        for line in [&added.to_string(), &fatal.to_string(), "panic: later"] {
            log.read(line, MachineId(0), &mut directory);
        }
        assert_eq!(directory, [(0x2b, MachineId(4))].into());
        assert_eq!(log.fatal.as_deref(), Some("discovery failed no peers"));
    }
}

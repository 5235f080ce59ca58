//! Two logs that hold the same entry id are the same up to it. By induction it is enough that an id
//! always has the same content and follows the same term.

use quorumlab_model::Name;
use quorumlab_model::event::{Entry, LeaderId, LogId, Report};

use super::Check;
use super::window::Window;
use crate::outcome::Exhibit;
use crate::storage::Context;
use crate::storage::show;

#[derive(Default)]
pub(super) struct LogMatching(Window<(u64, LeaderId), Sighting>);

struct Sighting {
    node: Name,
    digest: u64,
    follows: Option<LogId>,
}

impl LogMatching {
    pub fn check(&mut self, Context { node, member, .. }: Context, report: &Report) -> Check {
        match report {
            Report::Appended(entry) => {
                let before =
                    entry.id.index.checked_sub(1).and_then(|index| member.log.id_at(index));
                self.sight(node, entry, before.or(member.snapshot))
            }
            Report::Recovered { base, log, .. } => {
                let mut before = base.as_ref().map(|base| base.id);
                log.iter().try_for_each(|entry| self.sight(node, entry, before.replace(entry.id)))
            }
            _ => Ok(()),
        }
    }

    fn sight(&mut self, node: &Name, entry: &Entry, before: Option<LogId>) -> Check {
        let Entry { id, digest, .. } = *entry;
        let follows = before.filter(|before| before.index + 1 == id.index);
        let first = self.0.first((id.index, id.leader_id()), || Sighting {
            node: node.clone(),
            digest,
            follows,
        });
        first.follows = first.follows.or(follows);
        let difference = match (first.follows, follows) {
            _ if first.digest != digest => "has other content".to_owned(),
            (Some(theirs), Some(ours)) if theirs != ours => format!("follows {}", show(ours)),
            _ => return Ok(()),
        };
        let detail =
            format!("{} {difference} on {node}, unlike earlier on {}", show(id), first.node);
        let exhibits = [node, &first.node].map(|it| Exhibit::Entry(it.clone(), id.index));
        Err(("log-matching", detail, exhibits.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::super::script::{Script, entry};
    use super::*;

    #[test]
    fn an_id_reused_for_other_content_is_found() {
        let mut run = Script::three();
        run.append("a b", 1, 1).restart("a", &[(0, 0)]);
        run.report("a", Report::Appended(Entry { digest: 99, ..entry(1, 1) }));
        assert_eq!(run.broken(), ["log-matching"]);
    }

    #[test]
    fn an_entry_on_top_of_another_prefix_is_found() {
        let mut run = Script::three();
        run.append("a", 1, 1).append("b", 2, 1).append("b", 2, 2);
        assert_eq!(run.restart("a", &[(0, 0), (1, 1), (2, 2)]).broken(), ["log-matching"]);
    }

    #[test]
    fn a_conflict_may_be_truncated_or_covered_by_a_snapshot() {
        let mut run = Script::three();
        run.append("a c", 1, 1).append("b", 2, 1).append("b", 2, 2);
        run.report("a", Report::Truncated { from: 1 }).append("a", 2, 1).append("a", 2, 2);
        run.install("c", 2, 1, None).append("c", 2, 2).assert_clean();
    }
}

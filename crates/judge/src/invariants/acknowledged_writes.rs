//! A write that a client saw succeed is committed, and its place in the log is never given away.

use quorumlab_model::event::{LogId, Report};
use quorumlab_model::request::RequestId;

use super::Check;
use super::window::Window;
use crate::outcome::Exhibit;
use crate::storage::Commits;
use crate::storage::Context;
use crate::storage::show;

const NAME: &str = "no-lost-write";

#[derive(Default)]
pub(super) struct AcknowledgedWrites {
    /// Answered in the present instant.
    fresh: Vec<(RequestId, u64)>,
    settled: Window<u64, (RequestId, LogId)>,
}

impl AcknowledgedWrites {
    pub fn add(&mut self, request: RequestId, position: u64) {
        self.fresh.push((request, position));
    }

    pub fn settle(&mut self, commits: &Commits) -> Check {
        while let Some((request, position)) = self.fresh.pop() {
            if !commits.covers(position) {
                let detail = format!("a write was acknowledged at index {position}, uncommitted");
                return Err((
                    NAME,
                    detail,
                    vec![Exhibit::Request(request), Exhibit::Index(position)],
                ));
            }
            if let Some(id) = commits.ids.id_at(position)
                && let &mut (first, _) = self.settled.first(position, || (request, id))
                && first != request
            {
                let detail = format!("two writes were acknowledged at index {position}");
                let both = [first, request].map(Exhibit::Request);
                return Err((NAME, detail, [&both[..], &[Exhibit::Index(position)]].concat()));
            }
        }
        Ok(())
    }

    pub fn check(&self, Context { node, member, .. }: Context, report: &Report) -> Check {
        let (Report::Committed { upto: id, .. } | Report::Applied { id, .. }) = *report else {
            return Ok(());
        };
        let Some((_, (request, written))) = self.settled.at_or_before(id.index) else {
            return Ok(());
        };
        let there = if member.log.holds(id) { member.log.id_at(written.index) } else { Some(id) };
        match there {
            Some(there) if there.index == written.index && there != *written => {
                let exhibits = vec![Exhibit::Request(*request), Exhibit::Index(written.index)];
                let (written, there) = (show(*written), show(there));
                Err((
                    NAME,
                    format!("{written} was acknowledged, and {node} committed {there}"),
                    exhibits,
                ))
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::script::Script;
    use super::*;

    #[test]
    fn a_write_acknowledged_before_its_commit_is_found() {
        let mut run = Script::three();
        run.store("a b", 1, 1).acknowledge(0, 1).tick().commit("a", 1, 1);
        assert_eq!(run.broken(), [NAME]);
    }

    #[test]
    fn within_an_instant_the_answer_may_come_first() {
        Script::three().store("a b", 1, 1).acknowledge(0, 1).commit("a", 1, 1).assert_clean();
    }

    #[test]
    fn two_writes_at_one_index_are_found() {
        let mut run = Script::three();
        run.store("a b", 1, 1).commit("a", 1, 1).acknowledge(0, 1).acknowledge(1, 1);
        assert_eq!(run.broken(), [NAME]);
    }

    #[test]
    fn a_replaced_write_is_found() {
        let mut run = Script::three();
        run.store("a b", 1, 1).commit("a", 1, 1).acknowledge(0, 1).tick();
        run.report("b", Report::Truncated { from: 1 }).store("b c", 2, 1).store("b c", 2, 2);
        assert_eq!(run.commit("c", 2, 2).broken(), [NAME, "state-machine-safety"]);
    }
}

//! A linearizable read is served from a state that has all that was committed when it was sent.
//! Linearizability shows a stale read only if its own key has changed meanwhile.

use std::collections::BTreeMap;

use quorumlab_model::Name;
use quorumlab_model::request::RequestId;

use super::Check;
use crate::outcome::Exhibit;
use crate::storage::{Commits, StoredLog};

#[derive(Default)]
pub(super) struct CurrentReads {
    /// The member that was asked, and the last index that was committed then.
    open: BTreeMap<RequestId, (Name, u64)>,
}

impl CurrentReads {
    pub fn ask(&mut self, request: RequestId, via: &Name, commits: &Commits) {
        self.open.extend(commits.ids.last().map(|last| (request, (via.clone(), last.index))));
    }

    pub fn give_up(&mut self, request: RequestId) {
        self.open.remove(&request);
    }

    pub fn serve(&mut self, request: RequestId, members: &BTreeMap<Name, StoredLog>) -> Check {
        match self.open.remove(&request) {
            Some((via, index)) if members.get(&via).is_some_and(|it| it.applied_end <= index) => {
                let detail = format!(
                    "{via} served a read without entry {index}, which was committed before the \
                     read was sent"
                );
                Err((
                    "current-reads",
                    detail,
                    vec![Exhibit::Request(request), Exhibit::Index(index)],
                ))
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::script::Script;

    fn committed() -> Script {
        let mut run = Script::three();
        run.apply("a b c", 0, 0).store("a b", 1, 1).commit("a", 1, 1).tick();
        run
    }

    #[test]
    fn a_read_must_wait_for_what_was_committed_before_it() {
        assert_eq!(committed().ask_read("b").tick().serve_read().broken(), ["current-reads"]);
        committed().ask_read("b").apply("b", 1, 1).serve_read().assert_clean();
    }

    #[test]
    fn it_need_not_wait_for_a_later_commit() {
        let mut run = committed();
        run.apply("b", 1, 1).ask_read("b").store("a b", 1, 2).commit("a", 1, 2);
        run.serve_read().assert_clean();
    }
}

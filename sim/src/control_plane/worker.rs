//! A site's workers, as clients of the API.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use quorumlab_model::request::Answer;
use quorumlab_node::ClientCall;

use super::rpc::{Question, Rpc};
use super::upstreams::Upstreams;

pub(crate) struct Worker(Rc<Upstreams>);

impl Worker {
    pub(super) fn through(api: Rc<Upstreams>) -> Rc<Self> {
        api.rpc.serve(async |_, _| Answer::Done);
        Rc::new(Self(api))
    }

    /// The address leads to whoever announced it last.
    pub(super) fn behind_vip(rpc: Rc<Rpc>, timeout: Duration) -> Rc<Self> {
        let holder = Rc::new(RefCell::new(Vec::new()));
        let api = Upstreams::new(rpc.clone(), holder.clone(), None, timeout);
        rpc.serve(async move |from, question| {
            if let Question::Announce = question {
                holder.replace(vec![from]);
            }
            Answer::Done
        });
        Rc::new(Self(api))
    }

    pub async fn send(&self, call: ClientCall) -> Answer {
        self.0.forward(call).await
    }
}

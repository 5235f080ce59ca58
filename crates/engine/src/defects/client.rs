//! `read-without-quorum` and `write-applied-twice`.

use quorumlab_model::Settings;
use quorumlab_model::request::Answer;
use quorumlab_model::settings::Defect;
use quorumlab_node::{ClientCall, Response, Types};

use crate::simulation::MemberPort;

pub(crate) fn ask<C: Types>(
    port: MemberPort<C>,
    mut call: ClientCall,
    settings: &Settings,
) -> impl Future<Output = Response> + use<C> {
    let (defect, impatience) = (settings.defect, settings.heartbeat);
    let mut timeout = settings.request_timeout();
    async move {
        match (defect, &mut call) {
            (Some(Defect::ReadWithoutQuorum), ClientCall::Read { stale, .. }) => *stale = true,
            // It sends a slow write again, with nothing to tell the copy from the original.
            (Some(Defect::WriteAppliedTwice), ClientCall::Write(_)) => {
                match port.ask(call.clone(), impatience).await {
                    Response::Answer(Answer::Unknown(_)) => timeout -= impatience,
                    response => return response,
                }
            }
            _ => {}
        }
        port.ask(call, timeout).await
    }
}

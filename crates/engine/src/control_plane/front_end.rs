//! An HAProxy on a machine of its own, which joins each client's connection to one of its own.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::connection::Connection;
use super::process::{Process, Question, Reply};
use super::proxy::Balancing;
use crate::net::{Port, Socket};

pub(super) fn start(process: Rc<Process>, proxy: Rc<Balancing>) {
    // A session lasts until its client's socket is used for another.
    let sessions = RefCell::new(BTreeMap::<Socket, (u64, Rc<Connection>)>::new());
    process.clone().serve(Port::Balancer, async move |caller, question| {
        let Question::Connect { wanted } = question else {
            let session = sessions.borrow().get(&caller.socket)?.1.clone();
            return session.ask(question).await;
        };
        let session = match proxy.open(wanted).await {
            Ok(session) => session,
            Err(refusal) => return Some(Reply::Answer(refusal)),
        };
        let (closed, server) = (session.closed(), session.server.get()?);
        process.spawn(async move {
            closed.await;
            caller.hang_up();
        });
        let mut sessions = sessions.borrow_mut();
        if sessions.get(&caller.socket).is_none_or(|(older, _)| *older < caller.connection) {
            sessions.insert(caller.socket, (caller.connection, session));
        }
        Some(Reply::Connected(server))
    });
}

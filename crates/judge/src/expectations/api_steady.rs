//! `api steady from SITE within D`

use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::kubernetes::{ApiClient, STEADY_FOR, WRITE_TIMEOUT};

use super::fold::{Fold, LastAction, Progress, Ruling};
use super::within::Within;
use crate::observed::{ClientState, News, Observed, error_in};
use crate::words::{counted, time};

/// The steady spell begins when the last write that failed has ended. It must last until the line.
pub struct ApiSteady {
    workers: Name,
    within: Within,
    action: Duration,
    since: Duration,
    /// Whose write failed last, and how.
    failure: Option<String>,
    committed: u64,
}

impl ApiSteady {
    pub fn new(site: &Name, within: Within, action: &LastAction, seen: &Observed) -> Self {
        let (workers, action) = (seen.inventory.workers_of(site), action.at);
        Self { workers, within, action, since: action, failure: None, committed: 0 }
    }
}

fn describe(client: ApiClient, state: Option<&ClientState>) -> String {
    match (client, state.and_then(|it| it.server.as_ref())) {
        (ApiClient::Fresh, _) => "the client that connects afresh".into(),
        (_, Some(server)) => format!("the client that was connected to {server}"),
        (_, None) => "a client with no connection".into(),
    }
}

impl Fold for ApiSteady {
    fn observe(&mut self, news: &News, seen: &Observed) {
        let Some((client, _, answer)) = news.client_answered(&self.workers) else { return };
        match error_in(answer) {
            _ if client.is_kubelet() => {}
            None => self.committed += 1,
            Some(error) => {
                let whose = describe(client, seen.api.client(&self.workers, client));
                self.failure = Some(format!("a write of {whose} failed ({error})"));
                (self.since, self.committed) = (seen.now, 0);
            }
        }
    }

    fn reach(&mut self, seen: &Observed) {
        self.within.line = Some(seen.now);
    }

    fn progress(&mut self, seen: &Observed) -> Progress {
        if !seen.inventory.has_power(&self.workers) {
            return Ruling::failed(format!("the {} have no power", self.workers)).into();
        }
        let after = time(self.since - self.action);
        if let Some(failure) = self.failure.as_ref().filter(|_| self.since > self.within.deadline) {
            return Ruling::failed(format!("after {after}, {failure}")).into();
        }
        let end = (self.since + STEADY_FOR).max(self.within.line.unwrap_or_default());
        if seen.now < end {
            return Progress::Probing(end);
        }
        let clients = seen.api.clients(&self.workers);
        let clients = clients.filter(|(client, it)| !client.is_kubelet() && it.server.is_some());
        let is_open = |state: &ClientState| state.waits_since.is_some_and(|sent| sent < end);
        let overdue = end + 2 * WRITE_TIMEOUT;
        if clients.clone().any(|(_, state)| is_open(state)) && seen.now < overdue {
            return Progress::Watching(overdue);
        }
        let is_silent =
            |state: &ClientState| is_open(state) || state.last_committed < Some(self.since);
        if let Some((client, state)) = clients.clone().find(|(_, state)| is_silent(state)) {
            let whose = describe(client, Some(state));
            return Ruling::unobserved(format!("{whose} got no answer")).into();
        }
        if clients.clone().all(|(client, _)| client == ApiClient::Fresh) {
            return Ruling::unobserved("no client kept a connection").into();
        }
        let (writes, clients) = (counted(self.committed, "write"), clients.count());
        let before = self.failure.as_ref().map_or(String::new(), |it| format!("{it}, and then "));
        self.within
            .rule(self.since, format!("{before}all {writes} of {clients} clients committed"))
            .into()
    }
}

#[cfg(test)]
mod tests {
    use quorumlab_model::kubernetes::ApiClient::{Fresh, Kept};

    use super::super::trace::Trace;

    fn connected() -> Trace {
        let mut run = Trace::new("expect api steady from a within 20s");
        run.connect(Fresh, "a2").connect(Kept(0), "a1").reach();
        run
    }

    fn all_write(run: &mut Trace) -> &mut Trace {
        run.api_write(Fresh).succeed("workers").api_write(Kept(0)).succeed("workers")
    }

    #[test]
    fn the_minute_counts_from_the_end_of_the_last_failure() {
        let mut run = connected();
        run.api_write(Kept(0)).pass("10s").time_out("workers");
        all_write(run.pass("59s")).undecided().pass("1s");
        run.holds("connected to a1 failed (timed out), and then all 2 writes").took("10s");
    }

    #[test]
    fn one_client_that_fails_late_is_enough() {
        let mut run = connected();
        all_write(&mut run).pass("30s").api_write(Fresh).pass("1s").time_out("workers");
        run.fails("after 31s, a write of the client that connects afresh failed");
    }

    #[test]
    fn a_write_in_flight_at_the_end_is_followed() {
        let mut run = connected();
        all_write(&mut run).pass("59s").api_write(Kept(0)).pass("5s").undecided();
        run.time_out("workers").fails("after 64s");
    }

    #[test]
    fn every_client_must_have_written_and_one_must_keep_its_connection() {
        connected().api_write(Fresh).succeed("workers").pass("60s").fails("nothing was observed");
        let mut run = Trace::new("expect api steady from a within 20s");
        run.connect(Fresh, "a2").api_write(Fresh).succeed("workers").reach().pass("60s");
        run.fails("no client kept a connection");
    }
}

//! A process that is started again whenever it ends, as a kubelet would do for a static pod.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::super::network::Network;

const RESTART_AFTER: Duration = Duration::from_secs(1);
/// A process that ends sooner than this has been given flags or files that it does not take.
const SHORTEST_LIFE: Duration = Duration::from_secs(3);
/// So many such ends in a row end the run, which would otherwise show an outage that is not one.
const MOST_FALSE_STARTS: u32 = 5;

/// It is killed when it is dropped.
pub fn spawn(command: &mut Command, network: &Network) -> io::Result<Child> {
    network.enter()?;
    command.env_clear().stdin(Stdio::null()).kill_on_drop(true).spawn()
}

/// `heed` is shown each line of its log.
pub async fn keep_running(mut command: Command, network: Network, heed: impl Fn(&str)) {
    command.stdout(Stdio::null()).stderr(Stdio::piped());
    let (mut false_starts, mut last_line) = (0, String::new());
    while false_starts < MOST_FALSE_STARTS {
        let started = tokio::time::Instant::now();
        match spawn(&mut command, &network) {
            Ok(mut child) => {
                let mut log =
                    BufReader::new(child.stderr.take().expect("it was piped")).split(b'\n');
                while let Ok(Some(line)) = log.next_segment().await {
                    let line = String::from_utf8_lossy(&line).into_owned();
                    heed(&line);
                    last_line = line;
                }
            }
            Err(error) => last_line = error.to_string(),
        }
        false_starts = if started.elapsed() < SHORTEST_LIFE { false_starts + 1 } else { 0 };
        tokio::time::sleep(RESTART_AFTER).await;
    }
    eprintln!("{} does not start: {last_line}", command.as_std().get_program().display());
    std::process::exit(2);
}

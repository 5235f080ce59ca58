//! Scenarios, from text or a line at a time.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use quorumlab_model::Plan;
use quorumlab_model::units::format_duration;

use crate::Error;

/// A checked scenario. It prints as the text of a `.scenario` file.
#[derive(Clone)]
pub struct Scenario(pub(crate) Plan);

impl Scenario {
    /// Reads the scenario language. The cluster is a shorthand such as `2+1`, or `cluster inline`.
    ///
    /// ```
    /// let error = quorumlab_sim::Scenario::parse("cluster 3\npower-of a1").unwrap_err();
    /// assert_eq!(error.line(), Some(2));
    /// assert!(error.to_string().contains("power-off"));
    /// ```
    pub fn parse(text: &str) -> Result<Self, Error> {
        Plan::self_contained(text, &[]).map(Self).map_err(Error::input)
    }

    /// Starts a scenario on a cluster such as `3` or `2+2+1`.
    ///
    /// ```
    /// use std::time::Duration;
    /// use quorumlab_sim::{Scenario, Simulator};
    ///
    /// let scenario = Scenario::on("3")
    ///     .set("fsync", "10ms")
    ///     .step("power-off all")
    ///     .wait(Duration::from_secs(2))
    ///     .step("power-on all")
    ///     .expect("converged within 10s")
    ///     .build()?;
    /// assert!(Simulator::default().run(&scenario, 0..3)?.passed());
    /// # Ok::<(), quorumlab_sim::Error>(())
    /// ```
    pub fn on(cluster: &str) -> Builder {
        Builder { head: format!("cluster {cluster}\n"), steps: String::new() }
    }
}

impl FromStr for Scenario {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text)
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.scenario.source.text)
    }
}

/// The text, so that a failing property test prints a file that can be run.
impl fmt::Debug for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

/// Writes a [`Scenario`] a line at a time.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    head: String,
    steps: String,
}

impl Builder {
    /// A setting for the whole run, such as `("election", "2s")`.
    pub fn set(mut self, key: &str, value: impl fmt::Display) -> Self {
        self.head += &format!("set {key} {value}\n");
        self
    }

    /// Any step of the language, such as `cut a b`.
    pub fn step(mut self, step: impl fmt::Display) -> Self {
        self.steps += &format!("{step}\n");
        self
    }

    /// Lets simulated time pass.
    pub fn wait(self, duration: Duration) -> Self {
        self.step(format_args!("wait {}", format_duration(duration)))
    }

    /// An expectation, such as `leader in a within 5s`.
    pub fn expect(self, expectation: impl fmt::Display) -> Self {
        self.step(format_args!("expect {expectation}"))
    }

    /// Checks the lines so far.
    pub fn build(&self) -> Result<Scenario, Error> {
        Scenario::parse(&format!("{}{}", self.head, self.steps))
    }
}

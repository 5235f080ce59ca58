//! A challenge: a scenario file that holds a set-up, one solution and a goal. Run as it is, it shows
//! that the solution reaches the goal. A player gets it without the solution.
//!
//! ```text
//! # The title
//! #
//! # Challenge: what to do.
//! # Hint: where to look.
//! # Moves: power-off, cut
//! # Most moves: 1
//!
//! cluster 3
//! ...
//!
//! # Solution:
//! ...
//!
//! # Goal:
//! expect ...
//! ```

use quorumlab_model::scenario::{Cluster, Step, Target, VERBS};
use quorumlab_model::{InputError, Name, Plan, Scenario, Source, Topology};
use serde::Serialize;

use super::comments::{Comments, comment, value};
use crate::play::script;

const KEYS: [&str; 8] =
    ["Challenge", "Hint", "Moves", "Most moves", "Start from", "For each site", "Solution", "Goal"];
/// Whatever follows this line in a player's script is replaced before each run.
const GOAL: &str = "# Goal: the playground puts these lines back before each run.";
/// However a script ends, its last move takes effect before the goal is judged.
const SETTLING: &str = "wait 7s";
/// Time to watch what a click leads to.
pub const AFTERMATH: &str = "wait 10s";

#[derive(Clone, Debug, Serialize)]
pub struct Challenge {
    pub name: String,
    pub title: String,
    task: String,
    hint: String,
    /// The verbs that a player may use besides `put` and `get`. `None` allows any.
    pub(super) moves: Option<Vec<String>>,
    pub(super) most_moves: Option<usize>,
    /// Whether the player builds the cluster.
    pub(super) builds_layout: bool,
    /// The script that a player begins with, and one that solves it. Neither has the goal.
    pub(crate) script: String,
    pub(crate) solution: String,
    /// How many steps of a script are the set-up.
    setup_steps: usize,
    #[serde(skip)]
    pub(super) setup: Plan,
    #[serde(skip)]
    goal: String,
    /// The goal is repeated with each site in place of this one.
    #[serde(skip)]
    each_site: Option<Name>,
}

impl Challenge {
    /// `None` if the file sets no challenge.
    pub fn parse(name: &str, source: &Source) -> Result<Option<Self>, InputError> {
        let comments = Comments::new(source, &KEYS);
        let Some(task) = comments.field("Challenge") else { return Ok(None) };
        let required = |key| comments.required(key, "challenge");
        let (hint, goal) = (required("Hint")?, required("Goal")?.lines);
        let start = comments.field("Start from");
        let solution = match comments.field("Solution") {
            None if start.is_some() => goal.start..goal.start,
            _ => required("Solution")?.lines,
        };
        let is_code = |line: &&str| comment(line).is_none() && !line.trim().is_empty();
        let first = comments.lines.iter().position(is_code).unwrap_or_default();
        if !(first < solution.start && solution.end <= goal.start) {
            let order = "the set-up comes first, then `# Solution:`, and then `# Goal:`";
            return Err(comments.error(order.into()));
        }
        let solved_setup = comments.text(first..solution.start).trim_end().to_owned() + "\n";
        let setup = match &start {
            Some(start) => {
                let sizes = Cluster::parse_shorthand(&start.text).and_then(Result::ok);
                let sizes = sizes.ok_or_else(|| {
                    comments.error("`# Start from:` takes a shorthand such as 3+2".into())
                })?;
                let scenario = Scenario::parse(Source::new(&source.name, &solved_setup))?;
                script::with_topology(&scenario, &Topology::shorthand(&sizes))
            }
            None => solved_setup.clone(),
        };
        let most_moves = comments.field("Most moves").map(|it| it.text.parse()).transpose();
        let verbs = |text: String| {
            let words = text.split([',', ' ']).filter(|it| !it.is_empty()).map(str::to_lowercase);
            let known = |word: String| match VERBS.contains(&&*word) {
                true => Ok(word),
                false => Err(comments.error(format!("`{word}`, after `# Moves:`, is no verb"))),
            };
            words.filter(|word| word != "none").map(known).collect()
        };
        let plan = Plan::self_contained(&setup, &[])?;
        let challenge = Self {
            name: name.into(),
            title: comments.title().map_or(name.into(), |it| it.text),
            task: task.text,
            hint: hint.text,
            moves: comments.field("Moves").map(|it| verbs(it.text)).transpose()?,
            most_moves: most_moves
                .map_err(|_| comments.error("`# Most moves:` takes a number".into()))?,
            builds_layout: start.is_some(),
            script: setup
                + if start.is_some() { String::new() } else { format!("{AFTERMATH}\n") }.as_str(),
            solution: solved_setup + comments.text(solution.end..goal.start).trim_end() + "\n",
            setup_steps: plan.scenario.steps.len(),
            setup: plan,
            goal: comments.text(goal.end..comments.lines.len()),
            each_site: comments.field("For each site").map(|it| it.text.into()),
        };
        let has_expectation = |line: &str| line.trim_start().to_lowercase().starts_with("expect");
        if !challenge.goal.lines().any(has_expectation) {
            return Err(comments.error("the goal has no `expect` line".into()));
        }
        Ok(Some(challenge))
    }

    /// A player's script up to its goal.
    pub(crate) fn without_goal(script: &str) -> String {
        let own = script.lines().take_while(|line| value(line, "Goal").is_none());
        own.map(|line| format!("{line}\n")).collect::<String>().trim_end().to_owned() + "\n"
    }

    /// The goal's lines, for a cluster with these sites.
    pub(crate) fn goal(&self, sites: &[Name]) -> String {
        let Some(stand_in) = &self.each_site else {
            return format!("\n{GOAL}\n{SETTLING}\n{}", self.goal);
        };
        let each = sites.iter().flat_map(|site| {
            let site = Target::Named(site.clone()).to_string();
            self.goal.lines().map(move |line| {
                let is_say = line.trim_start().to_lowercase().starts_with("say");
                let named = |word| {
                    if !is_say && stand_in.eq_ignore_ascii_case(word) { &*site } else { word }
                };
                Vec::from_iter(line.split_whitespace().map(named)).join(" ") + "\n"
            })
        });
        format!("\n{GOAL}\n{SETTLING}\n{}", each.collect::<String>())
    }

    /// The steps of a player's script that come after the set-up, if it begins with that.
    pub(super) fn moves_in<'a>(&self, own: &'a Scenario) -> Option<impl Iterator<Item = &'a Step>> {
        let (setup, moves) = own.steps.split_at_checked(self.setup_steps)?;
        let is_same = setup.iter().zip(&self.setup.scenario.steps).all(|(a, b)| a.value == b.value);
        is_same.then(|| moves.iter().map(|step| &step.value))
    }
}

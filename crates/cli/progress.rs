//! A progress bar on standard error, when that is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::logging;

/// Counts `total` of `unit`, such as "runs". It vanishes when dropped.
pub fn bar(total: u64, unit: &'static str) -> ProgressBar {
    styled(total, unit, "{bar:40} {pos}/{len} {prefix}, {eta} left")
}

/// As `bar`, where the total is not known.
pub fn counter(unit: &'static str) -> ProgressBar {
    styled(u64::MAX, unit, "{pos} {prefix} in {elapsed}")
}

fn styled(total: u64, unit: &'static str, template: &str) -> ProgressBar {
    if logging::directives().is_some() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template(template).expect("the template is well formed");
    ProgressBar::new(total)
        .with_style(style)
        .with_prefix(unit)
        .with_finish(ProgressFinish::AndClear)
}

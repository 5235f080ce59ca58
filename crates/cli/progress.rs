//! A progress bar on standard error, when that is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::logging;

/// Counts `total` of `unit`, such as "runs". It vanishes when dropped.
pub fn bar(total: u64, unit: &'static str) -> ProgressBar {
    if logging::directives().is_some() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {prefix}, {eta} left")
        .expect("the template is well formed");
    ProgressBar::new(total)
        .with_style(style)
        .with_prefix(unit)
        .with_finish(ProgressFinish::AndClear)
}

//! Progress bars and worker threads, for the commands that take a while.

use std::time::Duration;

use anyhow::Context;
use image::text::printable;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::arguments::number_in;

#[derive(clap::Args)]
pub struct Jobs {
    /// How many threads to run on, up to 1024 [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = number_in(1..=1024_usize, "it must be from 1 to 1024"))]
    jobs: Option<usize>,
}

impl Jobs {
    /// Sizes rayon's pool, which can be done only before its first use.
    pub fn start(&self) -> anyhow::Result<()> {
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.jobs.unwrap_or(0))
            .build_global()
            .context("cannot start the threads")
    }
}

/// A bar on standard error, if that is a terminal. It goes when it is dropped.
pub fn bar(title: &str, total: Option<u64>) -> ProgressBar {
    match total {
        Some(_) => styled("{msg} {wide_bar} {human_pos} of {human_len}, {eta} left", title, total),
        None => styled("{msg} {human_pos}", title, total),
    }
}

/// Likewise, for a few jobs whose lengths are not known. It moves while they are at work.
pub fn spinner(title: &str, jobs: usize) -> ProgressBar {
    let spinner =
        styled("{spinner} {msg}: {pos} of {len} done after {elapsed}", title, Some(jobs as u64));
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}

fn styled(template: &str, title: &str, total: Option<u64>) -> ProgressBar {
    total
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(ProgressStyle::with_template(template).expect("the templates are well formed"))
        .with_message(printable(title).into_owned())
        .with_finish(ProgressFinish::AndClear)
}

//! Progress bars and worker threads, for the commands that take a while.

use std::num::NonZeroU16;

use anyhow::Context;
use image::text::printable;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

#[derive(clap::Args)]
pub struct Jobs {
    /// How many threads to run on, up to 1024 [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = thread_count)]
    jobs: Option<NonZeroU16>,
}

impl Jobs {
    /// Sizes rayon's pool, which can be done only before its first use.
    pub fn start(&self) -> anyhow::Result<()> {
        let count = self.jobs.map_or(0, |jobs| jobs.get().into());
        rayon::ThreadPoolBuilder::new()
            .num_threads(count)
            .build_global()
            .context("cannot start the threads")
    }
}

fn thread_count(text: &str) -> Result<NonZeroU16, String> {
    let count =
        u16::try_from(workbench::address::number(text)?).ok().filter(|&count| count <= 1024);
    count.and_then(NonZeroU16::new).ok_or("it must be from 1 to 1024".into())
}

/// A bar on standard error, if that is a terminal. It goes when it is dropped.
pub fn bar(title: &str, total: Option<u64>) -> ProgressBar {
    let template = match total {
        Some(_) => "{msg} {wide_bar} {human_pos} of {human_len}, {eta} left",
        None => "{msg} {human_pos}",
    };
    total
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(ProgressStyle::with_template(template).expect("the templates are well formed"))
        .with_message(printable(title).into_owned())
        .with_finish(ProgressFinish::AndClear)
}

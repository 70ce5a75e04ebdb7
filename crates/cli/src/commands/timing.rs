use workbench::{Timing, TimingVerdict};

use crate::analysis::Analysis;
use crate::arguments::{Measuring, PlainFormat};
use crate::output::Verdict;

#[derive(clap::Args)]
#[command(mut_arg("hertz", |clock| clock.hide(true)))]
pub struct Arguments {
    #[command(flatten)]
    measuring: Measuring,
    /// How to print the results
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: PlainFormat,
}

pub fn run(Arguments { measuring, format }: &Arguments) -> anyhow::Result<Verdict> {
    let (variants, settings) =
        (measuring.target.select(&measuring.selectors)?, measuring.settings()?);
    measuring.warn_of_unused_lengths(&variants);
    let analysis = Analysis::of(&variants, "analysing", |it| Timing::with_settings(it, &settings))?;
    analysis.print(*format, report::timing_table, |it| {
        (it.verdict != TimingVerdict::Constant).then(|| report::describe_timing(it))
    })
}

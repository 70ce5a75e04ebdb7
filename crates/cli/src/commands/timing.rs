use rayon::prelude::*;
use workbench::{Error, Timing, TimingVerdict};

use crate::arguments::{PlainFormat, Target};
use crate::output::{self, Verdict};
use crate::progress;

#[derive(clap::Args)]
pub struct Arguments {
    /// Names, parts of names, globs, configs or folders of configs [default: all bundled]
    #[arg(value_name = "SELECTOR")]
    selectors: Vec<String>,
    #[command(flatten)]
    target: Target,
    /// How to print the results
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: PlainFormat,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Verdict> {
    let variants = arguments.target.select(&arguments.selectors)?;
    variants.iter().for_each(output::warn_if_stale);
    let spinner = progress::spinner("analysing", variants.len());
    let analyse = |variant| (Timing::new(variant), spinner.inc(1)).0;
    let outcomes: Vec<_> = variants.par_iter().with_max_len(1).map(analyse).collect();
    drop(spinner);
    let mut results = Vec::new();
    for (variant, outcome) in variants.iter().zip(outcomes) {
        match outcome {
            Ok(timing) => results.push(timing),
            Err(Error::Failed(message)) => output::error(format!("{}: {message}", variant.name())),
            Err(error) => return Err(error.into()),
        }
    }
    let at_fault: Vec<_> =
        results.iter().filter(|it| it.verdict != TimingVerdict::Constant).collect();
    output::print(&match arguments.format {
        PlainFormat::Table => {
            let mut parts = vec![report::format::terminal(&report::timing_table(&results))];
            parts.extend(at_fault.iter().copied().map(report::describe_timing));
            parts.join("\n")
        }
        PlainFormat::Json => report::json::analysis(&results),
    })?;
    let has_passed = at_fault.is_empty() && results.len() == variants.len();
    Ok(if has_passed { Verdict::Passed } else { Verdict::Failed })
}

//! What `prove` and `timing` share: analysing each variant, and printing the verdicts.

use anyhow::ensure;
use rayon::prelude::*;
use report::Table;
use workbench::{Error, Variant};

use crate::arguments::PlainFormat;
use crate::output::{self, Verdict};
use crate::progress;

pub struct Analysis<T> {
    pub results: Vec<T>,
    /// Whether a variant failed its checks, and so has no result.
    has_failure: bool,
}

impl<T: Send + serde::Serialize> Analysis<T> {
    /// `activity` is the word beside the spinner.
    pub fn of(
        variants: &[Variant],
        activity: &'static str,
        analyse: impl Fn(&Variant) -> Result<T, Error> + Sync,
    ) -> anyhow::Result<Self> {
        variants.iter().for_each(output::warn_if_stale);
        let spinner = progress::spinner(activity, variants.len());
        let counted = |variant| (analyse(variant), spinner.inc(1)).0;
        let outcomes: Vec<_> = variants.par_iter().with_max_len(1).map(counted).collect();
        drop(spinner);
        let (mut results, mut has_failure) = (Vec::new(), false);
        for (variant, outcome) in variants.iter().zip(outcomes) {
            match outcome {
                Ok(result) => results.push(result),
                Err(Error::Unsuited(reason)) => {
                    output::warning(format!("{} is skipped: {reason}", variant.name()))
                }
                Err(Error::Failed(message) | Error::NoRoom(message)) => {
                    output::error(format!("{}: {message}", variant.name()));
                    has_failure = true;
                }
                Err(error) => return Err(error.into()),
            }
        }
        ensure!(!results.is_empty() || has_failure, "there is nothing left to prove");
        Ok(Self { results, has_failure })
    }

    /// Prints the `table` or JSON. `fault` describes a result that does not pass.
    pub fn print(
        &self,
        format: PlainFormat,
        table: fn(&[T]) -> Table,
        fault: impl Fn(&T) -> Option<String>,
    ) -> anyhow::Result<Verdict> {
        let faults = Vec::from_iter(self.results.iter().filter_map(fault));
        let has_passed = faults.is_empty() && !self.has_failure;
        output::print(&match format {
            PlainFormat::Table => {
                [vec![report::format::terminal(&table(&self.results))], faults].concat().join("\n")
            }
            PlainFormat::Json => report::json::analysis(&self.results),
        })?;
        Ok(if has_passed { Verdict::Passed } else { Verdict::Failed })
    }
}

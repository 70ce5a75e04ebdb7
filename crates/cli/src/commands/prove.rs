use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use rayon::prelude::*;
use workbench::{Error, Proof, ProofSettings, ProofVerdict};

use crate::arguments::{Measuring, PlainFormat};
use crate::output::{self, Verdict};
use crate::progress::{self, Jobs};

#[derive(clap::Args)]
#[command(mut_arg("hertz", |clock| clock.hide(true)))]
pub struct Arguments {
    #[command(flatten)]
    measuring: Measuring,
    /// Give up on a variant after this long
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = seconds)]
    timeout: Duration,
    /// Write each claim into this folder as an AIGER miter, for another prover to check
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
    #[command(flatten)]
    jobs: Jobs,
    /// How to print the results
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: PlainFormat,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.trim().trim_end_matches('s').parse().ok().filter(|&it| it > 0.0);
    number
        .and_then(|it| Duration::try_from_secs_f64(it).ok())
        .ok_or("write a number of seconds above 0")
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Verdict> {
    arguments.jobs.start()?;
    let (variants, settings) = arguments.measuring.resolve()?;
    variants.iter().for_each(output::warn_if_stale);
    arguments.measuring.warn_of_unused_lengths(&variants);
    let mut how = ProofSettings::default();
    (how.timeout, how.keeps_miters) = (arguments.timeout, arguments.export.is_some());
    if let Some(folder) = &arguments.export {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make the folder {}", folder.display()))?;
    }

    let spinner = progress::spinner("proving", variants.len());
    let prove = |variant| (Proof::new(variant, &settings, &how), spinner.inc(1)).0;
    let outcomes: Vec<_> = variants.par_iter().with_max_len(1).map(prove).collect();
    drop(spinner);
    let (mut results, mut verdict) = (Vec::new(), Verdict::Passed);
    for (variant, outcome) in variants.iter().zip(outcomes) {
        match outcome {
            Ok(proof) => results.push(proof),
            Err(Error::Unsuited(reason)) => {
                output::warning(format!("{} is skipped: {reason}", variant.name()))
            }
            Err(Error::Failed(message) | Error::NoRoom(message)) => {
                output::error(format!("{}: {message}", variant.name()));
                verdict = Verdict::Failed;
            }
            Err(error) => return Err(error.into()),
        }
    }
    ensure!(!results.is_empty() || verdict == Verdict::Failed, "there is nothing left to prove");

    let unproved = Vec::from_iter(results.iter().filter(|it| it.verdict != ProofVerdict::Proved));
    output::print(&match arguments.format {
        PlainFormat::Table => {
            let mut parts = vec![report::format::terminal(&report::proof_table(&results))];
            parts.extend(unproved.iter().copied().map(report::describe_proof));
            parts.join("\n")
        }
        PlainFormat::Json => report::json::analysis(&results),
    })?;
    arguments.export.iter().try_for_each(|folder| export(folder, &results))?;
    Ok(if unproved.is_empty() { verdict } else { Verdict::Failed })
}

fn export(folder: &Path, results: &[Proof]) -> anyhow::Result<()> {
    let mut counts = BTreeMap::new();
    for (variant, (claim, aiger)) in
        results.iter().flat_map(|it| it.miters.iter().map(|miter| (&it.variant, miter)))
    {
        // A variant's name is the user's text, and must not lead out of the folder.
        let stem = format!("{variant}-{claim}")
            .replace(|it: char| !it.is_alphanumeric() && it != '_', "-");
        let count = counts.entry(stem.to_lowercase()).and_modify(|it| *it += 1).or_insert(1);
        let name = if *count == 1 { format!("{stem}.aig") } else { format!("{stem}.{count}.aig") };
        output::write_file(&folder.join(name), aiger)?;
    }
    Ok(())
}

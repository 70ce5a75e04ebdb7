use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use workbench::{Proof, ProofSettings, ProofVerdict};

use crate::analysis::Analysis;
use crate::arguments::{Measuring, PlainFormat};
use crate::output::{self, Verdict};
use crate::progress::Jobs;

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
    arguments.measuring.warn_of_unused_lengths(&variants);
    let mut how = ProofSettings::default();
    (how.timeout, how.keeps_miters) = (arguments.timeout, arguments.export.is_some());
    arguments.export.as_deref().map_or(Ok(()), output::make_folder)?;

    let analysis = Analysis::of(&variants, "proving", |it| Proof::new(it, &settings, &how))?;
    let verdict = analysis.print(arguments.format, report::proof_table, |it| {
        (it.verdict != ProofVerdict::Proved).then(|| report::describe_proof(it))
    })?;
    arguments.export.iter().try_for_each(|folder| export(folder, &analysis.results))?;
    Ok(verdict)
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

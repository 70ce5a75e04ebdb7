use std::path::{Path, PathBuf};

use anyhow::anyhow;
use clap::builder::{PossibleValue, TypedValueParser};
use image::Disk;
use report::{Detail, Field, Table, format};
use workbench::baseline::{Baseline, Comparison, Tolerance};
use workbench::program::address;
use workbench::{Published, Results, Row, Scenario, SortKey};

use crate::arguments::{Measuring, named};
use crate::formats::Format;
use crate::output::{self, Verdict};
use crate::{next_steps, progress};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    measuring: Measuring,
    /// Put the best in this column first
    #[arg(long, value_name = "COLUMN", ignore_case = true, value_parser = sort_key())]
    sort: Option<SortKey>,
    /// Show each call's own cycles, the device, the parts of each figure, and notes on each row
    #[arg(long)]
    wide: bool,
    /// The columns of the table, Markdown and LaTeX, such as cipher,key,cycles-per-byte,code+tables
    #[arg(long, value_name = "NAME", value_delimiter = ',', conflicts_with = "wide")]
    #[arg(value_parser = column, long_help = column_help())]
    columns: Vec<Field>,
    /// Leave out rows that need more bytes of flash
    #[arg(long, value_name = "N", value_parser = address::number)]
    max_flash: Option<u64>,
    /// Leave out rows that need more bytes of SRAM
    #[arg(long, value_name = "N", value_parser = address::number)]
    max_sram: Option<u64>,
    /// Show published figures beside ours, with their sources and caveats
    #[arg(long)]
    published: bool,
    /// How to print the results
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// Also write the results to this file: .json, .csv, .md, .tex, .txt, or .svg for plots
    #[arg(long, value_name = "FILE", value_parser = export_target)]
    export: Vec<(PathBuf, Export)>,
    /// Compare with the JSON of an earlier run, and exit with 1 if a figure has grown or gone
    #[arg(long, value_name = "FILE.json")]
    baseline: Option<PathBuf>,
    /// How far a figure may grow past the baseline's [default: 0]
    #[arg(long, value_name = "PERCENT", requires = "baseline", allow_negative_numbers = true)]
    #[arg(value_parser = Tolerance::read)]
    tolerance: Option<Tolerance>,
}

/// What a file gets. Plots are no `Format`, since they are not for a terminal.
#[derive(Clone, Copy)]
enum Export {
    Text(Format),
    Plots,
}

fn export_target(path: &str) -> Result<(PathBuf, Export), &'static str> {
    let extension = Path::new(path).extension().unwrap_or_default().to_string_lossy();
    if extension.eq_ignore_ascii_case("svg") {
        return Ok((path.into(), Export::Plots));
    }
    let format =
        Format::of_file(path).ok_or("its name must end in .json, .csv, .md, .tex, .txt or .svg")?;
    Ok((path.into(), Export::Text(format)))
}

fn column_names() -> String {
    Vec::from_iter(Field::all().iter().map(|field| field.name())).join(", ")
}

fn column_help() -> String {
    format!("The columns of the table, Markdown and LaTeX, from: {}", column_names())
}

fn column(name: &str) -> Result<Field, String> {
    Field::named(name).ok_or_else(|| format!("the columns are {}", column_names()))
}

fn sort_key() -> impl TypedValueParser<Value = SortKey> {
    let value = |(key, name): (SortKey, &'static str)| match key {
        SortKey::Variant => PossibleValue::new(name).alias("variant"),
        SortKey::Encrypt => PossibleValue::new(name).alias("cycles"),
        SortKey::Throughput => PossibleValue::new(name).alias("kbit/s"),
        SortKey::CyclesPerByte => PossibleValue::new(name).aliases(["cycles_per_byte", "cycles/B"]),
        _ => name.into(),
    };
    named(SortKey::all(), value).map(|(key, _)| key)
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Verdict> {
    let (variants, settings) = arguments.measuring.resolve()?;
    let baseline = arguments.read_baseline(settings.scenario)?;
    let spinner = progress::spinner("measuring", variants.len());
    let results = workbench::measure_all_reporting(&variants, &settings, &|_| spinner.inc(1));
    drop(spinner);
    let mut results = results?;
    let mut verdict = report_problems(&mut results);
    results.limit(arguments.max_flash, arguments.max_sram);
    arguments.measuring.warn_of_unused_lengths(&variants);
    if results.rows.is_empty() && arguments.format == Format::Csv {
        // The other formats have a place for the reasons.
        for skipped in &results.skipped {
            output::warning(format!("{} is skipped, because {}", skipped.variant, skipped.reason));
        }
    }
    if let Some(key) = arguments.sort {
        results.sort(key);
    }
    let published = report::comparable(&present_bench::published()?, &results);
    let tolerance = arguments.tolerance.unwrap_or_default();
    let comparison = baseline.map(|baseline| baseline.compare(&results, tolerance));
    let render = |format| arguments.render(format, &results, &published, comparison.as_ref());
    output::print(&render(arguments.format))?;
    if arguments.format == Format::Table && comparison.is_none() {
        output::print(&next_steps::after_run(&results, &variants, &arguments.measuring))?;
    }
    for failure in comparison.iter().flat_map(report::baseline::failures) {
        output::error(failure);
        verdict = Verdict::Failed;
    }
    for (path, export) in &arguments.export {
        // Otherwise a second try would pass.
        if verdict == Verdict::Failed && arguments.is_baseline(path) {
            output::warning(format!(
                "{} is left as it was; to accept the new figures, export without --baseline",
                path.display()
            ));
            continue;
        }
        let contents = match export {
            Export::Text(format) => render(*format),
            Export::Plots if arguments.published => report::plot::trade_offs(&results, &published),
            Export::Plots => report::plot::trade_offs(&results, &[]),
        };
        output::write_file(path, contents)?;
    }
    Ok(verdict)
}

impl Arguments {
    fn read_baseline(&self, scenario: Scenario) -> anyhow::Result<Option<Baseline>> {
        let Some(path) = &self.baseline else { return Ok(None) };
        let baseline = Baseline::read(path, &Disk)
            .map_err(|error| anyhow!("{error}; `run --export FILE.json` writes a baseline"))?;
        baseline
            .check_scenario(scenario)
            .map_err(|error| anyhow!("{error}; add --scenario {}", baseline.scenario()))?;
        if baseline.is_empty() {
            output::warning(format!("{} has no figures to compare with", path.display()));
        }
        Ok(Some(baseline))
    }

    fn is_baseline(&self, path: &Path) -> bool {
        let baseline = self.baseline.as_ref().and_then(|baseline| baseline.canonicalize().ok());
        baseline.is_some() && baseline == path.canonicalize().ok()
    }

    fn render(
        &self,
        format: Format,
        results: &Results,
        published: &[Published],
        comparison: Option<&Comparison>,
    ) -> String {
        let requested = self.published.then_some(published);
        let draw: fn(&Table) -> String = match format {
            Format::Json => return report::json::compared_results(results, requested, comparison),
            Format::Csv => {
                let mut table = report::data_table(results, requested.unwrap_or_default());
                if let Some(comparison) = comparison {
                    report::baseline::add_to_data_table(&mut table, comparison);
                }
                return format::csv(&table);
            }
            Format::Table => format::terminal,
            Format::Md => format::markdown,
            Format::Latex => format::latex,
        };
        let mut detail = Detail::default();
        detail.sources_from = Some("--published");
        (detail.parts, detail.papers, detail.credits) =
            (self.wide, self.wide || self.published, format != Format::Table);
        detail.words = format == Format::Md || format == Format::Table;
        // The overview of the bundled variants leaves their devices to `list`.
        detail.devices = format != Format::Table
            || !(self.measuring.selectors.is_empty() && self.columns.is_empty());
        let is_for_terminal = format == Format::Table;
        let mut ordered = results.clone();
        if is_for_terminal && self.sort.is_none() {
            ordered.rows = report::by_algorithm(results).concat().into_iter().cloned().collect();
        }
        let tables = [
            Some(match &self.columns[..] {
                [] if is_for_terminal && !self.wide && self.sort.is_none() => {
                    report::overview(results, published, detail.devices, "--wide")
                }
                [] => report::results_table(&ordered, published, detail),
                columns => report::results_table_of(columns, &ordered, published, detail),
            }),
            requested.map(report::published_table),
            match comparison {
                Some(comparison) => Some(report::baseline::table(comparison)),
                None => report::answer(results).filter(|_| is_for_terminal),
            },
        ];
        tables.iter().flatten().map(draw).collect::<Vec<_>>().join("\n")
    }
}

fn report_problems(results: &mut Results) -> Verdict {
    let mut verdict = Verdict::Passed;
    for row in &mut results.rows {
        match row {
            Row::Verified(row) => {
                if let Some(text) = &row.serial_output {
                    let variant = &row.variant;
                    output::note(format!("{variant}: serial output in the first case:\n{text}"));
                }
                for excess in &row.over_budget {
                    output::error(format!("{}: {excess}", row.variant));
                    verdict = Verdict::Failed;
                }
                for warning in &row.warnings {
                    output::warning(format!(
                        "{}: {}",
                        row.variant,
                        warning.trim_start_matches("warning: ")
                    ));
                }
            }
            Row::Unverified(row) => {
                row.error = output::with_device_advice(&row.error);
                output::error(format!("{}: {}", row.variant, row.error));
                verdict = Verdict::Failed;
            }
        }
    }
    verdict
}

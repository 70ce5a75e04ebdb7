use isa::Device;
use report::Detail;
use workbench::{Results, Row, Settings, address};

use crate::arguments::PlainFormat;
use crate::{Verdict, bundled, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// Names, parts of names, globs, configs or folders of configs [default: all bundled]
    #[arg(value_name = "SELECTOR")]
    selectors: Vec<String>,
    /// Run on this device, in place of each config's own
    #[arg(long, value_parser = address::device)]
    device: Option<&'static Device>,
    /// Also show the device, the parts of each figure, and the paper's figures
    #[arg(long)]
    wide: bool,
    /// How to print the results
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: PlainFormat,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Verdict> {
    let mut settings = Settings::default();
    settings.device = arguments.device;
    let results = workbench::measure_all(&bundled::select(&arguments.selectors)?, &settings)?;
    let verdict = report_problems(&results);
    let detail = if arguments.wide { Detail::Wide } else { Detail::Brief };
    output::print(&match arguments.format {
        PlainFormat::Table => report::format::terminal(&report::results_table(
            &results,
            &bundled::published()?,
            detail,
        )),
        PlainFormat::Json => report::json::results(&results, None),
    })?;
    Ok(verdict)
}

fn report_problems(results: &Results) -> Verdict {
    let mut verdict = Verdict::Passed;
    for row in &results.rows {
        match row {
            Row::Verified(row) => {
                for warning in &row.warnings {
                    output::warning(format!(
                        "{}: {}",
                        row.variant,
                        warning.trim_start_matches("warning: ")
                    ));
                }
            }
            Row::Unverified(row) => {
                output::error(format!("{}: {}", row.variant, row.error));
                verdict = Verdict::Failed;
            }
        }
    }
    verdict
}

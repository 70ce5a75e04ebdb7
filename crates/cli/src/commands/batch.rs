use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Context, bail};
use workbench::program::{Batch, BatchError, address};

use crate::arguments::{Build, PLACES_HELP, PlainFormat, Stops, as_flag};
use crate::draft::Draft;
use crate::output::{self, Verdict};
use crate::progress::{self, Jobs};

#[derive(clap::Args)]
#[command(after_help = PLACES_HELP)]
pub struct Arguments {
    /// Intel HEX, ELF, or sources in assembly or C
    #[arg(value_name = "PROGRAM", required = true)]
    program: Vec<PathBuf>,
    #[command(flatten)]
    build: Build,
    /// The routine to call for each record
    #[arg(long, value_name = "AT")]
    entry: String,
    #[command(flatten)]
    stops: Stops,
    /// Put these bytes at ascending addresses for every record, before its inputs
    #[arg(long, value_name = "LOC=HEX")]
    set: Vec<String>,
    /// Where the next field of an input record goes
    #[arg(long, value_name = "LOC:LEN", required = true, num_args = 1..)]
    input: Vec<String>,
    /// Where the next field of an output record comes from
    #[arg(long, value_name = "LOC:LEN", required = true, num_args = 1..)]
    output: Vec<String>,
    /// The file of input records
    #[arg(long, value_name = "IN.bin")]
    from: PathBuf,
    /// The file of output records. It is written only if every record runs to its end
    #[arg(long, value_name = "OUT.bin")]
    to: PathBuf,
    /// Stand in for this routine: it returns a byte in r24, from a stream that the record seeds
    #[arg(long, value_name = "AT")]
    random: Option<String>,
    /// Fail once a record has taken this many cycles
    #[arg(long, value_name = "N", value_parser = address::number, default_value = "1000000000")]
    max_cycles: u64,
    #[command(flatten)]
    jobs: Jobs,
    /// How to print the summary
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: PlainFormat,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Verdict> {
    arguments.jobs.start()?;
    let (loaded, from) = (arguments.build.load(&arguments.program)?, arguments.from.display());
    let mut launch =
        arguments.stops.launch(&arguments.set, &arguments.random, Some(arguments.max_cycles));
    launch.entry = Some(arguments.entry.clone());
    let batch =
        Batch::new(&loaded, &launch, &arguments.input, &arguments.output).map_err(as_flag)?;
    let file = File::open(&arguments.from).with_context(|| format!("cannot read {from}"))?;
    let size = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
    let mut draft = Draft::new(&arguments.to)?;

    let outcome = size.map(|size| batch.record_count(size)).transpose().and_then(|count| {
        let bar = progress::bar("records", count);
        batch.run(file, &mut draft, output::warning, |done| bar.inc(done))
    });
    let summary = match outcome {
        Ok(summary) => summary,
        Err(error @ BatchError::Fault { .. }) => {
            output::error(format!("{from}: {error}"));
            return Ok(Verdict::Failed);
        }
        Err(BatchError::Write(error)) if error.kind() == ErrorKind::BrokenPipe => {
            return Ok(Verdict::Passed);
        }
        Err(BatchError::Read(error)) => bail!("cannot read {from}: {error}"),
        Err(error @ BatchError::PartialRecord { record_bytes, .. }) => {
            bail!("{from}: {error}, which the --input fields make {record_bytes} bytes long")
        }
        Err(error) => return Err(error.into()),
    };
    let text = match arguments.format {
        PlainFormat::Table => summary.to_string(),
        PlainFormat::Json => report::json::document(&summary),
    };
    if draft.is_standard_output() {
        // Among the records, the summary would spoil them.
        _ = io::stderr().write_all(text.as_bytes());
    } else {
        draft.finish()?;
        output::print(&text)?;
    }
    Ok(Verdict::Passed)
}

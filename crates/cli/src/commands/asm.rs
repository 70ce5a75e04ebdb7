use std::path::PathBuf;

use anyhow::ensure;

use crate::arguments::Build;
use crate::{Verdict, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// Assembly sources, linked in this order
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    build: Build,
    /// The Intel HEX file to write, or - for standard output
    #[arg(short, long, value_name = "OUT.hex")]
    output: PathBuf,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Verdict> {
    let image = arguments.build.load(&arguments.sources)?.image;
    let text = image::intel_hex::write(&image.flash);
    if arguments.output.as_os_str() == "-" {
        output::print(&text)?;
        return Ok(Verdict::Passed);
    }
    let target = arguments.output.canonicalize().ok();
    let mut inputs =
        arguments.sources.iter().chain(image.sources.iter().map(|source| &source.path));
    let is_input = target.is_some() && inputs.any(|path| path.canonicalize().ok() == target);
    ensure!(
        !is_input,
        "{} is one of the sources; give -o another name",
        arguments.output.display()
    );
    output::write_file(&arguments.output, text)?;
    Ok(Verdict::Passed)
}

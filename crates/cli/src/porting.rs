//! What `fpga` and `arm` share: their output, their threads, and writing their sources out.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::bail;
use ports::Source;
use report::{Table, format};
use serde::Serialize;

use crate::formats::Format;
use crate::output::{self, Verdict};
use crate::progress::Jobs;

/// The first line of a source that was written out, by which it is known again.
const MARK: &str =
    "// Exported by present-bench. Delete this line, and no export will replace this file.";

#[derive(clap::Args)]
pub struct Porting {
    /// How to print the results
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// Also write the results to this file: .json, .csv, .md, .tex or .txt
    #[arg(long, value_name = "FILE", value_parser = export_target)]
    export: Vec<(PathBuf, Format)>,
    #[command(flatten)]
    pub jobs: Jobs,
    /// Write the sources to this folder, and run nothing
    #[arg(long, value_name = "DIR", conflicts_with_all = ["format", "export"])]
    pub sources: Option<PathBuf>,
}

fn export_target(path: &str) -> Result<(PathBuf, Format), &'static str> {
    let format = Format::of_file(path).ok_or("its name must end in .json, .csv, .md, .tex or .txt");
    Ok((path.into(), format?))
}

impl Porting {
    /// Prints and exports results: `json` is the fields of the JSON object, `data` is for CSV, and
    /// `tables` are for people.
    pub fn show(
        &self,
        json: &impl Serialize,
        data: &Table,
        tables: &[Table],
    ) -> anyhow::Result<()> {
        let render = |format| {
            let draw: fn(&Table) -> String = match format {
                Format::Json => return report::json::document(json),
                Format::Csv => return format::csv(data),
                Format::Table => format::terminal,
                Format::Md => format::markdown,
                Format::Latex => format::latex,
            };
            tables.iter().map(draw).collect::<Vec<_>>().join("\n")
        };
        output::print(&render(self.format))?;
        self.export.iter().try_for_each(|(path, format)| output::write_file(path, render(*format)))
    }
}

/// Writes all of `sources`, or none if one would replace a file of the user's own.
pub fn write_sources(folder: &Path, sources: &[Source]) -> anyhow::Result<Verdict> {
    for path in sources.iter().map(|source| folder.join(source.name)) {
        if path.symlink_metadata().is_ok() && !is_exported(&path) {
            bail!(
                "{} is not from an export, and would be overwritten; choose another --sources",
                path.display()
            );
        }
    }
    let file = |source: &Source| (folder.join(source.name), format!("{MARK}\n{}", source.text));
    output::write_files(&sources.iter().map(file).collect::<Vec<_>>())?;
    Ok(Verdict::Passed)
}

fn is_exported(path: &Path) -> bool {
    let mut start = [0; MARK.len()];
    path.is_file()
        && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == MARK.as_bytes()
}

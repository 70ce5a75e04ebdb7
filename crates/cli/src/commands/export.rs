use std::path::PathBuf;

use anyhow::bail;
use workbench::Error;

use crate::output::{self, Verdict};

#[derive(clap::Args)]
pub struct Arguments {
    /// A bundled variant's name, a config, or CONFIG.toml:NAME for one of its variants
    variant: String,
    /// The folder to write to; it is made if need be
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// What every file and global symbol starts with [default: the cipher's name]
    #[arg(long, value_name = "NAME")]
    prefix: Option<String>,
    /// Make the folder a library that the Arduino IDE installs, with an example sketch
    #[arg(long)]
    arduino: bool,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Verdict> {
    let variant = present_bench::select_one(&arguments.variant)?;
    let export = if arguments.arduino { workbench::export_for_arduino } else { workbench::export };
    let files = match export(&variant, &present_bench::templates()?, arguments.prefix.as_deref()) {
        Err(Error::Failed(message) | Error::NoRoom(message)) => {
            output::error(format!("{}: {message}", variant.name()));
            return Ok(Verdict::Failed);
        }
        Err(Error::Unsuited(reason)) => bail!("cannot export {}: {reason}", variant.name()),
        other => other?,
    };
    let folder = &arguments.out;
    // Only an earlier export is replaced: a file of the user's own is not.
    for path in files.iter().map(|file| folder.join(&file.name)) {
        let is_foreign =
            |bytes: Vec<u8>| !String::from_utf8_lossy(&bytes).contains("Exported by present-bench");
        if path.is_file() && std::fs::read(&path).is_ok_and(is_foreign) {
            bail!(
                "{} is not from an export, and would be overwritten; choose another --out or --prefix",
                path.display()
            );
        }
    }
    let files: Vec<_> = files.into_iter().map(|file| (folder.join(file.name), file.text)).collect();
    output::write_files(&files)?;
    Ok(Verdict::Passed)
}

//! Standard output, standard error, files and the exit status.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anstream::{AutoStream, ColorChoice};
use anyhow::Context;
use asm::Remedy;
use clap::builder::styling::{AnsiColor, Style};
use image::text::printable;
use workbench::{Prebuilt, Variant};

use crate::draft::Draft;

/// How a command ended, if its input made sense.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    /// The program under test gave a wrong answer, faulted or regressed.
    Failed,
    /// It passes on the status that the program under test ended with.
    Exited(u8),
}

static LACKS_DEVICE_FLAG: AtomicBool = AtomicBool::new(false);

/// Makes advice on the device point at the config, for a command that has no `--device`.
pub fn advise_without_device_flag() {
    LACKS_DEVICE_FLAG.store(true, Relaxed);
}

/// Rewords [`Remedy::CapableDevice`], which comes inside the text of faults, for this command.
pub fn with_device_advice(text: &str) -> String {
    let has_flag = !LACKS_DEVICE_FLAG.load(Relaxed);
    let advice = if has_flag { "try --device " } else { "set the config's `device` to " };
    text.replace("set `device` to ", advice)
}

/// The assembler's other advice on its options, in terms of flags and config keys.
pub fn in_flags(remedy: Remedy) -> Option<String> {
    Some(match remedy {
        Remedy::NamedDevice(device) => {
            format!("give --device {0}, or `device = \"{0}\"` in the config", device.name)
        }
        Remedy::DeviceOption => "`--device`".into(),
        Remedy::IncludeFolder => {
            "name its folder with -I, or with `include` in a bench config".into()
        }
        Remedy::Define => "give it a value with -D".into(),
        _ => return None,
    })
}

/// Writes a result. A reader that has gone away is not an error.
pub fn print(text: &str) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write the output")
        }
        _ => Ok(()),
    }
}

pub fn error(message: impl Display) {
    labelled("error", AnsiColor::Red, &message.to_string());
}

pub fn warning(message: impl Display) {
    let message = message.to_string();
    // The assembler labels its own warnings.
    labelled("warning", AnsiColor::Yellow, message.strip_prefix("warning: ").unwrap_or(&message));
}

/// Warns if `variant`'s ELF file is older than one of its sources.
pub fn warn_if_stale(variant: &Variant) {
    if let Some(text) = Prebuilt::of(variant).and_then(|program| program.staleness()) {
        warning(format!("{}: {text}", variant.name()));
    }
}

pub fn note(message: impl Display) {
    labelled("note", AnsiColor::Cyan, &message.to_string());
}

/// Reports input that could not be used.
pub fn input_error(error: &anyhow::Error) {
    match error.downcast_ref() {
        Some(workbench::Error::Assembly(diagnostics)) => {
            let colour = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
            to_stderr(&diagnostics.reworded(in_flags).render(colour));
        }
        _ => self::error(format!("{error:#}")),
    }
}

fn labelled(label: &str, colour: AnsiColor, message: &str) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    to_stderr(&format!("{style}{label}{style:#}: {}", printable(message)));
}

fn to_stderr(text: &str) {
    // There is nowhere left to report a failure to.
    _ = writeln!(anstream::stderr(), "{}", with_device_advice(text).trim_end());
}

/// Writes a file whole or not at all.
pub fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let mut draft = Draft::new(path)?;
    draft.write_all(contents.as_ref())?;
    draft.finish()
}

pub fn make_folder(folder: &Path) -> anyhow::Result<()> {
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot make the folder {}", folder.display()))
}

/// Writes files that belong together, all or none, and prints their paths.
pub fn write_files(files: &[(PathBuf, String)]) -> anyhow::Result<()> {
    let mut drafts = Vec::new();
    for (path, text) in files {
        path.parent().map_or(Ok(()), make_folder)?;
        let mut draft = Draft::new(path)?;
        draft.write_all(text.as_bytes())?;
        drafts.push(draft);
    }
    Draft::finish_all(drafts)?;
    let mut paths = files.iter().map(|(path, _)| image::with_slashes(path.clone()));
    paths.try_for_each(|path| print(&format!("{}\n", printable(&path.to_string_lossy()))))
}

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::ensure;
use image::Disk;
use isa::Device;
use workbench::init::{FirstConfig, Request};
use workbench::program::address;

use crate::arguments::Preprocessor;
use crate::output::{self, Verdict};

#[derive(clap::Args)]
pub struct Arguments {
    /// C, assembly, ELF or Intel HEX
    program: PathBuf,
    /// The config to write, or - for standard output [default: PROGRAM, ending in .toml]
    #[arg(short, long, alias = "output", value_name = "FILE.toml")]
    out: Option<PathBuf>,
    /// The device [default: the one that the program names, else the smallest that suits it]
    #[arg(long, value_parser = address::device)]
    device: Option<&'static Device>,
    /// The cipher's name [default: what the program computes, else what its names suggest]
    #[arg(long, value_name = "NAME")]
    cipher: Option<String>,
    #[command(flatten)]
    preprocessor: Preprocessor,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Verdict> {
    let path = arguments.out.clone().unwrap_or_else(|| arguments.program.with_extension("toml"));
    let is_printed = path.as_os_str() == "-";
    ensure!(
        is_printed || path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml")),
        "{}: a config's name must end in .toml",
        path.display()
    );
    ensure!(
        is_printed || path.symlink_metadata().is_err(),
        "{} already exists; give -o another name, or - to print the config",
        path.display()
    );
    let mut request = Request::default();
    (request.program, request.config) = (arguments.program.clone(), path.clone());
    (request.device, request.cipher) = (arguments.device, arguments.cipher.clone());
    request.defines = arguments.preprocessor.defines();
    request.include.clone_from(&arguments.preprocessor.include);
    let config = FirstConfig::new(&request, Arc::new(Disk))?;
    if is_printed {
        output::print(&config.text)?;
    } else {
        output::write_file(&path, &config.text)?;
        output::print(&image::text::printable(&next_step(&config, &path)))?;
    }
    Ok(Verdict::Passed)
}

fn next_step(config: &FirstConfig, path: &Path) -> String {
    let lines: Vec<String> = config.blanks().iter().map(usize::to_string).collect();
    let advice = match &lines[..] {
        _ if config.is_verified => "The program gives the right answers with it. Next".into(),
        [] => "It is a guess: check its entries and places. Then".into(),
        [line] => format!("Fill in line {line}, and check the rest. Then"),
        _ => format!("Fill in lines {}, and check the rest. Then", lines.join(", ")),
    };
    let path = path.display().to_string();
    format!("Wrote {path}. {advice}:\n  present-bench run {}\n", as_typed(&path))
}

/// A path as it must be typed to reach `run` unchanged.
fn as_typed(path: &str) -> String {
    image::text::shell_word(&if path.starts_with('-') { format!("./{path}") } else { path.into() })
}

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use tui::{Headless, Project};
use workbench::Error;
use workbench::program::Exec;

use crate::arguments::{Measuring, as_flag};
use crate::output::{self, Verdict};
use crate::running::{Subject, WithoutConfig};

const PICTURE_SIZE: (u16, u16) = (140, 38);

#[derive(clap::Args)]
#[command(mut_arg("selectors", |argument| argument.help("Names, parts of names, globs, configs or folders of configs; or a program [default: all bundled]")))]
pub struct Arguments {
    #[command(flatten)]
    measuring: Measuring,
    /// Write a picture of the screen, in place of opening it
    #[arg(long, value_name = "FILE.svg")]
    screenshot: Option<PathBuf>,
    /// The keys to press before the picture is taken
    #[arg(long, requires = "screenshot")]
    keys: Option<String>,
    #[command(flatten)]
    program: WithoutConfig,
}

fn of_program(subject: Subject) -> anyhow::Result<Project> {
    // A source with a mistake in it is shown and watched. Any other trouble stops here.
    match subject.open(&image::Disk) {
        Ok((loaded, launch)) => _ = Exec::new(&loaded, &launch, &[]).map_err(as_flag)?,
        Err(error) if matches!(error.downcast_ref(), Some(Error::Assembly(_))) => {}
        Err(error) => return Err(error),
    }
    let name = subject.name.clone();
    Ok(Project::of_program(name, move |files| {
        subject.open(files).map_err(|error| Error::Usage(format!("{error:#}")))
    }))
}

fn of_variants(measuring: &Measuring) -> anyhow::Result<Project> {
    let selectors = measuring.selectors.clone();
    let (bundled, folder) = (present_bench::select(&[])?, std::env::current_dir());
    let load = move || {
        // The working folder may have been deleted or moved, and another made in its place.
        _ = folder.as_ref().map(std::env::set_current_dir);
        workbench::select(&selectors, &bundled)
    };
    // A config with a mistake in it is shown and watched. Any other bad selector stops here.
    match load() {
        Err(Error::File { line: Some(_), .. }) | Ok(_) => {}
        Err(error) => return Err(error.into()),
    }
    Ok(Project::new(load, measuring.settings()?, present_bench::published()?))
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Verdict> {
    let subject = arguments.program.subject(&arguments.measuring)?;
    let project = subject.map_or_else(|| of_variants(&arguments.measuring), of_program)?;
    if let Some(path) = &arguments.screenshot {
        let mut screen = Headless::new(project);
        screen.press(arguments.keys.as_deref().unwrap_or_default());
        output::write_file(path, screen.svg(PICTURE_SIZE.0, PICTURE_SIZE.1))?;
        return Ok(Verdict::Passed);
    }
    let has_terminal = io::stdin().is_terminal()
        && io::stdout().is_terminal()
        && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
    ensure!(has_terminal, "the TUI needs a terminal; use `present-bench run` for a table");
    tui::run(project).context("the terminal failed")?;
    Ok(Verdict::Passed)
}

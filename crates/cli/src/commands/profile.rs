use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use clap::ValueEnum;
use report::{format, profile};
use workbench::program::Exec;
use workbench::{Error, Inspection, Listing, Phase, Profile};

use crate::arguments::{Measuring, as_flag, named};
use crate::output::{self, Verdict};
use crate::running::{SAMPLE, Subject, WithoutConfig};

#[derive(clap::Args)]
#[command(mut_arg("selectors", |argument| argument.required(true).help("A name, part of a name, a glob or a config; or a program, as ELF, HEX or sources")))]
pub struct Arguments {
    #[command(flatten)]
    measuring: Measuring,
    /// What to profile [default: each variant's main routine]
    #[arg(long, ignore_case = true, value_parser = named(Phase::all(), Phase::name))]
    routine: Option<Phase>,
    /// On a terminal too, show every list in full after the first screen
    #[arg(long)]
    wide: bool,
    /// How to print the profile
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// Also write it to this file: .json, .txt, .folded, .svg (a flame graph) or .callgrind
    #[arg(long, value_name = "FILE", value_parser = export_target)]
    export: Vec<(PathBuf, Format)>,
    #[command(flatten)]
    program: WithoutConfig,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    #[default]
    #[value(alias = "txt")]
    Table,
    Json,
    Folded,
    #[value(alias = "svg")]
    Flamegraph,
    Callgrind,
}

fn export_target(path: &str) -> Result<(PathBuf, Format), &'static str> {
    let part =
        |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
    let by_extension = Format::from_str(&part(Path::new(path).extension()), true).ok();
    // KCachegrind's file dialog shows only files named like this.
    let by_name =
        part(Path::new(path).file_name()).starts_with("callgrind.").then_some(Format::Callgrind);
    Ok((
        path.into(),
        by_extension
            .or(by_name)
            .ok_or("its name must end in .json, .txt, .folded, .svg or .callgrind")?,
    ))
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Verdict> {
    if let Some(subject) = arguments.program.subject(&arguments.measuring)? {
        return profile_program(&subject, arguments);
    }
    let (variants, settings) = arguments.measuring.resolve()?;
    let (mut inspections, mut profiles, mut verdict) = (Vec::new(), Vec::new(), Verdict::Passed);
    for variant in &variants {
        let routine = arguments.routine.unwrap_or(variant.main_routine());
        let missing = || Error::Unsuited(format!("it has no {} routine", routine.name()));
        let profiled = Inspection::new(variant, &settings)
            .and_then(|it| Ok((it.profile(routine).ok_or_else(missing)?, it)));
        match profiled {
            Ok((profile, inspection)) => {
                output::warn_if_stale(variant);
                profiles.push(profile);
                inspections.push(inspection);
            }
            Err(Error::Unsuited(reason)) if variants.len() == 1 => {
                bail!("{}: {reason}", variant.name())
            }
            Err(Error::Unsuited(reason)) => {
                output::warning(format!("{}: {reason}", variant.name()))
            }
            Err(Error::Failed(message)) => {
                output::error(format!("{}: {message}", variant.name()));
                verdict = Verdict::Failed;
            }
            Err(error) => return Err(error.into()),
        }
    }
    ensure!(!profiles.is_empty() || verdict == Verdict::Failed, "there is nothing to profile");
    let page = |index: usize| {
        let inspection: &Inspection = &inspections[index];
        (profile::heading(&profiles[index], inspection.measurement()), inspection.listing())
    };
    show(&profiles, &page, arguments)?;
    Ok(verdict)
}

fn profile_program(subject: &Subject, arguments: &Arguments) -> anyhow::Result<Verdict> {
    ensure!(
        arguments.routine.is_none(),
        "--routine is for variants; give a program --entry or --call"
    );
    let (loaded, launch) = subject.open(&image::Disk)?;
    loaded.warnings.iter().for_each(output::warning);
    let exec = Exec::new(&loaded, &launch, &[]).map_err(as_flag)?;
    let profile = Profile::of_program(&subject.name, &exec);
    let page = |_| (profile::caption(&profile), loaded.listing());
    show(std::slice::from_ref(&profile), &page, arguments)?;
    let run = profile.run.as_ref().context("a program's profile is of its whole run")?;
    run.warnings.iter().for_each(output::warning);
    if subject.is_sampled && run.stop == "time" {
        output::note(format!(
            "it had not ended after {SAMPLE} cycles; --for gives it another time"
        ));
    }
    run.error.iter().for_each(|error| output::error(format!("{}: {error}", subject.name)));
    Ok(if run.error.is_some() { Verdict::Failed } else { Verdict::Passed })
}

/// Gives the heading and the listing of the profile with an index.
type Page<'a> = &'a dyn Fn(usize) -> (String, Listing);

fn show(profiles: &[Profile], page: Page<'_>, arguments: &Arguments) -> anyhow::Result<()> {
    // On a terminal, the whole lists would scroll the answer out of sight.
    if arguments.format == Format::Table && !arguments.wide && std::io::stdout().is_terminal() {
        for (index, it) in profiles.iter().enumerate() {
            let (heading, listing) = page(index);
            let digest = profile::digest(&heading, it, &listing);
            output::print(&format!("{digest}--wide shows every list in full, and the source.\n"))?;
        }
    } else if !profiles.is_empty() || arguments.format == Format::Json {
        output::print(&render(arguments.format, profiles, page)?)?;
    }
    for (path, format) in arguments.export.iter().filter(|_| !profiles.is_empty()) {
        output::write_file(path, render(*format, profiles, page)?)?;
    }
    Ok(())
}

fn render(format: Format, profiles: &[Profile], page: Page<'_>) -> anyhow::Result<String> {
    Ok(match format {
        Format::Json => report::json::analysis(profiles),
        Format::Folded => profile::folded(profiles),
        Format::Flamegraph => {
            profile::flame_graph(profiles).context("cannot draw the flame graph")?
        }
        Format::Callgrind => {
            ensure!(profiles.len() == 1, "a callgrind file holds one profile; select one variant");
            profile::callgrind(&profiles[0])
        }
        Format::Table => {
            let whole = |(index, it): (usize, &Profile)| {
                let (heading, listing) = page(index);
                let mut lists = [
                    profile::interrupts,
                    profile::functions,
                    profile::labels,
                    profile::mix,
                    profile::branches,
                ]
                .map(|table| table(it));
                lists[1].caption = None;
                let mut lines = profile::lines(it, &listing);
                lines.notes.extend(listing.why_no_source().map(|why| format!("No source: {why}")));
                let tables = lists.into_iter().chain([lines]).filter(|it| !it.rows.is_empty());
                let rest = Vec::from_iter(tables.map(|table| format::terminal(&table))).join("\n");
                format!("{}\nIn full:\n\n{rest}", profile::digest(&heading, it, &listing))
            };
            Vec::from_iter(profiles.iter().enumerate().map(whole)).join("\n")
        }
    })
}

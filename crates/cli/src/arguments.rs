//! Arguments that several commands take.

use std::ops::RangeBounds;
use std::path::PathBuf;

use anyhow::{Context, anyhow, bail, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use image::{Disk, Files};
use isa::{Cycles, Device};
use rayon::prelude::*;
use workbench::program::{self, BadSetting, Launch, Loaded, address};
use workbench::{Kind, Scenario, Settings, Variant};

use crate::output;

pub const PLACES_HELP: &str = "AT is an address, symbol, symbol+14 or file.S:560. \
    LOC is a register (r16), a data address or a data symbol.";

/// The formats of a command that has one fixed result.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum PlainFormat {
    /// For people
    #[default]
    #[value(alias = "text")]
    Table,
    /// One object, for scripts
    Json,
}

/// What is needed to build a program.
#[derive(clap::Args)]
pub struct Build {
    /// The device, by avr-gcc's -mmcu name [default: the one that the program names]
    #[arg(long, value_parser = device)]
    device: Option<&'static Device>,
    #[command(flatten)]
    preprocessor: Preprocessor,
}

/// avr-gcc's `-D`, `-U` and `-I`.
#[derive(Clone, Default, PartialEq, clap::Args)]
pub struct Preprocessor {
    /// Define a preprocessor name, over the source's own definition
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Keep a preprocessor name undefined
    #[arg(short = 'U', value_name = "NAME")]
    undefine: Vec<String>,
    /// Search this folder for included files
    #[arg(short = 'I', value_name = "DIR")]
    pub include: Vec<PathBuf>,
}

impl Preprocessor {
    /// As [`asm::Options::defines`].
    pub fn defines(&self) -> Vec<(String, Option<String>)> {
        let defined = self.define.iter().map(|define| {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            (name.to_owned(), Some(value.to_owned()))
        });
        defined.chain(self.undefine.iter().map(|name| (name.clone(), None))).collect()
    }
}

fn device(name: &str) -> anyhow::Result<&'static Device> {
    address::device(name)
        .map_err(|error| anyhow!("{error}\n  help: `present-bench devices` lists them"))
}

impl Build {
    pub fn new(measuring: &Measuring, preprocessor: Preprocessor) -> Self {
        Self { device: measuring.target.device, preprocessor }
    }

    /// Reads or assembles the program, and shows its warnings.
    pub fn load(&self, paths: &[PathBuf]) -> Result<Loaded, workbench::Error> {
        let loaded = self.read(paths, &Disk)?;
        loaded.warnings.iter().for_each(output::warning);
        Ok(loaded)
    }

    pub fn read(&self, paths: &[PathBuf], files: &dyn Files) -> Result<Loaded, workbench::Error> {
        let found = match (self.device, paths.first()) {
            (None, Some(path)) => program::infer_device(path, files, &self.preprocessor.include)?,
            _ => self.device.map(|device| (device, None)),
        };
        let (device, warning) = found.ok_or_else(|| {
            workbench::Error::Usage(
                "the program does not say what it is built for, so give --device\n  help: `present-bench devices` lists them"
                    .into(),
            )
        })?;
        let mut options = asm::Options::new(device);
        options.defines = self.preprocessor.defines();
        options.include_dirs.clone_from(&self.preprocessor.include);
        options.wording = output::in_flags;
        let mut loaded = Loaded::read(paths, files, &options)?;
        loaded.warnings = warning.into_iter().chain(loaded.warnings).reduce(|a, b| a + "\n" + &b);
        Ok(loaded)
    }
}

#[derive(clap::Args)]
pub struct Clock {
    /// The processor's clock, which turns cycles into time
    #[arg(long = "clock", value_name = "CLOCK", default_value = "8MHz", value_parser = clock)]
    pub hertz: u64,
}

/// Where a run ends, if the program does not end it first.
#[derive(Clone, Default, PartialEq, clap::Args)]
pub struct Stops {
    /// Stop before this instruction
    #[arg(long, value_name = "AT", conflicts_with = "through")]
    until: Option<String>,
    /// Stop after this instruction
    #[arg(long, value_name = "AT")]
    through: Option<String>,
}

impl Stops {
    /// These stops, with what else `exec` and `batch` both take.
    pub fn launch(
        &self,
        set: &[String],
        random: &Option<String>,
        max_cycles: Option<u64>,
    ) -> Launch {
        let mut launch = Launch::default();
        (launch.until, launch.through) = (self.until.clone(), self.through.clone());
        (launch.set, launch.random) = (set.to_vec(), random.clone());
        launch.max_cycles = max_cycles.map(Cycles);
        launch
    }
}

/// The device that variants run on.
#[derive(clap::Args)]
pub struct Target {
    /// Run on this device, in place of each config's own
    #[arg(long, value_parser = device)]
    pub device: Option<&'static Device>,
}

impl Target {
    /// The selected variants, there. Those that cannot run there are left out, with a warning.
    pub fn select(&self, selectors: &[String]) -> anyhow::Result<Vec<Variant>> {
        let variants = present_bench::select(selectors)?;
        let Some(device) = self.device else { return Ok(variants) };
        let outcomes: Vec<_> = variants.par_iter().map(|it| it.moved_to(device)).collect();
        let mut moved = Vec::new();
        for (variant, outcome) in variants.iter().zip(outcomes) {
            match outcome {
                Ok(there) => moved.push(there),
                Err(reason) if variants.len() == 1 => bail!("{}: {reason}", variant.name()),
                Err(reason) => output::warning(format!("{} is skipped: {reason}", variant.name())),
            }
        }
        ensure!(!moved.is_empty(), "none of them can run on the {device}");
        Ok(moved)
    }
}

/// Which variants to measure, and how.
#[derive(clap::Args)]
pub struct Measuring {
    /// Names, parts of names, globs, configs or folders of configs [default: all bundled]
    #[arg(value_name = "SELECTOR")]
    pub selectors: Vec<String>,
    /// What to run: the bare routines, or a use of the C interface
    #[arg(long, default_value = "core", ignore_case = true, value_parser = named(Scenario::all(), Scenario::name))]
    scenario: Scenario,
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub clock: Clock,
    /// The lengths of message for hashes, stream ciphers and AEAD [default: 64]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = length)]
    bytes: Vec<usize>,
    /// The length of an AEAD's associated data [default: 0]
    #[arg(long, value_name = "N", value_parser = length)]
    ad_bytes: Option<usize>,
}

impl Measuring {
    pub fn resolve(&self) -> Result<(Vec<Variant>, Settings), workbench::Error> {
        Ok((present_bench::select(&self.selectors)?, self.settings()?))
    }

    /// Whether it asks for no scenario and no length.
    pub fn is_plain(&self) -> bool {
        self.scenario == Scenario::Core && self.bytes.is_empty() && self.ad_bytes.is_none()
    }

    /// Warns of a length that none of `variants` takes.
    pub fn warn_of_unused_lengths(&self, variants: &[Variant]) {
        if !self.bytes.is_empty() && !variants.iter().any(|it| it.kind().takes_message()) {
            output::warning("--bytes has no effect: it is for hashes, stream ciphers and AEAD");
        }
        if self.ad_bytes.is_some() && !variants.iter().any(|it| it.kind() == Kind::Aead) {
            output::warning("--ad-bytes has no effect: it is for AEAD");
        }
    }

    pub fn settings(&self) -> Result<Settings, workbench::Error> {
        let mut settings = Settings::default();
        (settings.scenario, settings.device, settings.clock_hz) =
            (self.scenario, self.target.device, self.clock.hertz);
        if !self.bytes.is_empty() {
            settings.bytes.clone_from(&self.bytes);
        }
        settings.ad_bytes = self.ad_bytes.unwrap_or(settings.ad_bytes);
        settings.templates = Some(present_bench::templates()?);
        Ok(settings)
    }
}

/// Parses one of `choices` by its name, or by an alias if `name_of` gives a [`PossibleValue`].
pub fn named<T: Copy + Send + Sync, N: Into<PossibleValue> + 'static>(
    choices: &'static [T],
    name_of: fn(T) -> N,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().copied().map(name_of)).try_map(move |name| {
        let is_meant = |&choice: &T| name_of(choice).into().matches(&name, true);
        choices.iter().copied().find(is_meant).ok_or("no such choice")
    })
}

pub fn length(text: &str) -> Result<usize, String> {
    let bytes = address::number(text.trim()).ok().and_then(|bytes| usize::try_from(bytes).ok());
    bytes
        .filter(|&bytes| bytes <= Settings::MOST_BYTES)
        .ok_or_else(|| format!("write a number of bytes from 0 to {}", Settings::MOST_BYTES))
}

/// Hertz, from `8MHz`, `32.768 kHz` or `16000000`.
fn clock(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_lowercase();
    let bare = text.trim_end_matches("hz");
    let scaled = [('m', 1e6), ('k', 1e3)]
        .into_iter()
        .find_map(|(unit, scale)| Some((bare.strip_suffix(unit)?, scale)));
    let (digits, scale) = scaled.unwrap_or((bare, 1.0));
    let number = digits.trim().parse().ok().or_else(|| Some(address::number(digits).ok()? as f64));
    // A bare `8` more likely means megahertz than hertz, so it is neither.
    let least = if text == digits { 1000.0 } else { 1.0 };
    let hertz = number
        .map(|number: f64| (number * scale).round())
        .filter(|hertz| (least..=1e9).contains(hertz));
    hertz
        .map(|hertz| hertz as u64)
        .ok_or("write a rate of up to 1000 MHz with its unit, such as 8MHz or 32.768kHz")
}

/// Each of the library's settings has the flag of the same name.
pub fn as_flag(error: BadSetting) -> anyhow::Error {
    anyhow!("--{error}")
}

/// Parses a decimal or hex number in `range`. `rule` is the error for any other number.
pub fn number_in<T: TryFrom<u64> + PartialOrd + Clone + Send + Sync + 'static>(
    range: impl RangeBounds<T> + Clone + Send + Sync + 'static,
    rule: &'static str,
) -> impl TypedValueParser<Value = T> {
    move |text: &str| {
        let number = T::try_from(address::number(text)?).ok();
        number.filter(|number| range.contains(number)).context(rule)
    }
}

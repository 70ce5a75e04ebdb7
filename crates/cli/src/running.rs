//! The flags of a run of any program, which `exec`, `profile` and `tui` share.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use image::{Disk, Files, MAX_FILE_BYTES};
use isa::Cycles;
use sim::Randomness;
use workbench::program::{self, Launch, Loaded, address};

use crate::arguments::{Build, Measuring, Preprocessor, Stops, number_in};
use crate::eeprom;

/// How long `profile` and `tui` follow a program that is given no limit.
pub const SAMPLE: Cycles = Cycles(50_000_000);

#[derive(Clone, Default, PartialEq, clap::Args)]
pub struct Running {
    /// Call this routine, in place of starting at address 0
    #[arg(long, value_name = "AT")]
    entry: Option<String>,
    /// Call a C function, such as 'u16 crc = crc16(buffer, u8 9)', with symbols and numbers
    #[arg(long, value_name = "CALL", conflicts_with = "entry")]
    call: Option<String>,
    #[command(flatten)]
    stops: Stops,
    /// Stop after this simulated time, such as 250ms
    #[arg(long = "for", value_name = "TIME")]
    time: Option<String>,
    /// Fail once this many cycles have passed [default: 1000000000, or no limit with --for]
    #[arg(long, value_name = "N", value_parser = address::number)]
    max_cycles: Option<u64>,
    /// Put these bytes at ascending addresses first
    #[arg(long, value_name = "LOC=HEX")]
    set: Vec<String>,
    /// Drive an input, such as PB2=1@3ms; z lets go of it
    #[arg(long, value_name = "PIN=LEVEL@TIME")]
    pin: Vec<String>,
    /// Send this file to the program's USART; - is standard input
    #[arg(long, value_name = "FILE")]
    serial_in: Option<PathBuf>,
    /// Take the time of the baud rate to send, and lose input that is not read in time
    #[arg(long)]
    baud_timing: bool,
    /// EEPROM's contents, raw or as .eep or .hex; exec writes them back
    #[arg(long, value_name = "FILE")]
    pub eeprom: Option<PathBuf>,
    /// Stand in for this routine: it returns a random byte in r24, and costs only its call
    #[arg(long, value_name = "AT")]
    random: Option<String>,
    /// Which stream of random bytes [default: 0]
    #[arg(long, value_name = "N", value_parser = address::number, requires = "random")]
    seed: Option<u64>,
    /// Start this many bytes into that stream [default: 0]
    #[arg(long, value_name = "N", requires = "random")]
    #[arg(value_parser = number_in(0_u32.., "it is at most 4294967295"))]
    skip: Option<u32>,
    /// What runs the program; the results are the same
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    engine: Engine,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Engine {
    /// The interpreter, and native code for what proves hot
    #[default]
    Auto,
    /// Native code for the whole program, from the start
    Native,
    /// The interpreter alone
    Interpreter,
}

impl Running {
    /// All but EEPROM, which depends on the program.
    pub fn launch(&self, clock_hz: u64) -> anyhow::Result<Launch> {
        let mut launch = self.stops.launch(&self.set, &self.random, self.max_cycles);
        (launch.entry, launch.call) = (self.entry.clone(), self.call.clone());
        (launch.time, launch.pins) = (self.time.clone(), self.pin.clone());
        let randomness = Randomness::seeded(self.seed.unwrap_or(0));
        launch.randomness = Some(randomness.after(self.skip.unwrap_or(0) as usize));
        launch.engine = match self.engine {
            Engine::Auto => sim::Engine::Auto,
            Engine::Native => sim::Engine::Native,
            Engine::Interpreter => sim::Engine::Interpreter,
        };
        let surroundings = &mut launch.surroundings;
        (surroundings.clock_hz, surroundings.has_baud_timing) = (clock_hz, self.baud_timing);
        if let Some(path) = &self.serial_in {
            let bytes = serial_input(path);
            surroundings.serial_input = bytes
                .with_context(|| format!("--serial-in: cannot read {}", path.display()))?
                .into();
        }
        Ok(launch)
    }

    /// What the file of `--eeprom` holds, if there is one yet.
    pub fn kept_eeprom(&self, loaded: &Loaded, files: &dyn Files) -> anyhow::Result<image::Flash> {
        self.eeprom
            .as_ref()
            .map_or(Ok(<_>::default()), |path| eeprom::read(path, loaded.device(), files))
    }
}

fn serial_input(path: &Path) -> anyhow::Result<Vec<u8>> {
    if path != Path::new("-") {
        return Ok(Disk.read(path)?);
    }
    let mut bytes = Vec::new();
    io::stdin().take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MAX_FILE_BYTES,
        "it is over the limit of {} MB",
        MAX_FILE_BYTES >> 20
    );
    Ok(bytes)
}

/// What `profile` and `tui` take, for when they are given a program in place of a config.
#[derive(clap::Args)]
#[command(next_help_heading = "For a program")]
pub struct WithoutConfig {
    #[command(flatten)]
    preprocessor: Preprocessor,
    #[command(flatten)]
    running: Running,
}

/// A program that `profile` or `tui` was given.
pub struct Subject {
    pub name: String,
    /// Whether it is cut short at [`SAMPLE`].
    pub is_sampled: bool,
    paths: Vec<PathBuf>,
    build: Build,
    running: Running,
    launch: Launch,
}

impl WithoutConfig {
    /// The program that the selectors name, unless they name variants.
    pub fn subject(&self, measuring: &Measuring) -> anyhow::Result<Option<Subject>> {
        let (running, paths) =
            (&self.running, Vec::from_iter(measuring.selectors.iter().map(PathBuf::from)));
        let is_variant = || present_bench::select(&measuring.selectors[..1]).is_ok();
        let Some(first) =
            paths.first().filter(|it| program::is_program(it, &Disk) && !is_variant())
        else {
            let is_plain =
                *running == Running::default() && self.preprocessor == Preprocessor::default();
            ensure!(is_plain, "the flags of a run are for a program: a variant has its config");
            return Ok(None);
        };
        ensure!(
            measuring.is_plain(),
            "--scenario, --bytes and --ad-bytes are for variants, not for a program"
        );
        let mut launch = running.launch(measuring.clock.hertz)?;
        let is_sampled = running.time.is_none() && running.max_cycles.is_none();
        if is_sampled {
            launch.time = Some(format!("{SAMPLE} cycles"));
        }
        let name = first.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let build = Build::new(measuring, self.preprocessor.clone());
        Ok(Some(Subject { name, is_sampled, paths, build, running: running.clone(), launch }))
    }
}

impl Subject {
    pub fn open(&self, files: &dyn Files) -> anyhow::Result<(Loaded, Launch)> {
        let (loaded, mut launch) = (self.build.read(&self.paths, files)?, self.launch.clone());
        launch.eeprom = self.running.kept_eeprom(&loaded, files)?;
        Ok((loaded, launch))
    }
}

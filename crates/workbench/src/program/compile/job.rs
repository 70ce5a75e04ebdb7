//! One build: compiling each source, and linking them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use image::{Disk, Files};
use isa::Device;

use super::flags::Flag;
use super::scratch::{Ending, Scratch};
use super::stand_in;
use super::toolchain::Compiler;

const TIME_LIMIT: Duration = Duration::from_secs(60);
const MAX_ERROR_LINES: usize = 60;
const MAX_WARNINGS: usize = 10;

/// The start-up code calls `main`. Where the sources have none, it goes straight to the exit.
const NO_MAIN: (&str, &str) = ("main.ld", "PROVIDE(main = _exit);\n");
/// gcc loads a precompiled header, which is an image of its own memory, only for the first include.
const FIRST_HEADER: (&str, &str) = ("first.h", "");
const START_UP_OBJECT: &str = "start_up.o";
const LINKED: &str = "program.elf";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Language {
    C,
    Cpp,
    Assembly,
    PreprocessedAssembly,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?;
        match extension.to_lowercase().as_str() {
            "c" => Some(Self::C),
            "cc" | "cpp" | "cxx" => Some(Self::Cpp),
            _ if extension == "s" => Some(Self::Assembly),
            "s" | "sx" => Some(Self::PreprocessedAssembly),
            _ => None,
        }
    }

    /// Its name after `-x`.
    fn name(self) -> &'static str {
        match self {
            Self::C => "c",
            Self::Cpp => "c++",
            Self::Assembly => "assembler",
            Self::PreprocessedAssembly => "assembler-with-cpp",
        }
    }

    pub fn is_compiled(self) -> bool {
        matches!(self, Self::C | Self::Cpp)
    }
}

/// All that a build depends on, but for the contents of files.
///
/// Its paths are absolute, so none can be taken for a flag.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Job {
    pub compiler: (Compiler, PathBuf),
    /// It assembles and links for clang too, so the two differ only in the code that they generate.
    pub gcc: PathBuf,
    pub device: &'static str,
    pub sources: Vec<(PathBuf, Language)>,
    pub include: Vec<PathBuf>,
    pub flags: Vec<Flag>,
}

pub(super) struct Linked {
    pub elf: Vec<u8>,
    /// The first line of the compiler's `--version`.
    pub version: String,
    pub warnings: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("{tool} failed:\n{output}")]
    Refused { tool: &'static str, output: String },
    #[error("building it took more than the limit of {} seconds", TIME_LIMIT.as_secs())]
    OutOfTime,
    #[error("it has sections for link-time optimisation, which only the compiler may write")]
    ForgedBytecode,
    #[error("cannot build it: {0}")]
    Io(#[from] io::Error),
}

/// A job under way.
pub(super) struct Run<'a> {
    job: &'a Job,
    /// The source that is being compiled, or else the first.
    pub source: &'a Path,
    /// Those that the compiler has opened so far.
    pub headers: Vec<PathBuf>,
    warnings: Vec<String>,
}

impl<'a> Run<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self { job, source: &job.sources[0].0, headers: Vec::new(), warnings: Vec::new() }
    }

    pub fn build(&mut self) -> Result<Linked, Failure> {
        let (job, scratch) = (self.job, Scratch::new(TIME_LIMIT)?);
        for (name, text) in [NO_MAIN, FIRST_HEADER] {
            fs::write(scratch.path(name), text)?;
        }
        // Clang 19 resolves branches itself, so they miss their targets once the linker shortens code.
        if job.compiler.0 == Compiler::Clang && job.flags.iter().any(|it| it.as_str() == "-mrelax")
        {
            self.warnings.push("it is linked without -mrelax, which breaks clang's code".into());
        }
        let missing = job.missing_device(&scratch)?;
        let mut link = job.command(Compiler::Gcc, None, missing);
        if let Some(device) = missing {
            self.stand_in_for(device, &scratch)?;
            link.args(stand_in::link_flags(device)).arg(START_UP_OBJECT);
        }
        for (index, (source, language)) in job.sources.iter().enumerate() {
            self.source = source;
            let tool = if language.is_compiled() { job.compiler.0 } else { Compiler::Gcc };
            let (mut command, object) =
                (job.command(tool, Some(*language), missing), object_name(index));
            for folder in &job.include {
                command.arg("-I").arg(folder);
            }
            command.args(missing.map(|_| "-isystem."));
            if tool == Compiler::Gcc {
                // These are for `.include` and `.incbin`.
                for folder in
                    source.parent().into_iter().chain(job.include.iter().map(AsRef::as_ref))
                {
                    command.args(["-Xassembler", "-I", "-Xassembler"]).arg(folder);
                }
            }
            command.args(["-H", "-include", FIRST_HEADER.0, "-x", language.name(), "-c"]);
            command.arg(source).args(["-o", &object]);
            self.step(&scratch, tool, command)?;
            // The linker would start the compiler on such sections, with the flags that are in them.
            let is_bytecode = job.has_lto() && language.is_compiled();
            let bytes = Disk.read(&scratch.path(&object))?;
            if !is_bytecode && bytes.windows(9).any(|it| it == b".gnu.lto_") {
                return Err(Failure::ForgedBytecode);
            }
            link.arg(object);
        }
        self.source = &job.sources[0].0;
        // Without `-E`, link-time optimisation drops every function that `main` does not call.
        link.args(job.has_lto().then_some("-Wl,-E")).args([NO_MAIN.0, "-lm", "-o", LINKED]);
        self.step(&scratch, Compiler::Gcc, link)?;

        let mut ask = Command::new(&job.compiler.1);
        ask.arg("--version");
        let version = scratch.run(ask)?.1.lines().next().unwrap_or_default().trim().to_owned();
        let mut warnings = std::mem::take(&mut self.warnings);
        cut(&mut warnings, MAX_WARNINGS, "warnings");
        Ok(Linked { elf: Disk.read(&scratch.path(LINKED))?, version, warnings })
    }

    /// Writes the device's header, and assembles its start-up code.
    fn stand_in_for(&mut self, device: &Device, scratch: &Scratch) -> Result<(), Failure> {
        fs::create_dir(scratch.path("avr"))?;
        fs::write(scratch.path(stand_in::HEADER), stand_in::header(device))?;
        let (source, text) = stand_in::START_UP;
        fs::write(scratch.path(source), text)?;
        let mut command = Command::new(&self.job.gcc);
        command.args(stand_in::flags(device, Compiler::Gcc)).args(stand_in::start_up_flags(device));
        command.args(["-c", source, "-o", START_UP_OBJECT]);
        self.step(scratch, Compiler::Gcc, command)
    }

    fn step(&mut self, scratch: &Scratch, tool: Compiler, command: Command) -> Result<(), Failure> {
        let (ending, mut output) = scratch.run(command)?;
        output = output.replace(&*scratch.path("").to_string_lossy(), "");
        for (index, (source, _)) in self.job.sources.iter().enumerate() {
            output = output.replace(&object_name(index), &source.to_string_lossy());
        }
        let mut lines = Vec::from_iter(output.lines().filter_map(|line| self.message(line)));
        match ending {
            Ending::Passed => {
                lines.retain(|line| line.to_lowercase().contains("warning: "));
                self.warnings.extend(lines.iter().map(|it| it.replacen("warning: ", "", 1)));
                Ok(())
            }
            Ending::Failed => {
                // Warnings must not crowd out the first error.
                let first_error = lines.iter().position(|it| it.contains("error: ")).unwrap_or(0);
                lines.drain(..first_error.saturating_sub(MAX_ERROR_LINES / 2));
                cut(&mut lines, MAX_ERROR_LINES, "lines");
                let output = format!("  {}", lines.join("\n  "));
                Err(Failure::Refused { tool: tool.name(), output })
            }
            Ending::OutOfTime => Err(Failure::OutOfTime),
        }
    }

    /// `line`, unless `-H` printed it: a header after dots, or a header that lacks an include guard.
    fn message(&mut self, line: &str) -> Option<String> {
        let after_dots = line.strip_prefix('.').map(|it| it.trim_start_matches('.'));
        if let Some(header) = after_dots.and_then(|it| it.strip_prefix(' ')) {
            self.headers.extend(Path::new(header).is_absolute().then(|| header.into()));
            return None;
        }
        let is_of_guards = line.starts_with("Multiple include guards")
            || [FIRST_HEADER.0, stand_in::HEADER].iter().any(|it| Path::new(line).ends_with(it))
            || self.headers.iter().any(|header| header.as_os_str() == line);
        (!is_of_guards).then(|| line.to_owned())
    }
}

impl Job {
    pub fn has_lto(&self) -> bool {
        let mut flags = self.flags.iter().map(Flag::as_str);
        flags.rfind(|it| ["-flto", "-fno-lto"].contains(it)) == Some("-flto")
    }

    /// The device, if avr-gcc has no start-up code for it.
    fn missing_device(&self, scratch: &Scratch) -> io::Result<Option<&'static Device>> {
        let is_old = |device: &&Device| Device::all().contains(device);
        let Some(device) = Device::named(self.device).ok().filter(|it| !is_old(it)) else {
            return Ok(None);
        };
        let (mut ask, name) = (Command::new(&self.gcc), device.name);
        ask.args([format!("-mmcu={name}"), format!("-print-file-name=crt{name}.o")]);
        let (ending, answer) = scratch.run(ask)?;
        let is_known = matches!(ending, Ending::Passed) && Path::new(answer.trim()).is_absolute();
        Ok((!is_known).then_some(device))
    }

    /// `tool` with the flags for a source in `language`, or else for linking.
    fn command(
        &self,
        tool: Compiler,
        language: Option<Language>,
        missing: Option<&Device>,
    ) -> Command {
        let mut command = Command::new(&self.gcc);
        if tool == Compiler::Clang {
            command = Command::new(&self.compiler.1);
            command.args(["--target=avr", "-fno-crash-diagnostics"]);
            // Clang finds avr-libc by itself only where a system's packages put it.
            let real = dunce::canonicalize(&self.gcc).unwrap_or_default();
            command.arg("-idirafter").arg(real.with_file_name("../avr/include"));
        }
        let applies = |flag: &&str| match flag.strip_prefix("-std=") {
            Some(name) if name.contains("++") => language == Some(Language::Cpp),
            Some(_) => language == Some(Language::C),
            None if *flag == "-mrelax" => self.compiler.0 == Compiler::Gcc,
            // avr-gcc may not know clang's flags.
            None => tool == self.compiler.0 || ["-D", "-U"].iter().any(|it| flag.starts_with(it)),
        };
        match missing {
            Some(device) => command.args(stand_in::flags(device, tool)),
            None => command.arg(format!("-mmcu={}", self.device)),
        };
        command.args(["-Os", "-gdwarf-2", "-pipe"]);
        if language == Some(Language::Cpp) {
            // No library for AVR has what these need.
            command.args(["-fno-exceptions", "-fno-rtti"]);
        }
        command
            .args(self.flags.iter().filter(|it| it.has_effect()).map(Flag::as_str).filter(applies));
        command
    }
}

fn object_name(index: usize) -> String {
    format!("unit-{index}.o")
}

fn cut(lines: &mut Vec<String>, most: usize, what: &str) {
    let more = lines.len().saturating_sub(most);
    lines.truncate(most);
    lines.extend((more > 0).then(|| format!("and {more} more {what}")));
}

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::ensure;
use image::Disk;
use isa::{Core, Flag};
use sim::{Cause, Engine};
use workbench::program::{Exec, FinalState};

use crate::arguments::{Build, Clock, PLACES_HELP, PlainFormat, as_flag, number_in};
use crate::console::Console;
use crate::draft::Draft;
use crate::output::{self, Verdict};
use crate::running::Running;
use crate::waveform::Waveform;
use crate::{eeprom, gdb};

#[derive(clap::Args)]
#[command(after_help = PLACES_HELP)]
pub struct Arguments {
    /// Intel HEX, ELF, or sources
    #[arg(value_name = "PROGRAM", required = true)]
    program: Vec<PathBuf>,
    #[command(flatten)]
    build: Build,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    running: Running,
    /// Show this many bytes at the end
    #[arg(long, value_name = "LOC:LEN")]
    get: Vec<String>,
    /// Exit with what main returned, or with 1 if it did not
    #[arg(long)]
    exit_code: bool,
    /// Write the pins and interrupts to this file, for GTKWave or PulseView
    #[arg(long, value_name = "FILE", conflicts_with = "gdb")]
    vcd: Option<PathBuf>,
    /// Wait for avr-gdb on this port of 127.0.0.1, and run under its control; 0 picks a free port
    #[arg(long, value_name = "PORT", value_parser = number_in(0_u16.., "a port is at most 65535"))]
    gdb: Option<u16>,
    /// How to print the final state
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: PlainFormat,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Verdict> {
    let (loaded, path) = (arguments.build.load(&arguments.program)?, &arguments.program[0]);
    let (device, clock_hz) = (loaded.device(), arguments.clock.hertz);
    ensure!(
        arguments.vcd.is_none() || device.core == Core::Avre,
        "--vcd: the pins of the {device} are not modelled"
    );
    let mut launch = arguments.running.launch(clock_hz)?;
    launch.eeprom = arguments.running.kept_eeprom(&loaded, &Disk)?;
    launch.surroundings.records_changes = arguments.vcd.is_some();
    let mut exec = Exec::new(&loaded, &launch, &arguments.get).map_err(as_flag)?;
    // A file that cannot be written is found out before the run.
    let draft = |path: &Option<PathBuf>| path.as_deref().map(Draft::new).transpose();
    let (mut vcd, mut kept) = (draft(&arguments.vcd)?, draft(&arguments.running.eeprom)?);

    let mut console = Console::default();
    let ending = match (arguments.gdb.filter(|_| exec.call_fault.is_none()), &mut vcd) {
        (Some(port), _) => gdb::serve(port, path, &mut exec, &mut console),
        (None, None) => Ok(Some(exec.run(|bytes| console.receive(bytes)))),
        (None, Some(file)) => {
            let mut waveform = Waveform::new(&loaded, clock_hz)?;
            let ending = exec.run_recording(|it| console.receive(it), |it| waveform.record(it))?;
            waveform.finish(exec.machine.cycles(), file)?;
            Ok(Some(ending))
        }
    };
    console.finish();
    let ending = ending?;
    if let Some((path, draft)) = arguments.running.eeprom.as_ref().zip(kept.as_mut()) {
        eeprom::write(path, &exec.machine.eeprom(), draft)?;
    }
    Draft::finish_all(vcd.into_iter().chain(kept).collect())?;
    loaded.firmware_warnings(&exec.machine).iter().for_each(output::warning);
    let has_run = arguments.gdb.is_none() && exec.call_fault.is_none();
    if has_run && launch.engine == Engine::Native && !exec.machine.program().is_translated() {
        output::warning(
            "--engine native: this host or this build cannot run native code, so the interpreter ran",
        );
    }
    if exec.machine.bytes_received() == 0 && !launch.surroundings.serial_input.is_empty() {
        output::warning(
            "--serial-in: none of it arrived, since no modelled receiver was on for a whole frame",
        );
    }

    let mut state = exec.final_state(ending.as_ref());
    if let (Some(error), Some(Err(fault))) = (&mut state.error, &ending) {
        *error = output::with_device_advice(error);
        if let Some(end) = loaded.end_run_off(fault) {
            *error += "\n  help: if it ends by running off its last instruction, add --until ";
            *error += &end.to_string();
        } else if matches!(fault.cause, Cause::CycleLimit(_)) && error.contains("\n  note: ") {
            *error += "\n  help: if it is not meant to end, give it a time, such as --for 1s";
        }
        output::error(format!("{}: {error}", path.display()));
    }
    output::print(&match arguments.format {
        PlainFormat::Table => describe(&state, &exec, arguments),
        PlainFormat::Json => report::json::document(&state),
    })?;
    Ok(match state.exit_code {
        _ if state.error.is_some() => Verdict::Failed,
        _ if !arguments.exit_code => Verdict::Passed,
        // A status has eight bits, and 256 must not pass for success.
        Some(code) => Verdict::Exited((code as u8).max((code != 0).into())),
        None => {
            output::error(format!(
                "{}: main did not return, so there is no exit code",
                path.display()
            ));
            Verdict::Failed
        }
    })
}

fn describe(state: &FinalState, exec: &Exec<'_>, arguments: &Arguments) -> String {
    let (loaded, asleep) = (exec.loaded, exec.machine.cycles_asleep());
    let flag = |flag: &Flag| {
        if state.sreg >> *flag as u8 & 1 == 1 { format!("{flag:?}") } else { "-".into() }
    };
    let flags: String = Flag::ALL.iter().rev().map(flag).collect();
    let mut text = String::new();
    let mut line = |name: &str, value: String| _ = writeln!(text, "{name:<13} {value}");
    line("stop", format!("{} at {}", state.stop, loaded.locate(state.pc)));
    let caveat = ", or more: the manual gives only the least cost of mapped flash and EEPROM";
    let caveat = if state.cycles_are_a_lower_bound { caveat } else { "" };
    line("cycles", format!("{}{caveat}", state.cycles));
    if state.stop == "time" || !state.interrupts.is_empty() {
        let (hertz, time) = (arguments.clock.hertz, report::profile::duration);
        let asleep = (asleep.0 > 0).then(|| format!(", of which {} asleep", time(asleep, hertz)));
        let (whole, megahertz) = (time(state.cycles, hertz), hertz as f64 / 1e6);
        line("time", format!("{whole} at {megahertz} MHz{}", asleep.unwrap_or_default()));
    }
    line("instructions", state.instructions.to_string());
    state.exit_code.iter().for_each(|code| line("exit code", code.to_string()));
    for it in &state.interrupts {
        line(
            &it.name,
            format!("count {}, cycles {}, worst latency {}", it.count, it.cycles, it.max_latency),
        );
    }
    line("stack", format!("{} bytes at its deepest", state.stack));
    line("SP", format!("{:#06x}", state.sp));
    line("SREG", format!("{:#04x} {flags}", state.sreg));
    let absent_rows = if loaded.device().has(isa::Feature::LowRegisters) { 0 } else { 2 };
    for (bytes, first) in state.registers.chunks(8).zip((0..).step_by(8)).skip(absent_rows) {
        let bytes: Vec<String> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        line(&format!("r{first}..r{}", first + 7), bytes.join(" "));
    }
    for (name, value) in &state.returned {
        line(name, value.map_or("not returned".into(), |it| format!("{it:#x} ({it})")));
    }
    arguments.get.iter().zip(&state.get).for_each(|(name, bytes)| line(name, bytes.clone()));
    image::text::printable(&text).into_owned()
}

//! The `present-bench` command: arguments and printing, over the library in lib.rs.

mod analysis;
mod arguments;
mod commands;
mod console;
mod draft;
mod eeprom;
mod formats;
mod gdb;
mod next_steps;
mod output;
mod porting;
mod progress;
mod running;
mod waveform;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::output::Verdict;

const WHAT_TO_TRY: &str = "\
Try:
  present-bench run                    measure every bundled variant
  present-bench choose --flash 1000    find the best cipher that fits
  present-bench tui                    explore, profile and debug them
  present-bench init mine.S            write a config for your own code
  present-bench run mine.toml          check and measure it";

/// A cycle-exact AVR simulator, a workbench for AVR code, and a library of cryptography
#[derive(Parser)]
#[command(version, after_help = WHAT_TO_TRY, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Check variants against their cipher, and show their cycles, flash and SRAM
    Run(commands::run::Arguments),
    /// Find the best bundled variant for a job, a device and a budget
    Choose(commands::choose::Arguments),
    /// Explore trade-offs, profile and debug, and rebuild on each save
    Tui(commands::tui::Arguments),
    /// Show where the cycles of a routine or a program go
    Profile(commands::profile::Arguments),
    /// Check variants on a million cases each
    Verify(commands::verify::Arguments),
    /// Prove that variants are right for every key and block, or find one that they fail on
    Prove(commands::prove::Arguments),
    /// Prove that cycles do not depend on the key or the data, or show where they do
    Timing(commands::timing::Arguments),
    /// Test simulated power traces for leaks, and point at the instructions
    Leak(commands::leak::Arguments),
    /// Write a first bench config for your own program
    Init(commands::init::Arguments),
    /// List the bundled variants
    List(commands::list::Arguments),
    /// List or search the simulated devices
    Devices(commands::devices::Arguments),
    /// Assemble a source into Intel HEX
    Asm(commands::asm::Arguments),
    /// Run any program on the simulator, and show the state that it ends in
    Exec(commands::exec::Arguments),
    /// Call a routine of any program for each record of a file
    Batch(commands::batch::Arguments),
    /// Write a variant out as a C library for avr-gcc or Arduino
    Export(commands::export::Arguments),
    /// Check and measure PRESENT cores for FPGAs, with Icarus Verilog, yosys and nextpnr
    Fpga(commands::fpga::Arguments),
    /// Check and measure PRESENT in C on ARM processors, with GCC and QEMU
    Arm(commands::arm::Arguments),
    /// Print the JSON Schema of bench configs, for editors
    Schema,
    /// Print a shell's script for completing this command's arguments
    Completions(commands::completions::Arguments),
    /// Print the manual page
    Man,
}

fn dispatch(command: Option<Command>) -> anyhow::Result<Verdict> {
    match command {
        Some(Command::Run(arguments)) => commands::run::run(&arguments),
        Some(Command::Choose(arguments)) => commands::choose::run(&arguments),
        Some(Command::List(arguments)) => commands::list::run(&arguments),
        Some(Command::Devices(arguments)) => commands::devices::run(&arguments),
        Some(Command::Asm(arguments)) => commands::asm::run(&arguments),
        Some(Command::Exec(arguments)) => commands::exec::run(&arguments),
        Some(Command::Export(arguments)) => commands::export::run(&arguments),
        Some(Command::Profile(arguments)) => commands::profile::run(&arguments),
        Some(Command::Tui(arguments)) => commands::tui::run(&arguments),
        Some(Command::Verify(arguments)) => commands::verify::run(&arguments),
        Some(Command::Prove(arguments)) => commands::prove::run(&arguments),
        Some(Command::Timing(arguments)) => commands::timing::run(&arguments),
        Some(Command::Batch(arguments)) => commands::batch::run(&arguments),
        Some(Command::Leak(arguments)) => commands::leak::run(&arguments),
        Some(Command::Init(arguments)) => commands::init::run(&arguments),
        Some(Command::Fpga(arguments)) => commands::fpga::run(&arguments),
        Some(Command::Arm(arguments)) => commands::arm::run(&arguments),
        Some(Command::Schema) => commands::schema::run(),
        Some(Command::Completions(arguments)) => {
            commands::completions::run(&arguments, Cli::command())
        }
        Some(Command::Man) => commands::man::run(Cli::command()),
        None => {
            output::print(&Cli::command().render_help().to_string())?;
            Ok(Verdict::Passed)
        }
    }
}

fn parse() -> Cli {
    let mut grammar = Cli::command();
    let matches = grammar.get_matches_mut();
    let chosen = matches.subcommand_name().and_then(|name| grammar.find_subcommand(name));
    if chosen.is_some_and(|it| it.get_arguments().all(|flag| flag.get_long() != Some("device"))) {
        output::advise_without_device_flag();
    }
    Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.format(&mut grammar).exit())
}

fn main() -> ExitCode {
    match dispatch(parse().command) {
        Ok(Verdict::Passed) => ExitCode::SUCCESS,
        Ok(Verdict::Failed) => ExitCode::from(1),
        Ok(Verdict::Exited(status)) => ExitCode::from(status),
        Err(error) => {
            output::input_error(&error);
            ExitCode::from(2)
        }
    }
}

//! A server of GDB's remote protocol, for one client on this computer.

mod avr;
mod debuggee;
mod link;
mod requests;
mod watch;

use std::convert::Infallible;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;

use anyhow::{Context, anyhow, bail};
use gdbstub::common::Signal;
use gdbstub::stub::state_machine::GdbStubStateMachine as Stub;
use gdbstub::stub::{DisconnectReason, GdbStub, GdbStubError};
use image::elf;
use image::text::printable;
use sim::{Limits, Machine};
use workbench::program::Loaded;

use self::debuggee::{Debuggee, Ending, StopReason};
use self::link::Link;
use crate::console::Console;

const MAX_PACKET_BYTES: usize = 4096;

/// How GDB left the program.
pub enum Outcome {
    Ended(Ending),
    /// It should run on by itself.
    Detached,
    /// It was stopped for good before its end.
    Killed,
}

/// Waits for GDB on `port`, and lets it control `machine`. `program` is the file that it runs.
pub fn serve(
    port: u16,
    program: &Path,
    loaded: &Loaded,
    machine: &mut Machine,
    limits: &Limits,
    console: &mut Console,
) -> anyhow::Result<Outcome> {
    let link = accept(port, program).with_context(|| format!("--gdb {port}"))?;
    let mut debuggee = Debuggee::new(loaded, machine, limits, console);
    let reason = converse(link, &mut debuggee).map_err(|failure| {
        let (pc, cycles) = (debuggee.machine.pc(), debuggee.machine.cycles());
        anyhow!("{failure}; the program was at {}, after {cycles} cycles", loaded.locate(pc))
    })?;
    Ok(match reason {
        DisconnectReason::Disconnect => {
            debuggee.passed_stop().map_or(Outcome::Detached, |stop| Outcome::Ended(Ok(stop)))
        }
        _ => debuggee.ending().map_or(Outcome::Killed, Outcome::Ended),
    })
}

fn accept(port: u16, program: &Path) -> anyhow::Result<Link> {
    let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, port)) {
        Err(error) if error.kind() == ErrorKind::AddrInUse => {
            bail!("the port is in use; --gdb 0 picks a free one")
        }
        listener => listener.context("cannot listen on that port")?,
    };
    let address = listener.local_addr()?;
    let attach = format!("avr-gdb -ex 'target remote {address}'{}", symbols_argument(program));
    let notice = format!("listening for GDB on {address}\nattach with: {}\n", printable(&attach));
    // In one write, so that a script which waits for the port never reads half of it.
    _ = io::stderr().write_all(notice.as_bytes());
    Ok(Link::new(listener.accept()?.0)?)
}

/// The program as an argument for a shell, if GDB can read symbols from it.
fn symbols_argument(program: &Path) -> String {
    // A pipe could not be read a second time.
    if !(program.is_file() && fs::read(program).is_ok_and(|bytes| elf::has_magic(&bytes))) {
        return String::new();
    }
    let path = program.to_string_lossy();
    if path.chars().all(|letter| letter.is_alphanumeric() || "/._-".contains(letter)) {
        format!(" {path}")
    } else {
        format!(" '{}'", path.replace('\'', r"'\''"))
    }
}

/// Passes GDB's bytes to the stub, and runs the program in between, until one of them leaves.
fn converse(link: Link, debuggee: &mut Debuggee) -> anyhow::Result<DisconnectReason> {
    // The buffer that gdbstub would allocate grows with a packet that never ends.
    let mut buffer = [0; MAX_PACKET_BYTES];
    let stub = GdbStub::builder(link).with_packet_buffer(&mut buffer).build()?;
    let mut stub = stub.run_state_machine(debuggee).map_err(refused)?;
    loop {
        let next = match stub {
            Stub::Idle(mut idle) => {
                let byte = idle.borrow_conn().receive().map_err(lost)?;
                idle.incoming_data(debuggee, byte)
            }
            Stub::Running(mut running) => {
                let link = running.borrow_conn();
                if let Some(byte) = link.poll().map_err(lost)? {
                    running.incoming_data(debuggee, byte)
                } else if let Some(reason) = debuggee.advance() {
                    if let Some(message) = debuggee.message.take() {
                        link.say(&printable(&message)).map_err(lost)?;
                    }
                    running.report_stop(debuggee, reason)
                } else {
                    Ok(running.into())
                }
            }
            Stub::CtrlCInterrupt(interrupt) => {
                interrupt.interrupt_handled(debuggee, Some(StopReason::Signal(Signal::SIGINT)))
            }
            Stub::Disconnected(mut over) => {
                let reason = over.get_reason();
                // The session has ended in good order, so GDB may already be gone.
                if reason == DisconnectReason::Kill {
                    // GDB waits for an answer to `vKill`, and gdbstub gives none.
                    _ = over.borrow_conn().send("OK");
                }
                _ = over.borrow_conn().close();
                return Ok(reason);
            }
        };
        stub = next.map_err(refused)?;
    }
}

fn lost(error: io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset | ErrorKind::BrokenPipe => {
            anyhow!("GDB closed the connection without `detach` or `kill`")
        }
        _ => anyhow!("the connection to GDB failed: {error}"),
    }
}

fn refused(error: GdbStubError<Infallible, io::Error>) -> anyhow::Error {
    match error.into_connection_error() {
        Some((error, _)) => lost(error),
        None => anyhow!("the client sent something that is not GDB's remote protocol for an AVR"),
    }
}

//! A server of GDB's remote protocol, for one client on this computer.

mod avr;
mod link;
mod requests;
mod session;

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
use image::text::{printable, shell_word};
use workbench::debug::Debuggee;
use workbench::program::Exec;

use self::link::Link;
use self::session::{Ending, Session, StopReason};
use crate::console::Console;
use crate::output;

const MAX_PACKET_BYTES: usize = 4096;

/// Waits for GDB on `port`, and lets it control the run. `program` is the file that it runs.
///
/// Gives no ending if GDB killed the program before it reached one.
pub fn serve(
    port: u16,
    program: &Path,
    exec: &mut Exec,
    console: &mut Console,
) -> anyhow::Result<Option<Ending>> {
    let link = accept(port, program).with_context(|| format!("--gdb {port}"))?;
    let debuggee = Debuggee::new(exec.machine.clone(), exec.limits.clone());
    let mut session = Session::new(exec.loaded, debuggee, console);
    let reason = converse(link, &mut session)
        .map_err(|failure| anyhow!("{failure}; the program was {}", session.whereabouts()))?;
    let is_detached = reason == DisconnectReason::Disconnect;
    let ending = if is_detached { Some(session.run_to_end()) } else { session.ending() };
    exec.machine.clone_from(session.debuggee.machine());
    Ok(ending)
}

fn accept(port: u16, program: &Path) -> anyhow::Result<Link> {
    let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, port)) {
        Err(error) if error.kind() == ErrorKind::AddrInUse => {
            bail!("the port is in use; --gdb 0 picks a free one")
        }
        listener => listener.context("cannot listen on that port")?,
    };
    let address = listener.local_addr()?;
    let attach = format!("avr-gdb -ex \"target remote {address}\"{}", symbols_argument(program));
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
    format!(" {}", shell_word(&program.to_string_lossy()))
}

/// Passes GDB's bytes to the stub, and runs the program in between, until one of them leaves.
fn converse(link: Link, session: &mut Session) -> anyhow::Result<DisconnectReason> {
    // The buffer that gdbstub would allocate grows with a packet that never ends.
    let mut buffer = [0; MAX_PACKET_BYTES];
    let stub = GdbStub::builder(link).with_packet_buffer(&mut buffer).build()?;
    let mut stub = stub.run_state_machine(session).map_err(refused)?;
    loop {
        let next = match stub {
            Stub::Idle(mut idle) => {
                let byte = idle.borrow_conn().receive().map_err(lost)?;
                idle.incoming_data(session, byte)
            }
            Stub::Running(mut running) => {
                let link = running.borrow_conn();
                if let Some(byte) = link.poll().map_err(lost)? {
                    running.incoming_data(session, byte)
                } else if let Some(reason) = session.advance() {
                    if let Some(message) = session.message.take() {
                        link.say(&printable(&output::with_device_advice(&message)))
                            .map_err(lost)?;
                    }
                    running.report_stop(session, reason)
                } else {
                    Ok(running.into())
                }
            }
            Stub::CtrlCInterrupt(interrupt) => {
                interrupt.interrupt_handled(session, Some(StopReason::Signal(Signal::SIGINT)))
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
        ErrorKind::UnexpectedEof
        | ErrorKind::ConnectionAborted
        | ErrorKind::ConnectionReset
        | ErrorKind::BrokenPipe => {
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

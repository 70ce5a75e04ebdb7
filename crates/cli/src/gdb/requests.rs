//! What each of GDB's requests does to the program.

use std::convert::Infallible;

use gdbstub::common::Signal;
use gdbstub::outputln;
use gdbstub::target::ext::base::BaseOps;
use gdbstub::target::ext::base::single_register_access::{
    SingleRegisterAccess, SingleRegisterAccessOps,
};
use gdbstub::target::ext::base::singlethread::{
    SingleThreadBase, SingleThreadResume, SingleThreadResumeOps, SingleThreadSingleStep,
    SingleThreadSingleStepOps,
};
use gdbstub::target::ext::breakpoints::{
    Breakpoints, BreakpointsOps, HwBreakpoint, HwBreakpointOps, HwWatchpoint, HwWatchpointOps,
    SwBreakpoint, SwBreakpointOps, WatchKind,
};
use gdbstub::target::ext::monitor_cmd::{ConsoleOutput, MonitorCmd, MonitorCmdOps};
use gdbstub::target::{Target, TargetError, TargetResult};
use isa::{ByteAddress, Device};
use sim::Program;

use super::avr::{Avr, Place, RegisterBlock, RegisterBytes, code_address};
use super::debuggee::Debuggee;
use super::watch::Watchpoint;

/// `EFAULT`.
const BAD_ADDRESS: TargetError<Infallible> = TargetError::Errno(14);
const MAX_WATCHPOINTS: usize = 256;

const MONITOR_HELP: &str = "\
monitor cycles        the cycles spent so far
monitor instructions  the instructions run so far
monitor stack         the most bytes that the stack has held
monitor help          this list";

impl Debuggee<'_> {
    fn device(&self) -> &'static Device {
        self.machine.program().device()
    }

    fn code_address(&self, address: u32) -> TargetResult<ByteAddress, Self> {
        code_address(address, self.device()).ok_or(BAD_ADDRESS)
    }

    fn place(&self, address: u32, length: usize) -> TargetResult<Place, Self> {
        Place::of(address, length, self.device()).ok_or(BAD_ADDRESS)
    }

    fn byte(&self, address: u32) -> Option<u8> {
        match Place::of(address, 1, self.device())? {
            Place::Flash(address) => self.machine.program().flash().get(address.index()).copied(),
            Place::Data(address) => self.machine.read(address).ok(),
        }
    }

    fn watchpoint(&self, at: u32, length: u32, kind: WatchKind) -> TargetResult<Watchpoint, Self> {
        self.place(at, length as usize)?;
        Ok(Watchpoint { addresses: at..at + length, kind })
    }
}

impl Target for Debuggee<'_> {
    type Arch = Avr;
    type Error = Infallible;

    fn base_ops(&mut self) -> BaseOps<'_, Avr, Infallible> {
        BaseOps::SingleThread(self)
    }

    fn support_breakpoints(&mut self) -> Option<BreakpointsOps<'_, Self>> {
        Some(self)
    }

    fn support_monitor_cmd(&mut self) -> Option<MonitorCmdOps<'_, Self>> {
        Some(self)
    }

    /// Compression gains nothing on loopback, and plain replies are easier to script against.
    fn use_rle(&self) -> bool {
        false
    }
}

impl SingleThreadBase for Debuggee<'_> {
    fn read_registers(&mut self, block: &mut RegisterBlock) -> TargetResult<(), Self> {
        *block = RegisterBlock::of(self.machine);
        Ok(())
    }

    fn write_registers(&mut self, block: &RegisterBlock) -> TargetResult<(), Self> {
        block.store(self.machine).ok_or(BAD_ADDRESS)
    }

    /// A read that runs off the end of a memory gives the bytes up to there.
    fn read_addrs(&mut self, start: u32, buffer: &mut [u8]) -> TargetResult<usize, Self> {
        self.place(start, 1)?;
        let bytes = (start..).map_while(|address| self.byte(address));
        Ok(buffer.iter_mut().zip(bytes).map(|(cell, byte)| *cell = byte).count())
    }

    fn write_addrs(&mut self, start: u32, bytes: &[u8]) -> TargetResult<(), Self> {
        // GDB writes nothing to find out whether it may send binary data.
        if bytes.is_empty() {
            return Ok(());
        }
        match self.place(start, bytes.len())? {
            Place::Flash(start) => {
                self.flash.write(start, bytes);
                let program = Program::new(&self.flash, self.device());
                let random = self.machine.program().random_routine();
                let replaced = random.map(|entry| program.with_random_routine(entry));
                self.machine.reflash(&replaced.unwrap_or(program));
                Ok(())
            }
            Place::Data(start) => (start..).zip(bytes).try_for_each(|(address, &byte)| {
                self.machine.write(address, byte).map_err(|_| BAD_ADDRESS)
            }),
        }
    }

    fn support_single_register_access(&mut self) -> Option<SingleRegisterAccessOps<'_, (), Self>> {
        Some(self)
    }

    fn support_resume(&mut self) -> Option<SingleThreadResumeOps<'_, Self>> {
        Some(self)
    }
}

impl SingleRegisterAccess<()> for Debuggee<'_> {
    fn read_register(
        &mut self,
        (): (),
        RegisterBytes(range): RegisterBytes,
        buffer: &mut [u8],
    ) -> TargetResult<usize, Self> {
        let bytes = &RegisterBlock::of(self.machine).0[range];
        buffer.get_mut(..bytes.len()).ok_or(())?.copy_from_slice(bytes);
        Ok(bytes.len())
    }

    fn write_register(
        &mut self,
        (): (),
        RegisterBytes(range): RegisterBytes,
        value: &[u8],
    ) -> TargetResult<(), Self> {
        if value.len() != range.len() {
            return Err(TargetError::NonFatal);
        }
        let mut block = RegisterBlock::of(self.machine);
        block.0[range].copy_from_slice(value);
        self.write_registers(&block)
    }
}

impl SingleThreadResume for Debuggee<'_> {
    fn resume(&mut self, _: Option<Signal>) -> Result<(), Infallible> {
        self.is_stepping = false;
        Ok(())
    }

    fn support_single_step(&mut self) -> Option<SingleThreadSingleStepOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadSingleStep for Debuggee<'_> {
    fn step(&mut self, _: Option<Signal>) -> Result<(), Infallible> {
        self.is_stepping = true;
        Ok(())
    }
}

impl Breakpoints for Debuggee<'_> {
    fn support_sw_breakpoint(&mut self) -> Option<SwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_breakpoint(&mut self) -> Option<HwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_watchpoint(&mut self) -> Option<HwWatchpointOps<'_, Self>> {
        Some(self)
    }
}

impl SwBreakpoint for Debuggee<'_> {
    fn add_sw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        self.software_breakpoints.insert(self.code_address(address)?);
        Ok(true)
    }

    fn remove_sw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        Ok(self.software_breakpoints.remove(&ByteAddress(address)))
    }
}

impl HwBreakpoint for Debuggee<'_> {
    fn add_hw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        self.hardware_breakpoints.insert(self.code_address(address)?);
        Ok(true)
    }

    fn remove_hw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        Ok(self.hardware_breakpoints.remove(&ByteAddress(address)))
    }
}

impl HwWatchpoint for Debuggee<'_> {
    fn add_hw_watchpoint(
        &mut self,
        address: u32,
        length: u32,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        let has_room = self.watchpoints.len() < MAX_WATCHPOINTS;
        if has_room {
            self.watchpoints.push(self.watchpoint(address, length, kind)?);
        }
        Ok(has_room)
    }

    fn remove_hw_watchpoint(
        &mut self,
        address: u32,
        length: u32,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        let unwanted = self.watchpoint(address, length, kind)?;
        let index = self.watchpoints.iter().position(|watchpoint| *watchpoint == unwanted);
        Ok(index.map(|index| self.watchpoints.remove(index)).is_some())
    }
}

impl MonitorCmd for Debuggee<'_> {
    fn handle_monitor_cmd(
        &mut self,
        command: &[u8],
        mut console: ConsoleOutput<'_>,
    ) -> Result<(), Infallible> {
        match command.trim_ascii().to_ascii_lowercase().as_slice() {
            b"cycles" => outputln!(console, "{} cycles", self.machine.cycles()),
            b"instructions" => outputln!(console, "{} instructions", self.machine.instructions()),
            b"stack" => outputln!(console, "{} bytes at its deepest", self.machine.stack_depth()),
            b"help" | b"" => outputln!(console, "{MONITOR_HELP}"),
            _ => outputln!(console, "There is no such command. These exist:\n{MONITOR_HELP}"),
        }
        Ok(())
    }
}

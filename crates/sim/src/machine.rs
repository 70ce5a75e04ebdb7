//! A simulated chip.

use std::ops::Range;
use std::sync::Arc;

use isa::{ByteAddress, Cycles, Reg};

use crate::bus::{Bus, Memory};
use crate::engines::{Engine, State, TimeSlice, stepping};
use crate::semantics::LazyFlags;
use crate::{Cause, Fault, Limits, Observer, Program, Randomness, Stop};

/// How long serial output may wait to be passed on. A byte a cycle would not fill its buffer.
const LONGEST_SERIAL_WAIT: Cycles = Cycles(1 << 15);

/// A chip with a program in its flash. A clone is a snapshot that can run on by itself.
#[derive(Clone, Debug)]
pub struct Machine {
    program: Program,
    engine: Engine,
    pub(crate) state: Box<State>,
}

impl Machine {
    /// A chip at address 0, with registers, SRAM and SREG zero, and SP at the end of SRAM.
    pub fn new(program: &Program) -> Self {
        let (peripherals, sequencer, exit_code) = Default::default();
        let (bus, randomness) = (Bus::powered_on(program.device()), Randomness::seeded(0));
        let state = State { bus, peripherals, sequencer, randomness, exit_code, on_bus: 0 };
        Self { program: program.clone(), engine: Engine::Auto, state: Box::new(state) }
    }

    /// Becomes `other`, which is of the same device. That is far quicker than a clone.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        let State { bus, peripherals, sequencer, randomness, exit_code, on_bus: _ } = &*other.state;
        self.state.bus.copy_from(bus);
        (self.state.peripherals, self.state.exit_code) = (peripherals.clone(), *exit_code);
        (self.state.sequencer, self.state.randomness) = (*sequencer, *randomness);
        self.engine = other.engine;
        // Threads that share a program would contend for its reference count.
        if !Arc::ptr_eq(&self.program.0, &other.program.0) {
            self.program = other.program.clone();
        }
    }

    /// The program in its flash.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Replaces the flash's contents and changes nothing else.
    ///
    /// # Panics
    /// If `program` was decoded for another device.
    pub fn reflash(&mut self, program: &Program) {
        assert_eq!(program.device(), self.state.bus.device, "the program is for another device");
        self.program = program.clone();
    }

    /// Chooses what [`Self::run`] runs on.
    pub fn set_engine(&mut self, engine: Engine) {
        self.engine = engine;
    }

    /// Makes it a fault for the stack to grow below `end`, the address after the static data.
    ///
    /// A stack that the program itself puts below `end` is exempt.
    pub fn protect_static_data(&mut self, end: u16) {
        self.state.bus.stack.set_static_end(end);
    }

    /// Makes it a fault for a stack that the program puts in static data to grow into the variable
    /// below its own. `ends` has the address after each variable, in ascending order.
    pub fn protect_variables(&mut self, ends: Arc<[u16]>) {
        self.state.bus.stack.set_variable_ends(ends);
    }

    /// Sets the program counter, and wakes the chip. Like any jump, it wraps at the end of flash.
    pub fn jump(&mut self, target: ByteAddress) {
        self.state.peripherals.hardware.iter_mut().for_each(|hardware| hardware.wake());
        self.state.sequencer.jump(target, self.state.bus.device);
    }

    /// Calls the routine at `entry`, at no cost in cycles. Its return is [`Stop::Return`].
    pub fn call(&mut self, entry: ByteAddress) -> Result<(), Fault> {
        let State { bus, sequencer, peripherals, .. } = &mut *self.state;
        peripherals.hardware.iter_mut().for_each(|hardware| hardware.wake());
        sequencer.call(entry, bus).map_err(|cause| Fault {
            address: entry,
            instruction: None,
            cause,
        })
    }

    /// Runs until the program stops or faults.
    pub fn run(&mut self, limits: &Limits) -> Result<Stop, Fault> {
        self.run_in_slices(limits, |_| limits.end())
    }

    /// Runs like [`Self::run`], and hands `receive` all that the USARTs send, as the run goes on.
    pub fn run_with_serial(
        &mut self,
        limits: &Limits,
        mut receive: impl FnMut(&[u8]),
    ) -> Result<Stop, Fault> {
        let mut pass_on = |state: &mut State| {
            if let Some(sent) = state.peripherals.sent() {
                receive(sent);
                sent.clear();
            }
        };
        pass_on(&mut self.state);
        let mut due = None;
        let ending = self.run_in_slices(limits, |state| {
            let now = state.sequencer.cycles;
            if due.take_if(|due| now >= *due).is_some() {
                pass_on(state);
            } else if state.peripherals.sent().is_some() {
                due.get_or_insert(now + LONGEST_SERIAL_WAIT);
            }
            due.unwrap_or(limits.end()).min(limits.end())
        });
        pass_on(&mut self.state);
        ending
    }

    /// Before each time slice, `horizon` says at which cycle it must end.
    fn run_in_slices(
        &mut self,
        limits: &Limits,
        mut horizon: impl FnMut(&mut State) -> Cycles,
    ) -> Result<Stop, Fault> {
        loop {
            let end = horizon(&mut self.state);
            if let Some(end) = self.state.quiet_until(end) {
                let slice = TimeSlice { stops: [limits.until, limits.through], end };
                self.program.run(&mut self.state, slice, self.engine);
                self.state.skip_idling(self.program.decoded(), limits, end);
            }
            if let Some(stop) = self.step(limits, &mut ())? {
                return Ok(stop);
            }
        }
    }

    /// Runs like [`Self::run`], and tells `observer` of every instruction and access.
    pub fn run_observed(
        &mut self,
        limits: &Limits,
        observer: &mut impl Observer,
    ) -> Result<Stop, Fault> {
        loop {
            if let Some(stop) = self.step(limits, observer)? {
                return Ok(stop);
            }
        }
    }

    /// Runs at most one instruction. Gives the stop, if a run would end here.
    ///
    /// Taking an interrupt is a step of its own, with any sleep before it, and so is a reset.
    #[inline]
    pub fn step(
        &mut self,
        limits: &Limits,
        observer: &mut impl Observer,
    ) -> Result<Option<Stop>, Fault> {
        stepping::step(&mut self.state, self.program.decoded(), limits, observer)
    }

    /// A register's value.
    pub fn register(&self, register: Reg) -> u8 {
        self.state.bus.memory.register(register.number())
    }

    /// Sets a register.
    pub fn set_register(&mut self, register: Reg, value: u8) {
        self.state.bus.memory.set_register(register.number(), value);
    }

    /// The byte at a data address: a register, an I/O register, SRAM, or mapped flash or EEPROM.
    pub fn read(&self, address: u16) -> Result<u8, Cause> {
        match self.state.bus.flash_address(address) {
            Some(in_flash) => self.program.decoded().flash_byte(in_flash.0),
            None => self.state.read(address),
        }
    }

    /// Sets the byte at a data address. Setting half of SP adds nothing to the stack's depth.
    ///
    /// A peripheral acts as on an instruction's write, but PINx drives its pins, and UDR sends nothing.
    pub fn write(&mut self, address: u16, value: u8) -> Result<(), Cause> {
        self.state.write(address, value)
    }

    /// The byte in a [cell](isa::MemoryMap#cells): 0 to 31 are the registers, on any core.
    pub fn cell(&self, cell: u16) -> Result<u8, Cause> {
        self.state
            .bus
            .map
            .address(cell)
            .map_or_else(|| self.state.bus.cell(cell), |it| self.state.read(it))
    }

    /// Sets a [cell](isa::MemoryMap#cells), as [`Self::write`] sets a data address.
    pub fn set_cell(&mut self, cell: u16, value: u8) -> Result<(), Cause> {
        let Some(address) = self.state.bus.map.address(cell) else {
            self.state.bus.memory.set_register(cell as u8, value);
            return Ok(());
        };
        self.state.write(address, value)
    }

    /// What a [random routine](Program::with_random_routine) draws from. Its seed starts as 0.
    pub fn randomness(&self) -> Randomness {
        self.state.randomness
    }

    /// Sets what a random routine draws from.
    pub fn set_randomness(&mut self, randomness: Randomness) {
        self.state.randomness = randomness;
    }

    /// Takes the next random byte from outside the program.
    pub fn draw_random(&mut self) -> u8 {
        self.state.randomness.draw()
    }

    /// The status register.
    pub fn sreg(&self) -> u8 {
        self.state.bus.flags.sreg()
    }

    /// Sets the status register.
    pub fn set_sreg(&mut self, sreg: u8) {
        self.state.bus.flags = LazyFlags::from_sreg(sreg);
    }

    /// The stack pointer.
    pub fn sp(&self) -> u16 {
        self.state.bus.stack.pointer
    }

    /// Sets the stack pointer.
    pub fn set_sp(&mut self, sp: u16) {
        self.state.bus.stack.move_to(sp);
    }

    /// The address of the next instruction.
    pub fn pc(&self) -> ByteAddress {
        self.state.sequencer.pc.byte()
    }

    /// The cycles spent since [`Self::new`].
    pub fn cycles(&self) -> Cycles {
        self.state.sequencer.cycles
    }

    /// Whether a real chip may take more than [`Self::cycles`]. The manual gives only the least
    /// that AVRxt takes to reach flash or EEPROM through the data space.
    pub fn cycles_are_a_lower_bound(&self) -> bool {
        self.state.sequencer.is_lower_bound
    }

    /// The instructions run since [`Self::new`].
    pub fn instructions(&self) -> u64 {
        self.state.sequencer.instructions
    }

    /// How many bytes the stack has held at most, counted from the end of SRAM or from where the
    /// program put it. Several stacks are added up.
    pub fn stack_depth(&self) -> u16 {
        self.stack_ranges().iter().map(|range| range.end - range.start).sum()
    }

    /// The data addresses of those bytes, sorted and disjoint.
    pub fn stack_ranges(&self) -> Vec<Range<u16>> {
        self.state.bus.stack.used()
    }
}

//! A flash image, ready to run.

use std::sync::Arc;

use image::Flash;
use isa::{ByteAddress, Device, Instruction, WordAddress};

use crate::decode::{Decoded, Routines};
use crate::engines::interpreter::Interpreter;
use crate::engines::native::Native;
use crate::engines::{Engine, State, TimeSlice};

/// A flash image decoded for one device. Clones share their memory.
#[derive(Clone, Debug)]
pub struct Program(pub(crate) Arc<Engines>);

#[derive(Debug)]
pub(crate) struct Engines {
    interpreter: Interpreter,
    native: Native,
}

impl Program {
    /// Decodes `flash` for `device`. Bytes past the end of the device's flash are left out.
    pub fn new(flash: &Flash, device: &'static Device) -> Self {
        Self::decode(flash, device, Routines::default())
    }

    /// The same, with the routine at `entry` replaced: it returns a random byte in r24, changes
    /// nothing else, and takes no cycles. It reads as a `ret`.
    pub fn with_random_routine(&self, entry: ByteAddress) -> Self {
        let routines = Routines { random: Some(entry.word()), ..self.decoded().routines };
        Self::decode(&self.decoded().programmed, self.device(), routines)
    }

    /// The same, with C's `exit` at `entry`, so that a machine has an
    /// [exit code](crate::Machine::exit_code). From there on, it no longer waits for the watchdog.
    pub fn with_exit(&self, entry: ByteAddress) -> Self {
        let routines = Routines { exit: Some(entry.word()), ..self.decoded().routines };
        Self::decode(&self.decoded().programmed, self.device(), routines)
    }

    /// Where the routine that [`Self::with_random_routine`] replaced starts.
    pub fn random_routine(&self) -> Option<ByteAddress> {
        self.decoded().routines.random.map(WordAddress::byte)
    }

    /// The same, with `bytes` programmed from `start` on.
    pub fn with_bytes(&self, start: ByteAddress, bytes: &[u8]) -> Self {
        let mut flash = self.decoded().programmed.clone();
        flash.write(start, bytes);
        Self::decode(&flash, self.device(), self.decoded().routines)
    }

    fn decode(flash: &Flash, device: &'static Device, routines: Routines) -> Self {
        let interpreter = Interpreter::new(Decoded::new(flash, device, routines));
        Self(Arc::new(Engines { interpreter, native: Native::default() }))
    }

    /// Runs some or all of `slice`, up to the first instruction that needs the stepping engine.
    #[inline]
    pub(crate) fn run(&self, state: &mut State, slice: TimeSlice, engine: Engine) {
        let Engines { interpreter, native } = &*self.0;
        match engine {
            Engine::Interpreter => interpreter.run(state, slice),
            _ => native.run(interpreter, state, slice, engine),
        }
    }

    /// Whether any of it has been translated to native code.
    ///
    /// That takes the feature `native`, an x86-64 or AArch64 host, and executable memory.
    pub fn is_translated(&self) -> bool {
        self.0.native.has_translation()
    }

    pub(crate) fn decoded(&self) -> &Decoded {
        &self.0.interpreter.code
    }

    /// The device that it was decoded for.
    pub fn device(&self) -> &'static Device {
        self.decoded().device
    }

    /// The instruction that starts at `address`, if the flash there holds one.
    pub fn instruction(&self, address: ByteAddress) -> Option<Instruction> {
        self.decoded().info(address.word()).instruction
    }

    /// All of flash, with 0xff where it is unprogrammed.
    pub fn flash(&self) -> &[u8] {
        &self.decoded().bytes
    }
}

//! What each instruction does, written once for every engine.
//!
//! An engine implements [`Core`]: it chooses what a value is, where values are kept, and what
//! happens at a branch or a fault. [`execute()`] is the instruction set in those terms.

mod alu;
mod des;
mod execute;
mod flags;
mod transfer;
mod value;

use isa::{Device, Flag, WordAddress};

pub(crate) use self::execute::execute;
pub(crate) use self::flags::LazyFlags;
pub(crate) use self::transfer::enter_interrupt;
pub(crate) use self::value::{Byte, bitwise, join};
use crate::op::Op;

pub(crate) type Outcome<C> = Result<(), <C as Core>::Trap>;

/// An engine's side of running an instruction. Addresses and pairs have their low byte first.
pub(crate) trait Core {
    type Byte: Byte;
    /// Why the engine cannot go on as usual.
    type Trap;

    fn device(&self) -> &'static Device;
    /// The address of the running instruction.
    fn pc(&self) -> WordAddress;
    fn lazy_flag(&mut self, flag: Flag) -> Self::Byte;
    fn set_lazy_flag(&mut self, flag: Flag, lazy: Self::Byte);

    fn register(&mut self, number: u8) -> Self::Byte;
    fn set_register(&mut self, number: u8, value: Self::Byte);

    fn load(&mut self, address: [Self::Byte; 2]) -> Result<Self::Byte, Self::Trap>;
    fn store(&mut self, address: [Self::Byte; 2], value: Self::Byte) -> Outcome<Self>;
    /// As [`Self::load`], but any other region than SRAM is a fault.
    fn load_sram(&mut self, address: [Self::Byte; 2]) -> Result<Self::Byte, Self::Trap>;
    fn load_io(&mut self, data_address: u16) -> Result<Self::Byte, Self::Trap>;
    fn store_io(&mut self, data_address: u16, value: Self::Byte) -> Outcome<Self>;
    fn load_flash(&mut self, address: [Self::Byte; 3]) -> Result<Self::Byte, Self::Trap>;

    /// Pushes all of `bytes` in order, or none.
    fn push<const N: usize>(&mut self, bytes: [Self::Byte; N]) -> Outcome<Self>;
    /// Pops `N` bytes in order, or none.
    fn pop<const N: usize>(&mut self) -> Result<[Self::Byte; N], Self::Trap>;

    fn draw_random(&mut self) -> Self::Byte;

    /// Goes on by one word.
    fn advance(&mut self);
    /// Goes to the operation's target if `condition` is not zero, and to the next word otherwise.
    fn jump_if(&mut self, condition: Self::Byte, op: &Op) -> Outcome<Self>;
    /// Goes to a computed word address.
    fn jump_to(&mut self, target: [Self::Byte; 3]) -> Outcome<Self>;
    /// Meets a [`Kind::Trap`](crate::op::Kind::Trap).
    fn trap(&mut self) -> Outcome<Self>;

    /// The bits of an I/O register that `sbi` and `cbi` do not write back: its flags.
    #[inline(always)]
    fn bits_left_alone(&self, _data_address: u16) -> u8 {
        0
    }

    /// Comes before an instruction that the peripherals must hear of: `sei`, `reti` or `wdr`.
    #[inline(always)]
    fn involve_peripherals(&mut self) -> Outcome<Self> {
        Ok(())
    }

    /// Comes before an indirect jump or call. One that leaves the program may be the outermost
    /// return, which only the sequencer can tell.
    #[inline(always)]
    fn expect_code_at(&mut self, _target: [Self::Byte; 3]) -> Outcome<Self> {
        Ok(())
    }

    #[inline(always)]
    fn has_wide_pointers(&self) -> bool {
        self.device().has_wide_pointers()
    }

    // `^ 1` hides from the compiler that the halves are neighbours. It would join their loads,
    // and a wide load of a byte that was just stored stalls the host.
    #[inline(always)]
    fn pair(&mut self, low: u8) -> [Self::Byte; 2] {
        [self.register(low), self.register(low ^ 1)]
    }

    #[inline(always)]
    fn set_pair(&mut self, low: u8, pair: [Self::Byte; 2]) {
        self.set_register(low, pair[0]);
        self.set_register(low ^ 1, pair[1]);
    }
}

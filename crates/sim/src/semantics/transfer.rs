//! Loads, stores, calls and returns.
//!
//! Whatever can fail comes first, so that a fault leaves the machine unchanged.

use isa::{Flag, Pointer};

use super::{Byte, Core, Outcome};
use crate::op::Op;

/// How `ld` and `st` use their pointer.
#[derive(Clone, Copy)]
pub(super) enum Addressing {
    Displaced,
    PostIncrement,
    PreDecrement,
}

pub(super) trait Transfer: Core {
    /// Runs `access` at the address that the pointer gives, then moves the pointer.
    #[inline(always)]
    fn through_pointer<T>(
        &mut self,
        op: &Op,
        addressing: Addressing,
        access: impl FnOnce(&mut Self, [Self::Byte; 2]) -> Result<T, Self::Trap>,
    ) -> Result<T, Self::Trap> {
        let is_wide = self.has_wide_pointers();
        let zero = Byte::of(0);
        let pointer = if is_wide { self.pair(op.r) } else { [self.register(op.r), zero] };
        let (address, moved) = match addressing {
            Addressing::Displaced => (Byte::offset(pointer, op.k.into()), None),
            Addressing::PostIncrement => (pointer, Some(Byte::offset(pointer, 1))),
            Addressing::PreDecrement => {
                (Byte::offset(pointer, -1), Some(Byte::offset(pointer, -1)))
            }
        };
        let result = access(self, if is_wide { address } else { [address[0], zero] })?;
        match moved {
            Some(moved) if is_wide => self.set_pair(op.r, moved),
            Some([low, _]) => self.set_register(op.r, low),
            None => {}
        }
        Ok(result)
    }

    /// Rd ← (pointer).
    #[inline(always)]
    fn ld(&mut self, op: &Op, addressing: Addressing) -> Outcome<Self> {
        let value = self.through_pointer(
            op,
            addressing,
            #[inline(always)]
            |core, address| core.load(address),
        )?;
        self.set_register(op.d, value);
        Ok(())
    }

    /// (pointer) ← Rd.
    #[inline(always)]
    fn st(&mut self, op: &Op, addressing: Addressing) -> Outcome<Self> {
        let value = self.register(op.d);
        self.through_pointer(
            op,
            addressing,
            #[inline(always)]
            |core, address| core.store(address, value),
        )
    }

    /// Rd ← (Z), and (Z) ← `combine` of what they both were.
    #[inline(always)]
    fn exchange(
        &mut self,
        op: &Op,
        combine: impl FnOnce(Self::Byte, Self::Byte) -> Self::Byte,
    ) -> Outcome<Self> {
        let (address, register) = (self.pair(op.r), self.register(op.d));
        let old = self.load_sram(address)?;
        self.store(address, combine(old, register))?;
        self.set_register(op.d, old);
        Ok(())
    }

    /// Rd ← flash(Z), or flash(RAMPZ:Z) if `extended`; then the whole address may go up by one.
    #[inline(always)]
    fn lpm(&mut self, op: &Op, extended: bool, increment: bool) -> Outcome<Self> {
        let pointer = self.pair(op.r);
        let page = if extended { self.load_io(op.address as u16)? } else { Byte::of(0) };
        let value = self.load_flash([pointer[0], pointer[1], page])?;
        if increment {
            let moved = Byte::offset(pointer, 1);
            if extended {
                let (page, _) = page.add(Byte::of(0), (moved[0] | moved[1]).is_zero());
                self.store_io(op.address as u16, page)?;
            }
            self.set_pair(op.r, moved);
        }
        self.set_register(op.d, value);
        Ok(())
    }

    /// I/O(A, b) ← `level`.
    #[inline(always)]
    fn set_io_bit(&mut self, op: &Op, level: bool) -> Outcome<Self> {
        let (address, mask) = (op.d.into(), 1u8.wrapping_shl(op.k.into()));
        let others = match self.bits_left_alone(address) {
            0xff => Byte::of(0),
            left => self.load_io(address)? & Byte::of(!left & !mask),
        };
        self.store_io(address, others | Byte::of(if level { mask } else { 0 }))
    }

    /// The word address in Z, or in EIND:Z if `extended`.
    #[inline(always)]
    fn indirect_target(&mut self, op: &Op, extended: bool) -> Result<[Self::Byte; 3], Self::Trap> {
        let page = if extended { self.load_io(op.address as u16)? } else { Byte::of(0) };
        let [low, high] = self.pair(Pointer::Z.low().number());
        self.expect_code_at([low, high, page])?;
        Ok([low, high, page])
    }

    /// Pushes the address of the instruction `words` on from this one, low byte first.
    #[inline(always)]
    fn push_return_address(&mut self, words: u8) -> Outcome<Self> {
        let [low, middle, high, _] = self.device().step(self.pc(), words.into()).0.to_le_bytes();
        if self.device().return_address_bytes() == 3 {
            self.push([Byte::of(low), Byte::of(middle), Byte::of(high)])
        } else {
            self.push([Byte::of(low), Byte::of(middle)])
        }
    }

    #[inline(always)]
    fn pop_return_address(&mut self) -> Result<[Self::Byte; 3], Self::Trap> {
        if self.device().return_address_bytes() == 3 {
            let [high, middle, low] = self.pop()?;
            Ok([low, middle, high])
        } else {
            let [middle, low] = self.pop()?;
            Ok([low, middle, Byte::of(0)])
        }
    }
}

impl<T: Core> Transfer for T {}

/// The classic core's way into a handler: it pushes the next instruction's address, and clears I.
pub(crate) fn enter_interrupt<E: Core>(core: &mut E) -> Outcome<E> {
    core.push_return_address(0)?;
    core.set_lazy_flag(Flag::I, Byte::of(0));
    Ok(())
}

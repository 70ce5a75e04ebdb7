//! Instructions in the form that the engines run.

use isa::data_address::{EIND, IO_START, RAMPZ};
use isa::{
    Cycles, Flag, Instruction, Io, MemoryMap, Opcode, Operand, PointerMode, Region, Transfer,
};

/// What an operation does. Opcodes are split wherever that saves the engines a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub(crate) enum Kind {
    Add, Adc, Sub, Sbc, Subi, Sbci, Cp, Cpc, Cpi, Adiw, Sbiw,
    And, Andi, Or, Ori, Eor, Clr, Com, Neg, Inc, Dec,
    Asr, Lsr, Ror, Swap, Bst, Bld, Bset, Bclr, Sei,
    Mul, Muls, Mulsu, Fmul, Fmuls, Fmulsu, Des,
    Mov, Movw, Ldi, Nop, Sleep, Wdr,
    Ldd, LdInc, LdDec, Lds, Std, StInc, StDec, Sts, Push, Pop,
    /// `lds` of an I/O register, where that costs the same as SRAM.
    LdsIo,
    /// AVRrc's, of one word.
    ShortLds, ShortSts,
    Xch, Las, Lac, Lat,
    Lpm, LpmInc, Elpm, ElpmInc, In, Out, Sbi, Cbi,
    Breq, Brne, Brcs, Brcc, Brlt, Brge, Brbs, Brbc, Cpse, Sbrc, Sbrs, Sbic, Sbis,
    Jump, Rcall, Call, Ijmp, Eijmp, Icall, Eicall, Ret, Reti,
    /// Stands in for a routine: a random byte in r24, and a return.
    Random,
    /// Not an instruction to run: the run stops or faults here.
    Trap,
}

/// Cycles in the high half and instructions in the low, so that one subtraction counts both.
pub(crate) type Cost = i64;

pub(crate) const fn cost(cycles: Cycles, instructions: u32) -> Cost {
    (cycles.0 as i64) << 32 | instructions as i64
}

pub(crate) const fn cycles_of(cost: Cost) -> Cycles {
    Cycles((cost >> 32) as u64)
}

/// A predecoded instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Op {
    pub kind: Kind,
    /// The register written or stored, or the data address of an I/O bit.
    pub d: u8,
    /// The second register, or the low register of the pointer.
    pub r: u8,
    /// A constant, displacement or bit number.
    pub k: u8,
    /// The word that a jump, branch or skip goes to, or a data address. For `elpm`, `eijmp` and
    /// `eicall` it is that of RAMPZ or EIND.
    pub address: u32,
    /// What going to `address` costs: its extra cycles and the block that it enters, less the rest
    /// of the block that it leaves.
    pub jump_cost: Cost,
}

impl Op {
    pub const TRAP: Self = Self { kind: Kind::Trap, d: 0, r: 0, k: 0, address: 0, jump_cost: 0 };

    /// The operation for `instruction`, but for its target and jump cost.
    pub fn lower(instruction: Instruction, map: &MemoryMap) -> Self {
        let io = |port: u16| u32::from(map.io_address(port as u8));
        let mut op = Self::TRAP;
        let mut mode = PointerMode::Plain;
        let (mut registers, mut numbers) = (Vec::new(), Vec::new());
        for operand in instruction.operands() {
            match operand {
                Operand::Reg(register) => registers.push(register.number()),
                Operand::Number(number) => numbers.push(number as u16),
                Operand::Pointer(pointer, own) => (op.r, mode) = (pointer.low().number(), own),
                Operand::Displaced(pointer, by) => {
                    (op.r, op.k) = (pointer.low().number(), by as u8)
                }
                _ => {}
            }
        }
        op.d = registers.first().copied().unwrap_or(0);
        op.r = registers.get(1).copied().unwrap_or(op.r);
        match (instruction.opcode(), numbers.as_slice()) {
            (Opcode::Lds | Opcode::Sts, &[address]) => op.address = address.into(),
            (Opcode::In | Opcode::Out, &[port]) => op.address = io(port),
            (Opcode::Lpm | Opcode::Elpm, _) => {
                (op.r, op.address) = (isa::Pointer::Z.low().number(), io(RAMPZ - IO_START))
            }
            (Opcode::Eijmp | Opcode::Eicall, _) => op.address = io(EIND - IO_START),
            (_, &[port, bit]) => (op.d, op.k) = (io(port) as u8, bit as u8),
            (_, &[constant]) => op.k = constant as u8,
            _ => {}
        }
        op.kind = op.kind_of(instruction, mode);
        if op.kind == Kind::Lds
            && let region @ Region::Io(Io::Peripheral) = map.region(op.address as u16)
            && map.wait(Transfer::Load, region).cycles == 0
        {
            op.kind = Kind::LdsIo;
        }
        op
    }

    fn kind_of(&self, instruction: Instruction, mode: PointerMode) -> Kind {
        use PointerMode::{PostIncrement, PreDecrement};
        let flag = Flag::ALL[usize::from(self.k & 7)];
        macro_rules! or_same_name {
            ($($pattern:pat $(if $guard:expr)? => $kind:ident,)+ ; $($same:ident)+) => {
                match (instruction.opcode(), mode, flag) {
                    $($pattern $(if $guard)? => Kind::$kind,)+
                    $((Opcode::$same, ..) => Kind::$same,)+
                    _ => Kind::Trap,
                }
            };
        }
        or_same_name! {
            (Opcode::Eor, ..) if self.d == self.r => Clr,
            (Opcode::Bset, _, Flag::I) => Sei,
            (Opcode::Lds, ..) if instruction.words() == 1 => ShortLds,
            (Opcode::Sts, ..) if instruction.words() == 1 => ShortSts,
            (Opcode::Ld, PostIncrement, _) => LdInc,
            (Opcode::Ld, PreDecrement, _) => LdDec,
            (Opcode::Ld, ..) => Ldd,
            (Opcode::St, PostIncrement, _) => StInc,
            (Opcode::St, PreDecrement, _) => StDec,
            (Opcode::St, ..) => Std,
            (Opcode::Lpm, PostIncrement, _) => LpmInc,
            (Opcode::Elpm, PostIncrement, _) => ElpmInc,
            (Opcode::Brbs, _, Flag::Z) => Breq,
            (Opcode::Brbc, _, Flag::Z) => Brne,
            (Opcode::Brbs, _, Flag::C) => Brcs,
            (Opcode::Brbc, _, Flag::C) => Brcc,
            (Opcode::Brbs, _, Flag::S) => Brlt,
            (Opcode::Brbc, _, Flag::S) => Brge,
            (Opcode::Rjmp | Opcode::Jmp, ..) => Jump,
            ;
            Add Adc Sub Sbc Subi Sbci Cp Cpc Cpi Adiw Sbiw And Andi Or Ori Eor Com Neg Inc Dec
            Asr Lsr Ror Swap Bst Bld Bset Bclr Mul Muls Mulsu Fmul Fmuls Fmulsu Mov Movw Ldi Nop
            Ldd Lds Std Sts Push Pop Lpm Elpm In Out Sbi Cbi Brbs Brbc Cpse Sbrc Sbrs Sbic Sbis
            Rcall Call Ijmp Eijmp Icall Eicall Ret Reti Des Xch Las Lac Lat Sleep Wdr
        }
    }
}

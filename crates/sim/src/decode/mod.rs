//! Decoding a flash image once, into the tables that the engines read.

mod sp_writes;

use image::Flash;
use isa::{ByteAddress, Cycles, Device, Flow, Instruction, Opcode, WordAddress};

use crate::bus::SpWrite;
use crate::op::{Cost, Kind, Op, cost};
use crate::{Cause, Stop};

const ERASED_BYTE: u8 = 0xff;
const ERASED_WORD: u16 = 0xffff;
const RET: u16 = 0x9508;

/// Tables indexed by word address, up to the last programmed word.
#[derive(Debug)]
pub(crate) struct Decoded {
    pub device: &'static Device,
    pub programmed: Flash,
    pub routines: Routines,
    /// All of flash.
    pub bytes: Vec<u8>,
    infos: Vec<WordInfo>,
    pub ops: Vec<Op>,
    /// The cost of the block that starts at each word. A block runs to the next unconditional
    /// jump, with no branch taken.
    block_costs: Vec<Cost>,
}

/// Where the routines start that the simulator has a part in.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Routines {
    pub random: Option<WordAddress>,
    pub exit: Option<WordAddress>,
}

/// What is known of one word of flash, beyond its operation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WordInfo {
    pub instruction: Option<Instruction>,
    /// Set where a run cannot go on. A halt is one only if there is nothing to wait for.
    pub ending: Option<Result<Stop, Cause>>,
    /// Whether C's `exit` starts here.
    pub is_exit: bool,
    pub cycles: Cycles,
    /// Added when it branches or skips.
    pub extra_cycles: Cycles,
    /// What it does, if it writes to the stack pointer.
    pub sp_write: SpWrite,
}

impl WordInfo {
    const UNPROGRAMMED: Self = Self::unreadable(Cause::UnprogrammedFlash);

    const fn unreadable(cause: Cause) -> Self {
        Self {
            instruction: None,
            ending: Some(Err(cause)),
            is_exit: false,
            cycles: Cycles(0),
            extra_cycles: Cycles(0),
            sp_write: SpWrite::Indirect,
        }
    }
}

impl Decoded {
    pub fn new(flash: &Flash, device: &'static Device, routines: Routines) -> Self {
        let bytes =
            (0..device.flash_bytes).map(|at| flash.byte(ByteAddress(at)).unwrap_or(ERASED_BYTE));
        let words = flash.end().0.min(device.flash_bytes) / 2;
        let (infos, ops) =
            (0..words).map(|word| predecode(flash, device, WordAddress(word))).unzip();
        let mut decoded = Self {
            device,
            programmed: flash.clone(),
            routines,
            bytes: bytes.collect(),
            infos,
            ops,
            block_costs: Vec::new(),
        };
        routines.random.into_iter().for_each(|entry| decoded.put_random_routine(entry.index()));
        if let Some(info) = routines.exit.and_then(|entry| decoded.infos.get_mut(entry.index())) {
            info.is_exit = true;
        }
        decoded.set_block_costs();
        sp_writes::mark(&mut decoded);
        decoded
    }

    /// The byte that `lpm` reads at `address`.
    pub fn flash_byte(&self, address: u32) -> Result<u8, Cause> {
        let (address, last) = (ByteAddress(address), ByteAddress(self.bytes.len() as u32 - 1));
        self.bytes.get(address.index()).copied().ok_or(Cause::OutsideFlash { address, last })
    }

    #[inline]
    pub fn info(&self, address: WordAddress) -> &WordInfo {
        self.infos.get(address.index()).unwrap_or(&WordInfo::UNPROGRAMMED)
    }

    pub fn block_cost(&self, word: usize) -> Cost {
        self.block_costs.get(word).copied().unwrap_or(0)
    }

    fn put_random_routine(&mut self, word: usize) {
        let words = self.infos.len().max(word + 1).min(self.bytes.len() / 2);
        self.infos.resize(words, WordInfo::UNPROGRAMMED);
        self.ops.resize(words, Op::TRAP);
        if word < words {
            let instruction = Instruction::decode(RET, 0);
            self.infos[word] = WordInfo { instruction, ending: None, ..WordInfo::UNPROGRAMMED };
            self.ops[word] = Op { kind: Kind::Random, d: 24, ..Op::TRAP };
        }
    }

    /// The word that a block goes on to after `word`, if it goes on.
    pub fn fall_through(&self, word: usize) -> Option<usize> {
        let info = &self.infos[word];
        let instruction = info.instruction.filter(|_| info.ending.is_none())?;
        let flow = instruction.flow(WordAddress(word as u32), self.device);
        matches!(flow, Flow::Next | Flow::Branch(_) | Flow::Skip)
            .then(|| word + usize::from(instruction.words()))
    }

    fn set_block_costs(&mut self) {
        self.block_costs = vec![0; self.infos.len()];
        let rest_of_block =
            |this: &Self, word| this.fall_through(word).map_or(0, |next| this.block_cost(next));
        for word in (0..self.infos.len()).rev() {
            self.block_costs[word] = cost(self.infos[word].cycles, 1) + rest_of_block(self, word);
        }
        for word in 0..self.infos.len() {
            let entered = self.block_cost(self.ops[word].address as usize);
            self.ops[word].jump_cost =
                cost(self.infos[word].extra_cycles, 0) + entered - rest_of_block(self, word);
        }
    }
}

fn word_at(flash: &Flash, address: WordAddress) -> Option<u16> {
    let low = address.byte();
    Some(u16::from_le_bytes([flash.byte(low)?, flash.byte(ByteAddress(low.0 + 1))?]))
}

fn decode(flash: &Flash, device: &Device, address: WordAddress) -> Result<Instruction, Cause> {
    let first = word_at(flash, address)
        .filter(|&word| word != ERASED_WORD)
        .ok_or(Cause::UnprogrammedFlash)?;
    let second = word_at(flash, device.step(address, 1));
    let instruction = Instruction::decode_on(device, first, second.unwrap_or(0))
        .ok_or(Cause::UnknownOpcode(first))?;
    if instruction.words() == 2 && second.is_none() {
        return Err(Cause::UnprogrammedFlash);
    }
    Ok(instruction)
}

fn predecode(flash: &Flash, device: &'static Device, address: WordAddress) -> (WordInfo, Op) {
    let instruction = match decode(flash, device, address) {
        Ok(instruction) => instruction,
        Err(cause) => return (WordInfo::unreadable(cause), Op::TRAP),
    };
    let flow = instruction.flow(address, device);
    let ending = match instruction.opcode() {
        _ if instruction.missing_feature(device).is_some() => Some(Err(Cause::NotOnDevice(device))),
        _ if instruction.is_undefined() => Some(Err(Cause::UndefinedOperands)),
        _ if flow == Flow::Jump(address) => Some(Ok(Stop::Halt)),
        Opcode::Spm => Some(Err(Cause::SelfProgramming)),
        Opcode::Break => Some(Ok(Stop::Break)),
        Opcode::Sleep => Some(Ok(Stop::Halt)),
        _ => None,
    };
    let mut op = match ending {
        None | Some(Ok(Stop::Halt)) => Op::lower(instruction, &device.memory_map()),
        Some(_) => Op::TRAP,
    };
    let following = word_at(flash, device.step(address, 1))
        .and_then(|first| Instruction::decode_on(device, first, 0));
    let mut extra_cycles = 0;
    match flow {
        Flow::Jump(target) | Flow::Call(target) => op.address = target.0,
        Flow::Branch(target) => (op.address, extra_cycles) = (target.0, 1),
        Flow::Skip => {
            extra_cycles = following.map_or(1, Instruction::words);
            op.address = device.step(address, 1 + i32::from(extra_cycles)).0;
        }
        _ => {}
    }
    // A row of `des` takes one more cycle. A jump may enter the row anywhere, so its last pays.
    let ends_des = op.kind == Kind::Des && following.is_none_or(|it| it.opcode() != Opcode::Des);
    let cycles = instruction.cycles(device) + Cycles(ends_des.into());
    let extra_cycles = Cycles(extra_cycles.into());
    (
        WordInfo {
            instruction: Some(instruction),
            ending,
            cycles,
            extra_cycles,
            ..WordInfo::UNPROGRAMMED
        },
        op,
    )
}

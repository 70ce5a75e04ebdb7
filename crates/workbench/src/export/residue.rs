//! How much of the stack a routine leaves its state in, so that the glue can wipe that.

use std::collections::HashSet;
use std::fmt;

use isa::{ByteAddress, Opcode};
use sim::{Access, Observer, Route, Step};

use crate::harness::{Call, Passes, Verified, Watcher};

/// What the wrapper round the firmware's generator pushes: 13 registers and SREG.
const WRAPPER_BYTES: usize = 14;

/// How far below a stack pointer there is anything but return addresses, if those take two bytes,
/// and if they take three.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Depth([usize; 2]);

impl Depth {
    pub fn of(bytes: usize) -> Self {
        Self([bytes; 2])
    }

    pub fn max(self, other: Self) -> Self {
        Self([0, 1].map(|index| self.0[index].max(other.0[index])))
    }

    /// The same from `held` bytes higher up, which hold no state themselves.
    pub fn under(self, held: usize) -> Self {
        Self(self.0.map(|bytes| if bytes == 0 { 0 } else { bytes + held }))
    }
}

/// As an expression for the glue.
impl fmt::Display for Depth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [short, long] if short == long => write!(f, "{short}"),
            [short, long] => write!(f, "({short}+{}*LONG_RETURNS)", long - short),
        }
    }
}

/// The depth of each call, by its index, over one case for each length and timing.
pub(super) fn depths(verified: &Verified) -> Vec<Depth> {
    let mut depths = vec![Depth::default(); verified.bench.plan.calls().count()];
    for Verified { bench, cases, trials, .. } in verified.measured().chain(&verified.ragged) {
        let (device, mut timings) = (bench.loaded.device(), HashSet::new());
        for (case, trial) in cases.iter().zip(trials).filter(|it| timings.insert(&it.1.cycles)) {
            let is_stack = |address: &u16| trial.stack.iter().any(|it| it.contains(address));
            let mut watcher = Residue {
                depths: &mut depths,
                floor: (0..=device.sram_end).rev().take_while(is_stack).last().unwrap_or(u16::MAX),
                return_bytes: device.return_address_bytes().into(),
                random: bench.loaded.program.random_routine(),
                call: None,
                returns: Vec::new(),
                lowest_written: None,
            };
            bench.script(Passes::One).observe(case, |_| true, &mut watcher);
        }
    }
    depths
}

struct Residue<'a> {
    depths: &'a mut [Depth],
    /// The lowest address that is stack.
    floor: u16,
    return_bytes: usize,
    random: Option<ByteAddress>,
    call: Option<Call>,
    /// Where the return addresses are that the routine itself has on the stack.
    returns: Vec<u16>,
    /// By the instruction that is running.
    lowest_written: Option<u16>,
}

impl Residue<'_> {
    /// Notes state at `address`, and in `more` bytes below it.
    fn note(&mut self, address: u16, more: usize) {
        let Some(call) = self.call.as_ref().filter(|call| address <= call.sp) else { return };
        let own = self.returns.iter().filter(|&&at| at >= address).count();
        let returns = (own + usize::from(call.returns)) * self.return_bytes;
        let data = (usize::from(call.sp - address) + 1 + more).saturating_sub(returns);
        let depth = Depth([2, 3].map(|return_bytes| data + (own + 1) * return_bytes));
        self.depths[call.index] = self.depths[call.index].max(depth);
    }
}

impl Observer for Residue<'_> {
    fn read(&mut self, access: Access) {
        if access.route == Route::Stack {
            self.returns.retain(|&at| at > access.address);
        }
    }

    fn wrote(&mut self, Access { address, route, .. }: Access, _: u8) {
        if route != Route::Register && address >= self.floor {
            self.lowest_written = Some(self.lowest_written.map_or(address, |it| it.min(address)));
        }
    }

    fn executed(&mut self, step: &Step) {
        let Some(address) = self.lowest_written.take() else { return };
        use Opcode::{Call, Eicall, Icall, Rcall};
        if !matches!(step.instruction.opcode(), Rcall | Call | Icall | Eicall) {
            return self.note(address, 0);
        }
        self.returns.retain(|&at| at > address);
        self.returns.push(address);
        if Some(step.next) == self.random && self.call.as_ref().is_some_and(|call| !call.is_c) {
            self.note(address, WRAPPER_BYTES);
        }
    }
}

impl Watcher for Residue<'_> {
    fn begin(&mut self, call: &Call) {
        (self.call, self.returns) = (Some(call.clone()), Vec::new());
    }
}

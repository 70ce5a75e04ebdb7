//! The memory that a variant's routines use.

mod flash;
mod reach;
mod sram;

use isa::{ByteAddress, Cycles};
use sim::{Access, Fault, Limits, Machine, Observer, Route, Step, Stop};

use crate::bench::Verified;
use crate::config::Phase;
use crate::harness::{Call, Runner};
use crate::{FlashUse, SramUse};

/// Cases are watched, from the last (a random one) back, until they have taken this long.
const WATCHED_CYCLES: Cycles = Cycles(250_000);

/// The phases that use a byte of flash, a bit for each.
type Users = u8;

fn user(phase: Phase) -> Users {
    1 << phase as u8
}

/// What runs were seen to touch, by address.
struct Usage {
    current: Users,
    executed: Vec<Users>,
    flash_read: Vec<Users>,
    /// Data addresses that were reached other than through the stack pointer.
    addressed: Vec<bool>,
}

impl Observer for Usage {
    fn read(&mut self, access: Access) {
        if access.route == Route::Address {
            self.addressed[usize::from(access.address)] = true;
        }
    }

    fn wrote(&mut self, access: Access, _: u8) {
        self.read(access);
    }

    fn read_flash(&mut self, address: ByteAddress, _: u8) {
        self.flash_read[address.index()] |= self.current;
    }

    fn executed(&mut self, step: &Step) {
        self.executed[step.address.index()] |= self.current;
    }
}

impl Runner for Usage {
    fn run(&mut self, call: &Call, machine: &mut Machine, limits: &Limits) -> Result<Stop, Fault> {
        self.current = user(call.phase);
        machine.run_observed(limits, self)
    }
}

pub(crate) fn measure(verified: &Verified) -> (FlashUse, SramUse) {
    let Verified { bench, cases, trials, .. } = verified;
    let device = bench.loaded.device();
    let mut usage = Usage {
        current: 0,
        executed: vec![0; device.flash_bytes as usize],
        flash_read: vec![0; device.flash_bytes as usize],
        addressed: vec![false; usize::from(device.sram_end) + 1],
    };
    let mut watched = Cycles(0);
    for (case, trial) in cases.iter().zip(trials).rev() {
        // Every case has passed already, and the engines agree.
        _ = bench.trial(case, &[], &mut usage);
        watched += trial.cycles.iter().copied().sum();
        if watched >= WATCHED_CYCLES {
            break;
        }
    }
    let stack = trials.iter().map(|trial| trial.stack_depth).max().unwrap_or(0);
    (flash::account(bench, &usage), sram::account(bench, &usage, stack))
}

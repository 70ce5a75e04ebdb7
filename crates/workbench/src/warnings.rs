//! What is wrong with a program that gives the right answers in the simulator.

use std::collections::BTreeSet;

use isa::data_address::SREG;
use isa::{ByteAddress, Cycles, Flag, Reg};
use sim::{Access, Fault, Limits, Machine, Observer, Step, Stop};

use crate::bench::Verified;
use crate::harness::{Call, Runner};

const MOST_NAMED: usize = 8;
const SEED: u64 = 1;
const OF_RESULT: &str = "the result depends on it";
const OF_CYCLES: &str = "the cycles depend on it";

/// Bits of one byte that a real chip leaves unknown at the start.
#[derive(Clone, Copy)]
struct Leftover {
    address: u16,
    value: u8,
}

pub(crate) fn find(verified: &Verified) -> Vec<String> {
    let loaded = &verified.bench.loaded;
    let mut warnings: Vec<String> = loaded.warnings.iter().cloned().collect();
    if loaded.image.is_inferred && loaded.image.symbols.is_empty() {
        warnings.push(
            "its ELF file is stripped, so flash and SRAM may include the driver's data".into(),
        );
    }
    let peripherals: BTreeSet<&String> =
        verified.trials.iter().flat_map(|trial| &trial.peripheral_warnings).collect();
    warnings.extend(peripherals.into_iter().cloned());

    let mut search = Search::run(verified);
    let of_result = search.culprits.len();
    search.add_what_changes_cycles();
    warnings.extend(search.culprits.iter().enumerate().map(|(index, &culprit)| {
        search.describe(culprit, if index < of_result { OF_RESULT } else { OF_CYCLES })
    }));
    warnings.extend(search.clobbered.iter().map(|&(entry, register)| {
        let function = loaded.image.symbolic_address(entry).unwrap_or(entry.to_string());
        match register.number() {
            1 => format!("`{function}` leaves r1 non-zero, and C code relies on it being zero"),
            _ => {
                format!("`{function}` changes {register}, which a C function must save and restore")
            }
        }
    }));
    warnings
}

/// The warnings about what is read before it is set.
pub(crate) fn unset_reads(verified: &Verified) -> Vec<String> {
    let search = Search::run(verified);
    search.culprits.iter().map(|&culprit| search.describe(culprit, OF_RESULT)).collect()
}

/// Reruns a case with junk where the simulator has zeros, and finds the junk that matters.
struct Search<'a> {
    verified: &'a Verified,
    clobbered: BTreeSet<(ByteAddress, Reg)>,
    culprits: Vec<Leftover>,
    /// Whether some junk gave the right answer in other cycles.
    saw_other_cycles: bool,
    minds_cycles: bool,
}

impl<'a> Search<'a> {
    fn run(verified: &'a Verified) -> Self {
        let clobbered =
            verified.trials.iter().flat_map(|trial| &trial.clobbered).copied().collect();
        let (saw_other_cycles, minds_cycles) = (false, false);
        let mut search =
            Self { verified, clobbered, culprits: Vec::new(), saw_other_cycles, minds_cycles };
        search.try_patterns();
        search
    }

    fn add_what_changes_cycles(&mut self) {
        if self.saw_other_cycles {
            self.minds_cycles = true;
            self.try_patterns();
        }
    }

    /// A pattern and its complement give every bit both values.
    fn try_patterns(&mut self) {
        for flip in [0x00, 0xff] {
            self.narrow(&self.leftovers(flip));
        }
    }

    /// Everything but the interrupt flag, and r1 and static data where start-up code sets them.
    fn leftovers(&self, flip: u8) -> Vec<Leftover> {
        let loaded = &self.verified.bench.loaded;
        let device = loaded.device();
        let has_startup = !loaded.image.is_avrasm2;
        let is_left = |&address: &u16| {
            let mut sections = loaded.image.sections.iter();
            sections.any(|it| it.name.starts_with(".noinit") && it.range.contains(&address.into()))
        };
        let is_static = |address: &u16| {
            has_startup
                && loaded.image.static_data.iter().any(|range| range.contains(address))
                && !is_left(address)
        };
        let sram = (device.sram_start..=device.sram_end).filter(|address| !is_static(address));
        let mut random = fastrand::Rng::with_seed(SEED);
        let bytes = (0..32).filter(|&address| address != 1 || !has_startup).chain(sram);
        let mut leftovers: Vec<_> =
            bytes.map(|address| Leftover { address, value: random.u8(1..0xff) ^ flip }).collect();
        let flags = (0..Flag::I as u8).map(|bit| Leftover { address: SREG, value: 1 << bit });
        leftovers.extend(flags.filter(|flag| flag.value & (0x55 ^ flip) != 0));
        leftovers.retain(|leftover| {
            !self.culprits.iter().any(|culprit| {
                culprit.address == leftover.address
                    && (culprit.address != SREG || culprit.value == leftover.value)
            })
        });
        leftovers
    }

    fn breaks(&mut self, leftovers: &[Leftover]) -> bool {
        let Verified { bench, cases, trials, .. } = self.verified;
        let mut bytes: Vec<(u16, u8)> =
            leftovers.iter().map(|leftover| (leftover.address, leftover.value)).collect();
        let sreg = bytes.iter().filter(|byte| byte.0 == SREG).fold(0, |sreg, byte| sreg | byte.1);
        bytes.push((SREG, sreg));
        let longest =
            trials.iter().flat_map(|trial| &trial.cycles).max().map_or(0, |cycles| cycles.0);
        let mut runner = Impatient(Cycles(4 * longest + 10_000));
        let trial = cases.last().and_then(|case| bench.trial(case, &bytes, &mut runner).ok());
        let Some(mut trial) = trial else { return true };
        self.clobbered.append(&mut trial.clobbered);
        let has_other_cycles = trials.last().is_some_and(|clean| clean.cycles != trial.cycles);
        self.saw_other_cycles |= has_other_cycles;
        has_other_cycles && self.minds_cycles
    }

    fn narrow(&mut self, leftovers: &[Leftover]) {
        if leftovers.is_empty() || self.culprits.len() >= MOST_NAMED || !self.breaks(leftovers) {
            return;
        }
        let found = self.culprits.len();
        if leftovers.len() > 1 {
            let (first, second) = leftovers.split_at(leftovers.len() / 2);
            self.narrow(first);
            self.narrow(second);
        }
        // If neither half breaks it alone, the shortest prefix that does ends in one that matters.
        if self.culprits.len() == found {
            let lengths: Vec<usize> = (1..leftovers.len()).collect();
            let index = lengths.partition_point(|&length| !self.breaks(&leftovers[..length]));
            self.culprits.push(leftovers[index]);
        }
    }

    fn describe(&self, culprit: Leftover, effect: &str) -> String {
        let Verified { bench, cases, .. } = self.verified;
        let what = match (culprit.address, u8::try_from(culprit.address).ok().and_then(Reg::new)) {
            (SREG, _) => {
                format!("the {:?} flag", Flag::ALL[culprit.value.trailing_zeros() as usize])
            }
            (_, Some(register)) => register.to_string(),
            (address, None) => format!("SRAM byte {address:#06x}"),
        };
        let mut watch = FirstRead { address: culprit.address, is_read: false, at: None };
        _ = cases.last().map(|case| bench.trial(case, &[], &mut watch));
        let place = watch
            .at
            .filter(|_| culprit.address != SREG)
            .map(|at| format!(" at {}", bench.loaded.locate(at)));
        format!(
            "{what} is read{} before anything sets it, and {effect}; real chips do not start at zero",
            place.unwrap_or_default()
        )
    }
}

/// Gives up on a call after this many cycles, because junk can send a loop anywhere.
struct Impatient(Cycles);

impl Runner for Impatient {
    fn run(&mut self, _: &Call, machine: &mut Machine, limits: &Limits) -> Result<Stop, Fault> {
        let mut limits = limits.clone();
        limits.max_cycles = machine.cycles() + self.0;
        machine.run(&limits)
    }
}

struct FirstRead {
    address: u16,
    is_read: bool,
    at: Option<ByteAddress>,
}

impl Observer for FirstRead {
    fn read(&mut self, access: Access) {
        self.is_read |= access.address == self.address;
    }

    fn executed(&mut self, step: &Step) {
        if self.is_read {
            self.at.get_or_insert(step.address);
        }
    }
}

impl Runner for FirstRead {
    fn run(&mut self, _: &Call, machine: &mut Machine, limits: &Limits) -> Result<Stop, Fault> {
        machine.run_observed(limits, self)
    }
}

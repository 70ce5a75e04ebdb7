//! Running a few lines of assembly on every engine.

use fastrand::Rng;
use image::Flash;
use isa::data_address::SREG;
use isa::{Device, Reg};
use present_bench_sim::{Engine, Fault, InterruptUse, Limits, Machine, Program, Stop};

pub fn device(name: &str) -> &'static Device {
    Device::named(name).unwrap()
}

/// The usual seven, and one of each other kind: by core, by what it lacks, and by how flash is mapped.
pub fn devices() -> impl Iterator<Item = &'static Device> + Clone {
    let others = ["attiny26", "attiny412", "atmega4809", "avr128db48", "atxmega128a4u", "attiny40"];
    Device::all().iter().chain(others.map(device))
}

/// The cells of the registers and SREG.
pub fn core_cells(device: &Device) -> Vec<u16> {
    (0..32).chain([device.memory_map().core_register(SREG)]).collect()
}

/// The high byte of a pointer that is mostly into one of the device's memories.
pub fn page(random: &mut Rng, device: &Device) -> u8 {
    let map = device.memory_map();
    let starts = [0, device.sram_start, map.eeprom().start, device.mapped_flash.unwrap_or(0)];
    random.choice(starts).unwrap().to_be_bytes()[0] + u8::from(random.u8(..4) == 0)
}

pub fn r(number: u8) -> Reg {
    Reg::new(number).unwrap()
}

pub fn machine(name: &str, source: &str) -> Machine {
    let image =
        asm::assemble_text(source, device(name)).unwrap_or_else(|errors| panic!("{errors}"));
    Machine::new(&Program::new(&image.flash, device(name)))
}

pub fn machine_from_words(device: &'static Device, words: &[u16]) -> Machine {
    let bytes: Vec<u8> = words.iter().copied().flat_map(u16::to_le_bytes).collect();
    Machine::new(&Program::new(&Flash::from_bytes(&bytes), device))
}

/// All that can be seen of a machine.
#[derive(Debug, PartialEq, Eq)]
pub struct Snapshot {
    pub pc: u32,
    pub cycles: u64,
    pub instructions: u64,
    pub stack_depth: u16,
    pub unmodelled: Vec<u16>,
    pub is_lower_bound: bool,
    pub interrupts: Vec<InterruptUse>,
    pub registers: Vec<u8>,
    pub data: Vec<u8>,
}

pub fn snapshot(machine: &Machine) -> Snapshot {
    Snapshot {
        pc: machine.pc().0,
        cycles: machine.cycles().0,
        instructions: machine.instructions(),
        stack_depth: machine.stack_depth(),
        unmodelled: machine.unmodelled_registers().to_vec(),
        is_lower_bound: machine.cycles_are_a_lower_bound(),
        interrupts: machine.interrupts(),
        registers: Reg::all().map(|register| machine.register(register)).collect(),
        data: (0..=machine.program().device().sram_end)
            .filter_map(|address| machine.read(address).ok())
            .collect(),
    }
}

/// Runs on each fast engine, and checks that the stepping engine ends the same way.
#[track_caller]
pub fn finish(machine: &mut Machine, limits: &Limits) -> Result<Stop, Fault> {
    finish_on(&[Engine::Interpreter, Engine::Native], machine, limits)
}

#[track_caller]
pub fn finish_on(
    engines: &[Engine],
    machine: &mut Machine,
    limits: &Limits,
) -> Result<Stop, Fault> {
    let start = machine.clone();
    let ending = machine.run_observed(limits, &mut ());
    for &engine in engines {
        let mut fast = start.clone();
        fast.set_engine(engine);
        assert_eq!(
            (fast.run(limits), snapshot(&fast)),
            (ending.clone(), snapshot(machine)),
            "{engine:?}"
        );
    }
    ending
}

/// The machine at the source's `break`.
#[track_caller]
pub fn run(name: &str, source: &str) -> Machine {
    let mut machine = machine(name, source);
    assert_eq!(finish(&mut machine, &Limits::default()), Ok(Stop::Break), "{source}");
    machine
}

//! One chip's simulated cycles a second, side by side with libsimavr and QEMU.
//!
//! `cargo bench -p present-bench-sim [-- WORKLOAD [SCALE]]` needs avr-gcc, libsimavr,
//! qemu-system-avr and the Arduino core. A workload is about 30 million cycles times its scale.

use std::env;
use std::time::{Duration, Instant};

use image::Flash;
use isa::{Cycles, Device};
use peers::{Gcc, Qemu, Simavr};
use present_bench_sim::{Engine, Limits, Machine, Program, Stop, Surroundings};

const DEVICE: &str = "atmega328p";
/// The simulators take turns, so that a busy spell slows them all. Each one's best time counts.
const TURNS: usize = 5;
const SCALE: u32 = 10;
/// libsimavr is as fast from its first cycle as later, so it runs no more than these.
const SIMAVR_CYCLES: u64 = 30_000_000;

/// Each leaves four bytes in `result`, and ends at a `break`.
fn workloads(scale: u32) -> [(&'static str, Gcc); 5] {
    let repeats = |count: u32| format!("-DREPEATS={}", count * scale);
    let plain = |file, source, level: &str, count| {
        Gcc::new(DEVICE).flags(["-std=gnu11", level, &repeats(count)]).file(file, source)
    };
    [
        ("C cipher", plain("cipher.c", include_str!("cipher.c"), "-O2", 400)),
        ("ordinary C", plain("ordinary.c", include_str!("ordinary.c"), "-Os", 200)),
        ("register loop", plain("registers.S", include_str!("registers.S"), "-Os", 16000)),
        ("public key", plain("public_key.c", include_str!("public_key.c"), "-O2", 3)),
        ("Arduino sketch", Gcc::arduino(DEVICE, include_str!("sketch.ino")).flags([repeats(2000)])),
    ]
}

fn main() {
    // `cargo test --all-targets` runs this too, without the flag, and must not need the peers.
    if !env::args().any(|argument| argument == "--bench") {
        return;
    }
    let mut arguments = env::args().skip(1).filter(|argument| !argument.starts_with('-'));
    let filter = arguments.next().unwrap_or_default();
    let scale = arguments.next().map_or(SCALE, |scale| scale.parse().expect("a whole scale"));

    println!("Simulated Mcycles/s, best of {TURNS}");
    let titles = ["Mcycles", "ours", "interpreter", "libsimavr", "QEMU", "× libsimavr", "× QEMU"];
    println!("{:<16}{}", "workload", titles.map(|title| format!("{title:>12}")).concat());
    let mut ratios = Vec::new();
    for (name, build) in workloads(scale).into_iter().filter(|(name, _)| name.contains(&filter)) {
        let (cycles, rates @ [ours, _, simavr, qemu]) = race(build);
        let rates = rates.map(|rate| format!("{:>12.0}", rate / 1e6)).concat();
        println!(
            "{name:<16}{:>12}{rates}{:>12.1}{:>12.2}",
            cycles / 1_000_000,
            ours / simavr,
            ours / qemu
        );
        ratios.push([ours / simavr, ours / qemu]);
    }
    let mean = |peer: usize| {
        ratios.iter().map(|it| it[peer]).product::<f64>().powf(1.0 / ratios.len() as f64)
    };
    if ratios.len() > 1 {
        println!("{:<76}{:>12.1}{:>12.2}", "geometric mean", mean(0), mean(1));
    }
    if "waiting".contains(&filter) {
        wait();
    }
}

/// The workload's cycles, and the rates of `auto`, the interpreter, libsimavr and QEMU.
fn race(build: Gcc) -> (u64, [f64; 4]) {
    let (firmware, qemu) = (build.build().unwrap(), Qemu::new(build, "result"));
    let (simavr, result) =
        (Simavr::new(DEVICE, &firmware.flash), firmware.address("result") as u16);
    let (mut cycles, mut rates) = (0, [0f64; 4]);
    for _ in 0..TURNS {
        let limits = Limits::cycles(Cycles(u64::MAX));
        let [(ours, native), (other, interpreted)] = [Engine::Auto, Engine::Interpreter]
            .map(|it| run(&firmware.flash, it, &limits, Stop::Break));
        assert!(seen(&ours) == seen(&other), "the engines disagree");
        let (sent, translated) = qemu.run();
        assert_eq!(
            sent,
            [0, 1, 2, 3].map(|byte| ours.read(result + byte).unwrap()),
            "QEMU disagrees"
        );
        cycles = ours.cycles().0;

        // Its fastest mode is for code that no interrupt breaks into.
        let end = match ours.interrupts()[..] {
            [] => simavr.run_fastest(SIMAVR_CYCLES.min(cycles)),
            _ => simavr.clone().cycle_limit(SIMAVR_CYCLES).run(),
        };
        let runs =
            [(cycles, native), (cycles, interpreted), (end.cycles, end.time), (cycles, translated)];
        for (best, (cycles, time)) in rates.iter_mut().zip(runs) {
            *best = best.max(cycles as f64 / time.as_secs_f64());
        }
    }
    (cycles, rates)
}

/// It starts from a new program, so the time includes warming up and translating.
fn run(flash: &[u8], engine: Engine, limits: &Limits, stop: Stop) -> (Machine, Duration) {
    let program = Program::new(&Flash::from_bytes(flash), Device::named(DEVICE).unwrap());
    let mut machine = Machine::new(&program);
    machine.set_engine(engine);
    if limits.time.is_some() {
        let mut surroundings = Surroundings::default();
        surroundings.clock_hz = 16_000_000;
        machine.connect(surroundings);
    }
    let start = Instant::now();
    assert_eq!(machine.run(limits), Ok(stop));
    (machine, start.elapsed())
}

fn seen(machine: &Machine) -> (Cycles, Vec<u8>) {
    (machine.cycles(), (0..).map_while(|address| machine.read(address).ok()).collect())
}

/// Sketches that only let time pass. QEMU's timers follow the host's clock, so it has no part here.
fn wait() {
    let simulate = |sketch: &str, seconds: u64| {
        let (flash, mut limits) =
            (Gcc::arduino(DEVICE, sketch).build().unwrap().flash, Limits::cycles(Cycles(u64::MAX)));
        limits.time = Some(Cycles(seconds * 16_000_000));
        let (machine, time) = run(&flash, Engine::Auto, &limits, Stop::Time);
        assert_eq!(machine.interrupts()[0].count, (seconds * 16_000_000 - 1000) >> 14);
        (flash, time.as_secs_f64())
    };
    let turns = [(); TURNS].map(|()| {
        let (flash, time) = simulate("void setup() {} void loop() { delay(1000); }", 20);
        let end = Simavr::new(DEVICE, &flash).cycle_limit(SIMAVR_CYCLES).run();
        [20.0 * 16e6 / time, end.cycles as f64 / end.time.as_secs_f64()]
    });
    let [ours, simavr] = [0, 1].map(|who| turns.iter().map(|it| it[who]).fold(0.0, f64::max));
    println!(
        "A sketch in delay(): {:.0} Mcycles/s, {:.1} times libsimavr",
        ours / 1e6,
        ours / simavr
    );
    let (_, hour) =
        simulate("#include <avr/sleep.h>\nvoid setup() {} void loop() { sleep_mode(); }", 3600);
    println!("An hour of a sketch that Timer0 wakes: {hour:.1} s");
}

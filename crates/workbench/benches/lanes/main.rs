//! The many-lanes engine on one core and on two, side by side with libsimavr in its fastest mode.
//!
//! `cargo bench -p present-bench-workbench --bench lanes [-- WORKLOAD]` needs avr-gcc and libsimavr.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;
use std::{env, thread};

use image::{Disk, Flash};
use isa::{ByteAddress, Cycles, Device};
use peers::{Firmware, Gcc, Simavr};
use present_bench_workbench::{
    LeakModel, LeakSettings, LeakTest, Settings, Templates, Variant, export, measure, select,
};
use sim::{LANES, Lanes, Limits, Machine, Program, Script, Vectors};

const DEVICE: &str = "atmega328p";
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
/// The contestants take turns, so that a busy spell slows them all. Each one's best time counts.
const TURNS: usize = 3;
const GAIN_TURNS: usize = 9;
const SIMAVR_CYCLES: u64 = 30_000_000;
const LANE_CYCLES: u64 = 20_000_000_000;
const DIVERGING_CYCLES: u64 = 200_000_000;
const TRACED: &str = "present80-masked1";
const CHUNK_RECORDS: usize = 4 * LANES;

fn main() {
    // `cargo test --all-targets` runs this too, without the flag, and must not need the peers.
    if !env::args().any(|argument| argument == "--bench") {
        return;
    }
    let filter =
        env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let sets = Vectors::all();
    let titles: String = sets.iter().map(|set| format!("{:>9}", set.name())).collect();
    println!("Times libsimavr's simulated cycles a second, best of {TURNS}");
    println!("{:<32}{titles}  2 threads  compile", "workload");
    let mut leakage = None;
    for (name, build) in workloads().into_iter().filter(|(name, _)| name.contains(&filter)) {
        let race = Race::new(&build.file("driver.c", include_str!("driver.c")).build().unwrap());
        let (mut simavr, mut rates) = (0f64, vec![0f64; sets.len()]);
        for _ in 0..TURNS {
            simavr = simavr.max(race.simavr_rate());

            for (rate, &set) in rates.iter_mut().zip(&sets) {
                *rate = rate.max(race.lanes_rate(set, 1));
            }
        }
        let places = if rates[0] < 10.0 * simavr { 1 } else { 0 };
        let ratios: String =
            rates.iter().map(|rate| format!("{:>9.places$}", rate / simavr)).collect();
        let compile = race.compile_seconds * simavr / race.cycles as f64;
        println!("{name:<32}{ratios}{:>10.2}x{compile:>9.0}", race.two_thread_gain(sets[0]));
        if name == TRACED {
            leakage = Some(race_leakage(simavr));
        }
    }
    leakage.into_iter().for_each(|line| println!("{line}"));
}

/// 100,000 traces at order 1 on one thread, against libsimavr's time for 10,000 encryptions.
fn race_leakage(simavr_rate: f64) -> String {
    let variant = &variants().into_iter().find(|variant| variant.name() == TRACED).unwrap();
    let cycles = measure(variant, &Settings::default()).unwrap().cycles.encrypt.unwrap();
    let simavr_seconds = 10_000.0 * cycles.0 as f64 / simavr_rate;
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let share = |&model: &LeakModel| {
        let seconds = |_| {
            let start = Instant::now();
            let test = LeakTest::new(variant, &LeakSettings::new(model)).unwrap();
            assert_eq!(one_thread.install(|| test.run(&|_| {})).unwrap().traces, 100_000);
            start.elapsed().as_secs_f64()
        };
        let best = (0..TURNS).map(seconds).fold(f64::INFINITY, f64::min);
        format!("{} {:.2}", model.name(), best / simavr_seconds)
    };
    let shares: Vec<_> = LeakModel::all().iter().map(share).collect();
    format!(
        "\n100,000 traces of {TRACED}, over libsimavr's time for 10,000 encryptions:\n{}",
        shares.join(", ")
    )
}

fn variants() -> Vec<Variant> {
    select(&[format!("{ROOT}/bench-configs")], &[]).unwrap()
}

/// Each has an array `data`, and a function `work` that changes it.
fn workloads() -> Vec<(String, Gcc)> {
    let gcc = || Gcc::new(DEVICE).flags(["-std=gnu11", "-Os", "-fno-common"]);
    let in_c = [
        ("Speck in C", include_str!("speck.c")),
        ("PRESENT in C", include_str!("present.c")),
        ("sorting in C (diverges)", include_str!("sorting.c")),
    ];
    let mut workloads: Vec<_> =
        in_c.map(|(name, text)| (name.to_owned(), gcc().file("work.c", text))).into();
    let templates = Templates::load(&Path::new(ROOT).join("asm/modes"), &Disk).unwrap();
    for variant in variants() {
        let files = export(&variant, &templates, Some("cipher")).unwrap();
        let build =
            files.iter().filter(|file| !file.name.ends_with(".c")).fold(gcc(), |build, file| {
                let add = if file.name.ends_with(".S") { Gcc::file } else { Gcc::included_file };
                add(build, &file.name, &file.text)
            });
        workloads
            .push((variant.name().to_owned(), build.file("work.c", include_str!("exported.c"))));
    }
    workloads
}

struct Race {
    script: Script,
    records: Vec<u8>,
    /// Of the first record.
    cycles: u64,
    compile_seconds: f64,
    /// How many chunks of records a thread runs.
    chunks: u64,
    diverges: bool,
    simavr: Simavr,
    simavr_cycles: Cycles,
}

impl Race {
    fn new(firmware: &Firmware) -> Self {
        let program =
            Program::new(&Flash::from_bytes(&firmware.flash), Device::named(DEVICE).unwrap());
        let [data, repeats] = ["data", "repeats"].map(|name| firmware.address(name) as u16);
        let length = firmware.symbols["data"].size.unwrap() as usize;
        let mut started = Machine::new(&program);
        started.run(&Limits::default()).unwrap();
        let mut script = Script::new(started);
        for (address, byte) in (data..).zip(script.inputs(length)) {
            script.write(address, byte).unwrap();
        }
        script.call(ByteAddress(firmware.address("work")), &Limits::default());
        for address in (data..).take(length) {
            let byte = script.read(address).unwrap();
            script.output(byte);
        }
        let mut records = vec![0; CHUNK_RECORDS * length];
        fastrand::Rng::with_seed(1).fill(&mut records);
        let start = Instant::now();
        let lanes = Lanes::new(script.clone(), &records[..length]);
        let compile_seconds = start.elapsed().as_secs_f64();
        let trial = lanes.run(CHUNK_RECORDS, &records);
        let cycles = trial.finishes[0].as_ref().unwrap().cycles.0;

        let count = (SIMAVR_CYCLES / cycles) as u16;
        let simavr = Simavr::new(DEVICE, &firmware.flash).write(repeats, &count.to_le_bytes());
        let end = simavr.clone().cycle_limit(10 * SIMAVR_CYCLES).run();
        let chained = (0..count).fold(vec![0; length], |record, _| lanes.run(1, &record).outputs);
        assert_eq!(end.read(data, length), chained, "the simulators disagree");

        let diverges = trial.diverged > 0;
        let budget = if diverges { DIVERGING_CYCLES } else { LANE_CYCLES };
        let chunks = budget.div_ceil(cycles * CHUNK_RECORDS as u64);
        Self {
            script,
            records,
            cycles,
            compile_seconds,
            chunks,
            diverges,
            simavr,
            simavr_cycles: Cycles(end.cycles),
        }
    }

    fn simavr_rate(&self) -> f64 {
        let end = self.simavr.run_fastest(self.simavr_cycles.0);
        end.cycles as f64 / end.time.as_secs_f64()
    }

    /// The median, as a shared host's speed drifts more than this differs from 2.
    fn two_thread_gain(&self, vectors: Vectors) -> f64 {
        let mut gains =
            [(); GAIN_TURNS].map(|()| self.lanes_rate(vectors, 2) / self.lanes_rate(vectors, 1));
        gains.sort_by(f64::total_cmp);
        gains[GAIN_TURNS / 2]
    }

    /// Cycles a second, with the time to compile the script and to move the records counted.
    fn lanes_rate(&self, vectors: Vectors, threads: u64) -> f64 {
        let start = Instant::now();
        let mut lanes = Lanes::new(self.script.clone(), &self.records[..self.script.input_bytes()]);
        lanes.use_vectors(vectors);
        // Portable code is only a fallback, and would take most of the benchmark's time.
        let is_slow = vectors.name() == "portable" && !self.diverges;
        let chunks = self.chunks.div_ceil(if is_slow { 16 } else { 1 });
        let run_chunk = |_| {
            let batch = black_box(lanes.run(CHUNK_RECORDS, &self.records));
            batch.finishes.iter().flatten().map(|finish| finish.cycles.0).sum::<u64>()
        };
        let cycles: u64 = thread::scope(|scope| {
            let workers: Vec<_> = (0..threads)
                .map(|_| scope.spawn(|| (0..chunks).map(run_chunk).sum::<u64>()))
                .collect();
            workers.into_iter().map(|worker| worker.join().unwrap()).sum()
        });
        cycles as f64 / start.elapsed().as_secs_f64()
    }
}

//! Batches and analyses, side by side with libsimavr in its fastest mode.
//!
//! `cargo bench -p present-bench-workbench --bench lanes [-- WORKLOAD]` needs avr-gcc and libsimavr.

use std::hint::black_box;
use std::iter::repeat_with;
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
const GAIN_TURNS: usize = 5;
const SIMAVR_CYCLES: u64 = 30_000_000;
const LANE_CYCLES: u64 = 20_000_000_000;
const DIVERGING_CYCLES: u64 = 2_000_000_000;

fn main() {
    // `cargo test --all-targets` runs this too, without the flag, and must not need the peers.
    if !env::args().any(|argument| argument == "--bench") {
        return;
    }
    let filter =
        env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let (sets, is_wanted) = (Vectors::all(), |name: &str| name.contains(&filter));
    let titles: String = sets.iter().map(|set| format!("{:>9}", set.name())).collect();
    println!("Times libsimavr's simulated cycles a second, on one thread, best of {TURNS}");
    println!("{:<32}{titles}  2 threads", "workload");
    for (name, build) in in_c().into_iter().filter(|(name, _)| is_wanted(name)) {
        let race = Race::new(build);
        let ratios = race.ratios(if race.is_usual() { &sets } else { &sets[..1] });
        let ratios: String = ratios.iter().map(|ratio| format!("{ratio:>9.1}")).collect();
        let gain = race.is_usual().then(|| format!("{:>10.2}x", race.two_thread_gain(sets[0])));
        println!("{name:<32}{ratios}{}", gain.unwrap_or_default());
    }
    if is_wanted("bundled variants") {
        let mut ratios = Vec::from_iter(exported().map(|it| Race::new(it).ratios(&sets[..1])[0]));
        ratios.sort_by(f64::total_cmp);
        for (name, index) in
            [("least", 0), ("median", ratios.len() / 2), ("most", ratios.len() - 1)]
        {
            println!("{:<32}{:>9.1}", format!("bundled variants: {name}"), ratios[index]);
        }
    }
    if is_wanted("analyses") {
        analyse();
    }
}

/// Whole commands on one thread, against libsimavr's time to run each trace, or the routine, once.
fn analyse() {
    let race = Race::new(in_c().into_iter().next().unwrap().1);
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let report = |name: &str, config: &str, times: u64, work: &(dyn Fn(&Variant) + Sync)| {
        let variant = &select(&[format!("{ROOT}/{config}")], &[]).unwrap()[0];
        let cycles = measure(variant, &Settings::default()).unwrap().cycles;
        let cycles = cycles.encrypt.unwrap_or(cycles.total).0 * times;
        let turns = [(); TURNS].map(|()| {
            let start = Instant::now();
            one_thread.install(|| work(variant));
            (start.elapsed().as_secs_f64(), race.simavr_rate())
        });
        let seconds = turns.iter().map(|it| it.0).fold(f64::INFINITY, f64::min);
        let simavr = turns.iter().map(|it| it.1).fold(0.0, f64::max);
        println!("{name:<32}{:>9.2}   in {seconds:.2} s", cycles as f64 / seconds / simavr);
    };
    let here = "crates/workbench/benches/lanes";
    for (name, config, traces) in [
        ("leak, masked", "bench-configs/present80-masked.toml", 100_000),
        ("leak, diverging: 2,000", &format!("{here}/branches.toml"), 2000),
        ("leak, diverging: 20,000", &format!("{here}/branches.toml"), 20_000),
    ] {
        report(name, config, traces, &|variant| {
            let mut settings = LeakSettings::new(LeakModel::Distance);
            settings.traces = traces;
            LeakTest::new(variant, &settings).unwrap().run(&|_| {}).unwrap();
        });
    }
    report("run, 100 Mcycles", &format!("{here}/long.toml"), 1, &|variant| {
        measure(variant, &Settings::default()).unwrap();
    });
}

fn gcc() -> Gcc {
    Gcc::new(DEVICE).flags(["-std=gnu11", "-Os", "-fno-common"])
}

/// Each has an array `data`, and a function `work` that changes it.
fn in_c() -> [(&'static str, Gcc); 5] {
    let xtea =
        |blocks| gcc().flags([format!("-DBLOCKS={blocks}")]).file("work.c", include_str!("xtea.c"));
    [
        ("Speck in C", gcc().file("work.c", include_str!("speck.c"))),
        ("PRESENT in C", gcc().file("work.c", include_str!("present.c"))),
        ("sorting in C (diverges)", gcc().file("work.c", include_str!("sorting.c"))),
        ("XTEA, 5 Mcycles a record", xtea(450)),
        ("XTEA, 50 Mcycles a record", xtea(4500)),
    ]
}

fn exported() -> impl Iterator<Item = Gcc> {
    let templates = Templates::load(&Path::new(ROOT).join("asm/modes"), &Disk).unwrap();
    let variants = select(&[format!("{ROOT}/bench-configs")], &[]).unwrap();
    variants.into_iter().map(move |variant| {
        let files = export(&variant, &templates, Some("cipher")).unwrap();
        let build =
            files.iter().filter(|file| !file.name.ends_with(".c")).fold(gcc(), |build, file| {
                let add = if file.name.ends_with(".S") { Gcc::file } else { Gcc::included_file };
                add(build, &file.name, &file.text)
            });
        build.file("work.c", include_str!("exported.c"))
    })
}

struct Race {
    firmware: Firmware,
    /// One chunk of them.
    records: Vec<u8>,
    /// How many chunks a thread runs.
    chunks: u64,
    diverges: bool,
    simavr: Simavr,
    simavr_cycles: Cycles,
}

/// It has a program of its own, so nothing has been translated for it yet.
fn script(firmware: &Firmware) -> Script {
    let program = Program::new(&Flash::from_bytes(&firmware.flash), Device::named(DEVICE).unwrap());
    let (data, length) = (firmware.address("data") as u16, firmware.symbols["data"].size.unwrap());
    let mut started = Machine::new(&program);
    started.run(&Limits::default()).unwrap();
    let mut script = Script::new(started);
    for (address, byte) in (data..).zip(script.inputs(length as usize)) {
        script.write(address, byte).unwrap();
    }
    script.call(ByteAddress(firmware.address("work")), &Limits::default());
    for address in (data..).take(length as usize) {
        let byte = script.read(address).unwrap();
        script.output(byte);
    }
    script
}

impl Race {
    fn new(build: Gcc) -> Self {
        let firmware = build.file("driver.c", include_str!("driver.c")).build().unwrap();
        let (script, mut random) = (script(&firmware), fastrand::Rng::with_seed(1));
        let length = script.input_bytes();
        let mut records = Vec::from_iter(repeat_with(|| random.u8(..)).take(length));
        let lanes = Lanes::new(script, &records);
        let count = lanes.best_count().max(4 * LANES);
        records.extend(repeat_with(|| random.u8(..)).take((count - 1) * length));
        let trial = lanes.run(LANES, &records[..LANES * length]);
        let cycles = trial.finishes[0].as_ref().unwrap().cycles.0;

        let [data, repeats] = ["data", "repeats"].map(|name| firmware.address(name) as u16);
        let calls = (SIMAVR_CYCLES / cycles).max(1) as u16;
        let simavr = Simavr::new(DEVICE, &firmware.flash).write(repeats, &calls.to_le_bytes());
        let end = simavr.clone().cycle_limit(10 * SIMAVR_CYCLES).run();
        let chained = (0..calls).fold(vec![0; length], |record, _| lanes.run(1, &record).outputs);
        assert_eq!(end.read(data, length), chained, "the simulators disagree");
        let last = lanes.run(1, &records[(LANES - 1) * length..][..length]).outputs;
        assert!(trial.outputs.ends_with(&last), "a batch disagrees with a single run");

        let diverges = trial.diverged > 0;
        let chunks =
            if diverges { DIVERGING_CYCLES } else { LANE_CYCLES }.div_ceil(cycles * count as u64);
        Self { firmware, records, chunks, diverges, simavr, simavr_cycles: Cycles(end.cycles) }
    }

    /// Whether it stays in the lanes, and is short enough to try with each set of vectors.
    fn is_usual(&self) -> bool {
        self.chunks > 1 && !self.diverges
    }

    /// Its best rate with each of `sets`, over libsimavr's.
    fn ratios(&self, sets: &[Vectors]) -> Vec<f64> {
        let (mut simavr, mut rates) = (0f64, vec![0f64; sets.len()]);
        for _ in 0..TURNS {
            simavr = simavr.max(self.simavr_rate());
            for (rate, &set) in rates.iter_mut().zip(sets) {
                *rate = rate.max(self.lanes_rate(set, 1));
            }
        }
        rates.iter().map(|rate| rate / simavr).collect()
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

    /// Cycles a second, with the time to compile, to translate and to move the records counted.
    fn lanes_rate(&self, vectors: Vectors, threads: u64) -> f64 {
        let (script, start) = (script(&self.firmware), Instant::now());
        let length = script.input_bytes();
        let mut lanes = Lanes::new(script, &self.records[..length]);
        lanes.use_vectors(vectors);
        // Portable code is only a fallback, and would take most of the benchmark's time.
        let is_slow = vectors.name() == "portable" && !self.diverges;
        let chunks = self.chunks.div_ceil(if is_slow { 16 } else { 1 });
        let run_chunk = |_| {
            let batch = black_box(lanes.run(self.records.len() / length, &self.records));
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

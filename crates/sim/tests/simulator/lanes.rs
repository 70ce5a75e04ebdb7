//! The many-lanes engine gives exactly what one machine gives, and proofs hold for every sample.

use fastrand::Rng;
use isa::{ByteAddress, Cycles};
use present_bench_sim::{LANES, Lanes, Limits, Machine, Script, Vectors};

use crate::random_program;
use crate::support::{core_cells, devices, machine, machine_from_words, page};

/// Calls address 0 with inputs at these addresses, and outputs the low part of the data space.
pub fn script(machine: Machine, inputs: &[u16], max_cycles: u64) -> Script {
    let device = machine.program().device();
    let mut script = Script::new(machine);
    for (&address, input) in inputs.iter().zip(script.inputs(inputs.len())) {
        script.write(address, input).unwrap();
    }
    script.trace(true);
    script.call(ByteAddress(0), &Limits::cycles(Cycles(max_cycles)));
    let low = (0..0x60).chain(device.sram_start..device.sram_start + 110);
    // Reading a counter or a pin would keep any script out of the lanes.
    let map = device.memory_map();
    let is_peripheral = |at| map.region(at) == isa::Region::Io(isa::Io::Peripheral);
    let is_setting = |at| {
        device.register_name(at).is_some_and(|it| it.starts_with("PORT") || it.starts_with("UCSR"))
    };
    let low =
        low.filter(|&cell| map.address(cell).is_none_or(|at| !is_peripheral(at) || is_setting(at)));
    for cell in low.chain(device.sram_end - 8..=device.sram_end) {
        let Ok(byte) = script.read(cell) else { continue };
        script.output(byte);
    }
    script
}

/// Checks every set of vector instructions against one machine. Gives how many records diverged.
#[track_caller]
pub fn compare(script: &Script, records: &[Vec<u8>]) -> usize {
    let (mut outputs, mut finishes) = (Vec::new(), Vec::new());
    for record in records {
        let mut output = vec![0; script.output_bytes()];
        finishes.push(script.run(record, &mut output));
        outputs.extend(output);
    }
    if let Ok(cycles) = script.prove_constant_time() {
        let total = Cycles(cycles.iter().map(|cycles| cycles.0).sum());
        assert!(finishes.iter().all(|finish| finish.as_ref().unwrap().cycles == total));
    }
    let (mut lanes, mut diverged) = (Lanes::new(script.clone(), &records[0]), 0);
    for vectors in Vectors::all() {
        lanes.use_vectors(vectors);
        let batch = lanes.run(records.len(), &records.concat());
        assert_eq!(batch.finishes, finishes, "{}", vectors.name());
        assert!(batch.outputs == outputs, "{}", vectors.name());
        diverged = batch.diverged;
    }
    diverged
}

/// Random records, and near copies of the first, which mostly take its path.
pub fn records(random: &mut Rng, count: usize, length: usize) -> Vec<Vec<u8>> {
    let first: Vec<u8> = (0..length).map(|_| random.u8(..)).collect();
    let mut records = vec![first; count];
    for record in &mut records[1..] {
        for _ in 0..[1, 2, 4 * length][random.usize(..3)] {
            record[random.usize(..length)] =
                [random.u8(..), random.u8(..), 0, 0xff][random.usize(..4)];
        }
    }
    records
}

#[test]
fn on_orderly_programs() {
    let mut random = Rng::with_seed(1);
    let (mut diverged, mut total) = (0, 0);
    for device in devices().cycle().take(210) {
        let source = random_program::pieces(&mut random, device, 40);
        let inputs: Vec<u16> =
            core_cells(device).into_iter().chain((device.sram_start..).take(40)).collect();
        let script = script(machine(device.name, &source), &inputs, 10_000);
        diverged += compare(&script, &records(&mut random, 40, inputs.len()));
        total += 40;
    }
    assert!((total / 20..total / 2).contains(&diverged), "{diverged} of {total}");
}

#[test]
fn on_random_words_whatever_goes_wrong() {
    let mut random = Rng::with_seed(2);
    let mut together = 0;
    for device in devices().cycle().take(4000) {
        let mut words: Vec<u16> =
            (0..random.usize(1..14)).map(|_| random_program::word(&mut random)).collect();
        words.extend([[0x9508, 0x9598][random.usize(..2)]; 14]);
        let mut machine = machine_from_words(device, &words);
        for address in (0..32).chain(device.sram_start..=device.sram_end) {
            let is_pointer_high = [27, 29, 31].contains(&address);
            let byte = if is_pointer_high { page(&mut random, device) } else { random.u8(..) };
            machine.set_cell(address, byte).unwrap();
        }
        let mut inputs: Vec<u16> =
            (0..26).chain([core_cells(device)[32], device.sram_start + 3]).collect();
        inputs.extend((26..32).filter(|register| random.u8(..8) < 5 - 4 * (register % 2) as u8));
        let diverged =
            compare(&script(machine, &inputs, 150), &records(&mut random, 12, inputs.len()));
        together += 12 - diverged;
    }
    assert!(together > 10_000, "only {together} records stayed in lanes");
}

#[test]
fn constant_time_idioms_stay_in_lanes_and_are_proved() {
    for source in [
        "sbrc r16, 0 \n com r17 \n ret",
        "cpse r16, r17 \n lds r18, 0x100 \n ret",
        "tst r16 \n brmi 1f \n inc r17 \n rjmp 2f \n 1: dec r17 \n nop \n 2: ret",
        "tst r16 \n brmi 1f \n inc r17 \n ret \n 1: ret",
        "sbrc r16, 0 \n rjmp 1f \n nop \n rcall 2f \n ret \n 1: rcall 2f \n ret \n 2: inc r17 \n ret",
        "ldi r30, 0xf0 \n add r30, r16 \n adc r31, r1 \n lpm \n ret \n .fill 500, 2, 0x1234",
        "mov r30, r16 \n mov r31, r17 \n andi r31, 3 \n lpm \n ret \n .fill 300, 2, 0x1234",
        "andi r16, 7 \n ldi r26, 0xfc \n ldi r27, 1 \n add r26, r16 \n adc r27, r1 \n st X, r17 \n ld r18, X \n lds r19, 0x200 \n ret",
        "andi r16, 1 \n ldi r30, pm_lo8(1f) \n add r30, r16 \n ijmp \n 1: rjmp 2f \n rjmp 3f \n 2: inc r17 \n ret \n 3: dec r17 \n ret",
        "ldi r18, 1 \n 1: lsr r16 \n rol r18 \n brcc 1b \n ret",
        "ldi r18, 0x80 \n 1: lsr r16 \n ror r18 \n brcc 1b \n ret",
        "mul r16, r17 \n movw r2, r0 \n fmulsu r16, r17 \n ret",
    ] {
        let script = script(machine("atmega328p", source), &[16, 17], 1000);
        assert_eq!(compare(&script, &records(&mut Rng::with_seed(3), LANES + 3, 2)), 0, "{source}");
        assert_eq!(script.prove_constant_time().map(|_| ()), Ok(()), "{source}");
    }
}

#[test]
fn only_the_records_that_take_another_path_leave_their_lanes() {
    let source = "cpi r16, 7 \n brne 1f \n lds r0, 0xffff \n 1: dec r17 \n brne 1b \n ret";
    let records = [[1, 5], [7, 5], [2, 5], [3, 6], [4, 5]].map(Vec::from);
    assert_eq!(compare(&script(machine("attiny45", source), &[16, 17], 1000), &records), 2);
}

#[test]
fn the_paths_that_many_records_take_get_lanes_whatever_the_sample() {
    let source = "cpi r16, 0 \n breq 2f \n sbrs r16, 0 \n rjmp 1f \n mul r16, r17 \n lpm r2, Z \n 1: add r17, r16 \n 2: ret";
    let script = script(machine("atmega328p", source), &[16, 17], 1000);
    let mut random = Rng::with_seed(5);
    let mut records = vec![vec![0, 0]];
    records.extend((1..8 * LANES).map(|_| vec![random.u8(1..), random.u8(..)]));
    // Two paths are common, and neither is the first record's.
    assert!(compare(&script, &records) <= 1);
    let diverged = Lanes::new(script, &records[0]).run(records.len(), &records.concat()).diverged;
    assert!(diverged < 3 * LANES, "{diverged}");
}

#[test]
fn a_path_that_was_of_no_use_for_a_while_is_taken_up_again() {
    let script = script(machine("attiny45", "1: dec r16 \n brne 1b \n ret"), &[16], 1000);
    let lanes = Lanes::new(script, &[1]);
    let scattered: Vec<u8> = (2..=255).cycle().take(20 * LANES).collect();
    assert!(lanes.run(scattered.len(), &scattered).diverged > 19 * LANES);
    lanes.run(40 * LANES, &[1; 40 * LANES]);
    assert_eq!(lanes.run(LANES, &[1; LANES]).diverged, 0);
}

/// Stirs r16 to r19 for `turns`, with random bytes and through SRAM. A first byte of 7 goes another way.
fn long_script(turns: u32) -> Script {
    let [low, middle, high, _] = turns.to_le_bytes();
    let stir =
        "add r16, r17 \n adc r18, r19 \n swap r16 \n eor r17, r18 \n adc r19, r16 \n".repeat(4);
    let source = format!(
        "rjmp 1f \n random: ret \n 1: sts 0x100, r19 \n cpi r16, 7 \n brne 2f \n lpm \n 2: ldi r20, {low} \n ldi r21, {middle} \n ldi r22, {high}
        3: {stir} rcall random \n lds r0, 0x101 \n eor r0, r24 \n add r0, r16 \n sts 0x101, r0
        subi r20, 1 \n sbci r21, 0 \n sbci r22, 0 \n brne 3b \n ret"
    );
    let program = machine("atmega328p", &source).program().with_random_routine(ByteAddress(2));
    script(Machine::new(&program), &[16, 17, 18, 19], 1 << 30)
}

#[test]
fn a_long_run_stays_in_lanes_in_pieces() {
    let mut records = records(&mut Rng::with_seed(7), 9, 4);
    records.iter_mut().for_each(|record| record[0] |= 8);
    records[3][0] = 7;
    assert_eq!(compare(&long_script(3000), &records), 1);
}

#[test]
fn a_run_whose_tapes_are_too_long_to_keep_stays_in_lanes_too() {
    let script = long_script(250_000);
    let mut records: Vec<u8> =
        (0..=LANES as u32).flat_map(|it| (it << 4 | 8).to_le_bytes()).collect();
    records[4] = 7;
    let lanes = Lanes::new(script.clone(), &records[..4]);
    assert!(lanes.best_count() > LANES);
    let batch = lanes.run(LANES + 1, &records);
    assert_eq!(batch.diverged, 1);
    for index in [0, 1, LANES - 1, LANES] {
        let mut output = vec![0; script.output_bytes()];
        assert_eq!(script.run(&records[4 * index..][..4], &mut output), batch.finishes[index]);
        assert_eq!(batch.outputs.chunks(output.len()).nth(index), Some(&output[..]));
    }
}

/// Masks a table that is not aligned with r16 and r17, and looks r18 up in it.
pub const MASKED_TABLE: &str = "1: mov r26, r20 \n eor r26, r16 \n rcall 2f \n mov r0, r20 \n swap r0 \n eor r0, r17 \n st X, r0 \n
    ldi r21, 8 \n 3: dec r21 \n brne 3b \n inc r20 \n brne 1b \n mov r26, r18 \n rcall 2f \n ld r19, X \n ret \n
    2: ldi r27, 1 \n adiw r26, 37 \n ret";

#[test]
fn a_table_that_is_built_from_the_inputs_stays_in_lanes() {
    let script = script(machine("atmega328p", MASKED_TABLE), &[16, 17, 18], 100_000);
    assert_eq!(compare(&script, &records(&mut Rng::with_seed(6), 50, 3)), 0);
    assert_eq!(script.prove_constant_time().map(|_| ()), Ok(()));
}

#[test]
fn too_many_stores_to_a_whole_table_take_the_path_of_the_sample() {
    let source =
        "ldi r27, 1 \n mov r26, r16 \n ldi r18, 50 \n 1: st X, r17 \n dec r18 \n brne 1b \n ret";
    let records = [[1, 5], [1, 6], [2, 5]].map(Vec::from);
    assert_eq!(compare(&script(machine("atmega328p", source), &[16, 17], 1000), &records), 1);
}

#[test]
fn scripts_carry_bytes_between_runs_and_into_flash() {
    let mut script = Script::new(machine("attiny45", "ldi r30, 0x40 \n lpm \n add r2, r0 \n ret"));
    let inputs = script.inputs(2);
    script.write(2, inputs[0]).unwrap();
    script.write_flash(ByteAddress(0x40), &inputs[1..]);
    script.save();
    for _ in 0..2 {
        script.call(ByteAddress(0), &Limits::default());
        let sum = script.read(2).unwrap();
        script.output(sum);
        script.restore();
        script.write(2, sum).unwrap();
    }
    assert_eq!(compare(&script, &records(&mut Rng::with_seed(4), 9, 2)), 0);
    let batch = Lanes::new(script, &[0, 0]).run(1, &[3, 10]);
    assert_eq!(
        (batch.outputs, batch.finishes[0].clone().unwrap().cycles),
        (vec![13, 23], Cycles(18))
    );
}

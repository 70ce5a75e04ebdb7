//! Random routines, and traces from the many-lanes engine.

use fastrand::Rng;
use isa::{ByteAddress, Cycles};
use present_bench_sim::{Lanes, Limits, Machine, Model, Randomness, Sample, Script, Tracer};

use crate::lanes::{MASKED_TABLE, records, script};
use crate::random_program;
use crate::support::{core_cells, devices, finish, machine, r};

const MODELS: [Model; 3] = [Model::Weight, Model::Distance, Model::Bus];

fn traces(tracer: &Tracer, records: &[Vec<u8>], randomness: &[Randomness]) -> Vec<Vec<u8>> {
    let mut traces = vec![vec![0xff; tracer.samples().len()]; records.len()];
    let receive = |index: usize, values: &[u8]| {
        traces.iter_mut().zip(values).for_each(|(trace, &value)| trace[index] = value);
    };
    tracer.run(&records.concat(), randomness, receive).unwrap();
    traces
}

#[track_caller]
fn assert_engines_agree(script: &Script, records: &[Vec<u8>]) {
    let randomness: Vec<_> = (0..).map(Randomness::seeded).take(records.len()).collect();
    for model in MODELS {
        let mut tracer = Tracer::new(script.clone(), model, &records[0]).unwrap();
        tracer.extend(tracer.survey(&records.concat(), &randomness).unwrap());
        let traces = traces(&tracer, records, &randomness);
        let sum = |index: usize| {
            [1, 2].map(|power| traces.iter().map(|it| u16::from(it[index]).pow(power)).sum())
        };
        let sums: Vec<[u16; 2]> = (0..tracer.samples().len()).map(sum).collect();
        assert_eq!(tracer.sums(&records.concat(), &randomness), Ok(sums));
        for ((trace, record), &own) in traces.iter().zip(records).zip(&randomness) {
            assert_eq!(trace, &tracer.trace_one(record, own).unwrap(), "{model:?}");
            assert_whole_and_true(&tracer, model, record, own, trace);
        }
    }
}

/// The trace lacks nothing that the record does, and what is said to be certain holds for it.
#[track_caller]
fn assert_whole_and_true(
    tracer: &Tracer,
    model: Model,
    record: &[u8],
    randomness: Randomness,
    trace: &[u8],
) {
    let has_diverged = tracer.survey(record, &[randomness]).unwrap().diverged > 0;
    let check = |own: Sample, value: u8| {
        let Ok(index) = tracer.samples().binary_search_by_key(&own.time(), Sample::time) else {
            return assert!(!tracer.may_diverge(), "{own:?} is missing");
        };
        assert_eq!(trace[index], value);
        let said = tracer.samples()[index];
        if said.is_certain && !has_diverged {
            assert_eq!((said.address, said.cell.or(own.cell)), (own.address, own.cell));
            assert!(said.earlier == own.earlier || model == Model::Weight, "{said:?} {own:?}");
        }
    };
    tracer.replay(record, randomness, check).unwrap();
}

#[test]
fn a_part_is_a_slice_of_the_whole_trace_lined_up_at_its_start() {
    // The loop's length depends on r16. `from` is at 6, and `until` at 12.
    let source = "mov r2, r17 \n 1: subi r16, 64 \n brcc 1b \n \
                  mov r2, r16 \n push r17 \n eor r2, r17 \n push r2 \n break";
    let whole = script(machine("attiny45", source), &[16, 17], 100);
    let mut part = whole.clone();
    part.trace_between(Some(ByteAddress(6)), Some(ByteAddress(12)));
    let records = [vec![1, 0x5a], vec![200, 7], vec![70, 0xf1], vec![3, 9]];
    assert_engines_agree(&part, &records);
    for (model, record) in MODELS.into_iter().zip(&records) {
        let [mut whole, part] = [&whole, &part].map(|script| {
            let (tracer, mut seen) = (Tracer::stepping(script.clone(), model), Vec::new());
            tracer.replay(record, Randomness::ZEROS, |it, value| seen.push((it, value))).unwrap();
            seen
        });
        let start = Cycles(3 + 3 * u64::from(record[0] / 64));
        whole.retain(|(sample, _)| (6..12).contains(&sample.address.0));
        whole.iter_mut().for_each(|(sample, _)| sample.cycle = sample.cycle - start);
        assert!(!part.is_empty() && part == whole, "{part:?} {whole:?}");
    }
}

#[test]
fn a_part_that_starts_on_one_side_of_a_balanced_branch_is_missed_by_the_other() {
    let mut script = script(machine("attiny45", "sbrc r16, 0 \n mov r2, r16 \n break"), &[16], 9);
    script.trace_between(Some(ByteAddress(2)), None);
    for sample in [0, 1] {
        let tracer = Tracer::new(script.clone(), Model::Weight, &[sample]).unwrap();
        let passages = tracer.survey(&[2, 3], &[Randomness::ZEROS; 2]).unwrap().passages;
        assert_eq!([passages[0].start, passages[1].start], [None, Some(Cycles(1))]);
    }
}

#[test]
fn a_tracer_that_is_not_compiled_gives_the_same_traces() {
    let source = "mov r2, r16 \n 1: subi r16, 64 \n brcc 1b \n push r16 \n break";
    let script = script(machine("attiny45", source), &[16], 100);
    let (records, randomness) = ([vec![1], vec![200], vec![70]], [Randomness::ZEROS; 3]);
    let compiled = Tracer::new(script.clone(), Model::Weight, &[255]).unwrap();
    let [compiled, stepped] = [compiled, Tracer::stepping(script, Model::Weight)].map(|mut it| {
        it.extend(it.survey(&records.concat(), &randomness).unwrap());
        traces(&it, &records, &randomness)
    });
    assert_eq!(compiled, stepped);
    // At cycles 0, 1, 3, 4, 6, 7, 10 and 12.
    assert_eq!(stepped[0], [1, 3, 3, 0, 0, 0, 0, 0]);
}

#[test]
fn what_a_script_writes_between_runs_is_no_instructions_result() {
    let mut script = script(machine("attiny45", "mov r2, r16 \n break"), &[16], 100);
    script.write(2, 0.into()).unwrap();
    script.jump(ByteAddress(0), &Limits::default());
    let tracer = Tracer::new(script.clone(), Model::Distance, &[0]).unwrap();
    assert_eq!(tracer.samples().iter().map(|it| it.earlier).collect::<Vec<_>>(), [None, None]);
    assert_engines_agree(&script, &[vec![7]]);
}

#[test]
fn each_model_counts_its_own_bits() {
    let source = "mov r2, r16 \n mov r2, r17 \n push r16 \n sts 0x60, r17 \n break";
    let script = script(machine("attiny45", source), &[16, 17], 100);
    for (model, expected) in MODELS.into_iter().zip([&[4, 3, 4, 3][..], &[4, 1, 4, 3], &[4, 1]]) {
        let tracer = Tracer::new(script.clone(), model, &[0, 0]).unwrap();
        assert_eq!(traces(&tracer, &[vec![0x0f, 0x07]], &[Randomness::ZEROS]), [expected]);
    }
    let tracer = Tracer::new(script, Model::Distance, &[0, 0]).unwrap();
    let second = tracer.samples()[1];
    assert_eq!(
        (second.cycle, second.address, second.cell, second.earlier),
        (Cycles(1), ByteAddress(2), Some(2), Some(ByteAddress(0)))
    );
}

#[test]
fn lanes_trace_random_programs_as_one_machine_does() {
    let mut random = Rng::with_seed(1);
    for device in devices().cycle().take(105) {
        let source = random_program::pieces(&mut random, device, 30);
        let inputs = core_cells(device);
        let script = script(machine(device.name, &source), &inputs, 10_000);
        assert_engines_agree(&script, &records(&mut random, 30, inputs.len()));
    }
}

#[test]
fn records_that_diverge_in_long_loops_are_traced_as_the_stepping_engine_does() {
    let mut random = Rng::with_seed(3);
    for device in devices() {
        let [low, high] = (device.sram_start + 70).to_le_bytes();
        let pointers = [26, 28, 30]
            .map(|at| format!("ldi r{at}, {low} \n ldi r{}, {high} \n", at + 1))
            .concat();
        let (work, count) = (random_program::pointer_work(&mut random, device), device.sram_start);
        let source = format!(
            "andi r16, 3 \n 1: subi r16, 1 \n brcc 1b \n again: {pointers} {work}
            lds r16, {count} \n inc r16 \n sts {count}, r16 \n sbrs r16, 3 \n rjmp again \n ret"
        );
        let inputs = core_cells(device);
        let script = script(machine(device.name, &source), &inputs, 10_000);
        let mut records = records(&mut random, 5, inputs.len());
        records.push(records[4].clone());
        (records[0][16], records[4][16], records[5][16]) = (0, 1, 1);
        assert_engines_agree(&script, &records);
    }
}

#[test]
fn a_record_that_is_too_long_for_a_timeline_is_traced_too() {
    let source =
        "1: subi r16, 64 \n brcc 1b \n push r17 \n ldi r20, 17 \n 2: sbiw r24, 1 \n brne 2b
        dec r20 \n brne 2b \n push r16 \n break";
    let script = script(machine("attiny45", source), &[16, 17], 5_000_000);
    let (mut tracer, randomness) = (Tracer::stepping(script, Model::Bus), [Randomness::ZEROS]);
    tracer.extend(tracer.survey(&[1, 3], &randomness).unwrap());
    assert!(tracer.samples()[1].cycle > Cycles(1 << 22));
    assert_eq!(traces(&tracer, &[vec![1, 3]], &randomness), [[2, 3]]);
    assert_eq!(tracer.sums(&[1, 3], &randomness), Ok(vec![[2, 4], [3, 9]]));
}

#[test]
fn a_masked_table_is_traced_in_lanes() {
    let script = script(machine("atmega328p", MASKED_TABLE), &[16, 17, 18], 100_000);
    assert_engines_agree(&script, &records(&mut Rng::with_seed(2), 10, 3));
    // The counters have samples only if a record can diverge.
    let tracer = Tracer::new(script, Model::Weight, &[0; 3]).unwrap();
    assert!(tracer.samples().iter().all(|sample| !matches!(sample.cell, Some(20 | 21))));
}

/// XORs twenty random bytes into r16, through a routine that would fault if it ran.
fn drawing() -> Machine {
    let source = "rjmp 1f \n lds r0, 0xffff \n 1: ldi r17, 20 \n 2: rcall .-8 \n eor r16, r24 \n dec r17 \n brne 2b \n ret";
    Machine::new(&machine("attiny45", source).program().with_random_routine(ByteAddress(2)))
}

#[test]
fn a_random_routine_sets_r24_and_costs_only_its_call() {
    let mut machine = drawing();
    machine.set_randomness(Randomness::seeded(7));
    machine.call(ByteAddress(0)).unwrap();
    finish(&mut machine, &Limits::default()).unwrap();
    let mut stream = Randomness::seeded(7);
    let bytes: Vec<u8> = (0..20).map(|_| stream.draw()).collect();
    assert_eq!(machine.register(r(16)), bytes.iter().fold(0, |all, byte| all ^ byte));
    assert_eq!((machine.cycles(), machine.randomness()), (Cycles(3 + 20 * 7 - 1 + 4), stream));
    assert!(bytes.windows(2).filter(|pair| pair[0] != pair[1]).count() > 15);
}

#[test]
fn lanes_draw_what_one_machine_draws() {
    let mut script = script(drawing(), &[16], 1000);
    let mask = script.random();
    script.output(mask);
    let records: Vec<Vec<u8>> = (0..40).map(|byte| vec![byte]).collect();
    let batch = Lanes::new(script.clone(), &[0]).run(records.len(), &records.concat());
    for (record, output) in records.iter().zip(batch.outputs.chunks(script.output_bytes())) {
        let mut expected = vec![0; output.len()];
        script.run(record, &mut expected).unwrap();
        assert_eq!((output, batch.diverged), (&expected[..], 0));
    }
    assert_engines_agree(&script, &records);
}

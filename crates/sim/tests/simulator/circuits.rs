//! A script's circuit gives what the machine gives, and there is none if a record can fault.

use circuit::{Circuit, Input};
use fastrand::Rng;
use present_bench_sim::Script;

use crate::lanes::{records, script};
use crate::random_program;
use crate::support::{core_cells, devices, machine, machine_from_words, page};

/// Says whether the script has a circuit.
#[track_caller]
fn compare(script: &Script, random: &mut Rng) -> bool {
    let mut circuit = Circuit::default();
    let bytes = (0..script.input_bytes()).map(|_| [(); 8].map(|()| circuit.input(Input::Data)));
    let inputs = Vec::from_iter(bytes);
    let Ok((outputs, stop)) = script.circuit(&mut circuit, &inputs, &|| true) else { return false };
    for record in records(random, 12, inputs.len()) {
        let mut expected = vec![0; script.output_bytes()];
        assert_eq!(script.run(&record, &mut expected).unwrap().stop, stop);
        let bits = record.iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1 == 1));
        assert_eq!(circuit.evaluate(&Vec::from_iter(bits)).of(&outputs), expected);
    }
    true
}

#[test]
fn on_orderly_programs() {
    let mut random = Rng::with_seed(1);
    let has_circuit = devices().cycle().take(200).map(|device| {
        let source = random_program::pieces(&mut random, device, 40);
        let inputs: Vec<u16> =
            core_cells(device).into_iter().chain((device.sram_start..).take(40)).collect();
        compare(&script(machine(device.name, &source), &inputs, 10_000), &mut random)
    });
    let count = has_circuit.filter(|&it| it).count();
    assert!(count > 100, "only {count} had circuits");
}

#[test]
fn on_random_words() {
    let mut random = Rng::with_seed(2);
    let has_circuit = devices().cycle().take(1000).map(|device| {
        let mut words: Vec<u16> =
            (0..random.usize(1..14)).map(|_| random_program::word(&mut random)).collect();
        words.extend([0x9508; 14]);
        let mut machine = machine_from_words(device, &words);
        for pointer_high in [27, 29, 31] {
            machine.set_cell(pointer_high, page(&mut random, device)).unwrap();
        }
        let inputs: Vec<u16> = (0..26).chain([30, core_cells(device)[32]]).collect();
        compare(&script(machine, &inputs, 150), &mut random)
    });
    let count = has_circuit.filter(|&it| it).count();
    assert!((100..900).contains(&count), "{count} had circuits");
}

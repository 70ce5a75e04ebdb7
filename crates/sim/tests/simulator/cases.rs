//! Small programs with known results, each a kind of fault that AVR tools fall into.

use image::intel_hex;
use isa::{ByteAddress, Reg};
use present_bench_sim::{Limits, Machine, Program, Stop};
use serde_json::{Value, json};

use crate::support::{device, finish};

fn cases() -> Vec<Value> {
    serde_json::from_str(include_str!("cases.json")).unwrap()
}

fn load(case: &Value) -> Result<Program, intel_hex::Error> {
    let device = device(case["device"].as_str().unwrap());
    Ok(Program::new(
        &intel_hex::read("case.hex", case["hex"].as_str().unwrap().as_bytes(), device)?,
        device,
    ))
}

#[test]
fn every_case_gives_its_result() {
    for case in cases() {
        let (name, expected) = (&case["name"], &case["expect"]);
        if let Some(message) = expected["error"].as_str() {
            assert!(load(&case).unwrap_err().to_string().contains(message), "{name}");
            continue;
        }
        let mut end = Machine::new(&load(&case).unwrap());
        assert_eq!(finish(&mut end, &Limits::default()), Ok(Stop::Break), "{name}");
        let actual = json!({ "cycles": end.cycles().0, "sreg": end.sreg(), "sp": end.sp(), "stack": end.stack_depth() });
        for (figure, value) in
            expected.as_object().unwrap().iter().filter(|(figure, _)| *figure != "registers")
        {
            assert_eq!(&actual[figure], value, "{name}: {figure}");
        }
        for (register, value) in expected["registers"].as_object().into_iter().flatten() {
            assert_eq!(
                &json!(end.register(Reg::named(register).unwrap())),
                value,
                "{name}: {register}"
            );
        }
    }
}

#[test]
fn every_cases_source_assembles_to_its_hex() {
    for case in cases().iter().filter(|case| case["asm"].is_string()) {
        let expected = load(case).unwrap();
        let image = asm::assemble_text(case["asm"].as_str().unwrap(), expected.device()).unwrap();
        for (&byte, address) in expected.flash().iter().zip(0..) {
            assert_eq!(
                image.flash.byte(ByteAddress(address)).unwrap_or(0xff),
                byte,
                "{}: {address}",
                case["name"]
            );
        }
    }
}

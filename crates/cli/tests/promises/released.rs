//! What worked with release 0.1.0 still does.
//!
//! The files in 0.1.0/ were made and checked with that release's binary. Never refresh them: a
//! later release gets a folder of its own.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::support::{Folder, ROOT};

/// A copy of the release's files, in which commands are free to write.
fn released() -> Folder {
    let files = Path::new(ROOT).join("crates/cli/tests/promises/0.1.0");
    let names = "shapes.toml failures.toml baseline.json xor.S random.S xor.asm xor.hex \
        include/state.inc";
    let copy = |folder: Folder, name| folder.with(name, std::fs::read(files.join(name)).unwrap());
    names.split(' ').fold(Folder::new(), copy)
}

#[test]
fn a_config_of_each_shape_works_in_each_command() {
    let stored: Value = serde_json::from_str(include_str!("0.1.0/baseline.json")).unwrap();
    let column = |json: &Value, field: &str| -> Vec<Value> {
        json["results"].as_array().unwrap().iter().map(|row| row[field].clone()).collect()
    };
    for (command, same) in [("run", "cycles"), ("verify", "variant"), ("timing", "variant")] {
        let output = released().run(&format!("{command} shapes.toml --format json"));
        assert_eq!(output.status, 0, "{output:#?}");
        assert_eq!(column(&output.json(), same), column(&stored, same), "{command}");
    }
}

/// A line is a subcommand and its flags, each with the values that it takes, or one of them.
#[test]
fn every_flag_is_taken() {
    let folder = Folder::new();
    for line in include_str!("0.1.0/flags.txt").lines() {
        let mut words = line.split(' ');
        let command = words.next().unwrap();
        for word in words.chain([""]) {
            let (flag, values) = word.split_at(word.find('=').map_or(0, |at| at + 1));
            for value in values.split('|') {
                // Arguments are parsed in order, so a bad one is refused before help is given.
                folder.run(&format!("{command} {flag}{value} --help")).success();
            }
        }
    }
}

/// Adds `path:type` for `value` and all that it holds, and the bare `path` for each.
fn add_fields(path: &str, value: &Value, fields: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "bool",
        Value::Number(number) if number.is_f64() => "float",
        Value::Number(_) => "int",
        Value::String(_) => "string",
        Value::Array(items) => {
            items.iter().for_each(|item| add_fields(&format!("{path}[]"), item, fields));
            "array"
        }
        Value::Object(members) => {
            members.iter().for_each(|(key, it)| add_fields(&format!("{path}.{key}"), it, fields));
            "object"
        }
    };
    fields.extend([format!("{path}:{kind}"), path.to_owned()]);
}

/// After each `$ command`, a line is the path of an object and its fields, with their types. A
/// field with no type was `null`.
fn assert_fields(stored: &str) {
    for section in stored.split("$ ").skip(1) {
        let (command, objects) = section.split_once('\n').unwrap();
        let mut fields = BTreeSet::new();
        add_fields(
            "json",
            &released().run(&format!("{command} --format json")).json(),
            &mut fields,
        );
        for (path, members) in objects.lines().map(|line| line.split_once(' ').unwrap()) {
            for member in members.split(' ') {
                assert!(fields.contains(&format!("{path}.{member}")), "{command}: {path}.{member}");
            }
        }
    }
}

#[test]
fn every_json_field_has_its_type() {
    assert_fields(include_str!("0.1.0/json.txt"));
}

#[test]
#[ignore = "needs iverilog, yosys, nextpnr-ice40, arm-none-eabi-gcc and qemu-arm"]
fn every_json_field_of_the_ports_has_its_type() {
    assert_fields(include_str!("0.1.0/json-ports.txt"));
}

/// A private field can take these away.
const _: () = {
    use std::panic::{RefUnwindSafe, UnwindSafe};
    const fn keeps_its_auto_traits<T: Send + Sync + UnwindSafe + RefUnwindSafe>() {}
    keeps_its_auto_traits::<(sim::Machine, sim::Program, sim::Script, sim::Lanes, sim::Tracer)>();
    keeps_its_auto_traits::<workbench::program::Loaded>();
};

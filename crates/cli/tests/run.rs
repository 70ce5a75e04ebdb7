//! `run` and `list` on the bundled variants.

use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::{Folder, assert_snapshot};

fn names(arguments: &str) -> Vec<String> {
    let json = Folder::new().run(&format!("{arguments} --format json")).json();
    json["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["variant"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn the_default_table_is_pinned_and_fits_80_columns() {
    let table = Folder::new().run("run").success();
    assert!(table.lines().all(|line| line.chars().count() <= 80), "{table}");
    assert_snapshot("run", &table);
}

#[test]
fn every_figure_of_every_variant_is_pinned() {
    let json: Value =
        serde_json::from_str(&Folder::new().run("run --format json").success()).unwrap();
    for row in json["results"].as_array().unwrap() {
        assert_eq!(
            (&row["verified"], &row["cycles_range"]),
            (&Value::Bool(true), &Value::Null),
            "{row}"
        );
        assert_snapshot(
            &format!("variant-{}", row["variant"].as_str().unwrap()),
            &format!("{row:#}"),
        );
    }
}

#[test]
fn the_list_is_pinned() {
    assert_snapshot("list", &Folder::new().run("list").success());
}

#[test]
fn with_no_arguments_it_says_what_to_try() {
    assert_snapshot("help", &Folder::new().run("").success());
}

#[test]
fn a_selector_is_a_name_before_it_is_a_substring_or_a_glob() {
    assert_eq!(names("list present80-speed"), ["present80-speed"]);
    assert_eq!(names("list SPEED"), ["present80-speed", "present80-speed-sram"]);
    assert_eq!(names("list *128*line present128-size-inline"), ["present128-size-inline"]);
    Folder::new().run("run present80-sped").assert_says(2, "did you mean `present80-speed`?");
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_present-bench"));
    let output = command.arg("list").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

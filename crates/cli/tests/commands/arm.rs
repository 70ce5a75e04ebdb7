//! `arm`. Figures depend on the compiler, so only the manual pins them, for the one that it names.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{Folder, Output, ROOT, assert_snapshot};

/// The quickest run that there is.
#[cfg(unix)]
const ONE_ROW: &str = "arm --cpu M0+ --scenario ctr-16 --form plain --key 80";

/// One run of everything, which several tests read.
struct Everything {
    table: String,
    json: Value,
    csv: String,
}

static EVERYTHING: LazyLock<Everything> = LazyLock::new(|| {
    let folder = Folder::new();
    let table = folder.run("arm --export all.json --export all.csv").success();
    let json = serde_json::from_str(&folder.read("all.json")).unwrap();
    Everything { table, json, csv: folder.read("all.csv") }
});

fn rows(key: &str) -> &'static [Value] {
    EVERYTHING.json[key].as_array().unwrap()
}

/// Runs the binary with `folder` as the start of the `PATH`, and `rest` after it.
fn run_with_tools_in(folder: &Folder, rest: &str, arguments: &str) -> Output {
    let output = Command::new(env!("CARGO_BIN_EXE_present-bench"))
        .args(arguments.split(' '))
        .env("PATH", format!("{}{rest}", folder.path("").display()))
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let status = output.status.code().unwrap();
    Output { status, stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// Runs it with a compiler that first runs `script` in the build's folder.
#[cfg(unix)]
fn run_with_before_gcc(script: &str, arguments: &str) -> Output {
    let name = "arm-none-eabi-gcc";
    let script = format!("#!/bin/sh\n{script}\nPATH=${{PATH#*:}} exec {name} \"$@\"\n");
    let folder = Folder::new().with(name, script);
    fs::set_permissions(folder.path(name), std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .unwrap();
    run_with_tools_in(&folder, &format!(":{}", std::env::var("PATH").unwrap()), arguments)
}

#[test]
fn missing_tools_are_named_with_their_packages() {
    let output = run_with_tools_in(&Folder::new(), "", "arm");
    output.assert_says(2, "apt-get install gcc-arm-none-eabi qemu-user");
}

#[test]
fn a_selection_that_cannot_be_built_says_what_can() {
    let folder = Folder::new();
    folder.run("arm --cpu m3,m4 --form neon").assert_says(2, "try --cpu cortex-a7");
    folder.run("arm --cpu cortex-m7").assert_says(2, "cortex-m0plus, cortex-m3");
    folder.run("arm --scenario core").assert_says(2, "cbc-128, ctr-16, ctr-128");
}

#[test]
#[ignore = "needs gcc"]
fn the_sources_work_in_a_program_for_the_host() {
    let main = r#"
        #include <stdio.h>
        #include <stdlib.h>
        #include "lib/present.h"
        void present_random(uint32_t *words, size_t count) { while (count--) *words++ = rand(); }
        int main(void) {
            present_ctx ctx;
            uint8_t key[10] = {0}, block[8] = {0};
            present80_init(&ctx, key);
            present_encrypt(&ctx, block, 1);
            for (int i = 0; i < 8; i++) printf("%02x", block[i]);
        }"#;
    let folder = Folder::new().with("main.c", main);
    folder.run("arm --sources lib").success();
    for form in ["-DPRESENT_MASKED=0", "-DPRESENT_MASKED=1"] {
        let arguments = "-std=c99 -Wall -Wextra -Werror main.c lib/present.c lib/present_keys.c";
        let mut gcc = Command::new("gcc");
        gcc.current_dir(folder.path("")).args(arguments.split(' ')).arg(form);
        assert!(gcc.status().unwrap().success());
        let output = Command::new(folder.path("a.out")).output().unwrap();
        assert_eq!(output.stdout, b"5579c1387b228445");
    }
}

#[test]
#[ignore = "needs arm-none-eabi-gcc and qemu-arm"]
fn every_form_is_right_on_every_processor() {
    assert_eq!(rows("results").len(), 60);
    for row in rows("results") {
        assert_eq!(row["verified"], true, "{row}");
        assert!(row["code_bytes"].as_u64() > row["setup_bytes"].as_u64(), "{row}");
        assert_eq!(row["modelled_cycles"].is_u64(), row["cpu"] == "cortex-m0plus", "{row}");
        let phases = row["phases"].as_object().unwrap().values();
        let sum: u64 = phases.filter_map(|phase| phase["instructions"].as_u64()).sum();
        assert_eq!(row["instructions"], sum);
    }
    assert!(EVERYTHING.table.lines().all(|line| line.chars().count() <= 80));
    assert_eq!(EVERYTHING.csv.lines().count(), 1 + 60 + rows("published").len());
}

#[test]
#[ignore = "needs arm-none-eabi-gcc and qemu-arm"]
fn what_no_tool_affects_is_pinned() {
    let lines = |key, fields: &str| -> String {
        let line = |row: &Value| {
            let cells: Vec<_> = fields.split(' ').map(|field| row[field].to_string()).collect();
            cells.join(" ").replace('"', "") + "\n"
        };
        format!("{key}: {fields}\n{}", rows(key).iter().map(line).collect::<String>())
    };
    let ours = lines("results", "scenario variant cpu random_bytes");
    let papers = lines("published", "scenario variant cpu code_bytes measured_cycles");
    assert_snapshot("arm", &format!("{ours}\n{papers}"));
}

#[test]
#[ignore = "needs arm-none-eabi-gcc and qemu-arm"]
fn ctr_16_on_the_m0plus_is_under_the_papers_cycles_and_bytes() {
    let wanted = json!(["present80-plain", "ctr-16", "cortex-m0plus"]);
    let is_wanted = |row: &&Value| json!([row["variant"], row["scenario"], row["cpu"]]) == wanted;
    let row = rows("results").iter().find(is_wanted).unwrap();
    assert!(row["modelled_cycles"].as_u64().unwrap() < 3183, "{row}");
    assert!(row["code_bytes"].as_u64().unwrap() < 2524, "{row}");
}

#[test]
#[cfg(unix)]
#[ignore = "needs arm-none-eabi-gcc and qemu-arm"]
fn a_wrong_build_gets_no_figures() {
    let plant = "[ -f present_layers.h ] && sed -i s/0x3333/0x3331/ present_layers.h";
    let output = run_with_before_gcc(plant, &format!("{ONE_ROW} --format json"));
    output.assert_says(1, "present80-plain on cortex-m0plus: present_encrypt on 8 bytes");
    let row = &output.json()["results"][0];
    assert_eq!(row["verified"], false);
    for figure in ["code_bytes", "instructions", "modelled_cycles"] {
        assert_eq!(row.get(figure), Some(&Value::Null));
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs arm-none-eabi-gcc and qemu-arm"]
fn a_compiler_that_fails_is_quoted() {
    let output = run_with_before_gcc("echo '#error planted' >> present.c", ONE_ROW);
    output.assert_says(2, "error: #error planted");
    assert_eq!(output.stdout, "");
}

#[test]
#[ignore = "needs arm-none-eabi-gcc and qemu-arm"]
fn the_manuals_figures_are_those_of_the_compiler_that_it_names() {
    const PROMPT: &str = "$ present-bench ";
    let path = Path::new(ROOT).join("docs/arm.md");
    let page = fs::read_to_string(&path).unwrap();
    let (before, rest) = page.split_once(PROMPT).unwrap();
    let (arguments, rest) = rest.split_once('\n').unwrap();
    let (shown, after) = rest.split_once("```").unwrap();
    let current = Folder::new().run(arguments).success();
    // The last line names the compiler, then the emulator, which has no effect on a figure.
    let parts = |output: &str| {
        let (table, tools) = output.split_once("Built by ").unwrap();
        (table.to_owned(), tools.split(';').next().unwrap().to_owned())
    };
    if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        fs::write(path, format!("{before}{PROMPT}{arguments}\n{current}```{after}")).unwrap();
    } else if parts(shown).1 == parts(&current).1 {
        assert_eq!(parts(shown).0, parts(&current).0, "INSTA_UPDATE=always rewrites docs/arm.md");
    }
}

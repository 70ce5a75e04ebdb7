//! What the command line makes of a failing row or a bad config.

use serde_json::json;

use crate::support::{Folder, TOY_ROUTINE, TOY_SOURCE, toy};

#[test]
fn another_device_is_offered_in_a_way_that_the_command_takes() {
    for multiply in ["mul r20, r21", ".word 0x9f45"] {
        let folder =
            toy(TOY_ROUTINE, &TOY_SOURCE.replace("ret", &format!("{multiply}\n clr r1\n ret")));
        for command in ["run", "verify", "timing"] {
            assert!(
                folder
                    .run(&format!("{command} toy.toml"))
                    .stderr
                    .contains("try --device atmega328p")
            );
            folder.run(&format!("{command} toy.toml --device atmega328p")).success();
        }
        let said = folder.run("export toy.toml --out library").stderr;
        assert!(said.contains("set the config's `device` to atmega328p"), "{said}");
    }
}

#[test]
fn a_vector_that_the_model_contradicts_is_blamed() {
    let folder = Folder::new();
    let files = folder.run("export present80-size --out .").success();
    let sources: Vec<&str> = files.lines().filter(|file| file.ends_with(".S")).collect();
    let config = format!(
        "cipher = 'present80'\ndevice = 'atmega328p'\nprogram = {sources:?}\ncontext_bytes = 16\n\
         setup.call = 'present80_init(context, key)'\nencrypt.call = 'present80_encrypt(context, block, 1)'\n\
         [[vectors]]\nkey = '00000000000000000000'\nplaintext = '0000000000000000'\nciphertext = '5579c1387b228446'"
    );
    folder.with("a.toml", config).run("run a.toml").assert_says(1, "check the vector at a.toml:7");
}

#[test]
fn a_wrong_program_gets_no_figures() {
    let output = toy(TOY_ROUTINE, "encrypt: add r2, r4\n ret")
        .run("run toy.toml present80-speed --format json");
    output.assert_says(1, "toy: encrypt gave the wrong answer\n  key      0110\n  input    2003\n  expected 2113\n  actual   2103");
    let rows = &output.json()["results"];
    assert_eq!(
        json!([rows[0]["verified"], rows[0]["cycles"], rows[0]["flash"], rows[1]["verified"]]),
        json!([false, null, null, true])
    );
}

#[test]
#[cfg(target_os = "linux")]
fn many_variants_of_many_vectors_fit_in_little_memory() {
    use crate::support::TOY;

    let vector = "{ key = '0110', plaintext = '2003', ciphertext = '2113' },\n";
    let top = TOY.replace("vectors = [\n", &format!("vectors = [\n{}", vector.repeat(15_000)));
    let variants: String = (0..250).map(|n| format!("[[variant]]\nname = 'v{n}'\n")).collect();
    let folder = toy("", TOY_SOURCE).with("toy.toml", top + TOY_ROUTINE + &variants);
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", "ulimit -v 700000 && exec \"$0\" run toy.toml:v249 --format json"]);
    shell.arg(env!("CARGO_BIN_EXE_present-bench")).env("RAYON_NUM_THREADS", "1");
    let output = shell.current_dir(folder.path("")).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("\"cases\": 15002"), "{output:?}");
}

#[test]
fn a_users_text_cannot_command_the_terminal() {
    let folder = toy(&format!("label = \"\\u001b[2J\"\n{TOY_ROUTINE}"), TOY_SOURCE);
    assert!(folder.run("list toy.toml").success().contains("\\u{1b}[2J"));
}

#[test]
fn a_bad_config_has_status_2_and_a_warning_status_0() {
    toy(&format!("blocks = 0\n{TOY_ROUTINE}"), "")
        .run("run toy.toml")
        .assert_says(2, "toy.toml:9: this must be from 1");
    let careless = TOY_SOURCE.replace("ret", "add r2, r9\n ret");
    toy(TOY_ROUTINE, &careless).run("run toy.toml").assert_says(0, "r9 is read at");
}

#[test]
fn the_table_notes_a_range_and_a_lower_bound() {
    let table =
        |last| toy(TOY_ROUTINE, &TOY_SOURCE.replace("ret", last)).run("run toy.toml --wide");
    assert!(
        table("sbrc r4, 7\n rjmp .\n ret").success().contains("toy: encrypt took 8 to 9 cycles")
    );
    let computed = "ldi r31, pm_hi8(usual)\n mov r30, r1\n ori r30, pm_lo8(usual)\n ijmp
        usual: ret\n other: ret";
    assert!(table(computed).success().contains("lower bound"));
}

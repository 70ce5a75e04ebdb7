//! C sources as a program.

use std::fs;

use peers::Gcc;
use serde_json::Value;

use crate::support::Folder;
use crate::support::screen::{assert_lacks, assert_shows, open};

const CRC: &str = include_str!("../../../../docs/tutorial/crc.c");
const CRC_ROUTINE: &str = "function.call = 'crc = crc16(data, u8 len(data))'\n\
    vectors = [{ in = { data = '313233343536373839' }, out = { crc = 0x29b1 } }]\n";
const SEVEN: &str =
    "function.call = 'u8 y = f(u8 x)'\nvectors = [{ in = { x = 1 }, out = { y = 7 } }]\n";

/// `a.toml`, whose third line is the first of `keys`.
fn project(program: &str, keys: &str, routine: &str) -> Folder {
    Folder::new()
        .with("a.toml", format!("device = 'atmega328p'\nprogram = {program}\n{keys}\n{routine}"))
}

fn crc(keys: &str) -> Folder {
    project("'crc.c'", keys, CRC_ROUTINE).with("crc.c", CRC)
}

fn rows(folder: &Folder) -> Value {
    let output = folder.run("run a.toml --format json");
    assert_eq!(output.status, 0, "{output:?}");
    output.json()["results"].clone()
}

#[cfg(unix)]
fn run_with(folder: &Folder, variables: &[(&str, &str)]) -> crate::support::Output {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_present-bench"));
    command.args(["run", "a.toml"]).current_dir(folder.path("")).envs(variables.iter().copied());
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    crate::support::Output { status: output.status.code().unwrap(), stdout, stderr }
}

/// Adds programs that note their arguments in the file `marker`, and then do `rest`.
#[cfg(unix)]
fn with_scripts(mut folder: Folder, names: &[&str], rest: &str) -> Folder {
    let script =
        format!("#!/bin/sh\necho \"$0 $*\" >> {}\n{rest}\n", folder.path("marker").display());
    for name in names {
        folder = folder.with(name, &script);
        let mode = std::os::unix::fs::PermissionsExt::from_mode(0o755);
        fs::set_permissions(folder.path(name), mode).unwrap();
    }
    folder
}

#[test]
#[cfg(unix)]
fn a_config_that_reaches_for_more_is_refused_before_the_compiler_starts() {
    let refused = |folder: Folder, message: &str| {
        let folder = with_scripts(folder, &["bin/avr-gcc", "bin/clang", "mine"], "");
        run_with(&folder, &[("PATH", folder.path("bin").to_str().unwrap())])
            .assert_says(2, message);
        assert!(!folder.path("marker").exists(), "{message}");
    };
    for flag in ["-fplugin=./mine", "-B.", "-wrapper", "@mine", "-Wl,-plugin,mine", "-D@mine", "-o"]
    {
        let keys = format!("flags = [\n'-fno-omit-frame-pointer',\n'-Os {flag}',\n]");
        refused(crc(&keys), &format!("a.toml:5: the flag `{flag}` is not allowed"));
    }
    refused(crc("flags = '-mmcu=attiny45'"), "`device` names the device");
    refused(crc("defines = { '@mine' = 1 }"), "a.toml:3: `@mine` is not a name");
    refused(crc("compiler = 'clang'\nflags = '-flto'"), "-flto needs avr-gcc");
    for name in ["./mine", "bin/avr-gcc", "sh", "clang -B."] {
        refused(crc(&format!("compiler = '{name}'")), "a.toml:3: `compiler` is \"avr-gcc\" or");
    }
    for (name, contents, message) in [
        ("a.ld", "INPUT(mine)", "a.ld: this is not ELF"),
        ("a.o", "\x7fELF", "a.o: only sources can be linked"),
        ("b.c", "\x7fELF", "b.c: only sources can be linked"),
        ("a.asm", "nop", "a.asm: with C, each file must be a source"),
        ("@b.c", "", "@b.c: a compiler takes a name that starts with @"),
        ("b.c", "#include \"/dev/null\"", "/dev/null: it is included, and is no regular file"),
    ] {
        let folder = project(&format!("['crc.c', '{name}']"), "", CRC_ROUTINE);
        refused(folder.with("crc.c", CRC).with(name, contents), message);
    }
}

#[test]
#[cfg(unix)]
fn a_compiler_is_looked_for_only_in_absolute_folders() {
    let folder = with_scripts(crc(""), &["avr-gcc", "bin/avr-gcc"], "");
    let output = run_with(&folder, &[("PATH", ".::bin")]);
    output.assert_says(2, "crc.c: building it needs avr-gcc, which is not on the PATH");
    output.assert_says(2, "apt install gcc-avr avr-libc");
    assert!(!folder.path("marker").exists());
}

#[test]
#[cfg(unix)]
fn the_newest_clang_is_taken_and_no_name_reaches_it_as_a_flag() {
    let folder = project("'-o.c'", "compiler = 'Clang'\ninclude = ['-B.', '@a']", CRC_ROUTINE);
    let names = ["bin/avr-gcc", "bin/clang-9", "bin/clang-19", "bin/clang-tidy-20"];
    let folder = with_scripts(folder.with("-o.c", CRC), &names, "echo no; exit 1");
    let output = run_with(&folder, &[("PATH", folder.path("bin").to_str().unwrap())]);
    output.assert_says(2, "-o.c: clang failed:\n  no");
    let call = folder.read("marker");
    assert!(call.contains("/clang-19 ") && call.lines().count() == 1, "{call}");
    for name in ["-o.c", "-B.", "@a"] {
        assert!(
            call.contains(&format!("/{name} ")) && !call.contains(&format!(" {name}")),
            "{call}"
        );
    }
}

#[test]
fn c_needs_a_device() {
    let folder = crc("").with("a.toml", format!("program = 'crc.c'\n{CRC_ROUTINE}"));
    folder
        .run("run a.toml")
        .assert_says(2, "a.toml:1: this program does not say what it is built for");
    folder.run("exec crc.c").assert_says(2, "give --device");
}

#[test]
fn flags_with_no_c_are_warned_of() {
    let folder = project("'a.S'", "flags = '-O2'", SEVEN).with("a.S", "f: ldi r24, 7\nret");
    folder.run("run a.toml").assert_says(0, "`flags` and `compiler` are for C");
}

#[test]
#[ignore = "needs avr-gcc"]
fn the_figures_are_those_of_the_same_code_as_an_elf_file() {
    let (source, main) =
        (include_str!("../../../../docs/tutorial/sha256.c"), "int main(void) { return 0; }");
    let routine = "cipher = 'sha256'\nscratch = { state = 101 }\nhash.call = ['sha256_init(state)', \
        'sha256_update(state, message, u16 len(message))', 'sha256_final(state, digest)']";
    let firmware = Gcc::new("atmega328p").flags(["-Os"]).file("a.c", source).file("main.c", main);
    let elf = fs::read(&firmware.build().unwrap().elf).unwrap();
    let [linked, with_main, alone] = ["'a.elf'", "['a.c', 'main.c']", "'a.c'"].map(|program| {
        let folder = project(program, "", routine).with("a.c", source).with("main.c", main);
        rows(&folder.with("a.elf", &elf))[0].clone()
    });
    assert_eq!(with_main["program_sha256"], linked["program_sha256"]);
    for figure in ["/cycles", "/flash/total", "/flash/tables", "/flash/exact", "/sram", "/warnings"]
    {
        assert_eq!(alone.pointer(figure).unwrap(), linked.pointer(figure).unwrap(), "{figure}");
    }
    assert!(
        linked["compiler"].is_null() && alone["compiler"].as_str().unwrap().contains("avr-gcc")
    );
}

#[test]
#[ignore = "needs avr-gcc and clang"]
fn variants_compare_flags_and_compilers() {
    let variants = "variant = [{ name = 'O3', flags = '-O3 -funroll-loops -g' }, \
        { name = 'clang', compiler = 'clang', flags = '-mrelax -Werror' }, { name = 'lto', flags = ['-flto', '-mrelax'] }]";
    let folder = crc(variants);
    let rows = rows(&folder);
    let row = |name| rows.as_array().unwrap().iter().find(|it| it["variant"] == name).unwrap();
    let flash = |name| row(name)["flash"]["total"].as_u64().unwrap();
    assert!(flash("O3") > flash("a") && flash("lto") == flash("a"));
    assert!(row("clang")["compiler"].as_str().unwrap().contains("clang version"));
    let table = folder.run("run a.toml").stdout;
    assert!(
        table.contains(&format!("Built by {}: clang", row("clang")["compiler"].as_str().unwrap()))
    );
    assert!(row("clang")["warnings"][0].as_str().unwrap().contains("without -mrelax"));
    for name in ["a", "O3", "clang", "lto"] {
        let profile =
            folder.run(&format!("profile a.toml:{name} --routine function --format json")).stdout;
        assert!(profile.contains("\"crc.c"), "{profile}");
    }
}

#[test]
#[ignore = "needs avr-gcc and clang"]
fn c_cpp_and_assembly_link_with_defines_and_includes() {
    for compiler in ["avr-gcc", "clang"] {
        let keys = format!(
            "compiler = '{compiler}'\nflags = '-std=c99 -std=c++11 -DA=1 -DGONE'\n\
             defines = {{ B = '1 + 1', GONE = false }}\ninclude = 'my headers'"
        );
        let folder = project("['src/F.C', 'src/g.cpp', 'src/h.S']", &keys, SEVEN)
            .with("src/F.C", "\u{feff}#include <a.h>\r\nchar g(char);\r\nchar f(char x) { return g(x) + A; }\r\n")
            .with("my headers/a.h", "#include <avr/io.h>\n#ifdef GONE\n#error\n#endif\n")
            .with("src/g.cpp", "extern \"C\" { char h(char); char g(char x) { return h(x) + B; } }")
            .with("src/h.S", ".global h\nh:\n.include \"add.inc\"\nret\n")
            .with("src/add.inc", "subi r24, -3\n");
        folder.run("run a.toml").success();
    }
}

#[test]
#[ignore = "needs avr-gcc"]
fn the_compilers_messages_have_the_users_paths() {
    let folder = project("'src/a.c'", "flags = '-Wall'", SEVEN).with("src/a.h", "\n");
    let folder = folder.with("src/a.c", "#include \"a.h\"\nchar f(char x) { return y; }");
    let output = folder.run("run a.toml");
    output.assert_says(2, "\n  src/a.c:2:25: error: 'y' undeclared");
    assert!(!output.stderr.contains("a.h"), "{output:?}");
    let folder = folder.with("src/a.c", "char g(void);\nchar f(char x) { return g(); }");
    folder.run("run a.toml").assert_says(2, "\n  src/a.c:2: undefined reference to `g'");
    let folder = folder.with("src/a.c", "char f(char x) { int y; return 7; }");
    let warning = "src/a.c:1:22: unused variable 'y' [-Wunused-variable]";
    assert_eq!(rows(&folder)[0]["warnings"][0], warning);
}

#[test]
#[cfg(unix)]
#[ignore = "needs avr-gcc"]
fn a_build_runs_once_takes_no_tool_from_the_users_folder_and_leaves_nothing() {
    let tools = ["cc1", "as", "avr-as", "ld", "avr-ld", "collect2", "real-ld", "lto-wrapper"];
    let mut folder = with_scripts(crc("same_as = 'b.toml'"), &tools, "exit 1");
    for name in ["specs", "device-specs/specs-atmega328p", "ldscripts/avr5.xn", "libm.a", "main.ld"]
    {
        folder = folder.with(name, "%error(");
    }
    let reference = folder.read("a.toml").replace("same_as", "#");
    let folder = folder.with("b.toml", reference);
    let outside = with_scripts(Folder::new(), &["avr-gcc"], "PATH=${PATH#*:} exec avr-gcc \"$@\"");
    let path = format!("{}:.:{}", outside.path("").display(), std::env::var("PATH").unwrap());
    let count = |folder: &Folder| folder.path("").read_dir().unwrap().count();
    let (temporary, before) = (Folder::new(), count(&folder));
    run_with(&folder, &[("PATH", &path), ("TMPDIR", temporary.path("").to_str().unwrap())])
        .success();
    assert_eq!((count(&folder), count(&temporary)), (before, 0));
    assert_eq!(outside.read("marker").matches("crc.c").count(), 1);
}

#[test]
#[ignore = "needs avr-gcc"]
fn precompiled_headers_and_bytecode_are_not_loaded() {
    let source = "#include \"a.h\"\nchar f(char x) { return 7; }";
    let folder = project("'a.c'", "flags = '-Werror=invalid-pch'", SEVEN).with("a.c", source);
    let folder = folder.with("a.h", "").with("a.h.gch", "a precompiled header that is not valid");
    folder.run("run a.toml").success();
    let folder = folder.with("a.c", "asm(\".section .gnu.lto_.opts\");");
    folder.run("run a.toml").assert_says(2, "a.c: it has sections for link-time optimisation");
}

#[test]
#[ignore = "needs avr-gcc"]
fn the_tui_builds_again_when_any_input_is_saved() {
    let source =
        "#include \"a.h\"\n#define B \"b.h\"\n#include B\nchar f(char x) { return X + Y; }";
    let mut folder = project("'a.c'", "include = 'inc'", SEVEN).with("a.c", source);
    let mut screen = open(&folder, "a.toml");
    assert_shows(&screen, "a.h: No such file");
    for (name, text, problem) in [
        ("b.h", "#error unfinished", None),
        ("inc/a.h", "#define X 3", Some("unfinished")),
        ("b.h", "#define Y oops", Some("oops")),
        ("b.h", "#define Y 4", Some("")),
        ("a.h", "#define X shadowed", Some("shadowed")),
    ] {
        folder = folder.with(name, text);
        assert_eq!(screen.notice_saves(), problem.is_some(), "{text}");
        match problem {
            Some("") => assert_lacks(&screen, "failed"),
            Some(problem) => assert_shows(&screen, problem),
            None => {}
        }
    }
    assert!(!screen.notice_saves());
}

#[test]
#[ignore = "needs avr-gcc"]
fn exec_builds_c_too() {
    let folder = Folder::new().with("a.c", "volatile char y; int main(void) { y = N; }");
    let output = folder.run("exec a.c --device attiny45 -D N=0x5a --get y:1").success();
    assert!(output.contains("5a"), "{output}");
}

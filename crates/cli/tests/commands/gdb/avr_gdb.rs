//! Sessions with the real avr-gdb.

use peers::{Firmware, Gcc, Tool};

use super::server::Server;
use crate::support::{Folder, Output};

const GDB: Tool = Tool { program: "avr-gdb", packages: "gdb-avr" };
const DEVICES: [&str; 2] = ["attiny45", "atmega2560"];

const SQUARES: &str = "\
volatile unsigned total, seen, first = 3;
unsigned square(unsigned x) {
    return x * x;
}
unsigned add_square(unsigned x) {
    total += square(x);
    return total;
}
int main(void) {
    for (unsigned i = first; i < 6; i++)
        add_square(i);
    seen = total;
    return 0;
}
";

fn compiler(device: &str) -> Gcc {
    Gcc::new(device).flags(["-O0", "-gdwarf-2"]).file("main.c", SQUARES)
}

/// Runs `commands`, which are separated by `;`. Gives GDB's output and ours.
fn debug(folder: &Folder, exec: &str, firmware: &Firmware, commands: &str) -> (String, Output) {
    let server = Server::start(folder, exec);
    // In a script, unlike with `-ex`, the first error fails the session.
    let script = format!("target remote {}\n{}\n", server.address, commands.replace(';', "\n"));
    let scripts = Folder::new().with("session.gdb", script);
    let transcript = GDB.run(|gdb| {
        gdb.args(["-nx", "-batch", "-x"]).arg(scripts.path("session.gdb")).arg(&firmware.elf)
    });
    (transcript.unwrap(), server.finish())
}

#[track_caller]
fn assert_in_order(transcript: &str, parts: &[&str]) {
    let mut rest = transcript;
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in:\n{transcript}")).1;
    }
}

/// Checks what GDB prints, and that the result is the one without GDB.
fn check(device: &str, firmware: &Firmware, flags: &str, commands: &str, expected: &[&str]) {
    let folder = Folder::new().with("a.hex", &firmware.hex);
    let exec = format!("exec a.hex --device {device} {flags}");
    let (transcript, ours) = debug(&folder, &exec, firmware, commands);
    assert_in_order(&transcript, expected);
    let alone = folder.run(&exec);
    assert_eq!((ours.status, ours.stdout, ours.stderr), (alone.status, alone.stdout, alone.stderr));
}

const CALLS: &str = "break square; continue; backtrace; finish; delete; next; next; hbreak 12; \
    continue; print total; continue; continue";
const CALLS_SHOW: [&str; 8] = [
    "#0  square (x=3) at main.c:3",
    " in add_square (x=3) at main.c:6",
    " in main () at main.c:11",
    "Value returned is $1 = 9",
    "7\t    return total;",
    "main () at main.c:12",
    "$2 = 50",
    "exited normally",
];

#[test]
#[ignore = "needs avr-gcc and avr-gdb"]
fn breakpoints_backtrace_and_finish() {
    for device in DEVICES {
        check(device, &compiler(device).build().unwrap(), "", CALLS, &CALLS_SHOW);
    }
}

#[test]
#[ignore = "needs avr-gcc and avr-gdb"]
fn return_addresses_above_128_kib() {
    let filler = ".section .progmem.filler, \"a\"\n .fill 0x10000, 2, 0\n";
    let firmware = compiler("atmega2560").file("filler.S", filler).build().unwrap();
    assert!(firmware.address("square") > 0x20000);
    check("atmega2560", &firmware, "", CALLS, &CALLS_SHOW);
}

#[test]
#[ignore = "needs avr-gcc and avr-gdb"]
fn watchpoints() {
    let commands = "watch total; continue; delete; rwatch total; continue; delete; \
        awatch seen; continue; detach";
    let shown = ["Old value = 0\nNew value = 9", "Value = 9", "main.c:7", "main.c:12", "detached"];
    for device in DEVICES {
        check(device, &compiler(device).build().unwrap(), "", commands, &shown);
    }
}

#[test]
#[ignore = "needs avr-gcc and avr-gdb"]
fn running_backwards_and_resetting() {
    let commands = "break 12; continue; set var total = 1; next; delete; watch total; \
        reverse-continue; print total; delete; break square; reverse-continue; reverse-continue; \
        delete; reverse-finish; reverse-stepi; reverse-continue; continue; monitor reset; \
        maintenance flush register-cache; print $pc; continue; print seen; detach";
    let shown = [
        "Old value = 1\nNew value = ",
        "main.c:6",
        "square (x=5)",
        "square (x=4)",
        "add_square (x=4) at main.c:6",
        "No more reverse-execution history",
        "SIGTRAP",
        "0x0 <__vectors>",
        "$3 = 50",
    ];
    for device in DEVICES {
        check(device, &compiler(device).build().unwrap(), "", commands, &shown);
    }
}

#[test]
#[ignore = "needs avr-gcc and avr-gdb"]
fn a_routine_is_stepped_to_its_return() {
    for device in DEVICES {
        let firmware = compiler(device).build().unwrap();
        let flags = format!("--entry {} --set r24=0700", firmware.address("square"));
        let shown = ["SIGSTOP", "$1 = 49", "killed"];
        check(device, &firmware, &flags, "stepi 1000; print $r24; kill", &shown);
    }
}

#[test]
#[ignore = "needs avr-gcc and avr-gdb"]
fn a_fault_shows_its_line() {
    let source = "int main(void) {\n    return *(volatile char *)0x7000;\n}\n";
    for device in DEVICES {
        let gcc = Gcc::new(device).flags(["-gdwarf-2"]).file("main.c", source);
        let shown = ["received signal SIGSEGV", "main.c:2", "terminated with signal SIGSEGV"];
        check(device, &gcc.build().unwrap(), "", "continue; continue", &shown);
    }
}

#[test]
#[ignore = "needs avr-gcc and avr-gdb"]
fn a_program_is_loaded_changed_and_called() {
    let commands = "load; break main; continue; set var first = 5; print square(12); continue; \
        print seen; continue";
    for device in DEVICES {
        let (folder, firmware) = (Folder::new().with("a.S", "break"), compiler(device).build());
        let exec = format!("exec a.S --device {device} --format json");
        let (transcript, ours) = debug(&folder, &exec, &firmware.unwrap(), commands);
        assert_in_order(&transcript, &["$1 = 144", "$2 = 25", "exited normally"]);
        assert_eq!((ours.status, &ours.json()["stop"]), (0, &"halt".into()));
    }
}

#[test]
#[ignore = "needs avr-gcc and avr-gdb"]
fn one_elf_file_serves_both_sides() {
    let firmware = compiler("atmega2560").build().unwrap();
    let folder = Folder::new().with("a.elf", std::fs::read(&firmware.elf).unwrap());
    let exec = "exec a.elf --device atmega2560 --entry main --until add_square";
    assert!(Server::start(&folder, exec).attach.ends_with("\" a.elf"));
    let (transcript, ours) = debug(&folder, exec, &firmware, "print first; continue; backtrace");
    assert_in_order(&transcript, &["$1 = 3", "#0  add_square", " in main () at main.c:11"]);
    assert_eq!(ours.success(), folder.run(exec).success());
}

//! The remote protocol, packet by packet.

use std::io::BufRead;

use super::server::{Client, Server, packet};
use crate::support::{Folder, Output};

pub const EXEC: &str = "exec a.S --device attiny45 --format json";

/// Addresses are in the comments.
pub const COUNTDOWN: &str = "
main:   ldi r16, 3      ; 0
again:  sts 0x60, r16   ; 2
        lds r17, 0x61   ; 6
        rcall less      ; a
        brne again      ; c
        break           ; e
less:   dec r16         ; 10
        ret             ; 12
";

pub fn start(source: &str, flags: &str) -> (Server, Client) {
    let server = Server::start(&Folder::new().with("a.S", source), &format!("{EXEC} {flags}"));
    let client = server.connect();
    (server, client)
}

#[track_caller]
fn assert_same_as_without_gdb(output: Output, source: &str, flags: &str) {
    let alone = Folder::new().with("a.S", source).run(&format!("{EXEC} {flags}"));
    assert_eq!(
        (output.status, output.stdout, output.stderr),
        (alone.status, alone.stdout, alone.stderr),
        "{flags}"
    );
}

#[test]
fn it_starts_where_exec_starts() {
    let (server, mut gdb) = start(COUNTDOWN, "--entry less --set r1=2a --set 0x60=beef");
    assert_eq!(server.attach, format!("avr-gdb -ex \"target remote {}\"", server.address));
    let registers = format!("002a{}005d0110000000", "00".repeat(30));
    gdb.expect(&[("?", "T05"), ("g", &registers), ("m800060,2", "beef"), ("m0,2", "03e0")]);
    assert_eq!(gdb.leave("vKill;1"), "OK");
    let output = server.finish();
    assert_eq!((output.status, &output.json()["stop"]), (0, &"killed".into()));
}

#[test]
fn registers_and_memories_can_be_written() {
    let (server, mut gdb) = start(COUNTDOWN, "--get 0x70:2");
    let registers = format!("{}8050010e000000", hex::encode((0..32).collect::<Vec<u8>>()));
    gdb.expect(&[(&format!("G{registers}"), "OK"), ("g", &registers), ("m80005d,3", "500180")]);
    gdb.expect(&[("P5=77", "OK"), ("m800005,1", "77"), ("p21", "5001"), ("M800070,2:1234", "OK")]);
    // `ldi r20, 0x42; break`, in flash that was unprogrammed.
    gdb.expect(&[("M100,4:42e49895", "OK"), ("P22=00010000", "OK"), ("c", "S05"), ("p14", "42")]);
    assert_eq!(gdb.leave("D"), "OK");
    let end = server.finish().json();
    assert_eq!(
        [&end["stop"], &end["pc"], &end["get"][0]].map(ToString::to_string).join(" "),
        r#""break" 258 "1234""#
    );
}

#[test]
fn what_the_device_lacks_is_refused_and_changes_nothing() {
    let (server, mut gdb) = start(COUNTDOWN, "--get 0x15f:1");
    let requests = "m1000,1 m800160,1 m810000,1 mffffffff,2 M80015f,2:0102 Mfff,2:0102 \
        Mffffffff,2:0102 P22=01000000 P22=00100000 P22=02 P0=0102 Z0,1,2 Z1,1000,2 Z0,800060,2 \
        z0,2,2 Z2,800160,1 Z2,800060,ffffffff z2,800060,1";
    for request in requests.split_whitespace() {
        assert!(gdb.ask(request).starts_with('E'), "{request}");
    }
    gdb.expect(&[("mffe,8", "ffff"), ("m80015f,8", "00"), ("qNoSuchThing", "")]);
    gdb.leave("D");
    assert_same_as_without_gdb(server.finish(), COUNTDOWN, "--get 0x15f:1");
}

#[test]
fn breakpoints_stop_before_their_instruction_and_leave_flash_alone() {
    let (_server, mut gdb) = start(COUNTDOWN, "");
    gdb.expect(&[("Z0,10,2", "OK"), ("Z1,c,2", "OK"), ("c", "T05swbreak:;"), ("m10,2", "0a95")]);
    assert_eq!(gdb.monitor("cycles"), "8 cycles\n");
    gdb.expect(&[("s", "S05"), ("p22", "12000000"), ("c", "T05hwbreak:;"), ("p22", "0c000000")]);
    gdb.expect(&[("z0,10,2", "OK"), ("z1,c,2", "OK"), ("c", "S05")]);
    assert_eq!(
        gdb.console,
        "The run has ended (break) at 0x000e (again+12, a.S:7), after 42 cycles.\n"
    );
    assert_eq!(gdb.monitor("instructions"), "19 instructions\n");
    assert_eq!(gdb.monitor(" Stack "), "2 bytes at its deepest\n");
    assert!(gdb.monitor("help").starts_with("monitor cycles"));
    assert!(gdb.monitor("cycels").contains("no such command"));
}

#[test]
fn watchpoints_stop_after_their_kind_of_access() {
    for (source, watch, stop, pc) in [
        (COUNTDOWN, "Z2,800060,2", "watch:800060", "06"),
        (COUNTDOWN, "Z3,800060,2", "rwatch:800061", "0a"),
        (COUNTDOWN, "Z4,800060,1", "awatch:800060", "06"),
        (COUNTDOWN, "Z4,800061,1", "awatch:800061", "0a"),
        (COUNTDOWN, "Z2,800011,1", "watch:800011", "0a"),
        (COUNTDOWN, "Z3,80015f,1", "rwatch:80015f", "0c"),
        (COUNTDOWN, "Z2,80005d,2", "watch:80005d", "10"),
        ("nop\n sec\n break", "Z2,80005f,1", "watch:80005f", "04"),
        ("ldi r30, 5\n lpm\n break", "Z3,4,2", "rwatch:05", "04"),
    ] {
        let (_server, mut gdb) = start(source, "");
        gdb.expect(&[
            (watch, "OK"),
            ("c", &format!("T05{stop};")),
            ("p22", &format!("{pc}000000")),
        ]);
        gdb.expect(&[(&watch.to_lowercase(), "OK"), ("c", "S05"), ("c", "W00")]);
    }
}

#[test]
fn it_goes_back_from_the_end_and_a_reset_keeps_the_flash() {
    let (server, mut gdb) = start(COUNTDOWN, "");
    gdb.expect(&[("c", "S05"), ("bs", "S05"), ("p22", "0c000000"), ("Z0,10,2", "OK")]);
    gdb.expect(&[("bc", "T05swbreak:;"), ("p10", "01"), ("z0,10,2", "OK")]);
    gdb.expect(&[("bc", "T05replaylog:begin;"), ("c", "S05")]);
    // `ldi r16, 1`
    gdb.expect(&[("M0,2:01e0", "OK")]);
    gdb.monitor("reset");
    assert_eq!(gdb.monitor("cycles"), "0 cycles\n");
    gdb.leave("D");
    assert_eq!(server.finish().json()["instructions"], 7);
}

#[test]
fn ctrl_c_stops_an_endless_loop() {
    for watch in [None, Some("Z2,800060,1")] {
        let (server, mut gdb) = start("1: inc r0\n rjmp 1b", "--max-cycles 0xffffffffffffffff");
        if let Some(watch) = watch {
            gdb.expect(&[(watch, "OK")]);
        }
        while gdb.monitor("cycles") == "0 cycles\n" {
            gdb.send_bytes(packet("c"));
            std::thread::sleep(std::time::Duration::from_millis(20));
            gdb.send_bytes([3]);
            assert_eq!(gdb.reply(), "S02");
        }
        gdb.send_bytes(packet("k"));
        assert_eq!(server.finish().json()["stop"], "killed");
    }
}

#[test]
fn a_fault_is_a_signal_that_leaves_the_state_to_inspect() {
    for (instruction, flags, signal, cause) in [
        ("lds r0, 0x900", "", "0b", "data address 0x0900 is outside memory"),
        (".word 0x9c00", "", "04", "does not exist on the ATtiny45"),
        ("nop", "--max-cycles 1", "18", "the cycle limit of 1 was reached"),
    ] {
        let source = format!("ldi r16, 7\n {instruction}\n break");
        let (server, mut gdb) = start(&source, flags);
        gdb.expect(&[("c", &format!("S{signal}")), ("p10", "07"), ("p22", "02000000")]);
        assert!(gdb.console.contains("a.S:2") && gdb.console.contains(cause), "{}", gdb.console);
        assert_eq!(gdb.leave(&format!("vCont;C{signal}")), format!("X{signal}"));
        assert_same_as_without_gdb(server.finish(), &source, flags);
    }
}

#[test]
fn a_fault_can_be_mended() {
    let (server, mut gdb) = start("ldi r27, 9\n ld r0, X\n break", "");
    gdb.expect(&[("c", "S0b"), ("P1b=01", "OK"), ("c", "S05")]);
    assert_eq!(gdb.leave("c"), "W00");
    assert_eq!(server.finish().json()["stop"], "break");
}

#[test]
fn leaving_at_the_end_gives_the_usual_result() {
    for flags in ["", "--entry less", "--until less", "--through less", "--max-cycles 9"] {
        for request in ["D", "vKill;1", "c", "s"] {
            let (server, mut gdb) = start(COUNTDOWN, flags);
            assert!(gdb.ask("c").starts_with('S'));
            gdb.leave(request);
            assert_same_as_without_gdb(server.finish(), COUNTDOWN, flags);
        }
    }
}

#[test]
fn a_long_run_counts_the_same_cycles() {
    let source = "1: sbiw r24, 1\n brne 1b\n dec r16\n brne 1b\n sleep";
    for flags in ["--set r16=08", "--max-cycles 500000", "--max-cycles 1000001"] {
        for request in ["?", "Z0,100,2"] {
            let (server, mut gdb) = start(source, flags);
            gdb.ask(request);
            assert!(gdb.ask("c").starts_with('S'));
            gdb.leave("vKill;1");
            assert_same_as_without_gdb(server.finish(), source, flags);
        }
    }
}

#[test]
fn no_way_of_looking_changes_the_result() {
    let mut random = fastrand::Rng::with_seed(1);
    let endings = ["", "--entry less", "--until 0xe", "--through again", "--max-cycles 30"];
    for flags in endings.repeat(10) {
        let (server, mut gdb) = start(COUNTDOWN, flags);
        for moves_left in (0..random.u32(1..40)).rev() {
            let toggle = random.choice(['Z', 'z']).unwrap();
            let request = match random.u8(..9) {
                _ if moves_left == 0 => "D".into(),
                0 => format!("{toggle}{},{:x},2", random.u8(..2), 2 * random.u8(..10)),
                1 => format!("{toggle}{},{:x},1", random.u8(2..5), random.u32(0x80005d..0x800062)),
                2 => format!("G{}", gdb.ask("g")),
                3 => "c".into(),
                4 => "bs".into(),
                5 => "bc".into(),
                _ => "s".into(),
            };
            if gdb.ask(&request).starts_with(['W', 'X']) {
                break;
            }
        }
        drop(gdb);
        assert_same_as_without_gdb(server.finish(), COUNTDOWN, flags);
    }
}

#[test]
fn serial_output_appears_while_the_session_lasts() {
    let source =
        "ldi r16, 'a'\n sts 0xc6, r16\n ldi r17, 10\n sts 0xc6, r17\n sts 0xc6, r16\n break";
    let folder = Folder::new().with("a.S", source);
    for requests in [&["s"; 4][..], &["Z0,c,2", "c"], &["c"], &["c", "bc"]] {
        let mut server = Server::start(&folder, "exec a.S --device atmega328p");
        let mut gdb = server.connect();
        for request in requests {
            gdb.ask(request);
        }
        let mut line = String::new();
        server.stderr.read_line(&mut line).unwrap();
        assert_eq!(line, "a\n");
        gdb.leave("D");
        assert_eq!(server.finish().stderr, "a\n");
    }
}

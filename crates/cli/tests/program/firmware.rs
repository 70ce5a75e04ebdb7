//! Whole firmware under `exec`, `profile` and `tui`.

use serde_json::json;

use crate::support::{Folder, Output};

/// Toggles PB0 at each overflow of Timer0, and sleeps in between.
const BLINK: &str = "#include <avr/io.h>
    rjmp main
    .org TIMER0_OVF_vect_num * 2
    rjmp tick
main:
    sbi _SFR_IO_ADDR(DDRB), 0
    ldi r16, 1 << TOIE0
    out _SFR_IO_ADDR(TIMSK), r16
    ldi r16, 1 << SE
    out _SFR_IO_ADDR(MCUCR), r16
    ldi r16, 1 << CS00
    out _SFR_IO_ADDR(TCCR0B), r16
    sei
rest:
    sleep
    rjmp rest
tick:
    rcall toggle
    reti
toggle:
    sbi _SFR_IO_ADDR(PINB), 0
    ret
";

/// Adds one to the first byte of EEPROM, and leaves the second in r20.
const COUNTER: &str = "#include <avr/io.h>
    .section .eeprom
    .byte 40, 7
    .text
    sbi _SFR_IO_ADDR(EECR), EERE
    in r16, _SFR_IO_ADDR(EEDR)
    ldi r17, 1
    out _SFR_IO_ADDR(EEARL), r17
    sbi _SFR_IO_ADDR(EECR), EERE
    in r20, _SFR_IO_ADDR(EEDR)
    inc r16
    out _SFR_IO_ADDR(EEARL), r1
    out _SFR_IO_ADDR(EEDR), r16
    sbi _SFR_IO_ADDR(EECR), EEMPE
    sbi _SFR_IO_ADDR(EECR), EEPE
    break
";

fn with(source: &str) -> Folder {
    Folder::new().with("a.S", source)
}

fn run(folder: &Folder, command: &str, flags: &str) -> Output {
    folder.run(&format!("{command} a.S --device attiny85 {flags}"))
}

#[test]
fn a_time_ends_a_run_well_and_each_interrupt_is_accounted_for() {
    for time in ["1ms", "1000US", "0.001s", "8000cycles", "500us --clock 16MHz"] {
        let output = run(&with(BLINK), "exec", &format!("--for {time} --format json"));
        let (state, tick) = (output.json(), &output.json()["interrupts"][0]);
        assert_eq!(
            (output.status, &state["stop"], &state["cycles"]),
            (0, &json!("time"), &json!(8000))
        );
        let figures =
            ["vector", "count", "cycles", "max_latency"].map(|it| tick[it].as_u64().unwrap());
        assert_eq!(figures, [5, 31, 31 * (8 + 2 + 3 + 2 + 4 + 4), 8]);
        assert!(state["exit_code"].is_null());
    }
}

#[test]
fn a_bad_time_or_pin_is_refused_with_the_cause() {
    for (flags, cause) in [
        ("--for 5", "--for 5: write a time with its unit"),
        ("--for=-1s", "write a time"),
        ("--for nans", "write a time"),
        ("--for 1e30h", "longer than the limit"),
        ("--pin PB2", "write PIN=LEVEL@TIME"),
        ("--pin PB2=2", "the level is 0, 1, or z"),
        ("--pin PB6=1", "its pins are PB0 to PB5"),
        ("--serial-in absent", "cannot read absent"),
        ("--vcd absent/a.vcd", "there is no folder absent"),
    ] {
        run(&with(BLINK), "exec", flags).assert_says(2, cause);
    }
    run(&with("break"), "exec", "--serial-in a.S").assert_says(0, "none of it arrived");
    with("break").run("exec a.S --device attiny412 --pin PA1=1").assert_says(2, "are not modelled");
}

#[test]
fn the_limit_says_what_the_run_was_waiting_for() {
    let polling = |bit| format!("#include <avr/io.h>\n1: sbis {bit}\n rjmp 1b\n break");
    let shut_out = BLINK.replace("sei", "nop").replace("sleep", "nop");
    for (source, note) in [
        (BLINK, "it was asleep, waiting for TIM0_OVF"),
        (&BLINK.replace("sleep", ""), "it was idling, waiting for TIM0_OVF"),
        (&shut_out, "TIM0_OVF cannot come, because interrupts are off"),
        (&polling("_SFR_IO_ADDR(PINB), 0"), "it was polling PINB\n"),
        (&polling("_SFR_IO_ADDR(ADCSRA), ADIF"), "it was polling ADCSRA (which is not modelled)"),
    ] {
        run(&with(source), "exec", "--max-cycles 9000").assert_says(1, note);
    }
    assert!(!run(&with("1: nop\n rjmp 1b"), "exec", "--max-cycles 9000").stderr.contains("note"));
}

#[test]
fn the_exit_code_is_mains_and_a_run_that_has_none_does_not_pass() {
    let returning = |code| {
        with(&format!(
            "rcall main\n _exit: cli\n 1: rjmp 1b\n main: ldi r24, lo8({code})\n ldi r25, hi8({code})\n ret"
        ))
    };
    for (code, status) in [(0, 0), (42, 42), (-1, 255), (256, 1)] {
        for entry in ["", "--entry main"] {
            let output =
                run(&returning(code), "exec", &format!("--exit-code --format json {entry}"));
            assert_eq!((output.status, &output.json()["exit_code"]), (status, &json!(code)));
        }
        assert_eq!(run(&returning(code), "exec", "").status, 0);
    }
    run(&with(BLINK), "exec", "--for 1ms --exit-code").assert_says(1, "main did not return");
}

#[test]
fn eeprom_is_kept_between_runs_in_either_form() {
    for file in ["kept.bin", "kept.EEP"] {
        let folder = with(COUNTER);
        for count in [41, 42, 43] {
            let state = run(&folder, "exec", &format!("--eeprom {file} --format json")).json();
            assert_eq!([&state["registers"][16], &state["registers"][20]], [count, 7]);
        }
    }
    let folder = with(COUNTER).with("short.eep", "\u{feff}:0100000005fa \r\n\r\n:00000001FF\r\n");
    let state = run(&folder, "exec", "--eeprom short.eep --format json").json();
    assert_eq!([&state["registers"][16], &state["registers"][20]], [6, 7]);
}

#[test]
fn a_file_that_is_no_eeprom_is_refused_and_left_alone() {
    for (name, text, cause) in [
        ("a.bin", &*"x".repeat(513), "a.bin: it has 513 bytes, and the ATtiny85's EEPROM has 512"),
        ("a.eep", ":0102000005F8\n:00000001FF", "a.eep:1: data at 0x0200 is past the end"),
        ("a.eep", "hello", "a.eep:1: this is not an Intel HEX record"),
    ] {
        let folder = with(COUNTER).with(name, text);
        run(&folder, "exec", &format!("--eeprom {name}")).assert_says(2, cause);
        assert_eq!(folder.read(name), text);
    }
}

/// When a signal changes in a VCD file, in picoseconds.
pub fn changes(text: &str, name: &str) -> Vec<u64> {
    let mut parser = vcd::Parser::new(text.as_bytes());
    let header = parser.parse_header().unwrap();
    let (count, unit) = header.timescale.unwrap();
    let vcd::ScopeItem::Scope(scope) = &header.items[0] else { panic!("{text}") };
    let (code, mut now, mut times) = (scope.find_var(name).unwrap().code, 0, Vec::new());
    for command in parser {
        match command.unwrap() {
            vcd::Command::Timestamp(time) => {
                now = time * u64::from(count) * (1_000_000_000_000 / unit.divisor())
            }
            vcd::Command::ChangeScalar(id, _) if id == code && now > 0 => times.push(now),
            _ => {}
        }
    }
    times
}

#[test]
fn a_waveform_has_each_edge_at_its_cycle() {
    let folder = with(BLINK);
    run(&folder, "exec", "--clock 16MHz --for 40ms --pin pb3=1@1ms --pin PB3=z@2ms --vcd a.vcd")
        .success();
    let (text, cycle) = (folder.read("a.vcd"), 62_500);
    let overflows = || (1..2500).map(|index| (10 + 256 * index) * cycle);
    assert!(changes(&text, "PB0").into_iter().eq(overflows().map(|at| at + 15 * cycle)));
    assert!(
        changes(&text, "TIM0_OVF").into_iter().eq(overflows().flat_map(|at| [at, at + 23 * cycle]))
    );
    assert_eq!(changes(&text, "PB3"), [1_000_000_000, 2_000_000_000]);
}

#[test]
fn a_programs_profile_has_its_handlers_as_roots_and_accounts_for_every_cycle() {
    let profile =
        run(&with(BLINK), "profile", "--for 1ms --format json").json()["results"][0].clone();
    let number = |value: &serde_json::Value| value.as_u64().unwrap();
    let awake = number(&profile["cycles"]) - number(&profile["asleep"]);
    assert_eq!((number(&profile["cycles"]), awake), (8000, 12 + 31 * (23 + 3)));
    for list in ["labels", "mix", "instructions", "stacks"] {
        let cycles = profile[list].as_array().unwrap().iter().map(|it| number(&it["cycles"]));
        assert_eq!(cycles.sum::<u64>(), awake, "{list}");
    }
    assert_eq!(profile["interrupts_off"]["cycles"], 23);
    assert_eq!((&profile["stack"], &profile["deepest_calls"][2]), (&json!(4), &json!("toggle")));
    let folded = run(&with(BLINK), "profile", "--for 1ms --format folded").success();
    assert!(folded.contains("\ntick 527\ntick;toggle 186\n"), "{folded}");
    crate::support::assert_snapshot(
        "profile-firmware",
        &run(&with(BLINK), "profile", "--for 1ms").success(),
    );
}

#[test]
fn the_flags_of_a_run_and_of_a_variant_do_not_mix() {
    with(BLINK).run("profile present80-size --for 1ms").assert_says(2, "are for a program");
    run(&with(BLINK), "profile", "--scenario c-call").assert_says(2, "are for variants");
}

#[test]
fn the_tui_opens_a_program_and_steps_back_out_of_an_interrupt() {
    let screen = |keys: &str| {
        let folder = with(BLINK);
        run(&folder, "tui", &format!("--for 1ms --screenshot a.svg --keys={keys}")).success();
        let text = folder.read("a.svg");
        let document = roxmltree::Document::parse(&text).unwrap();
        document
            .descendants()
            .filter(|it| it.is_text())
            .filter_map(|it| it.text())
            .collect::<String>()
            .replace(['\u{a0}', ' ', '\n'], "")
    };
    let into_handler = format!("2{}", "s".repeat(11));
    for (keys, shown) in [
        ("l", "TIM0_OVF31713"),
        (&*into_handler, "cycle274"),
        (&format!("{into_handler}sb"), "cycle274"),
        (&format!("{into_handler}b"), "cycle12stopwatch12asleep"),
        (&format!("{into_handler}bn"), "cycle291"),
        (&*into_handler, "(interrupted)"),
        ("2c", "itstimeisup"),
    ] {
        assert!(screen(keys).contains(shown), "{keys}: {}", screen(keys));
    }
}

#[test]
fn a_restart_is_warned_of_with_its_cause() {
    let stray = BLINK.replace("rjmp tick", "rjmp stray") + "stray: rjmp 0\n";
    let stray = stray.replace("    rjmp main", "reset: rjmp main").replace("rjmp 0", "rjmp reset");
    run(&with(&stray), "exec", "--for 1ms")
        .assert_says(0, "restarts by TIM0_OVF, which has no handler: 31");
    let starved = "ldi r16, 8\n out 0x21, r16\n 1: rjmp 1b";
    run(&with(starved), "profile", "--for 40ms").assert_says(0, "restarts by the watchdog: 2");
}

#[test]
fn each_task_of_a_scheduler_is_a_root_and_is_not_charged_to_the_tick() {
    // Each tick swaps SP with r4 and r5. The second task's stack starts with its address.
    let source = BLINK.replace("rcall toggle", "rcall switch").replace("sleep", "nop").replace(
        "    sei",
        "ldi r16, pm_hi8(other)\n sts 0x100, r16\n ldi r16, pm_lo8(other)\n sts 0x101, r16\n dec r4\n sei",
    ) + "switch: in r16, 0x3d\n in r17, 0x3e\n out 0x3e, r5\n out 0x3d, r4\n movw r4, r16\n ret
        .type other, @function\n other: sei\n 1: nop\n rjmp 1b\n";
    let profile =
        run(&with(&source), "profile", "--for 1ms --format json").json()["results"][0].clone();
    let stacks = profile["stacks"].as_array().unwrap();
    let cycles = |chain| {
        stacks.iter().find(|it| it["functions"] == chain).map(|it| it["cycles"].as_u64().unwrap())
    };
    for task in ["reset", "other"] {
        assert!(cycles(json!([task])).is_some_and(|it| (3400..3900).contains(&it)), "{stacks:?}");
    }
    assert!(profile["interrupts"][0]["cycles"].as_u64().unwrap() < 31 * 25);
}

//! Timing a program on QEMU's Arduino Uno. That counts no cycles, and runs past a `break`.

use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::mpsc::channel;
use std::thread;
use std::time::{Duration, Instant};

use crate::{Firmware, Gcc};

const PATIENCE: Duration = Duration::from_secs(60);

/// An ATmega328P program that has been built to say when it starts and ends.
#[derive(Debug)]
pub struct Qemu(Firmware);

impl Qemu {
    /// `build` must exit, with four bytes to show in the variable `result`.
    pub fn new(build: Gcc, result: &str) -> Self {
        let build = build.flags([format!("-DRESULT={result}")]);
        Self(build.file("signals.S", include_str!("qemu_signals.S")).build().expect("it builds"))
    }

    /// Those bytes, and the time from the program's start, which leaves out QEMU's own.
    pub fn run(&self) -> ([u8; 4], Duration) {
        let mut qemu = Command::new("qemu-system-avr")
            .args([
                "-M", "uno", "-display", "none", "-monitor", "none", "-serial", "stdio", "-bios",
            ])
            .arg(&self.0.elf)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("qemu-system-avr runs: on Debian, install qemu-system-misc");
        let (mut serial, (sender, receiver)) =
            (qemu.stdout.take().expect("it is piped"), channel());
        thread::spawn(move || {
            let mut result = [0; 4];
            serial.read_exact(&mut [0])?;
            let start = Instant::now();
            serial.read_exact(&mut result).map(|()| sender.send((result, start.elapsed())))
        });
        let answer = receiver.recv_timeout(PATIENCE);
        qemu.kill().and_then(|()| qemu.wait()).expect("it is our child");
        answer.expect("the program exits on QEMU")
    }
}

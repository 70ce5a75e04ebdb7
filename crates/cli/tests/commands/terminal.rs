//! The real binary in a pseudo-terminal.
#![cfg(unix)]

use std::io::{Read, Write};
use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

use portable_pty::{Child, CommandBuilder, PtyPair, PtySize, native_pty_system};

use crate::support::{Folder, TOY_ROUTINE, TOY_SOURCE, toy};

/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// `tui toy.toml`, and the terminal that it draws on.
struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    keys: Box<dyn Write + Send>,
    chunks: mpsc::Receiver<Vec<u8>>,
    parser: vt100::Parser,
    _pty: PtyPair,
}

impl Terminal {
    fn open(folder: &Folder, no_color: &str) -> Self {
        let pty = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_present-bench"));
        command.args(["tui", "toy.toml"]);
        command.cwd(folder.path(""));
        command.env("TERM", "xterm");
        command.env("NO_COLOR", no_color);
        let child = pty.slave.spawn_command(command).unwrap();
        let (mut output, keys) =
            (pty.master.try_clone_reader().unwrap(), pty.master.take_writer().unwrap());
        let (sender, chunks) = mpsc::channel();
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                _ = sender.send(buffer[..length].to_vec());
            }
        });
        let mut terminal = Self { child, keys, chunks, parser: Default::default(), _pty: pty };
        terminal.wait_for("Cycles: encrypt 6");
        assert!(terminal.parser.screen().alternate_screen());
        terminal
    }

    fn wait_until(&mut self, is_ready: impl Fn(&vt100::Screen) -> bool) {
        while !is_ready(self.parser.screen()) {
            let chunk = self.chunks.recv_timeout(PATIENCE);
            let chunk = chunk.unwrap_or_else(|_| panic!("{}", self.parser.screen().contents()));
            self.parser.process(&chunk);
        }
    }

    fn wait_for(&mut self, text: &str) {
        self.wait_until(|screen| screen.contents().contains(text));
    }

    /// Waits until the terminal is as it was, and says whether the program succeeded.
    fn wait_for_the_end(mut self) -> bool {
        self.wait_until(|screen| {
            !screen.alternate_screen()
                && !screen.hide_cursor()
                && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
        });
        self.child.wait().unwrap().success()
    }
}

#[test]
fn with_no_colour_the_open_tab_still_stands_out_and_sigterm_restores_the_terminal() {
    let folder = toy(TOY_ROUTINE, TOY_SOURCE);
    let terminal = Terminal::open(&folder, "1");
    let tab = terminal.parser.screen().cell(0, 3).unwrap();
    assert!(tab.inverse() && tab.fgcolor() == vt100::Color::Default);
    let kill = format!("kill -TERM {}", terminal.child.process_id().unwrap());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    assert!(!terminal.wait_for_the_end());
}

#[test]
fn it_answers_keys_and_clicks_follows_saves_and_restores_the_terminal() {
    let folder = toy(TOY_ROUTINE, "#include \"body.inc\"\n").with("body.inc", TOY_SOURCE);
    let files = ["toy.toml", "toy.S"].map(|name| (name, folder.read(name)));
    let mut terminal = Terminal::open(&folder, "");
    // A click on the second tab.
    terminal.keys.write_all(b"\x1b[<0;20;1M\x1b[<0;20;1m").unwrap();
    terminal.wait_for("toy: encrypt takes 6 cycles");

    // Saved as many editors do it: by a new file that takes the old one's name.
    fs::write(folder.path("draft"), TOY_SOURCE.replace("ret", "nop\n ret")).unwrap();
    fs::rename(folder.path("draft"), folder.path("body.inc")).unwrap();
    terminal.wait_for("encrypt 7 (+1)");

    // The folder that it runs in is deleted and made again.
    fs::remove_dir_all(folder.path("")).unwrap();
    terminal.wait_for("cannot read");
    fs::create_dir(folder.path("")).unwrap();
    let folder = files.into_iter().fold(folder, |folder, (name, text)| folder.with(name, text));
    let folder = folder.with("body.inc", TOY_SOURCE);
    terminal.wait_for("encrypt 6 (-1)");
    fs::write(folder.path("body.inc"), TOY_SOURCE.replace("add r3", "sub r3")).unwrap();
    terminal.wait_for("gave the wrong answer");

    terminal.keys.write_all(b"q").unwrap();
    assert!(terminal.wait_for_the_end());
}

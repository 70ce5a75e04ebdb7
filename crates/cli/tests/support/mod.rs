//! Running the binary in a scratch folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Compares `text` with the snapshot called `name`.
pub fn assert_snapshot(name: &str, text: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(Path::new(ROOT).join("snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, text));
}

#[derive(Debug)]
pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Standard output, from a command that had nothing to complain of.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!((self.status, self.stderr.as_str()), (0, ""), "{}", self.stdout);
        self.stdout
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    #[track_caller]
    pub fn assert_says(&self, status: i32, message: &str) {
        assert!(
            self.status == status && self.stderr.contains(message),
            "wanted {status} and {message:?}: {self:#?}"
        );
    }
}

/// Runs the binary in `folder`, with arguments that are separated by spaces.
pub fn run_in(folder: impl AsRef<Path>, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_present-bench"));
    command.args(arguments.split_whitespace()).current_dir(folder).env_remove("CLICOLOR_FORCE");
    let output = command.output().unwrap();
    Output {
        status: output.status.code().expect("it was killed by a signal"),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// A folder that starts empty.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn run(&self, arguments: &str) -> Output {
        run_in(self.0.path(), arguments)
    }
}

/// A cipher small enough to write in a line: each of two block bytes plus a key byte.
pub const TOY: &str = r#"
cipher = "toy"
device = "attiny45"
program = "toy.S"
vectors = [
    { key = "0110", plaintext = "2003", ciphertext = "2113" },
    { key = "ff02", plaintext = "0209", ciphertext = "010b" },
]
"#;

/// A folder with the toy cipher's config, `rest` after it, and its source.
pub fn toy(rest: &str, source: &str) -> Folder {
    Folder::new().with("toy.toml", format!("{TOY}{rest}")).with("toy.S", source)
}

/// The toy cipher with its key in r4..r5 and its block in r2..r3.
pub const TOY_ROUTINE: &str = "[encrypt]\nentry = 'encrypt'\nkey = 'r4..r5'\nblock = 'r2..r3'\n";
pub const TOY_SOURCE: &str = "encrypt: add r2, r4\n add r3, r5\n ret\n";

/// The first row of `run toy.toml`, which must pass with no warning.
#[track_caller]
pub fn toy_row(folder: &Folder) -> Value {
    let json = folder.run("run toy.toml --format json").success();
    serde_json::from_str::<Value>(&json).unwrap()["results"][0].clone()
}

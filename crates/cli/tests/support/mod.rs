//! Running the binary in a scratch folder.

mod folder;
#[path = "../../../tui/tests/screens/screen.rs"]
pub mod screen;

use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

use serde_json::Value;
use tui::{Headless, Project};
use workbench::Scenario;

pub use self::folder::*;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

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
    run_words(folder, arguments.split_whitespace())
}

pub fn run_words<'a>(folder: impl AsRef<Path>, words: impl Iterator<Item = &'a str>) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_present-bench"));
    command.args(words).current_dir(folder).env_remove("CLICOLOR_FORCE");
    let output = command.output().unwrap();
    Output {
        status: output.status.code().expect("it was killed by a signal"),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

impl Folder {
    pub fn run(&self, arguments: &str) -> Output {
        run_in(self.path(""), arguments)
    }
}

/// The wide table and the JSON of all bundled variants in a scenario, which is run at most once.
pub fn bundled_run(scenario: &str) -> &'static (String, Value) {
    static RUNS: [OnceLock<(String, Value)>; Scenario::all().len()] =
        [const { OnceLock::new() }; Scenario::all().len()];
    let index = Scenario::all().iter().position(|it| it.name() == scenario).unwrap();
    RUNS[index].get_or_init(|| {
        let folder = Folder::new();
        folder
            .run(&format!("run --scenario {scenario} --wide --export a.json --export a.txt"))
            .success();
        (folder.read("a.txt"), serde_json::from_str(&folder.read("a.json")).unwrap())
    })
}

/// The first row of `run toy.toml`, which must pass with no warning.
#[track_caller]
pub fn toy_row(folder: &Folder) -> Value {
    let json = folder.run("run toy.toml --format json").success();
    serde_json::from_str::<Value>(&json).unwrap()["results"][0].clone()
}

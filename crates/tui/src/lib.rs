//! The interactive profiler: trade-offs, profiles, a debugger, memory maps, comparisons and
//! leakage, rebuilt whenever a file is saved.
//!
//! A [`Project`] says which variants to show. [`run`] shows them on the terminal. [`Headless`] is
//! the same program with no terminal and no threads, for tests and pictures:
//!
//! ```
//! use std::sync::Arc;
//!
//! use present_bench_tui::{Headless, Project};
//! use workbench::{Settings, Variant};
//!
//! let config = r#"
//!     cipher = "xor"
//!     device = "attiny45"
//!     program = "xor.S"
//!     encrypt = { entry = "encrypt", key = "r0", block = "r24" }
//!     vectors = [{ key = "0f", plaintext = "35", ciphertext = "3a" }]
//! "#;
//! let files = image::MemoryFiles::default().with("xor.toml", config);
//! let files = Arc::new(files.with("xor.S", "encrypt: eor r24, r0 \n ret"));
//! let load = move || Variant::load("xor.toml".as_ref(), files.clone());
//!
//! let mut screen = Headless::new(Project::new(load, Settings::default(), Vec::new()));
//! screen.press("3c"); // The debugger's tab, then run.
//! assert!(screen.text(120, 30).contains("gave 3a, which is right"));
//! ```
//!
//! # How it works
//!
//! ```text
//! key or click ─► command ─► update ─► state ─► view ─► screen
//!                             │  ▲
//!                         job ▼  │ reply
//!                        another thread
//! ```
//!
//! Only `update` changes the state, and a view only reads it. Anything slow is a job: a build, a
//! profile, a run of the debugger, a leakage test. Each build has a number, so that a late reply
//! to an old one is dropped. A build replies once for each variant, so the table fills as it goes.
//!
//! As a view draws, it tells the `Screen` which command a click on each part gives. So the mouse
//! needs no second copy of the layout.
//!
//! A build reads each file once, through a `snapshot`, so that every tab shows the same program.
//! `watch` polls those files, and a change starts the next build.
//!
//! To add a key, give it a `Command` and a line in `bindings`, from which the hints and
//! the help are drawn, and handle it in `update`.

// Each module uses only those above it.
mod project;
mod snapshot;

mod watch;

mod build;
mod column;
mod debugging;
mod leakage;

mod state;

mod command;
mod job;
mod picture;
mod rows;

mod bindings;

mod input;

mod view;

mod update;

mod headless;
mod terminal;

pub use headless::Headless;
pub use project::Project;
pub use terminal::run;

//! Opening a config in the TUI, and reading the screen. The binary's tests share this file.

use std::sync::Arc;

use image::Disk;

use workbench::{Settings, Variant};

use super::{Folder, Headless, Project};

pub fn open(folder: &Folder, config: &str) -> Headless {
    let path = folder.path(config);
    Headless::new(Project::new(
        move || Variant::load(&path, Arc::new(Disk)),
        Settings::default(),
        Vec::new(),
    ))
}

#[track_caller]
pub fn assert_shows(screen: &Headless, text: &str) {
    let shown = screen.text(160, 40);
    assert!(shown.contains(text), "no {text:?} in\n{shown}");
}

/// Presses each step's keys, and looks for its text.
#[track_caller]
pub fn follow(screen: &mut Headless, steps: &[(&str, &str)]) {
    for (keys, shown) in steps {
        screen.press(keys);
        assert_shows(screen, shown);
    }
}

#[track_caller]
pub fn assert_lacks(screen: &Headless, text: &str) {
    let shown = screen.text(160, 40);
    assert!(!shown.contains(text), "{text:?} in\n{shown}");
}

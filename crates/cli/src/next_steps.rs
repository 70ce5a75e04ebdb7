//! What to type after a run.

use std::path::Path;

use image::text::{printable, shell_word};
use workbench::{Results, Variant};

use crate::arguments::Measuring;

/// Commands that look further into the fastest row of the first algorithm.
pub fn after_run(results: &Results, variants: &[Variant], measuring: &Measuring) -> String {
    let rows = report::by_algorithm(results).concat();
    let first = rows.into_iter().find(|row| row.measurement().is_some());
    let Some(variant) = first.and_then(|row| variants.iter().find(|it| it.name() == row.variant()))
    else {
        return String::new();
    };
    let path = variant.path().to_string_lossy();
    let is_own = measuring.selectors.iter().any(|selector| {
        selector.starts_with(&*path)
            || variant.path().starts_with(selector) && Path::new(selector).is_dir()
    });
    let has_siblings = variants.iter().filter(|it| it.path() == variant.path()).count() > 1;
    let is_named =
        has_siblings || measuring.selectors.contains(&format!("{path}:{}", variant.name()));
    let name = match (is_own, is_named) {
        (false, _) => variant.name().to_owned(),
        (true, false) => path.into_owned(),
        (true, true) => format!("{path}:{}", variant.name()),
    };
    let name = printable(&shell_word(&name)).into_owned();

    let profile = (format!("profile {name}"), "where its cycles go");
    let tui = (format!("tui {name}"), "debug it, and rebuild on each save");
    let steps = if is_own {
        vec![profile, tui]
    } else if measuring.selectors.is_empty() {
        let choose = ("choose --flash 1000 --needs aead,decrypt".into(), "the best fit");
        vec![
            choose,
            ("run aes128 --wide".into(), "one, in detail"),
            ("tui".into(), "explore them all"),
        ]
    } else {
        vec![profile, (format!("export {name} --out lib"), "a C library")]
    };
    let width = steps.iter().map(|step| step.0.len()).max().unwrap_or(0);
    let line = |(command, purpose): &(String, &str)| {
        let line = format!("  present-bench {command:width$}  # {purpose}");
        if line.len() <= 80 { line + "\n" } else { format!("  present-bench {command}\n") }
    };
    format!("\nNext:\n{}", String::from_iter(steps.iter().map(line)))
}

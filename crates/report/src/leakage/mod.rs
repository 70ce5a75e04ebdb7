//! The results of leakage tests, as text.

use workbench::{LeakVerdict, Leakage};

use crate::{Cell, Column, Table, format};

/// How many of a test's lines the text shows. JSON has them all.
const SHOWN_SITES: usize = 5;

/// A test's verdict in words. It never says more than the test can show.
pub fn verdict(result: &Leakage) -> String {
    match (result.verdict, result.sites.len()) {
        (LeakVerdict::NoneDetected, _) => {
            format!("none detected, under this model, in {} traces", result.traces)
        }
        (_, 1) => format!("a leak on one line, in {} traces", result.traces),
        (_, lines) => format!("leaks on {lines} lines, in {} traces", result.traces),
    }
}

/// A table of the tests, then each one's verdict and its worst lines.
pub fn describe(results: &[Leakage]) -> String {
    let numbers = ["order", "samples", "tests", "max |t|", "threshold"].map(Column::number);
    let mut table =
        Table::new([Column::text("variant"), Column::text("model")].into_iter().chain(numbers));
    let mut text = String::new();
    for result in results {
        table.push([
            result.variant.as_str().into(),
            result.model.name().into(),
            u32::from(result.order).into(),
            result.samples.into(),
            result.tests.into(),
            Cell::Decimal(result.max_t, 2),
            Cell::Decimal(result.threshold, 2),
        ]);
        text += &format!("\n{}, {}: {}\n", result.variant, result.model.name(), verdict(result));
        if let Some(window) = result.window {
            text += &format!("  Pairs are up to {window} samples apart.\n");
        }
        for site in result.sites.iter().take(SHOWN_SITES) {
            text += &format!(
                "  t = {:.1} at {}, `{}`\n      {}\n",
                site.t, site.place, site.instruction, site.cause
            );
        }
        if result.sites.len() > SHOWN_SITES {
            text +=
                &format!("  --format json has the other {}.\n", result.sites.len() - SHOWN_SITES);
        }
    }
    format::terminal(&table) + &image::text::printable(&text)
}

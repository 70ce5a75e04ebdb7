//! What a run comes to: the fastest row and the smallest.

use workbench::{Measurement, Results};

use super::overview::{by_algorithm, unit, work};
use crate::{Cell, Column, Table};

/// The fastest and the smallest row of each algorithm: in sentences for one, and else as a table.
///
/// There is no answer unless rows have figures and some compete.
pub fn answer(results: &Results) -> Option<Table> {
    let measured =
        |rows: Vec<_>| Vec::from_iter(rows.into_iter().flat_map(workbench::Row::measurement));
    let mut groups = Vec::from_iter(by_algorithm(results).into_iter().map(measured));
    groups.retain(|rows| !rows.is_empty());
    match &groups[..] {
        _ if groups.iter().all(|rows| rows.len() < 2) => None,
        [rows] => Some(Table { notes: sentences(rows, results), ..Table::default() }),
        _ => Some(table(&groups, results)),
    }
}

fn smallest<'a>(rows: &[&'a Measurement]) -> Option<&'a Measurement> {
    rows.iter().copied().min_by_key(|row| row.flash.total)
}

/// `rows` are two or more, the fastest first.
fn sentences(rows: &[&Measurement], results: &Results) -> Vec<String> {
    let [cycles, next] = [0, 1].map(|index| work(rows[index], results));
    let lead = match next / cycles {
        ratio if ratio >= 1.005 && ratio.is_finite() => {
            format!(", {ratio:.2} times as fast as {}", rows[1].variant)
        }
        _ => String::new(),
    };
    let (name, unit) = (&rows[0].variant, unit(rows[0], results));
    let fastest = cycles
        .is_finite()
        .then(|| format!("Fastest:  {name}, {} cycles for {unit}{lead}", cycles.ceil()));
    let decrypting = Vec::from_iter(rows.iter().copied().filter(|it| it.cycles.decrypt.is_some()));
    let both = smallest(&decrypting).filter(|&it| Some(it) != smallest(rows));
    let both = both.map(|it| format!("; to decrypt too, {}, {} B", it.variant, it.flash.total));
    let small = smallest(rows).map(|it| {
        format!(
            "Smallest: {}, {} B of flash{}",
            it.variant,
            it.flash.total,
            both.unwrap_or_default()
        )
    });
    fastest.into_iter().chain(small).collect()
}

fn table(groups: &[Vec<&Measurement>], results: &Results) -> Table {
    let has_rates = groups.iter().all(|rows| rows[0].cycles_per_byte.is_some());
    let columns = ["fastest", if has_rates { "cycles/B" } else { "cycles" }, "smallest", "flash"]
        .into_iter()
        .enumerate();
    let mut table = Table::new(
        columns
            .map(|(index, it)| if index % 2 == 0 { Column::text(it) } else { Column::number(it) }),
    );
    let length = groups.iter().find_map(|rows| rows[0].lengths.first());
    let length = length.map(|it| format!(", with messages of {} bytes", it.bytes));
    table.caption = Some(format!("The best of each algorithm{}", length.unwrap_or_default()));
    for rows in groups {
        let (fast, small) = (rows[0], smallest(rows).unwrap_or(rows[0]));
        let cycles = Some(work(fast, results).ceil()).filter(|it| it.is_finite());
        let rate = fast.cycles_per_byte.filter(|_| has_rates).map(|it| Cell::Decimal(it, 1));
        let rate = rate.or(cycles.map(|it| Cell::Decimal(it, 0)));
        let names = [fast, small].map(|row| Cell::from(row.variant.as_str()));
        let [fastest, smallest] = names;
        table.push([fastest, rate.into(), smallest, small.flash.total.into()]);
    }
    table
}

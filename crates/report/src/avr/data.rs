//! Results as one flat table, for spreadsheets and scripts.

use serde_json::{Value, json};
use workbench::{Published, Results, Row};

use crate::Table;

/// Each is the path of a JSON field, with `_` between its parts. New ones go at the end.
const COLUMNS: &str = "variant cipher device scenario basis verified blocks shares key_schedule \
    cycles.setup cycles.transpose cycles.encrypt cycles.decrypt cycles.total cycles_per_block \
    clock_hz throughput_bps flash.code flash.tables flash.padding flash.total flash.setup \
    flash.transpose flash.unreached sram.data sram.padding sram.stack sram.total unbeaten \
    label cite note version program_sha256 flash.startup flash.driver sram.driver timing \
    random_bytes.setup random_bytes.encrypt random_bytes.decrypt random_bytes.per_block \
    flash.exact sram.exact kind key_bytes block_bytes bytes ad_bytes cycles_per_byte over_budget \
    compiler";

/// Every figure, unrounded. `basis` is `measured`, or says how a published row was obtained.
///
/// A variant that was measured at several lengths has a row for each.
pub fn data_table(results: &Results, published: &[Published]) -> Table {
    let measured = results.rows.iter().flat_map(|row| at_each_length(row, results));
    let measured = measured.map(|mut fields| {
        fields["basis"] = json!("measured");
        fields["scenario"] = json!(results.scenario);
        fields["version"] = json!(super::VERSION);
        fields["note"] = fields["error"].clone();
        fields
    });
    let papers = published.iter().map(|paper| {
        json!({
            "variant": paper.name, "cipher": paper.cipher, "device": paper.device,
            "scenario": paper.scenario, "basis": paper.basis, "kind": paper.kind(),
            "blocks": paper.blocks, "bytes": paper.bytes, "ad_bytes": paper.ad_bytes,
            "cycles": { "encrypt": paper.encrypt, "decrypt": paper.decrypt },
            "flash": { "total": paper.flash }, "sram": { "total": paper.sram },
            "cite": paper.source, "note": paper.note,
        })
    });
    Table::from_json(COLUMNS, measured.chain(papers))
}

fn at_each_length(row: &Row, results: &Results) -> Vec<Value> {
    let whole = super::json::row(row, results);
    let Some(measurement) = row.measurement() else { return vec![whole] };
    let lines = measurement.at_each_length().enumerate().map(|(index, at)| {
        let mut fields = whole.clone();
        // SRAM holds the message, and is only measured at the first length.
        if index > 0 {
            fields["sram"] = Value::Null;
        }
        fields["cycles"] = json!(at.cycles);
        fields["cycles_per_byte"] = json!(at.cycles_per_byte);
        fields["throughput_bps"] = json!(at.throughput_bps);
        fields["bytes"] = json!(at.lengths.first().map(|length| length.bytes));
        fields["ad_bytes"] = json!(at.lengths.first().map(|length| length.ad_bytes));
        fields["over_budget"] = json!(at.over_budget.join("; "));
        fields
    });
    lines.collect()
}

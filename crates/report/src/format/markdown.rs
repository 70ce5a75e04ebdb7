use crate::{Cell, Table};

/// A GitHub-style table, with its provenance in a comment.
pub fn markdown(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let mut text: String = table.caption.iter().map(|caption| escaped(caption) + "\n\n").collect();
    text += &line(table.columns.iter().map(|column| escaped(&column.title)).collect());
    text += &line(
        table
            .columns
            .iter()
            .map(|column| if column.is_numeric { "---:" } else { "---" }.to_owned())
            .collect(),
    );
    for row in &table.rows {
        text += &line(row.iter().map(|cell| escaped(&cell.to_string())).collect());
    }
    if !table.notes.is_empty() {
        text.push('\n');
        text.extend(table.notes.iter().map(|note| format!("- {}\n", escaped(note))));
    }
    if !table.provenance.is_empty() {
        let lines = table
            .provenance
            .iter()
            .map(|line| Cell::from(line.as_str()).to_string().replace('>', "&gt;") + "\n");
        text += &format!("\n<!--\n{}-->\n", lines.collect::<String>());
    }
    text
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in Cell::from(text).to_string().chars() {
        if "\\`*_[]<>|&~$#".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

//! The output that the README and the manual show is the program's own.

use std::fs;
use std::path::{Path, PathBuf};

use super::{library_records, records};
use crate::support::{ROOT, run_in};

const MARKER: &str = "<!-- output: ";

/// `page` with the block after each marker replaced by that command's output.
fn refreshed(page: &str) -> String {
    let mut text = String::new();
    let mut lines = page.lines();
    while let Some(line) = lines.next() {
        text += &format!("{line}\n");
        let Some(arguments) = line.strip_prefix(MARKER).and_then(|rest| rest.strip_suffix(" -->"))
        else {
            continue;
        };
        let output = match arguments {
            "(records)" => records::records_table(),
            "(library records)" => library_records::table(),
            "(the end of run)" => {
                let table = run_in(ROOT, "run").success();
                table[table.find("The best of each").unwrap()..].to_owned()
            }
            "(headlines)" => library_records::headlines(),
            "(classic only)" => crate::commands::export::cores::classic_only(),
            _ => {
                let output = run_in(ROOT, arguments);
                assert_eq!(output.status, 0, "{output:?}");
                output.stdout
            }
        };
        match lines.next() {
            Some(fence) if fence.starts_with("```") => {
                let prompt = if fence == "```console" {
                    format!("$ present-bench {arguments}\n")
                } else {
                    String::new()
                };
                text += &format!("{fence}\n{prompt}{output}```\n");
                lines.find(|line| *line == "```");
            }
            _ => {
                text += &format!("\n{output}\n<!-- end -->\n");
                lines
                    .find(|line| *line == "<!-- end -->")
                    .expect("a blank line, then the end mark");
            }
        }
    }
    text
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let docs =
        fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([Path::new(ROOT).join("README.md")])
}

#[test]
fn shown_output_is_current() {
    let mut blocks = 0;
    for path in pages() {
        let page = fs::read_to_string(&path).unwrap();
        blocks += page.lines().filter(|line| line.starts_with(MARKER)).count();
        let current = refreshed(&page);
        if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
            fs::write(&path, current).unwrap();
        } else {
            assert!(
                page == current,
                "{} is stale; INSTA_UPDATE=always rewrites it as:\n{current}",
                path.display()
            );
        }
    }
    assert!(blocks > 0);
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap();
    for name in pages().map(|path| path.file_name().unwrap().display().to_string()) {
        assert!(name == "README.md" || readme.contains(&format!("](docs/{name})")), "{name}");
    }
}

#[test]
fn links_lead_to_files() {
    for path in pages() {
        for rest in fs::read_to_string(&path).unwrap().split("](").skip(1) {
            let target = rest.split([')', '#']).next().unwrap();
            assert!(
                target.contains("://") || path.with_file_name(target).exists() || target.is_empty(),
                "{}: {target}",
                path.display()
            );
        }
    }
}

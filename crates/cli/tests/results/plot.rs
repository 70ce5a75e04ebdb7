//! `run --export plot.svg`, read back as XML.

use std::fs;
use std::path::Path;

use roxmltree::{Document, Node};

use super::kinds::three_kinds;
use crate::support::{Folder, ROOT, TOY, TOY_ROUTINE, TOY_SOURCE, toy};

/// In the SVG's units.
const LABEL_SIZE: f64 = 120.0;

fn plot(folder: &Folder, arguments: &str) -> String {
    folder.run(&format!("run {arguments} --export plot.svg")).success();
    folder.read("plot.svg")
}

fn texts(svg: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    let elements = document.descendants().filter(|node| node.has_tag_name("text"));
    elements.map(|node| node.text().unwrap().trim().to_owned()).collect()
}

fn count(svg: &str, text: &str) -> usize {
    texts(svg).iter().filter(|each| *each == text).count()
}

fn number(node: Node<'_, '_>, attribute: &str) -> f64 {
    node.attribute(attribute).unwrap().parse().unwrap()
}

/// Left, top, right and bottom.
type Bounds = [f64; 4];

/// The box of a label or a note, in a font of ordinary width.
fn label_bounds(node: Node<'_, '_>) -> Option<Bounds> {
    if !node.has_tag_name("text") || number(node, "font-size").round() != LABEL_SIZE {
        return None;
    }
    let width = node.text()?.trim().chars().count() as f64 * LABEL_SIZE * 0.45;
    let (x, y) = (number(node, "x"), number(node, "y"));
    let left = match node.attribute("text-anchor")? {
        "start" => x,
        "middle" => x - width / 2.0,
        _ => x - width,
    };
    Some([left, y - LABEL_SIZE / 2.0, left + width, y + LABEL_SIZE / 2.0])
}

fn marker_bounds(node: Node<'_, '_>) -> Option<Bounds> {
    if node.has_tag_name("circle") {
        let [x, y, radius] = ["cx", "cy", "r"].map(|name| number(node, name));
        return Some([x - radius, y - radius, x + radius, y + radius]);
    }
    let corners = node.attribute("points").filter(|_| node.has_tag_name("polygon"))?;
    (corners.split_whitespace())
        .filter_map(|corner| corner.split_once(','))
        .map(|(x, y)| [x, y, x, y].map(|text| text.parse::<f64>().unwrap()))
        .reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
}

#[track_caller]
fn assert_labels_are_clear(svg: &str, points: usize) {
    let document = Document::parse(svg).unwrap();
    let labels: Vec<_> = document.descendants().filter_map(label_bounds).collect();
    let markers: Vec<_> = document.descendants().filter_map(marker_bounds).collect();
    assert!(labels.len() >= 2 * points && markers.len() >= 2 * points);
    for (index, a) in labels.iter().enumerate() {
        for b in labels[..index].iter().chain(&markers) {
            let overlap = a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
            assert!(!overlap, "{a:?} covers {b:?}");
        }
    }
}

#[test]
fn the_figure_in_the_docs_is_current() {
    let path = Path::new(ROOT).join("docs/trade-offs.svg");
    let current = plot(&Folder::new(), "present80");
    if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        fs::write(&path, current).unwrap();
    } else {
        assert!(
            fs::read_to_string(&path).unwrap() == current,
            "{} is stale; INSTA_UPDATE=always rewrites it",
            path.display()
        );
    }
}

#[test]
fn every_row_has_a_clear_label_in_both_panels_and_its_hash_in_the_metadata() {
    let folder = Folder::new();
    let json = folder.run("run present80-s* present128 katan sha256 --published --clock 16MHz --format json --export plot.svg").json();
    let svg = folder.read("plot.svg");
    let document = Document::parse(&svg).unwrap();
    let metadata = document.descendants().find(|node| node.has_tag_name("metadata")).unwrap();
    let metadata = metadata.text().unwrap();
    let version = env!("CARGO_PKG_VERSION");
    assert!(metadata.contains(&format!("{version}, scenario core, clock 16000000 Hz")));

    let labels = texts(&svg);
    let rows = json["results"].as_array().unwrap();
    for row in rows {
        let [variant, label, hash] =
            ["variant", "label", "program_sha256"].map(|field| row[field].as_str().unwrap());
        assert!(metadata.contains(&format!("{hash} {variant}\n")), "{variant}");
        assert!(labels.iter().filter(|text| text.starts_with(label)).count() >= 2, "{variant}");
    }
    assert_labels_are_clear(&svg, rows.len());
}

#[test]
fn published_rows_are_drawn_only_on_request() {
    let folder = Folder::new();
    let counts = |svg: String| ["published", "Eisenbarth", "parallel†"].map(|it| count(&svg, it));
    assert_eq!(counts(plot(&folder, "katan64-parallel")), [0, 0, 0]);
    assert_eq!(counts(plot(&folder, "katan64-parallel --published")), [1, 2, 2]);
}

#[test]
fn a_published_total_is_not_drawn_as_a_latency() {
    let svg = plot(&Folder::new(), "present80-p0p1 --published --scenario cbc-128");
    assert_eq!(count(&svg, "FELICS"), 0);
    assert!(svg.contains("Not drawn: present80 FELICS"));
}

#[test]
fn the_order_of_the_rows_does_not_change_the_drawing() {
    let drawing = |order: &str| {
        let svg = plot(&Folder::new(), &format!("inline --sort {order}"));
        svg.split_once("</metadata>").unwrap().1.to_owned()
    };
    assert!(drawing("flash") == drawing("encrypt"));
}

#[test]
fn a_crowd_of_equal_rows_keeps_its_labels_apart() {
    let names: Vec<_> = (0..50).map(|number| format!("one-of-a-crowd-{number}")).collect();
    let folder = names.iter().fold(Folder::new().with("toy.S", TOY_SOURCE), |folder, name| {
        folder.with(&format!("{name}.toml"), format!("{TOY}{TOY_ROUTINE}"))
    });
    let svg = plot(&folder, ".");
    let labels = texts(&svg);
    assert!(names.iter().all(|name| labels.contains(name)));
    assert_labels_are_clear(&svg, names.len());
}

#[test]
fn no_two_labels_are_alike() {
    let long = "x".repeat(30);
    let variant = |name: &str, rest| format!("[[variant]]\nname = '{name}'\n{rest}\n");
    let same = "label = 'Same'";
    let variants = [
        variant("b", same),
        variant("c", "label = 'Same'\ncipher = 'other'"),
        variant("d", "label = 'Own'"),
        // These differ only where a long name is cut.
        variant(&format!("{long}1{long}"), same),
        variant(&format!("{long}2{long}"), same),
    ];
    let config = format!("{same}\n{TOY_ROUTINE}{}", variants.concat());
    let svg = plot(&toy(&config, TOY_SOURCE), "toy.toml");
    assert_eq!(["Same (b)", "Same (other)", "Own"].map(|label| count(&svg, label)), [2; 3]);
    let labels = Vec::from_iter(texts(&svg).into_iter().filter(|text| text.starts_with("Same")));
    assert!(labels.len() == 10 && labels.iter().all(|label| count(&svg, label) == 2), "{labels:?}");
}

#[test]
fn a_function_and_a_sweep_each_get_a_panel() {
    let svg = plot(&three_kinds(), ". --bytes 0,64,16");
    let wanted = ["(c) Cycles against size", "(d) Cycles against length", "toy", "add", "hash"];
    // The legend names `toy` and `add` too.
    assert_eq!(wanted.map(|text| count(&svg, text)), [1, 1, 3, 2, 3]);
    assert_labels_are_clear(&svg, 3);
    let alone = plot(&three_kinds(), "add.toml");
    assert!(alone.contains("(a) Cycles against size") && !alone.contains("Throughput"));
}

#[test]
fn names_stay_text() {
    let config = format!("{TOY}{TOY_ROUTINE}").replace("\"toy\"", "'<b>&amp;\u{ffff}]]>'");
    let folder = Folder::new().with("toy.S", TOY_SOURCE).with("a&b'é.toml", config);
    let svg = plot(&folder, ".");
    assert_eq!([count(&svg, "a&b'é"), count(&svg, r"<b>&amp;\u{ffff}]]>")], [2, 1]);
}

#[test]
fn no_rows_give_empty_panels() {
    let svg = plot(&toy(TOY_ROUTINE, TOY_SOURCE), "toy.toml --max-flash 1");
    assert_eq!(count(&svg, "No row has a throughput to draw"), 2);
}

#[test]
fn rows_that_cannot_be_drawn_are_named() {
    let folder = toy(TOY_ROUTINE, "encrypt: ret\n")
        .with("undo.S", "decrypt: sub r2, r4\n sub r3, r5\n ret\n")
        .with(
            "undo.toml",
            TOY.replace("toy.S", "undo.S") + &TOY_ROUTINE.replace("encrypt", "decrypt"),
        );
    assert_eq!(folder.run("run . --export plot.SVG").status, 1);
    let svg = folder.read("plot.SVG");
    assert_eq!(count(&svg, "Not drawn: toy (failed), undo (no throughput)."), 1);
}

//! Our best figure in each class, beside the best published one. docs/records.md shows these tables.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::bundled_run;

struct Class {
    title: &'static str,
    cipher: &'static str,
    scenario: &'static str,
    admits: fn(&Value) -> bool,
    figure: Figure,
    /// The name of the best published row, which the caveat is about.
    rival: &'static str,
    /// What our figure must stay within.
    goal: f64,
    caveat: &'static str,
}

#[derive(Clone, Copy)]
enum Figure {
    CyclesABlock,
    Encrypt,
    TotalCycles,
    Flash,
}

fn number(row: &Value, kind: &str, part: &str) -> f64 {
    row[kind][part].as_f64().unwrap_or(f64::INFINITY)
}

fn decrypts(row: &Value) -> bool {
    !row["cycles"]["decrypt"].is_null()
}

/// One block a call, with nothing prepared.
fn stands_alone(row: &Value) -> bool {
    row["blocks"] == 1 && row["cycles"]["setup"].is_null()
}

const PRESENT: Class = Class {
    title: "",
    cipher: "present80",
    scenario: "core",
    admits: |_| true,
    figure: Figure::CyclesABlock,
    rival: "",
    goal: 0.0,
    caveat: "",
};

const CLASSES: [Class; 10] = [
    Class {
        title: "PRESENT-80, one block, prepared keys",
        admits: |row| row["blocks"] == 1,
        rival: "Kwon",
        goal: 1900.0,
        caveat: "Theirs is for the ATmega128. Ours keeps two tables in SRAM; `present80-fast` does without.",
        ..PRESENT
    },
    Class {
        title: "PRESENT-80, one block with its key schedule, ATtiny45",
        admits: |row| stands_alone(row) && row["device"] == "attiny45",
        rival: "sc_res_present",
        goal: 3900.0,
        caveat: "Papagiannopoulos and Verstegen 2013 give 8721.",
        ..PRESENT
    },
    Class {
        title: "PRESENT-80, a block among several",
        admits: |row| row["blocks"] != 1,
        rival: "bitsliced",
        goal: 1800.0,
        caveat: "Theirs includes the key schedule, which ours runs once, as setup. Theirs leaves out transposition, and ours needs none.",
        ..PRESENT
    },
    Class {
        title: "PRESENT-80, both directions",
        admits: decrypts,
        figure: Figure::Flash,
        rival: "size",
        goal: 150.0,
        caveat: "Theirs leaves out alignment padding.",
        ..PRESENT
    },
    Class {
        title: "PRESENT-80, encryption only",
        figure: Figure::Flash,
        rival: "size-encrypt",
        goal: 100.0,
        caveat: "Theirs leaves out alignment padding.",
        ..PRESENT
    },
    Class {
        title: "PRESENT-80, both directions, encrypting within 10723 cycles",
        admits: |row| {
            decrypts(row) && stands_alone(row) && number(row, "cycles", "encrypt") <= 10723.0
        },
        figure: Figure::Flash,
        rival: "Eisenbarth",
        goal: 240.0,
        ..PRESENT
    },
    Class {
        title: "KATAN64, one block, prepared key",
        cipher: "katan64",
        admits: |row| row["blocks"] == 1 && number(row, "cycles", "decrypt") <= 9000.0,
        rival: "parallel",
        goal: 4800.0,
        ..PRESENT
    },
    Class {
        title: "PRINCE, a block",
        cipher: "prince",
        rival: "Papagiannopoulos",
        goal: 1000.0,
        caveat: "Theirs is the abstract's figure, for a sliced design; ours works on one block.",
        ..PRESENT
    },
    Class {
        title: "PRESENT-80, `cbc-128` in all",
        scenario: "cbc-128",
        figure: Figure::TotalCycles,
        rival: "FELICS",
        goal: 75_000.0,
        caveat: "Theirs is for the ATmega128.",
        ..PRESENT
    },
    Class {
        title: "PRESENT-80, `ctr-16`",
        scenario: "ctr-16",
        figure: Figure::Encrypt,
        rival: "Kwon-CTR",
        goal: 4400.0,
        caveat: "Theirs is about that, from 488.2 cycles a byte on the ATmega128, with a 16-bit counter and precomputed first rounds.",
        ..PRESENT
    },
];

fn measured(scenario: &str, cipher: &'static str) -> impl Iterator<Item = &'static Value> {
    let rows = bundled_run(scenario).1["results"].as_array().unwrap();
    rows.iter().filter(move |row| row["cipher"] == cipher)
}

pub fn published(
    scenario: &'static str,
    cipher: &'static str,
) -> impl Iterator<Item = &'static Value> {
    static ALL: LazyLock<Value> = LazyLock::new(|| json!(present_bench::published().unwrap()));
    let rows = ALL.as_array().unwrap().iter();
    rows.filter(move |row| row["scenario"] == scenario && row["cipher"] == cipher)
}

impl Class {
    fn ours(&self) -> (&'static Value, f64) {
        let figure = |row: &Value| match self.figure {
            Figure::CyclesABlock => row["cycles_per_block"].as_f64().unwrap(),
            Figure::Encrypt => number(row, "cycles", "encrypt"),
            Figure::TotalCycles => number(row, "cycles", "total"),
            Figure::Flash => number(row, "flash", "total"),
        };
        let admitted = measured(self.scenario, self.cipher).filter(|row| (self.admits)(row));
        admitted.map(|row| (row, figure(row))).min_by(|a, b| a.1.total_cmp(&b.1)).expect(self.title)
    }

    /// The best published row of the class. One with no decryption figure is not ruled out by it.
    fn theirs(&self) -> (&'static Value, f64) {
        let is_in_class = |row: &&Value| {
            let setup = (row["key_schedule_included"] != true).then_some(0);
            let decrypt = match self.figure {
                Figure::Flash => &row["decrypt"],
                _ => &json!(0),
            };
            let cycles = json!({"setup": setup, "encrypt": row["encrypt"], "decrypt": decrypt});
            let device = row["device"].as_str().unwrap_or("attiny45");
            (self.admits)(&json!({"blocks": row["blocks"], "device": device, "cycles": cycles}))
        };
        let figure = |row: &Value| match self.figure {
            Figure::CyclesABlock => Some(row["encrypt"].as_f64()? / row["blocks"].as_f64()?),
            Figure::Encrypt | Figure::TotalCycles => row["encrypt"].as_f64(),
            Figure::Flash => row["flash"].as_f64(),
        };
        let rivals = published(self.scenario, self.cipher).filter(is_in_class);
        let figures = rivals.filter_map(|row| Some((row, figure(row)?)));
        let best = figures.min_by(|a, b| a.1.total_cmp(&b.1)).expect(self.title);
        assert_eq!(best.0["name"], self.rival, "{}", self.title);
        best
    }
}

impl Figure {
    /// The figure, and in brackets what it was bought with.
    fn cell(self, figure: f64, [flash, encrypt, decrypt]: [&Value; 3]) -> String {
        match (self, decrypt.is_null()) {
            (Self::Flash, true) => format!("**{figure} B** ({encrypt} cycles)"),
            (Self::Flash, false) => {
                format!("**{figure} B** ({encrypt} cycles, {decrypt} to decrypt)")
            }
            _ if flash.is_null() => format!("**{} cycles**", figure.ceil()),
            _ => format!("**{} cycles** ({flash} B)", figure.ceil()),
        }
    }
}

pub fn records_table() -> String {
    let mut table = "| class | ours | best that we know of | its source, and how it differs |\n\
        | --- | --- | --- | --- |\n"
        .to_owned();
    for class in &CLASSES {
        let ((row, ours), (rival, theirs)) = (class.ours(), class.theirs());
        let ours = class.figure.cell(
            ours,
            [&row["flash"]["total"], &row["cycles"]["encrypt"], &row["cycles"]["decrypt"]],
        );
        let theirs =
            class.figure.cell(theirs, ["flash", "encrypt", "decrypt"].map(|name| &rival[name]));
        let rerun = if rival["basis"] == "rerun" { ", rerun under simavr" } else { "" };
        let [variant, source] =
            [&row["variant"], &rival["source"]].map(|text| text.as_str().unwrap());
        let source = format!("{}{rerun}. {}", source.replace('_', "\\_"), class.caveat);
        table += &format!(
            "| {} | {ours} `{variant}` | {theirs} | {} |\n",
            class.title,
            source.trim_end()
        );
    }
    table
}

#[test]
fn each_record_is_held() {
    for class in &CLASSES {
        let (ours, theirs) = (class.ours().1, class.theirs().1);
        assert!(ours <= class.goal && class.goal < theirs, "{}: {ours}", class.title);
    }
}

use anyhow::ensure;
use report::{Table, format};
use workbench::program::address;
use workbench::{Candidate, Choice, Kind, Measurement, Need, Row, Settings, Variant, Wanted};

use crate::arguments::{PlainFormat, Target, length, named};
use crate::output::{self, Verdict};
use crate::progress;

/// The data of CTR and CBC, unless given: a short packet, as in the `ctr-16` scenario.
const MODE_BYTES: usize = 16;

#[derive(clap::Args)]
pub struct Arguments {
    /// The bytes of flash that you can spare
    #[arg(long, value_name = "N", value_parser = address::number)]
    flash: Option<u64>,
    /// The bytes of SRAM that you can spare, for the stack, the key and the data too
    #[arg(long, value_name = "N", value_parser = address::number)]
    sram: Option<u64>,
    #[command(flatten)]
    target: Target,
    /// Only this algorithm, or those whose names start like this
    #[arg(long, value_name = "NAME")]
    cipher: Option<String>,
    /// What it must do; without this, only encrypt
    #[arg(long, value_name = "WHAT", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = named(Need::all(), Need::name))]
    needs: Vec<Need>,
    /// The length of your data [default: 16 for CTR and CBC, else 64]
    #[arg(long, value_name = "N", value_parser = length)]
    bytes: Option<usize>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: PlainFormat,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Verdict> {
    let mut variants = of_cipher(present_bench::select(&[])?, arguments.cipher.as_deref())?;
    let mut wanted = Wanted::default();
    (wanted.flash, wanted.sram, wanted.needs) =
        (arguments.flash, arguments.sram, arguments.needs.clone());
    wanted.needs.extend(variants.iter().all(|it| it.kind() == Kind::Hash).then_some(Need::Hash));
    variants.retain(|it| wanted.is_served_by(it));

    let mut settings = Settings::default();
    (settings.device, settings.templates) =
        (arguments.target.device, Some(present_bench::templates()?));
    let has_mode = wanted.needs.iter().any(|it| matches!(it, Need::Ctr | Need::Cbc));
    if let Some(bytes) = arguments.bytes.or(has_mode.then_some(MODE_BYTES)) {
        ensure!(bytes > 0, "--bytes must be at least 1");
        settings.bytes = vec![bytes];
    }
    let spinner = progress::spinner("measuring", variants.len());
    let choice = workbench::choose(&variants, &wanted, &settings, &|_| spinner.inc(1));
    drop(spinner);
    let choice = choice?;
    for row in &choice.measured.rows {
        if let Row::Unverified(row) = row {
            output::warning(format!("{} is left out: {}", row.variant, row.error));
        }
    }
    output::print(&match arguments.format {
        PlainFormat::Json => report::json::choice(&choice),
        PlainFormat::Table => {
            let mut advice = Table::default();
            advice.notes = self::advice(&choice, variants.is_empty(), arguments);
            let parts = [report::choice_table(&choice), advice].map(|it| format::terminal(&it));
            Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty())).join("\n")
        }
    })?;
    Ok(if choice.fitting.is_empty() { Verdict::Failed } else { Verdict::Passed })
}

fn of_cipher(mut variants: Vec<Variant>, name: Option<&str>) -> anyhow::Result<Vec<Variant>> {
    let Some(name) = name else { return Ok(variants) };
    let mut all = Vec::from_iter(variants.iter().map(|it| it.cipher().to_owned()));
    all.dedup();
    let plain = |text: &str| text.to_lowercase().replace(['-', '_', ' ', '/'], "");
    variants.retain(|it| plain(it.cipher()).starts_with(&plain(name)));
    ensure!(
        !variants.is_empty(),
        "no bundled algorithm is called `{name}`; they are {}",
        all.join(", ")
    );
    Ok(variants)
}

fn advice(choice: &Choice, can_none_do_it: bool, arguments: &Arguments) -> Vec<String> {
    let Some(Candidate { row, why, caution, .. }) = choice.fitting.first() else {
        let reason = match (choice.nearest.first(), &arguments.cipher) {
            (Some(Candidate { row, why, .. }), _) => {
                format!("The nearest is {}: {why}.", row.variant)
            }
            (_, Some(name)) if can_none_do_it => {
                format!("No variant of {name} does that. Leave out --cipher to see what does.")
            }
            _ if can_none_do_it => {
                "No one variant does all of that. Choose for each job apart.".into()
            }
            _ => "No variant that does the job can run on that device.".into(),
        };
        return vec![format!("Nothing fits. {reason}")];
    };
    let export =
        |row: &Measurement| format!("  present-bench export {} --out {}", row.variant, row.cipher);
    let (mut lines, mut commands) =
        (vec![format!("Choose {}: {why}.", row.variant)], vec![export(row)]);
    if let Some(caution) = caution {
        let is_modern = |it: &&Candidate| it.caution.is_none();
        let other =
            match (choice.fitting.iter().find(is_modern), choice.nearest.iter().find(is_modern)) {
                (Some(it), _) => {
                    commands.push(export(&it.row));
                    format!(" For a new design, take {}: {}.", it.row.variant, it.why)
                }
                (_, Some(it)) => {
                    format!(" For a new design, {} comes nearest: {}.", it.row.variant, it.why)
                }
                _ => String::new(),
            };
        lines.push(format!("But {caution}.{other}"));
    }
    if !matches!(row.kind, Kind::Aead | Kind::Hash) {
        lines.push("It does not detect a changed ciphertext. For that, use --needs aead.".into());
    }
    [lines, vec![String::new()], commands].concat()
}

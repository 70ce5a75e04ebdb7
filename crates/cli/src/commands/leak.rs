use serde::Serialize;
use workbench::{Error, LeakModel, LeakSettings, LeakTest, LeakVerdict, Leakage, Phase, address};

use crate::arguments::{PlainFormat, blame, named};
use crate::progress::{self, Jobs};
use crate::{Verdict, bundled, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// Names, parts of names, globs, configs or folders of configs
    #[arg(value_name = "SELECTOR", required = true)]
    selectors: Vec<String>,
    /// What a sample measures [default: each model in turn]
    #[arg(long, ignore_case = true, value_parser = named(LeakModel::all(), LeakModel::name))]
    model: Vec<LeakModel>,
    /// 1 tests each sample, and 2 the centred product of each pair
    #[arg(long, value_name = "1|2", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=2))]
    order: u8,
    /// How many traces, over both classes
    #[arg(long, value_name = "N", value_parser = address::number, default_value = "100000")]
    traces: u64,
    /// What the blocks, the masks and the noise are drawn from
    #[arg(long, value_name = "N", value_parser = address::number, default_value = "0")]
    seed: u64,
    /// Add Gaussian noise with this standard deviation, in bits
    #[arg(long, value_name = "SIGMA", default_value_t = 0.0)]
    noise: f32,
    /// At order 2, how many samples apart a pair may be [default: to suit the trace]
    #[arg(long, value_name = "N", value_parser = address::number)]
    window: Option<u64>,
    /// The direction to trace [default: encrypt]
    #[arg(long, ignore_case = true, value_parser = named(&[Phase::Encrypt, Phase::Decrypt], Phase::name))]
    routine: Option<Phase>,
    /// The key of both classes [default: the first test vector's]
    #[arg(long, value_name = "HEX")]
    key: Option<String>,
    /// The fixed class's block [default: the first test vector's]
    #[arg(long, value_name = "HEX")]
    block: Option<String>,
    /// Make every mask and random byte zero, as a control: masked code must then leak
    #[arg(long)]
    zero_randomness: bool,
    #[command(flatten)]
    jobs: Jobs,
    /// How to print the results
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: PlainFormat,
}

#[derive(Serialize)]
struct Document<'a> {
    results: &'a [Leakage],
}

impl Arguments {
    fn settings(&self, model: LeakModel) -> anyhow::Result<LeakSettings> {
        let bytes = |flag, text: &Option<String>| {
            text.as_ref().map(|text| blame(flag, text, address::hex_bytes(text))).transpose()
        };
        let mut settings = LeakSettings::new(model);
        (settings.order, settings.traces, settings.seed) = (self.order, self.traces, self.seed);
        (settings.noise, settings.zero_randomness) = (self.noise, self.zero_randomness);
        (settings.key, settings.block) = (bytes("key", &self.key)?, bytes("block", &self.block)?);
        settings.window = self.window.map(|window| window.try_into().unwrap_or(usize::MAX));
        settings.routine = self.routine;
        Ok(settings)
    }
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Verdict> {
    arguments.jobs.start()?;
    let models = if arguments.model.is_empty() { LeakModel::all() } else { &arguments.model };
    let (mut results, mut has_failed) = (Vec::new(), false);
    for variant in bundled::select(&arguments.selectors)? {
        for &model in models {
            let settings = arguments.settings(model)?;
            let bar = progress::bar(
                &format!("{} {}", variant.name(), model.name()),
                Some(settings.traces),
            );
            let outcome =
                LeakTest::new(&variant, &settings).and_then(|test| test.run(&|done| bar.inc(done)));
            bar.finish_and_clear();
            match outcome {
                Ok(result) => results.push(result),
                Err(Error::Failed(message)) => {
                    output::error(format!("{}: {message}", variant.name()));
                    has_failed = true;
                    break;
                }
                Err(Error::Usage(cause) | Error::Unsuited(cause)) => {
                    anyhow::bail!("{}: {cause}", variant.name())
                }
                Err(error) => return Err(error.into()),
            }
        }
    }
    output::print(&match arguments.format {
        PlainFormat::Table => report::leakage::describe(&results),
        PlainFormat::Json => report::json::document(&Document { results: &results }),
    })?;
    has_failed |= results.iter().any(|result| result.verdict == LeakVerdict::Leak);
    Ok(if has_failed { Verdict::Failed } else { Verdict::Passed })
}

//! Arguments that several commands take.

use std::path::PathBuf;

use image::Disk;
use isa::Device;
use workbench::address;
use workbench::program::Loaded;

use crate::output;

/// The formats of a command that has one fixed result.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum PlainFormat {
    /// For people
    #[default]
    #[value(alias = "text")]
    Table,
    /// One object, for scripts
    Json,
}

/// What is needed to build a program.
#[derive(clap::Args)]
pub struct Build {
    /// The device, by avr-gcc's -mmcu name
    #[arg(long, value_parser = address::device)]
    pub device: &'static Device,
    /// Define a preprocessor name, over the source's own definition
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Keep a preprocessor name undefined
    #[arg(short = 'U', value_name = "NAME")]
    undefine: Vec<String>,
    /// Search this folder for included files
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
}

impl Build {
    /// Reads or assembles the program, and shows the assembler's warnings.
    pub fn load(&self, paths: &[PathBuf]) -> Result<Loaded, workbench::Error> {
        let mut options = asm::Options::new(self.device);
        for define in &self.define {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            options.defines.push((name.to_owned(), Some(value.to_owned())));
        }
        options.defines.extend(self.undefine.iter().map(|name| (name.clone(), None)));
        options.include_dirs.clone_from(&self.include);
        let loaded = Loaded::read(paths, &Disk, &options)?;
        loaded.warnings.iter().for_each(output::warning);
        Ok(loaded)
    }
}

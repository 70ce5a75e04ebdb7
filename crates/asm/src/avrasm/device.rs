//! `.device`, and Atmel's `*def.inc` files, which need not be on disk.

use isa::Device;

use super::Unit;
use super::cursor::Cursor;
use crate::report::Problem;

impl Unit<'_, '_> {
    pub(super) fn device_directive(&mut self, cursor: &mut Cursor) -> Result<(), Problem> {
        let name = cursor.name_as("a device's name")?;
        self.check_device(name, Device::named(name).ok());
        Ok(())
    }

    /// Stands in for the file called `name`, if that is one of Atmel's.
    ///
    /// The names are always those of the device being built for, so that RAMEND is in its SRAM.
    pub(super) fn include_device(&mut self, name: &str) -> bool {
        if !is_device_file(name) {
            return false;
        }
        self.check_device(name, Device::from_include_name(name));
        let device = self.build.options.device;
        let guard = name.to_ascii_uppercase().replace('.', "_");
        self.preprocessor.predefine(&format!("_{guard}_"));
        self.preprocessor.predefine(&format!("__{device}__ 1"));
        self.preprocessor.predefine(&format!("__PART_NAME__ {device}"));
        self.names.has_device_file = true;
        true
    }

    /// A warning and no error, because measuring on another device is a thing that people want.
    fn check_device(&mut self, written: &str, meant: Option<&Device>) {
        let device = self.build.options.device;
        let problem = match meant {
            Some(meant) if meant.name == device.name => return,
            Some(meant) => {
                let message =
                    format!("this is written for the {meant}, but built for the {device}");
                Problem::new(message).help(format!(
                    "if that is not meant, give --device {0}, or `device = \"{0}\"` in the config",
                    meant.name
                ))
            }
            None => Problem::new(format!(
                "`{written}` names a device that is not supported; this is built for the {device}"
            )),
        };
        self.warn(problem.at(written));
    }
}

/// Whether `name` is like `tn45def.inc` or `8515def.inc`, and unlike a user's `regdef.inc`.
fn is_device_file(name: &str) -> bool {
    const FAMILIES: [&str; 9] = ["", "tn", "m", "usb", "can", "pwm", "attiny", "atmega", "atxmega"];
    let name = name.to_ascii_lowercase();
    let Some(part) = name.strip_suffix("def.inc") else { return false };
    let number = part.find(|character: char| character.is_ascii_digit());
    number.is_some_and(|start| FAMILIES.contains(&&part[..start]))
}

//! A variant's library for one family of chips, after every function has run there.

use isa::Device;
use rayon::prelude::*;

use super::exercise::Extent;
use super::family::{Family, roomy};
use super::library::Library;
use super::templates::Templates;
use crate::Error;
use crate::footprint::{Footprint, RegionKind};
use crate::harness::{Kind, Sweep, Uses, Verified, verify_core};

/// What the example's `main` and generator take beyond its operands.
const EXAMPLE_FRAME_BYTES: u32 = 8;
/// How much deeper a draw goes through the bulk generator: a byte, and one more return address.
const BULK_DRAW_BYTES: u32 = 4;

pub(super) struct Port {
    pub family: Family,
    pub library: Library,
    /// The least flash and SRAM for any use: `init` and `encrypt`, wherever the linker puts them.
    pub flash: u32,
    pub sram: u32,
    /// For the example, less any message: it encrypts a single block, or calls every function.
    pub example_sram: u32,
    /// The deepest of any function, with two-byte and three-byte return addresses.
    pub stack: [u32; 2],
    pub has_rampz: bool,
    /// Why it is only for devices that are like the variant's own, if it is.
    pub tie: Option<String>,
}

/// The bare routines, right on one device, and what they reach there.
pub(super) struct Build {
    pub verified: Verified,
    pub uses: Uses,
}

/// Why a variant is not for a device.
struct Unfit {
    reason: String,
    /// If not, a build for that device stops by itself.
    is_silent: bool,
}

/// A family's port, or why there is none.
pub(super) type Outcome = (Family, Result<Port, String>);

/// Each family's outcome. The variant's own always has a port.
pub(super) fn all(own: &Build, templates: &Templates, prefix: &str) -> Result<Vec<Outcome>, Error> {
    let variant = &own.verified.bench.variant;
    let own_family = Family::of(variant.device());
    let own_port = if own_family == Family::Classic {
        Port::new(own, own_family.samples().collect(), templates, prefix)?
    } else {
        let (working, unfit) = own.on_samples_of(own_family);
        let tie = unfit.into_iter().find(|it| it.is_silent).map(|it| it.reason);
        let others = working.iter().filter(|_| tie.is_none()).map(|it| it.uses.device);
        let devices = [roomy(variant.device())].into_iter().chain(others).collect();
        Port { tie, ..Port::new(own, devices, templates, prefix)? }
    };

    let port = |family: Family| {
        let (working, unfit) = own.on_samples_of(family);
        if let Some(unfit) = unfit.into_iter().find(|it| it.is_silent || working.is_empty()) {
            return Err(unfit.reason);
        }
        let devices = working.iter().map(|it| it.uses.device).collect();
        Port::new(&working[0], devices, templates, prefix).map_err(|error| first_line(&error))
    };
    let others = Family::ALL.into_par_iter().filter(|&it| it != own_family);
    let mut ports: Vec<_> = others.map(|family| (family, port(family))).collect();
    ports.push((own_family, Ok(own_port)));
    ports.sort_by_key(|it| it.0 as u8);
    Ok(ports)
}

impl Build {
    /// Watches every case, and reads the fixed addresses in code that no case went through.
    pub fn new(verified: Verified) -> Self {
        let mut uses = Uses::of(&verified.bench, &verified.cases);
        for region in Footprint::of(&verified).map.flash {
            if region.kind == RegionKind::Code {
                uses.read_code(&verified.bench.loaded.program, region.range);
            }
        }
        Self { verified, uses }
    }

    fn on_samples_of(&self, family: Family) -> (Vec<Self>, Vec<Unfit>) {
        let (mut working, mut unfit) = (Vec::new(), Vec::new());
        for device in family.samples() {
            match self.on(device) {
                Ok(there) => working.push(there),
                Err(why) => unfit.push(why),
            }
            if unfit.iter().any(|it| it.is_silent) {
                break;
            }
        }
        (working, unfit)
    }

    fn on(&self, device: &'static Device) -> Result<Self, Unfit> {
        let variant = &self.verified.bench.variant;
        let there = verify_core(variant, Some(device), Sweep::USUAL).map_err(|error| Unfit {
            is_silent: variant.build(device).is_ok(),
            reason: match error {
                Error::Unsuited(reason) => reason,
                other => format!("on the {device}, {}", first_line(&other)),
            },
        })?;
        let there = Self::new(there);
        let clash = there.uses.clash(&self.uses);
        clash.map_or(Ok(there), |reason| Err(Unfit { reason, is_silent: true }))
    }
}

fn first_line(error: &Error) -> String {
    error.to_string().lines().next().unwrap_or_default().into()
}

impl Port {
    /// Runs every function on each of `devices`, of which there must be one.
    fn new(
        Build { verified: core, uses }: &Build,
        mut devices: Vec<&'static Device>,
        templates: &Templates,
        prefix: &str,
    ) -> Result<Self, Error> {
        let library = Library::new(core, templates, prefix)?;
        let variant = &library.variant;
        devices.sort_by_key(|device| device.return_address_bytes());
        let mut stack = [0; 2];
        for &device in &devices {
            let deepest = &mut stack[usize::from(device.return_address_bytes() == 3)];
            for run in library.exercise(core, Extent::Whole, "", device)? {
                *deepest = Footprint::of(&run).sram.stack.max(*deepest);
            }
        }
        // Where one length was not run: at worst, the stack holds nothing but return addresses.
        let stack = match stack {
            [0, long] => [long, long],
            [short, 0] => [short, short + short / 2],
            both => both,
        };
        let stack = stack.map(|bytes| bytes + library.generator().map_or(0, |_| BULK_DRAW_BYTES));
        let run = library.exercise(core, Extent::Least, "", devices[0])?.swap_remove(0);
        let message_bytes = ["message", "ad"].map(|it| run.bench.variant.signature.bytes_of(it));
        let message_bytes = message_bytes.iter().sum::<usize>() as u32;
        let least = Footprint::of(&run);
        let is_least = variant.kind() == Kind::Block && variant.blocks() == 1;
        let example_stack =
            EXAMPLE_FRAME_BYTES + if is_least { least.sram.stack } else { stack[0] };
        // An ATtiny's `rcall` is a word shorter than the `call` that was measured.
        let draws = 2 * usize::from(variant.shares() > 1) + usize::from(variant.random.is_some());
        let calls = 2 * (variant.steps().count() + draws) as u32;
        Ok(Self {
            flash: least.relocated_flash.total - calls,
            sram: least.sram.data + least.sram.stack - message_bytes,
            example_sram: least.sram.total - least.sram.stack - message_bytes + example_stack,
            stack,
            family: Family::of(devices[0]),
            library,
            has_rampz: uses.has_rampz(),
            tie: None,
        })
    }
}

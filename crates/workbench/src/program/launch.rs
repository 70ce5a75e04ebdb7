//! How a run of any program starts and where it stops, as people write that.

use std::ops::Range;

use image::{Flash, Space, Symbol};
use isa::{ByteAddress, Cycles};
use sim::{Engine, Limits, Machine, Randomness, Surroundings};

use super::call::{self, Argument, CCall, CallError, Passing};
use super::{Loaded, address, surroundings};

/// What [`Exec`](super::Exec) and [`Batch`](super::Batch) share. [`address`] reads the texts.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Launch {
    /// The routine to call, with the variables initialised. Without one, it starts at address 0.
    pub entry: Option<String>,
    /// A C call to make in place of `entry`, such as `u32 sum = add(buffer, u8 9)`.
    pub call: Option<String>,
    /// The instruction to stop before.
    pub until: Option<String>,
    /// The instruction to stop after.
    pub through: Option<String>,
    /// Bytes to put in place first, each as `LOC=HEX`.
    pub set: Vec<String>,
    /// A routine to replace with one that returns a random byte.
    pub random: Option<String>,
    /// The cycle limit, in place of [`Limits::default`]'s, or of none if there is a `time`.
    pub max_cycles: Option<Cycles>,
    /// How long to run for, such as `250ms`.
    pub time: Option<String>,
    /// What the chip is connected to.
    pub surroundings: Surroundings,
    /// More levels to put on its pins, each as `PB2=1@3ms`.
    pub pins: Vec<String>,
    /// Bytes to put in EEPROM, over the program's own.
    pub eeprom: Flash,
    /// What the `random` routine draws from, in place of the stream with seed 0.
    pub randomness: Option<Randomness>,
    /// What runs it.
    pub engine: Engine,
}

/// A text that does not suit the program.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {cause}", format!("{setting} {text}").trim_end())]
#[non_exhaustive]
pub struct BadSetting {
    /// The name of the field or the parameter that it was given in.
    pub setting: &'static str,
    /// The text.
    pub text: String,
    cause: Cause,
}

#[derive(Clone, Debug, thiserror::Error)]
enum Cause {
    #[error(transparent)]
    Address(#[from] address::Error),
    #[error(transparent)]
    Call(#[from] CallError),
    #[error(transparent)]
    Surroundings(#[from] surroundings::Error),
    #[error("the argument `{0}` goes there")]
    Occupied(String),
    #[error("the program gives no size for `{0}`; write its length as a number")]
    NoSize(String),
    #[error("the variable `{0}` has {1} bytes, not {2}; for its address, write no type")]
    OtherSize(String, u32, usize),
    #[error("`{0}` has no address; give a variable's name")]
    NoAddress(String),
}

fn blame(setting: &'static str, text: &str, cause: impl Into<Cause>) -> BadSetting {
    BadSetting { setting, text: text.into(), cause: cause.into() }
}

/// Runs `read` on `text`, and blames `setting` for its error.
pub(super) fn read<T>(
    setting: &'static str,
    text: &str,
    read: impl FnOnce(&str) -> Result<T, address::Error>,
) -> Result<T, BadSetting> {
    read(text).map_err(|cause| blame(setting, text, cause))
}

/// The data addresses of each `LOC:LEN`.
pub(super) fn fields(
    setting: &'static str,
    texts: &[String],
    loaded: &Loaded,
) -> Result<Vec<Range<u16>>, BadSetting> {
    let field = |text: &str| address::field(text, &loaded.image, loaded.device());
    texts.iter().map(|text| read(setting, text, field)).collect()
}

impl Launch {
    /// Its `call`, as written and as parsed.
    pub(super) fn c_call(&self, loaded: &Loaded) -> Result<Option<(&str, CCall)>, BadSetting> {
        let Some(text) = self.call.as_deref() else { return Ok(None) };
        let call = CCall::parse(text).and_then(|call| call.on(loaded.device()));
        Ok(Some((text, call.map_err(|cause| blame("call", text, cause))?)))
    }

    /// The machine before any call, the routine to call, and the limits.
    pub(super) fn prepare(
        &self,
        loaded: &Loaded,
    ) -> Result<(Machine, Option<ByteAddress>, Limits), BadSetting> {
        let find = |setting, text: &Option<String>, find: fn(&Loaded, &str) -> _| {
            text.as_ref().map(|text| read(setting, text, |text| find(loaded, text))).transpose()
        };
        let mut machine = loaded.machine();
        if let Some(random) = find("random", &self.random, Loaded::first_address)? {
            machine.reflash(&loaded.program.with_random_routine(random));
        }
        machine.set_engine(self.engine);
        self.randomness.into_iter().for_each(|it| machine.set_randomness(it));
        let (mut outside, clock_hz) = (self.surroundings.clone(), self.surroundings.clock_hz);
        for text in &self.pins {
            let drive = surroundings::drive(text, loaded.device(), clock_hz);
            outside.drives.push(drive.map_err(|cause| blame("pin", text, cause))?);
        }
        machine.connect(outside);
        machine.set_eeprom(&self.eeprom);
        let call = self.c_call(loaded)?;
        let entry = match &call {
            Some((text, it)) => Some(read("call", text, |_| loaded.first_address(&it.function))?),
            None => find("entry", &self.entry, Loaded::first_address)?,
        };
        let unlimited = self.time.as_ref().map(|_| Cycles(u64::MAX >> 1));
        let mut limits = self.max_cycles.or(unlimited).map(Limits::cycles).unwrap_or_default();
        if let Some(text) = &self.time {
            let time = surroundings::duration(text, clock_hz);
            limits.time = Some(time.map_err(|cause| blame("for", text, cause))?);
        }
        limits.until = find("until", &self.until, Loaded::first_address)?;
        limits.through = find("through", &self.through, Loaded::last_address)?;
        if entry.is_some() {
            loaded.initialise_data(&mut machine);
        }
        let set = |text: &String| read("set", text, |text| set(text, loaded, &mut machine));
        let written = self.set.iter().map(set).collect::<Result<Vec<_>, _>>()?;
        // One of them may have moved the stack, so the rest comes after all.
        if let Some((text, call)) = &call {
            machine.set_sp(machine.sp().saturating_sub(call.stack_bytes));
            for argument in &call.arguments {
                let cells =
                    pass(argument, loaded, &mut machine).map_err(|it| blame("call", text, it))?;
                let overlaps = |set: &Range<u16>| cells.clone().any(|cell| set.contains(&cell));
                if let Some(index) = written.iter().position(overlaps) {
                    let cause = Cause::Occupied(argument.text.clone());
                    return Err(blame("set", &self.set[index], cause));
                }
            }
        }
        for (text, cells) in self.set.iter().zip(written).filter(|_| entry.is_some()) {
            read("set", text, |_| spare_return_address(cells, &machine))?;
        }
        Ok((machine, entry, limits))
    }
}

/// Writes `LOC=HEX`, and gives its addresses.
fn set(text: &str, loaded: &Loaded, machine: &mut Machine) -> Result<Range<u16>, address::Error> {
    let syntax = address::Error::Syntax("LOC=HEX, such as r24=2a");
    let (place, digits) = text.rsplit_once('=').ok_or(syntax)?;
    let bytes = address::hex_bytes(digits)?;
    let start = address::data(place, bytes.len(), &loaded.image, loaded.device())?;
    bytes.iter().zip(start..).try_for_each(|(&byte, address)| machine.set_cell(address, byte))?;
    Ok(start..start + bytes.len() as u16)
}

/// Puts an argument in its registers or on the stack, and gives its addresses.
fn pass(argument: &Argument, loaded: &Loaded, machine: &mut Machine) -> Result<Range<u16>, Cause> {
    let (bytes, start) = (value_of(argument, loaded, machine)?, argument.slot.cell(machine.sp()));
    let cells = start..start.saturating_add(bytes.len() as u16);
    for (cell, byte) in cells.clone().zip(bytes) {
        machine.set_cell(cell, byte).map_err(address::Error::from)?;
    }
    Ok(cells)
}

/// The program's variables stand where a config has operands: `x`, `u8 x` and `u8 len(x)`.
fn value_of(argument: &Argument, loaded: &Loaded, machine: &Machine) -> Result<Vec<u8>, Cause> {
    let (text, bytes, image) = (&argument.text, argument.passing.bytes(), &loaded.image);
    if let Some(name) = text.strip_prefix("len(").and_then(|rest| rest.strip_suffix(')')) {
        if let Passing::Reference(_) = argument.passing {
            return Err(Cause::NoAddress(text.clone()));
        }
        address::value(name, image, None)?;
        let size = image.symbol(name.trim()).and_then(|symbol| symbol.size);
        let size = size.ok_or(Cause::NoSize(name.into()))?;
        let too_wide = CallError::TooWide(text.clone(), 8 * bytes);
        return Ok(call::little_endian(size.into(), bytes).ok_or(too_wide)?);
    }
    let is_read = |it: &&Symbol| {
        (it.space == Space::Data || it.mapped_at.is_some())
            && argument.passing == Passing::Value(bytes)
    };
    let Some(variable) = image.symbol(text).filter(is_read) else {
        return Ok(call::constant(text, bytes, image)?);
    };
    if let Some(size) = variable.size.filter(|&size| size as usize != bytes) {
        return Err(Cause::OtherSize(text.clone(), size, bytes));
    }
    if variable.mapped_at.is_some() {
        let flash = loaded.program.flash().iter().skip(variable.value as usize);
        return Ok(flash.take(bytes).copied().collect());
    }
    let start = address::data(text, bytes, image, loaded.device())?;
    Ok((start..start + bytes as u16).filter_map(|cell| machine.cell(cell).ok()).collect())
}

/// Refuses cells that a call on `machine` would overwrite.
pub(super) fn spare_return_address(
    mut cells: Range<u16>,
    machine: &Machine,
) -> Result<(), address::Error> {
    let bytes = u16::from(machine.program().device().return_address_bytes());
    let pushed = machine.sp().saturating_sub(bytes - 1)..=machine.sp();
    let clash = cells.find(|cell| pushed.contains(cell));
    clash.map_or(Ok(()), |cell| Err(address::Error::ReturnAddress(cell)))
}

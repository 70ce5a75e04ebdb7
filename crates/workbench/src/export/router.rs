//! Working out the [route](super::route) of each C function, and the static memory that it needs.

use std::collections::{BTreeMap, BTreeSet};

use image::{Image, Space};
use isa::Reg;

use super::core::public_name;
use super::obstacle::Obstacle;
use super::resident::Resident;
use super::residue::{self, Depth};
use super::route::{Address, Base, Copy, Route, RoutedCall, Value};
use crate::harness::config::{Place, Step};
use crate::harness::{Call, OperandId, Phase, Role, Variant, Verified};
use crate::program::address;
use crate::program::call::Slot;

/// Where a value is between calls.
#[derive(Clone, PartialEq, Eq)]
enum Holder {
    Memory(Address),
    Registers(Vec<Reg>),
}

/// Some of a routine's steps, each with its plan.
pub(super) type Steps<'a> = [(&'a Step, &'a Call)];

/// A context is the master key, if any routine needs it again, and then the prepared key.
pub(super) struct Router<'a> {
    variant: &'a Variant,
    image: &'a Image,
    prefix: &'a str,
    /// The program, if it is not linked with the glue, so that its addresses are numbers.
    resident: Option<&'a Resident>,
    /// How deep each of the plan's calls leaves state on the stack.
    pub depths: Vec<Depth>,
    pub kept_key_bytes: usize,
    /// The size of the static buffer for operands that cannot be used where the caller has them.
    pub scratch_bytes: usize,
    scratch_in_use: usize,
    /// Where the config's `scratch` buffers are. They come first, and last from call to call.
    lasting: BTreeMap<OperandId, Address>,
    lasting_bytes: usize,
    /// Whether the key is the glue's own shares of it, which nothing needs after this routine.
    may_destroy_key: bool,
    /// The variant's symbols that the glue names.
    pub symbols: BTreeSet<String>,
}

impl<'a> Router<'a> {
    pub fn new(
        variant: &'a Variant,
        verified: &'a Verified,
        prefix: &'a str,
        resident: Option<&'a Resident>,
    ) -> Self {
        let keeps_key =
            variant.routines.iter().any(|it| it.phase != Phase::Setup && it.names(OperandId::KEY));
        let kept_key_bytes = if keeps_key { variant.key_bytes() * variant.shares() } else { 0 };
        let mut router = Self {
            variant,
            image: &verified.bench.loaded.image,
            depths: residue::depths(verified),
            prefix,
            resident,
            kept_key_bytes,
            scratch_bytes: 0,
            scratch_in_use: 0,
            lasting: BTreeMap::new(),
            lasting_bytes: 0,
            may_destroy_key: false,
            symbols: BTreeSet::new(),
        };
        for step in variant.steps() {
            for (&id, place) in &step.places {
                if let &Place::Buffer { pointer, .. } = place.get_ref()
                    && variant.signature[id].role == Role::Scratch
                    && !router.lasting.contains_key(&id)
                    // Beside a key or a block, it is part of the buffer that those are copied to.
                    && behind(step, pointer).all(|(other, _)| other > OperandId::BLOCK)
                {
                    let start = router.scratch(step, pointer);
                    router.lasting.insert(id, start);
                }
            }
        }
        Self { lasting_bytes: router.scratch_bytes, ..router }
    }

    pub fn context_bytes(&self) -> usize {
        self.kept_key_bytes + self.variant.context_bytes().unwrap_or(0)
    }

    /// The static memory that may hold keys or data between calls, by address and size: the
    /// glue's copies, and each `scratch` buffer but a setup's, whose tables all contexts may share.
    pub fn secret_statics(&mut self) -> Result<BTreeSet<(String, usize)>, Obstacle> {
        let (variant, copied) = (self.variant, self.scratch_bytes - self.lasting_bytes);
        let mut statics = BTreeSet::from([(format!("scratch + {}", self.lasting_bytes), copied)]);
        let is_set_up =
            |id| variant.steps().any(|it| it.phase == Phase::Setup && it.places.contains_key(id));
        for (id, place) in variant.steps().flat_map(|step| &step.places) {
            let address = match (place.get_ref(), self.lasting.get(id)) {
                _ if variant.signature[*id].role != Role::Scratch || is_set_up(id) => continue,
                (Place::Sram(text), _) => self.static_address(text, Space::Data)?,
                (&Place::Buffer { offset, .. }, Some(start)) => {
                    format!("scratch + {}", start.plus(offset.into()).1)
                }
                _ => continue,
            };
            statics.insert((address, variant.signature[*id].bytes()));
        }
        statics.retain(|it| it.1 > 0);
        Ok(statics)
    }

    /// The route of `init`, which there is with or without a setup.
    pub fn init(&mut self, setup: &Steps<'_>) -> Result<Route, Obstacle> {
        let names = |id| setup.iter().any(|(step, _)| step.places.contains_key(&id));
        if names(OperandId::KEY) && !names(OperandId::CONTEXT) && self.resident.is_none() {
            return Err(Obstacle::HiddenContext);
        }
        let mut route = self.route(Phase::Setup, setup, OperandId::CONTEXT)?;
        if self.kept_key_bytes > 0 {
            let (from, to) = (Address(Base::Data, 0), Address(Base::Context, 0));
            route.copies_in.push(Copy { from, to, order: (0..self.kept_key_bytes).collect() });
        }
        Ok(route)
    }

    /// The route of some `steps` of `routine`, which brings `result` back to where C has it.
    pub fn route(
        &mut self,
        routine: Phase,
        steps: &Steps<'_>,
        result: OperandId,
    ) -> Result<Route, Obstacle> {
        self.scratch_in_use = self.lasting_bytes;
        let key_takers = steps.iter().filter(|(it, _)| it.places.contains_key(&OperandId::KEY));
        self.may_destroy_key =
            self.variant.shares() > 1 && routine == Phase::Setup && key_takers.count() == 1;
        let (mut route, is_linked) = (Route::default(), self.resident.is_none());
        let mut holders = BTreeMap::new();
        for &(step, planned) in steps {
            if step.stack_bytes > 0 {
                return Err(Obstacle::StackArguments);
            }
            let entry = match self.resident {
                Some(resident) => resident.entries[planned.index].clone(),
                None if !planned.returns => return Err(Obstacle::NoReturn),
                None => self.static_address(step.entry.get_ref(), Space::Flash)?,
            };
            let (is_c, depth) = (step.is_c, self.depths[planned.index]);
            let mut call = RoutedCall { entry, registers: BTreeMap::new(), is_c, depth };
            for (&cell, value) in &planned.constants {
                call.registers.extend(
                    Reg::new(cell as u8).map(|to| (to, Value::Constant(value.to_string()))),
                );
            }
            for constant in step.constants.iter().filter(|_| is_linked) {
                if let Some(address) = self.label_address(constant.value.get_ref(), None) {
                    let value = if constant.bytes > 1 {
                        Value::Pointer(Address(Base::Static(address), 0))
                    } else {
                        Value::Constant(format!("lo8({address})"))
                    };
                    call.set(constant.slot, value);
                }
            }
            self.place_operands(step, routine, &mut call, &mut holders, &mut route.copies_in)?;
            route.calls.push(call);
        }
        let (home, order) = self.home(result, routine);
        match holders.remove(&result) {
            Some(Holder::Registers(registers)) => {
                route.stores = registers
                    .into_iter()
                    .zip(order)
                    .map(|(register, index)| (register, home.plus(index)))
                    .collect();
            }
            Some(Holder::Memory(from)) if from != home => {
                let mut back: Vec<usize> = (0..order.len()).collect();
                back.sort_by_key(|&index| order[index]);
                route.copies_out.push(Copy { from, to: home, order: back });
            }
            _ => {}
        }
        Ok(route)
    }

    fn place_operands(
        &mut self,
        step: &Step,
        routine: Phase,
        call: &mut RoutedCall,
        holders: &mut BTreeMap<OperandId, Holder>,
        copies: &mut Vec<Copy>,
    ) -> Result<(), Obstacle> {
        let mut buffers: BTreeMap<Slot, Address> = BTreeMap::new();
        let mut output = None;
        for (&operand, place) in &step.places {
            let own = &self.variant.signature[operand];
            let is_output = own.role == Role::Output(OperandId::BLOCK);
            match (own.role, place.get_ref()) {
                _ if operand <= OperandId::BLOCK || is_output => {}
                // A length in registers is among the constants, and the glue minds no status.
                (Role::Scratch, Place::Registers(_)) => continue,
                (Role::Scratch, place) if !step.figures.contains_key(&operand) => {
                    if let (Place::Buffer { pointer, .. }, Some(start)) =
                        (place, self.lasting.get(&operand))
                    {
                        buffers.entry(*pointer).or_insert(start.clone());
                    }
                    continue;
                }
                _ => return Err(Obstacle::FurtherOperand(own.name.clone())),
            }
            let (home, order) = self.home(operand, routine);
            let is_fresh = !holders.contains_key(&operand)
                || operand == OperandId::KEY && !step.finds_key_scheduled;
            let holder = match place.get_ref() {
                Place::Registers(registers) => Holder::Registers(registers.clone()),
                Place::Sram(text) => Holder::Memory(Address(
                    Base::Static(self.static_address(text, Space::Data)?),
                    0,
                )),
                Place::Stack(_) => return Err(Obstacle::StackArguments),
                Place::Flash(_) => return Err(Obstacle::FlashContext),
                &Place::Buffer { pointer, offset } => {
                    let is_alone = behind(step, pointer).count() == 1;
                    // A routine may destroy its key, so that is never used where the caller has it.
                    let is_shared = (operand != OperandId::KEY || self.may_destroy_key)
                        && order.is_sorted()
                        && self.variant.align == 1;
                    let block = step.places.get(&OperandId::BLOCK).map(|it| it.get_ref());
                    let block_is_home = block.is_some_and(|it| !matches!(it, Place::Registers(_)))
                        && holders
                            .get(&OperandId::BLOCK)
                            .is_none_or(|held| *held == Holder::Memory(home.clone()));
                    let direct = match holders.get(&operand) {
                        Some(Holder::Memory(held)) if !is_fresh => Some(held.clone()),
                        _ if is_shared && (operand != OperandId::OUTPUT || !block_is_home) => {
                            Some(home.clone())
                        }
                        _ => None,
                    };
                    let start = match (buffers.get(&pointer), direct.filter(|_| is_alone)) {
                        (Some(start), _) => start.clone(),
                        (None, Some(Address(base, at))) => Address(base, at - i32::from(offset)),
                        (None, None) => self.scratch(step, pointer),
                    };
                    buffers.insert(pointer, start.clone());
                    Holder::Memory(start.plus(offset.into()))
                }
            };
            if is_output {
                output = Some(holder);
                continue;
            }
            let is_made_here = operand == OperandId::CONTEXT
                && step.phase == Phase::Setup
                && (routine == Phase::Setup || self.variant.routine(Phase::Setup).is_none());
            match &holder {
                _ if !is_fresh && holders.get(&operand) != Some(&holder) => {
                    return Err(Obstacle::MovedOperand(
                        self.variant.signature[operand].name.clone(),
                    ));
                }
                _ if !is_fresh || is_made_here => {}
                Holder::Registers(registers) => {
                    call.registers.extend(
                        registers
                            .iter()
                            .zip(order)
                            .map(|(&to, index)| (to, Value::At(home.plus(index)))),
                    );
                }
                Holder::Memory(to) if *to != home => {
                    copies.push(Copy { from: home, to: to.clone(), order })
                }
                Holder::Memory(_) => {}
            }
            holders.insert(operand, holder);
        }
        holders.extend(output.map(|holder| (OperandId::BLOCK, holder)));
        for alias in &step.aliases {
            buffers.extend(
                buffers
                    .get(&alias.original)
                    .map(|start| (alias.slot, start.plus(alias.offset.into()))),
            );
        }
        buffers.into_iter().for_each(|(pointer, start)| call.set(pointer, Value::Pointer(start)));
        Ok(())
    }

    /// Where C keeps an operand, and which of those bytes each byte of its place holds.
    fn home(&self, operand: OperandId, routine: Phase) -> (Address, Vec<usize>) {
        let address = match operand {
            OperandId::KEY if routine != Phase::Setup => Address(Base::Context, 0),
            OperandId::CONTEXT => Address(Base::Context, self.kept_key_bytes as i32),
            _ => Address(Base::Data, 0),
        };
        let operand = self.variant.signature.measure_of(operand);
        (address, operand.layout.byte_sources(operand.placed_bytes().unwrap_or(0)))
    }

    /// Fresh scratch for all that `step` has behind `pointer`.
    fn scratch(&mut self, step: &Step, pointer: Slot) -> Address {
        let end_of = |(operand, offset): (_, u16)| {
            let bytes = self.variant.signature.measure_of(operand).placed_bytes();
            usize::from(offset) + bytes.unwrap_or(0)
        };
        let start = self.scratch_in_use.next_multiple_of(self.variant.align);
        self.scratch_in_use = start + behind(step, pointer).map(end_of).max().unwrap_or(0);
        self.scratch_bytes = self.scratch_bytes.max(self.scratch_in_use);
        Address(Base::Static("scratch".into()), start as i32)
    }

    pub fn static_address(&mut self, text: &str, space: Space) -> Result<String, Obstacle> {
        let found = match self.resident.map(|it| it.loaded.device()) {
            Some(device) => {
                address::data(text, 0, self.image, device).ok().map(|it| it.to_string())
            }
            None => self.label_address(text, Some(space)),
        };
        found.ok_or(Obstacle::FixedAddress(text.to_owned()))
    }

    /// `label+8`, by the label's public name.
    fn label_address(&mut self, text: &str, space: Option<Space>) -> Option<String> {
        let (name, _) = address::split_offset(text, self.image);
        let symbol = self.image.symbol(name).filter(|symbol| symbol.space != Space::Constant)?;
        let offset = address::value(text, self.image, space).ok()? as i64 - i64::from(symbol.value);
        // An assembler knows only the mangled name.
        let name = if name.eq_ignore_ascii_case(&symbol.name) { name } else { &symbol.name };
        self.symbols.insert(name.to_owned());
        Some(
            public_name(self.prefix, name)
                + &if offset == 0 { String::new() } else { format!("{offset:+}") },
        )
    }
}

/// The operands that `step` has behind `pointer`, each with its offset.
fn behind(step: &Step, pointer: Slot) -> impl Iterator<Item = (OperandId, u16)> {
    step.places.iter().filter_map(move |(&id, place)| match *place.get_ref() {
        Place::Buffer { pointer: own, offset } if own == pointer => Some((id, offset)),
        _ => None,
    })
}

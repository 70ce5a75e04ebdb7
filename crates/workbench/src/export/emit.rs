//! A [`Route`] as assembly.
//!
//! Any register may be an operand's place, so nothing can be kept in one across a call. What is
//! needed later goes on the stack first, while the arguments are at hand and Z is free.

use std::collections::BTreeSet;
use std::fmt::Write;

use isa::{Pointer, Reg};

use super::residue::Depth;
use super::route::{Address, Base, Copy, Route, Value};
use crate::harness::config::high_of;

const MAX_DISPLACEMENT: i32 = 63;
const Z: Reg = Pointer::Z.low();

macro_rules! line {
    ($emitter:expr, $($format:tt)*) => {{
        _ = writeln!($emitter.text, "    {}", format_args!($($format)*));
    }};
}

/// The body of a macro that follows `route`, the registers that it writes, and how deep it and the
/// routines leave state on the stack.
pub(super) fn assembly(route: &Route) -> (String, BTreeSet<Reg>, Depth) {
    let mut emitter = Emitter::default();
    route.copies_in.iter().for_each(|copy| emitter.copy(copy));
    let destination = route
        .stores
        .first()
        .map(|store| &store.1)
        .or(route.copies_out.first().map(|copy| &copy.to));
    if let Some(low) = destination.and_then(|address| argument(&address.0)) {
        line!(emitter, "push r{low}");
        line!(emitter, "push r{}", low + 1);
        emitter.held = 2;
    }
    let mut stacked: Vec<Vec<_>> =
        route.calls.iter().map(|call| call.registers.iter().collect()).collect();
    let (direct, order) = stacked.first_mut().map(split_direct).unwrap_or_default();
    stacked
        .iter()
        .rev()
        .flat_map(|loads| loads.iter().rev())
        .for_each(|(_, value)| emitter.push(value));
    for base in order {
        emitter.load_from(&direct, base.as_ref());
    }
    for (call, loads) in route.calls.iter().zip(&stacked) {
        for &(&register, value) in loads {
            targets(register, value).for_each(|register| line!(emitter, "pop {register}"));
            emitter.held -= targets(register, value).count();
        }
        emitter.depth = emitter.depth.max(call.depth.under(emitter.held));
        line!(emitter, "call_cipher {}", call.entry);
    }
    emitter.z = None;
    emitter.store(&route.stores);
    for copy in &route.copies_out {
        let low = argument(&copy.to.0).unwrap_or_default();
        line!(emitter, "pop r{}", low + 1);
        line!(emitter, "pop r{low}");
        emitter.copy(copy);
    }
    if route.calls.iter().any(|call| !call.is_c) {
        line!(emitter, "clr r1");
    }
    let loads = route.calls.iter().flat_map(|call| &call.registers);
    let written = loads.flat_map(|(&register, value)| targets(register, value)).collect();
    (emitter.text, written, emitter.depth)
}

/// The mask of those `written` registers that C expects to be kept.
pub(super) fn saved_mask(written: impl IntoIterator<Item = u8>) -> u32 {
    let saved = written.into_iter().filter(|number| matches!(number, 2..=17 | 28 | 29));
    saved.fold(0, |mask, number| mask | 1 << number)
}

type Load<'a> = (&'a Reg, &'a Value);

/// The low register of the argument that holds `base`.
fn argument(base: &Base) -> Option<u8> {
    match base {
        Base::Context => Some(24),
        Base::Data => Some(22),
        Base::Static(_) => None,
    }
}

/// The argument that a value is made from.
fn source(value: &Value) -> Option<&Base> {
    match value {
        Value::At(Address(base, _)) | Value::Pointer(Address(base, _)) => {
            argument(base).map(|_| base)
        }
        Value::Constant(_) => None,
    }
}

fn targets(register: Reg, value: &Value) -> impl Iterator<Item = Reg> {
    [register, high_of(register)].into_iter().take(if matches!(value, Value::Pointer(_)) {
        2
    } else {
        1
    })
}

/// Takes out the first call's loads that need not go by the stack, and orders their sources.
fn split_direct<'a>(loads: &mut Vec<Load<'a>>) -> (Vec<Load<'a>>, Vec<Option<Base>>) {
    let z_points_at_context = loads
        .iter()
        .any(|&(&to, value)| to == Z && matches!(value, Value::Pointer(Address(Base::Context, _))));
    let [first, second] =
        if z_points_at_context { [Base::Data, Base::Context] } else { [Base::Context, Base::Data] };
    let needs_stack = |&(&to, value): &Load<'_>| match (source(value), value) {
        (None, _) => to.number() < 16,
        (Some(base), _) if *base == first && Some(to.number() & !1) == argument(&second) => true,
        (Some(_), Value::At(_)) => to >= Z,
        (Some(_), _) => false,
    };
    let (stacked, direct) = loads.iter().partition(|load| needs_stack(load));
    *loads = stacked;
    (direct, vec![Some(first), Some(second), None])
}

#[derive(Default)]
struct Emitter {
    text: String,
    /// What Z holds, if that is known.
    z: Option<Address>,
    /// How many bytes it has on the stack.
    held: usize,
    depth: Depth,
}

impl Emitter {
    fn add(&mut self, low: u8, offset: i32) {
        match offset {
            0 => {}
            1..=MAX_DISPLACEMENT if low >= 24 => line!(self, "adiw r{low}, {offset}"),
            _ => {
                line!(self, "subi r{low}, lo8({})", -offset);
                line!(self, "sbci r{}, hi8({})", low + 1, -offset);
            }
        }
    }

    /// Sets a pair from r16 up to `address`.
    fn point(&mut self, low: u8, Address(base, offset): &Address) {
        if let Base::Static(name) = base {
            line!(self, "ldi r{low}, lo8({name} + {offset})");
            line!(self, "ldi r{}, hi8({name} + {offset})", low + 1);
        } else {
            line!(self, "movw r{low}, r{}", argument(base).unwrap_or_default());
            self.add(low, *offset);
        }
    }

    fn point_z(&mut self, address: &Address) {
        match self.z.replace(address.clone()) {
            Some(Address(base, offset)) if base == address.0 => {
                self.add(Z.number(), address.1 - offset)
            }
            _ => self.point(Z.number(), address),
        }
    }

    /// Brings `address` within reach of Z, and gives its displacement.
    fn reach(&mut self, address: &Address) -> i32 {
        let displacement = |z: &Address| (z.0 == address.0).then_some(address.1 - z.1);
        self.z
            .as_ref()
            .and_then(displacement)
            .filter(|by| (0..=MAX_DISPLACEMENT).contains(by))
            .unwrap_or_else(|| {
                let by = address.1.rem_euclid(MAX_DISPLACEMENT + 1);
                self.point_z(&Address(address.0.clone(), address.1 - by));
                by
            })
    }

    fn load(&mut self, register: impl std::fmt::Display, address: &Address) {
        let by = self.reach(address);
        line!(self, "ldd {register}, Z+{by}");
    }

    fn push(&mut self, value: &Value) {
        self.held += targets(Z, value).count();
        match value {
            Value::At(address) => {
                self.load("r0", address);
                line!(self, "push r0");
                self.depth = self.depth.max(Depth::of(self.held));
            }
            Value::Pointer(address) => {
                self.point_z(address);
                line!(self, "push r31");
                line!(self, "push r30");
            }
            Value::Constant(constant) => {
                line!(self, "ldi r18, {constant}");
                line!(self, "push r18");
            }
        }
    }

    /// Does the loads that come from `base`, or from no argument. Z's own is the last.
    fn load_from(&mut self, loads: &[Load<'_>], base: Option<&Base>) {
        for &(&to, value) in loads.iter().filter(|(_, value)| source(value) == base) {
            match value {
                Value::At(address) => self.load(to, address),
                Value::Constant(constant) => line!(self, "ldi {to}, {constant}"),
                Value::Pointer(address) if base.is_none() => self.point(to.number(), address),
                Value::Pointer(address) => {
                    self.point_z(address);
                    if to != Z {
                        line!(self, "movw {to}, r30");
                    }
                }
            }
        }
    }

    fn copy(&mut self, Copy { from, to, order }: &Copy) {
        self.point(Pointer::X.low().number(), to);
        if !order.is_sorted() {
            for &index in order {
                self.load("r0", &from.plus(index));
                line!(self, "st X+, r0");
            }
            return;
        }
        self.point_z(from);
        for piece in order.chunks(255) {
            line!(self, "ldi r18, {}", piece.len());
            self.text += "7:  ld r0, Z+\n    st X+, r0\n    dec r18\n    brne 7b\n";
        }
        self.z = Some(from.plus(order.len()));
    }

    /// Pops the destination into Z, after moving any result that is in Z out of the way.
    fn store(&mut self, stores: &[(Reg, Address)]) {
        let Some((_, Address(base, _))) = stores.first() else { return };
        let mut spare = Reg::all().filter(|register| {
            matches!(register.number(), 0 | 1 | 18..=27)
                && stores.iter().all(|store| store.0 != *register)
        });
        let mut holders = Vec::new();
        for &(register, _) in stores {
            let moved = (register >= Z).then(|| spare.next()).flatten();
            moved.inspect(|moved| line!(self, "mov {moved}, {register}"));
            holders.push(moved.unwrap_or(register));
        }
        line!(self, "pop r31");
        line!(self, "pop r30");
        self.z = Some(Address(base.clone(), 0));
        for (holder, (_, address)) in holders.into_iter().zip(stores) {
            let by = self.reach(address);
            line!(self, "std Z+{by}, {holder}");
        }
    }
}

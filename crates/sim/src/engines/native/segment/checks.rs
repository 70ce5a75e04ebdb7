//! The checks on a segment's addresses, which all run before it does.

use super::{Refusal, Segment};
use crate::engines::native::cell::Cell;
use crate::engines::native::value::Operation::{Add, Below, Or, Shr, Sub};
use crate::engines::native::value::{Node, Place, Value};
use crate::semantics::Core;

/// What an address must be inside.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Sram,
    /// As deep as it has been, and short of the outermost call's return address.
    Stack,
    Flash,
    /// By words, up to the last that is programmed.
    Code,
}

/// All the accesses through one base, which are checked at once.
pub(super) struct Span<'e> {
    space: Space,
    base: Value<'e>,
    lowest: i64,
    highest: i64,
}

impl<'e> Segment<'e> {
    /// The first and last address of a space that never moves.
    fn bounds(&self, space: Space) -> Option<(i64, i64)> {
        match space {
            Space::Sram => Some((self.device().sram_start.into(), self.device().sram_end.into())),
            Space::Flash => Some((0, self.code.bytes.len() as i64 - 1)),
            Space::Code => Some((0, self.code.ops.len() as i64 - 1)),
            Space::Stack => None,
        }
    }

    pub(super) fn is_outside(
        &mut self,
        &Span { space, base, lowest, highest }: &Span<'e>,
    ) -> Value<'e> {
        match self.bounds(space) {
            Some((first, last)) if highest - lowest > last - first => 1.into(),
            Some((first, last)) => {
                let room = Value::from((last - first) - (highest - lowest));
                room.with(Below, base.with(Add, lowest - first))
            }
            None => {
                let below = base.with(Add, lowest).with(Sub, self.get(Cell::STACK_FROM));
                let above = self.get(Cell::STACK_TO).with(Sub, base.with(Add, highest));
                below.with(Or, above).with(Shr, 63)
            }
        }
    }

    /// Sees to it that `address` is in `space`. Every access to memory comes through here.
    #[inline(never)]
    pub(super) fn check(&mut self, space: Space, address: Value<'e>) -> Result<Place, Refusal> {
        let bounds = self.bounds(space);
        // In a larger space, a pointer that has wrapped round would seem to be inside.
        let is_small = bounds.is_none_or(|(_, last)| last <= 0xffff);
        let (base, offset) = if is_small { address.base_and_offset() } else { (address, 0) };
        let place = Place { is_flash: space == Space::Flash, base: base.operand, offset };
        if bounds.is_some_and(|(first, last)| first <= offset && offset + base.bits() <= last) {
            return Ok(place);
        }
        let is_same = |span: &&mut Span| span.space == space && span.base.operand == base.operand;
        if let Some(span) = self.spans.iter_mut().find(is_same) {
            (span.lowest, span.highest) = (span.lowest.min(offset), span.highest.max(offset));
        } else if self.comes_after_a_change(base) {
            return Err(Refusal::NotFirst);
        } else {
            self.spans.push(Span { space, base, lowest: offset, highest: offset });
        }
        Ok(place)
    }

    fn comes_after_a_change(&self, value: Value<'e>) -> bool {
        let Some((first, last)) = self.first_change.zip(value.operand.node()) else { return false };
        let nodes = &self.expressions.borrow().nodes;
        let mut is_needed = vec![false; nodes.len()];
        is_needed[last] = true;
        (first..=last).rev().any(|index| {
            if is_needed[index] {
                nodes[index].inputs().for_each(|input| is_needed[input] = true);
            }
            is_needed[index]
                && matches!(
                    nodes[index],
                    Node::Load(Place { is_flash: false, .. }) | Node::Io { .. }
                )
        })
    }
}

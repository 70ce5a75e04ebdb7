//! The leakage samples of a segment's instructions.

use super::Segment;
use crate::engines::native::cell::Cell;
use crate::engines::native::value::{Node, Value};
use crate::leakage::Event;
use crate::op::cycles_of;
use crate::{Model, Route};

/// How code that fills a [timeline](crate::timeline) takes its samples.
#[derive(Clone, Copy)]
pub struct Tracing {
    pub model: Model,
    pub row_bytes: usize,
}

impl<'e> Segment<'e> {
    pub(super) fn take_samples(&mut self, Tracing { model, row_bytes }: Tracing) {
        let (row, mut slots) = (cycles_of(self.cost).0 as usize * row_bytes, 0);
        let before = self.get(Cell::ON_BUS);
        let mut on_bus = before;
        for event in std::mem::take(&mut self.events) {
            if let Some(bits) = model.bits(event, &mut on_bus) {
                self.effect(Node::Sample(row + slots, bits.operand));
                slots += 1;
            }
        }
        assert!(slots <= row_bytes, "a row has room for the samples of any instruction");
        if slots > 0 {
            self.effect(Node::Address(row, self.word));
        }
        if on_bus.operand != before.operand {
            self.set(Cell::ON_BUS, on_bus);
        }
    }

    /// Notes a load, or a write over `previous`, and gives its value back.
    pub(super) fn note(
        &mut self,
        route: Route,
        value: Value<'e>,
        previous: Option<Value<'e>>,
    ) -> Value<'e> {
        self.events.push(Event { cell: None, route, value, previous });
        value
    }

    pub(super) fn has_distances(&self) -> bool {
        self.tracing.is_some_and(|tracing| tracing.model == Model::Distance)
    }
}

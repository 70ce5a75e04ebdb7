//! The debugger tab's state.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use isa::Cycles;
use workbench::{Debugger, Variable};

pub struct Debugging {
    pub variant: String,
    pub generation: u64,
    pub debugger: Debugger,
    pub variables: Vec<Variable>,
    /// The data space before the last motion, to light what that changed.
    pub before: Vec<u8>,
    pub cursor: usize,
    pub stopwatch_zero: Cycles,
    pub first_address: u16,
    /// While a motion is under way, the flag that pauses it.
    pub running: Option<Arc<AtomicBool>>,
    /// Whether any input is the user's own.
    pub has_typed_inputs: bool,
}

fn data_space(debugger: &Debugger) -> Vec<u8> {
    let last = debugger.loaded().device().sram_end;
    (0..=last).map(|cell| debugger.machine().cell(cell).unwrap_or(0)).collect()
}

impl Debugging {
    pub fn new(variant: String, generation: u64, debugger: Debugger) -> Self {
        let mut debugging = Self {
            variant,
            generation,
            first_address: debugger.first_data_address(),
            debugger: debugger.clone(),
            variables: Vec::new(),
            before: Vec::new(),
            cursor: 0,
            stopwatch_zero: Cycles(0),
            running: None,
            has_typed_inputs: false,
        };
        debugging.restart(debugger);
        debugging
    }

    /// Takes up a debugger that has moved, and puts the cursor on its next instruction.
    pub fn follow(&mut self, debugger: Debugger) {
        self.before = data_space(&self.debugger);
        self.cursor = debugger.listing().line_of(debugger.machine().pc()).unwrap_or(self.cursor);
        (self.debugger, self.running) = (debugger, None);
    }

    /// Takes up a debugger that starts afresh, with nothing lit.
    pub fn restart(&mut self, debugger: Debugger) {
        self.variables = debugger.variables();
        self.follow(debugger);
        (self.before, self.stopwatch_zero) = (data_space(&self.debugger), Cycles(0));
    }

    pub fn pause(&self) {
        self.running.iter().for_each(|stop| stop.store(true, Ordering::Relaxed));
    }

    pub fn has_compiled_source(&self) -> bool {
        self.debugger.listing().source_lines().iter().any(|line| line.is_compiled)
    }

    fn variable_edges(&self) -> impl Iterator<Item = u16> {
        self.variables.iter().flat_map(|variable| [variable.range.start, variable.range.end])
    }

    /// Where the row after the one at `start` begins: `most` bytes on, or at a variable's edge.
    pub fn next_sram_row(&self, start: u16, most: u16) -> Option<u16> {
        let edges = self.variable_edges().filter(|&edge| edge > start);
        let next = edges.chain(start.checked_add(most)).min();
        next.filter(|&next| next <= self.debugger.loaded().device().sram_end)
    }

    pub fn previous_sram_row(&self, start: u16, most: u16) -> u16 {
        let edge = self.variable_edges().filter(|&edge| edge < start).max();
        // Rows count from the start of their variable.
        edge.map_or(start.saturating_sub(most), |edge| start - 1 - (start - 1 - edge) % most)
    }
}

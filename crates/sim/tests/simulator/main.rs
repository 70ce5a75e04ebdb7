//! The simulator, against the manual, against itself and against libsimavr.

mod cases;
mod circuits;
mod compiled;
mod cores;
mod cycles;
mod edges;
mod endings;
mod engines;
mod flags;
mod lanes;
mod peripherals;
mod proof;
mod random_program;
mod simavr;
mod stack;
mod support;
mod traces;

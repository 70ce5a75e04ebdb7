//! A cycle-exact simulator of the four AVR cores: AVRe, AVRxm, AVRxt and AVRrc.
//!
//! Decode a flash image once into a [`Program`], then run it on any number of [`Machine`]s.
//!
//! ```
//! use image::Flash;
//! use isa::{ByteAddress, Cycles, Device, Reg};
//! use present_bench_sim::{Limits, Machine, Program, Stop};
//!
//! // add r24, r24; ret
//! let flash = Flash::from_bytes(&[0x88, 0x0f, 0x08, 0x95]);
//! let program = Program::new(&flash, Device::named("attiny45")?);
//! let r24 = Reg::new(24).unwrap();
//!
//! let mut machine = Machine::new(&program);
//! machine.set_register(r24, 21);
//! machine.call(ByteAddress(0))?;
//! assert_eq!(machine.run(&Limits::default())?, Stop::Return);
//!
//! assert_eq!(machine.register(r24), 42);
//! assert_eq!(machine.cycles(), Cycles(5));
//! assert_eq!(machine.stack_depth(), 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Given an instruction or an address that it cannot model, a run ends with a [`Fault`]. A
//! peripheral register that is not modelled acts as memory, and is listed by
//! [`Machine::unmodelled_registers`].
//!
//! # Whole firmware
//!
//! On the classic core, interrupts, sleep, timers, ports, EEPROM, the USARTs and the watchdog work
//! with no set-up. [`Machine::connect`] gives the chip its [`Surroundings`]: a clock, serial input
//! and levels on its pins.
//!
//! # Many inputs
//!
//! A [`Script`] is a list of writes, calls and reads that turns a record of input bytes into one of
//! outputs. [`Lanes`] runs it for hundreds of records at a time, [`Tracer`] gives their power
//! traces under a leakage [`Model`], and [`Script::prove_constant_time`] covers every record.
//! [`Script::circuit`] gives its gates, for a proof of what it computes.
//!
//! # Engines
//!
//! | engine | behind | works by |
//! | --- | --- | --- |
//! | stepping | [`Machine::step`], [`Machine::run_observed`] | running one instruction at a time, with every check, and telling an [`Observer`] |
//! | interpreter | [`Machine::run`] | threaded superinstructions, with cycles counted by the block; it hands each rare case to the stepping engine |
//! | native | [`Machine::run`], as [`Engine`] says | translating hot code through Cranelift; it too hands over each rare case |
//! | taint | [`Script::prove_constant_time`], first | running once, with a mark on each byte that depends on the inputs |
//! | symbolic | [`Script::prove_constant_time`] | running once with the inputs unknown, and recording the arithmetic on them as a graph |
//! | lanes | [`Lanes`], [`Tracer`] | computing that graph with vector instructions; a divergent lane runs on a machine of its own |
//!
//! They give the same results and cycles. The semantics, the bus, the sequencer and the leakage
//! models are each written once, generic over whether a byte is concrete or symbolic.
//!
//! # Source
//!
//! Each module uses only those above it.
//!
//! | module | holds |
//! | --- | --- |
//! | `outcome`, `observer`, `random` | stops and faults, the events of a run, and seeded bytes |
//! | `op`, `semantics` | predecoded operations, and what each does; start at `semantics/execute.rs` |
//! | `graph` | symbolic bytes, and the dataflow graph that they build |
//! | `peripherals` | a file for each piece of hardware behind the I/O registers |
//! | `bus` | the data space, laid out by the device's [`isa::MemoryMap`], and the stack |
//! | `decode` | flash as tables: operations, cycles and block costs |
//! | `sequencer` | calls from outside, stops, and the count of cycles |
//! | `leakage`, `part`, `timeline` | the leakage models, the part of a run that is sampled, and one trace |
//! | `engines` | the engines |
//! | `program`, `machine`, `firmware`, `script` | one chip, and what to do with it |
//! | `summary` | a script on the symbolic engine |
//! | `batch`, `trace` | a script on the lanes engine, for outputs and for power traces |

mod batch;
mod bus;
mod compat;
mod decode;
mod engines;
mod firmware;
mod graph;
mod leakage;
mod machine;
mod observer;
mod op;
mod outcome;
mod part;
mod peripherals;
mod program;
mod random;
mod script;
mod semantics;
mod sequencer;
mod summary;
mod timeline;
mod trace;

pub use batch::{Batch, Lanes};
pub use compat::Doubt;
pub use engines::Engine;
pub use engines::lanes::{LANES, Vectors};
pub use engines::symbolic::{Reason, Unproven};
pub use leakage::{Model, Sample};
pub use machine::Machine;
pub use observer::{Access, Interruption, Observer, Route, Step};
pub use outcome::{Cause, Fault, Limits, Stop};
pub use part::Passage;
pub use peripherals::{
    Change, Drive, InterruptUse, SERIAL_BUFFER_BYTES, Signal, Surroundings, modelled_peripherals,
};
pub use program::Program;
pub use random::Randomness;
pub use script::{Finish, Playback, Script, Source};
pub use trace::{Survey, Tracer};

//! The AVRe and AVRe+ instruction sets, and the devices that run them.
//!
//! One table gives every instruction's text, encoding, cost and required hardware.
//!
//! ```
//! use present_bench_isa::{Cycles, Device, Instruction};
//!
//! let ret = Instruction::decode(0x9508, 0).unwrap();
//! assert_eq!(ret.to_string(), "ret");
//! assert_eq!(ret.cycles(Device::named("ATtiny45")?), Cycles(4));
//! assert_eq!(ret.cycles(Device::named("ATmega2560")?), Cycles(5));
//! # Ok::<(), present_bench_isa::UnknownDevice>(())
//! ```

mod device;
mod encoding;
mod instruction;
mod names;
mod operand;
mod syntax;
mod table;
mod units;

pub use device::{Device, Feature, UnknownDevice, Usart, data_address};
pub use instruction::{Flow, Instruction};
pub use names::{Name, NameKind};
pub use operand::{Operand, OperandKind, Pointer, PointerMode};
pub use syntax::{Mnemonic, OperandError};
pub use table::Opcode;
pub use units::{ByteAddress, Cycles, Flag, Reg, WordAddress};

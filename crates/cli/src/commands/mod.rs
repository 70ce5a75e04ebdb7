//! A module for each command, with its arguments.

pub mod arm;
pub mod asm;
pub mod batch;
pub mod choose;
pub mod completions;
pub mod devices;
pub mod exec;
pub mod export;
pub mod fpga;
pub mod init;
pub mod leak;
pub mod list;
pub mod man;
pub mod profile;
pub mod prove;
pub mod run;
pub mod schema;
pub mod timing;
pub mod tui;
pub mod verify;

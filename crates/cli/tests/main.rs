//! Tests of the `present-bench` binary, as users run it.

mod support;

mod commands {
    mod arm;
    mod asm;
    mod bulk;
    mod choose;
    mod devices;
    mod exec;
    pub mod export;
    mod fpga;
    mod gdb;
    mod init;
    mod leak;
    mod profile;
    mod prove;
    mod run;
    mod schema;
    mod shell;
    mod terminal;
    mod timing_aead;
    mod tui;
}

/// What every command does with a program.
mod program {
    mod atmel;
    mod c;
    mod cores;
    pub mod elf;
    mod firmware;
    mod names;
    mod peripherals;
    mod sketches;
    mod stack;
    mod stale;
}

/// What every command does with a config.
mod harness {
    mod agreement;
    mod apis;
    pub mod cores;
    pub mod masking;
    mod messages;
}

mod functions;

mod results {
    mod baseline;
    mod formats;
    mod kinds;
    mod plot;
}

/// The sources in asm/ and their configs.
mod bundled {
    pub mod avr_gcc;
    mod goals;
}

mod docs {
    mod library_records;
    mod manual;
    mod records;
    mod tutorial;
}

/// What the project keeps to from one version to the next.
mod promises {
    mod layers;
    mod released;
}

//! An AVR assembler that gives avr-gcc's bytes.

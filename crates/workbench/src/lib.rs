//! Checks and measures AVR cipher implementations.

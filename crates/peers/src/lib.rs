//! Drives avr-gcc and libsimavr for present-bench's tests and benchmarks.

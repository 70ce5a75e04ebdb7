//! The trade-offs between throughput, size and latency.

mod front;

pub use front::front;

//! The output formats of a [`Table`](crate::Table).

mod terminal;

pub use terminal::terminal;
